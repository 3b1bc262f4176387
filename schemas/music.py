"""Which of a dataset's tracks count as what."""

from bgmbench.schemas.dataset import WHITE_NOISE, Manifest, Track
from bgmbench.schemas.leaderboard import AnswerKey
from bgmbench.schemas.run import Run


def backgrounds_of(holder: Manifest | AnswerKey | Run) -> list[Track]:
    """Every track but white noise, which is a control."""
    return [track for track in holder.tracks if track.genre != WHITE_NOISE]


def music_of(holder: Manifest | AnswerKey | Run) -> list[Track]:
    """The tracks that the music mean, and so a leaderboard's rank, is defined on."""
    return [track for track in backgrounds_of(holder) if track.genre not in holder.added_genres]
