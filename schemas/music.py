"""Which of a dataset's tracks count as what."""

from collections.abc import Iterable

from bgmbench.schemas.dataset import WHITE_NOISE, Manifest, Track
from bgmbench.schemas.leaderboard import AnswerKey
from bgmbench.schemas.run import Run


def backgrounds_of(holder: Manifest | AnswerKey | Run) -> list[Track]:
    """Every track but white noise, which is a control."""
    return [track for track in holder.tracks if track.genre != WHITE_NOISE]


def music_of(holder: Manifest | AnswerKey | Run) -> list[Track]:
    """The tracks that the music mean, and so a leaderboard's rank, is defined on."""
    return [track for track in backgrounds_of(holder) if track.genre not in holder.added_genres]


def by_corpus(tracks: Iterable[Track]) -> dict[str, list[str]]:
    """The ids of the tracks that each training corpus is known to hold."""
    held: dict[str, list[str]] = {}
    for track in tracks:
        for corpus in track.training_corpora:
            held.setdefault(corpus, []).append(track.track_id)
    return dict(sorted(held.items()))
