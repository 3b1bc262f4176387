"""A background under any speech, which need not be levelled as a dataset's is."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bgmbench.audio.samples import FULL_SCALE, Decibels, Samples
from bgmbench.schemas.errors import InputError

CLOSE_DB, TOLERANCE_DB = 0.02, 0.1
SEARCHED_DB, STEPS = 40.0, 30
LARGEST_OVERSHOOT = 2  # decoding or resampling can take floats past 1; far past it, they are on another scale


def mixed_at(speech: NDArray[Any], background: Samples, snr_db: Decibels) -> NDArray[Any]:
    """The speech, unscaled, plus the background at `snr_db` by average power, in the speech's type: int16 or a float.

    A sum past full scale is held there. The SNR is that of the finished samples, so where holding or rounding them
    changes the background's power, the gain is searched for.

    >>> mixed_at(np.array([300, -400], np.int16), np.array([5, 5], np.int16), 20).tolist()
    [335, -365]
    """
    clean, sound = speech.astype(float), background.astype(float)
    wanted = np.square(clean).sum() / 10 ** (snr_db / 10)
    plain = sound * math.sqrt(wanted / np.square(sound).sum())
    low, high, tried = -SEARCHED_DB, SEARCHED_DB, 0.0
    best: tuple[float, NDArray[Any]] = (math.inf, speech)
    for _ in range(STEPS):
        mix = _finished(clean + plain * 10 ** (tried / 20), speech)
        energy = np.square(mix - clean).sum()
        excess_db = 10 * math.log10(energy / wanted) if energy else -math.inf
        best = min(best, (abs(excess_db), mix), key=lambda each: each[0])
        if abs(excess_db) <= CLOSE_DB:
            break
        low, high = (low, tried) if excess_db > 0 else (tried, high)
        tried = (low + high) / 2
    if best[0] > TOLERANCE_DB:
        raise InputError(f"this clip is too loud or too quiet for an SNR of {snr_db:+.1f} dB; level it first")
    return best[1]


def _finished(total: NDArray[np.float64], speech: NDArray[Any]) -> NDArray[Any]:
    if speech.dtype == np.int16:
        return np.clip(np.rint(total), -FULL_SCALE, FULL_SCALE - 1).astype(np.int16)
    peak = float(np.abs(speech).max())
    limit = max(1, peak) if peak <= LARGEST_OVERSHOOT else math.inf
    return np.asarray(np.clip(total, -limit, limit), speech.dtype)
