"""Whether a file ends before its recording does. FFmpeg decodes such a file without a word.

Half a track is still music, but half a recorded question is another question.
"""

from pathlib import Path

import av

from bgmbench.audio.samples import Seconds

TOLERANCE: Seconds = 0.25  # encoders pad
_UNKNOWN_SIZE = 0x7FFF_0000  # a WAV written to a pipe has a size from here up


def is_cut_short(path: Path, decoded: Seconds) -> bool:
    """Whether the file, which gave `decoded` seconds, should have held more by its own account."""
    content = path.read_bytes()
    with av.open(path.resolve(), metadata_errors="replace") as container:
        kind, declared = container.format.name, (container.duration or 0) / av.time_base
    if kind == "wav":
        return len(content) < int.from_bytes(content[4:8], "little") < _UNKNOWN_SIZE
    if kind == "ogg":
        page = content[content.rfind(b"OggS") :]
        return len(page) < 27 or not page[5] & 4 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
    if kind == "mp3" and b"Xing" not in content and b"Info" not in content:
        return False  # without that header, its length is a guess
    return decoded < declared - TOLERANCE
