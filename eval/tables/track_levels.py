"""Each track's level on every basis of an SNR. Tracks of one average power can differ widely where speech is."""

import math
from collections.abc import Iterator
from typing import TypedDict

from bgmbench.eval.tables.common.cells import signed
from bgmbench.eval.tables.common.evidence import Evidence
from bgmbench.eval.tables.common.rows import Number, Row
from bgmbench.eval.tables.common.table import Part, Table


class LevelRow(TypedDict):
    track: str
    genre: str
    kind: str
    clip_db: Number
    active_db: Number
    speech_band_db: Number
    a_weighted_db: Number


def level_rows(evidence: Evidence) -> Iterator[Row]:
    """For each asked track whose audio is there. A track with no power on a basis has no level on it."""
    for track in sorted(evidence.tracks.values(), key=lambda track: (track.genre, track.track_id)):
        if (features := evidence.features.get(track.track_id)) and features.levels_db:
            levels = {f"{basis}_db": db if math.isfinite(db) else None for basis, db in features.levels_db.items()}
            yield {"track": track.track_id, "genre": track.genre, "kind": track.kind} | levels


_LEVELS = {"Clip": signed("clip_db"), "Active": signed("active_db")}
_LEVELS |= {"Speech band": signed("speech_band_db"), "A-weighted": signed("a_weighted_db")}
TRACK_LEVELS = Table(
    name="track_levels",
    row=LevelRow,
    compute=level_rows,
    each="track",
    title="Each track's level on every basis",
    caption="In dB over the whole track's average power. At one SNR by average power, a track with a higher figure is "
    "that much louder on that basis. `active` chooses moments by the speech, so over a whole track it equals `clip`.",
    cells={"Track": "track", "Genre": "genre", "Kind": "kind", **_LEVELS},
    part=Part.SOUNDS,
)
