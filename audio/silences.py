"""Where clean speech is silent."""

import numpy as np
from numpy.typing import NDArray

from bgmbench.audio.samples import SAMPLE_RATE, Samples, Seconds, count, frame_powers

FRAME = count(0.01)
SILENT_DB = -40  # under the loudest frame


def trimmed(samples: Samples) -> Samples:
    """The samples from the first sound to the last."""
    frames = _loud_frames(samples)
    return samples[frames[0] * FRAME : (frames[-1] + 1) * FRAME]


def longest_silence(samples: Samples) -> Seconds:
    """The longest gap between two sounds, in seconds."""
    return float(np.diff(_loud_frames(samples)).max() - 1) * FRAME / SAMPLE_RATE


def _loud_frames(samples: Samples) -> NDArray[np.intp]:
    powers = frame_powers(samples, FRAME)
    return np.flatnonzero(powers >= powers.max() * 10 ** (SILENT_DB / 10))
