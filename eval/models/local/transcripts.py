"""The cascade's memory of what it has heard."""

from collections import Counter
from collections.abc import Callable, Sequence

from bgmbench.audio.samples import Samples, sha256
from bgmbench.eval.models.interface import Query
from bgmbench.schemas.records import digest

MOST_QUERIES = 20_000


class Transcripts:
    """Shares a clip's transcript between queries that differ, such as the same candidates in another order.

    A query that comes for the nth time gets the nth transcription of each of its clips. So a repeat never gets words
    that an earlier one got, and still shows the engine's own noise.
    """

    def __init__(self, transcribe: Callable[[Sequence[Samples]], list[str]]) -> None:
        self._transcribe = transcribe
        self._times_asked: Counter[str] = Counter()
        self._words: dict[tuple[str, int], str] = {}

    def of(self, queries: Sequence[Query]) -> list[list[str]]:
        """For each query, the words of each of its clips."""
        if len(self._times_asked) > MOST_QUERIES:  # both at once, or a repeat would pass for a first time
            self._times_asked.clear()
            self._words.clear()
        by_query = [self._keyed_clips(query) for query in queries]
        unheard = {key: clip for clips in by_query for key, clip in clips if key not in self._words}
        self._words.update(zip(unheard, self._transcribe([*unheard.values()]) if unheard else (), strict=True))
        return [[self._words[key] for key, _ in clips] for clips in by_query]

    def _keyed_clips(self, query: Query) -> list[tuple[tuple[str, int], Samples]]:
        names = [part if isinstance(part, str) else sha256(part) for part in query.parts]
        self._times_asked[whole := digest(names, query.sampling)] += 1
        parts = zip(names, query.parts, strict=True)
        return [((name, self._times_asked[whole]), part) for name, part in parts if not isinstance(part, str)]
