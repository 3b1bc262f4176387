"""The front end `denoise`: RNNoise, a small neural speech enhancer, through pyrnnoise."""

from importlib.metadata import version

import numpy as np
import soxr

from bgmbench.audio.samples import FULL_SCALE, SAMPLE_RATE, Signal
from bgmbench.hub.checkpoints import require_extra

RATE = 48_000  # the only one that RNNoise works at
DELAY = 960  # of its output, in samples at that rate
GAIN = FULL_SCALE / 2  # pyrnnoise works in 16 bits, and a peak beyond them would wrap round


def denoiser_version() -> str:
    """Such as `pyrnnoise 0.4.5`. Raises if the extra is not installed."""
    require_extra("denoise", "pyrnnoise")
    return f"pyrnnoise {version('pyrnnoise')}"


def denoise(signal: Signal, _: np.random.Generator) -> Signal:
    """The speech with its background suppressed. It keeps its length and its place in time."""
    from pyrnnoise import RNNoise

    padded = np.pad(soxr.resample(signal, SAMPLE_RATE, RATE), (0, DELAY))
    frames = RNNoise(RATE).denoise_chunk(np.rint(padded * GAIN).astype(np.int16), partial=True)
    cleaned = np.concatenate([frame[0] for _, frame in frames])[DELAY:] / np.float32(GAIN)
    return np.asarray(soxr.resample(cleaned, RATE, SAMPLE_RATE), np.float32)
