"""bgmbench's mixes by number, for harnesses that list their samples first and ask for each one's audio later."""

import base64
import io
from collections import deque
from pathlib import Path
from threading import Lock

import soundfile

from bgmbench.eval import grade, iter_mixes, parts_of

KEPT = 256  # harnesses ask in order, give or take the requests that are in flight


class NumberedMixes:
    """`rows` has every row of `iter_mixes` without its audio, which is mixed again when it is asked for."""

    def __init__(self, dataset: str, **options: object) -> None:
        dataset = Path(dataset).resolve() if Path(dataset).is_dir() else dataset  # inspect_ai changes folders
        self._start = lambda: enumerate(iter_mixes(dataset, **options))
        self.rows = [{name: row[name] for name in row if name != "audio"} for _, row in self._start()]
        self._mixes, self._recent, self._lock = self._start(), deque(maxlen=KEPT), Lock()

    def parts(self, number: int) -> list[tuple[str, str]]:
        """In order, each ("text", its words) and each ("audio", a `data:` URL of a WAV file)."""
        with self._lock:
            if self._recent and number < self._recent[0][0]:
                self._mixes = self._start()
                self._recent.clear()
            while not self._recent or self._recent[-1][0] < number:
                self._recent.append(next(self._mixes))
            row = dict(self._recent)[number]
        return [("text", part) if isinstance(part, str) else ("audio", _data_url(part)) for part in parts_of(row)]


def is_right(row: dict, response: str) -> bool:
    """For the harness's own progress figure. It pools all conditions, so the results are those of `bgmbench report`."""
    if row["answer_type"] == "no_reference":  # nothing is right or wrong: the report compares such responses
        return False
    return grade(response, row["answer"], row["answer_type"], row["choices"], language=row["language"]).correct


def _data_url(samples: object) -> str:
    soundfile.write(wav := io.BytesIO(), samples, 16_000, format="WAV", subtype="PCM_16")
    return f"data:audio/wav;base64,{base64.b64encode(wav.getvalue()).decode()}"
