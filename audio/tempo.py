"""A track's tempo, as librosa's `feature.tempo` estimates it by default. librosa takes 20 s to compile on first use."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from bgmbench.audio.samples import SAMPLE_RATE, Samples, as_signal

WINDOW, HOP = 1024, 256
HERTZ = np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE)
MEL_BANDS, RANGE_DB = 128, 80
LAGS = 8 * SAMPLE_RATE // HOP
LIKELIEST_BPM, FASTEST_BPM = 120, 320


def magnitudes(samples: Samples) -> NDArray[np.float64]:
    """The short-time spectrum, with a row for each of `HERTZ` and a column for each hop."""
    frames = sliding_window_view(np.pad(as_signal(samples), WINDOW // 2), WINDOW)[::HOP]
    return np.abs(np.fft.rfft(frames * _hann(WINDOW))).T


def tempo_bpm(powers: NDArray[np.float64]) -> float:
    """The period at which onsets recur most, with a preference for 120 BPM. NaN if there is no onset."""
    levels = 10 * np.log10(np.maximum(_mel_filters() @ powers, 1e-10))
    rises = np.maximum(np.diff(np.maximum(levels, levels.max() - RANGE_DB)), 0).mean(axis=0)
    onsets = np.pad(rises, (1 + WINDOW // (2 * HOP), 0))[: levels.shape[1]]
    if not onsets.any():
        return math.nan
    frames = sliding_window_view(np.pad(onsets, LAGS // 2, mode="linear_ramp"), LAGS)[: len(onsets)] * _hann(LAGS)
    correlations = np.fft.irfft(np.abs(np.fft.rfft(frames, 2 * LAGS)) ** 2)[:, :LAGS]
    strengths = (correlations / np.maximum(correlations[:, :1], np.finfo(float).tiny)).mean(axis=0)[1:]
    bpms = 60 * SAMPLE_RATE / (HOP * np.arange(1, LAGS))
    odds = np.log1p(1e6 * strengths) - 0.5 * np.log2(bpms / LIKELIEST_BPM) ** 2
    return float(bpms[np.argmax(np.where(bpms < FASTEST_BPM, odds, -np.inf))])


def _hann(length: int) -> NDArray[np.float64]:
    return np.hanning(length + 1)[:-1]


def _mel_filters() -> NDArray[np.float64]:
    """Triangles of equal area on Slaney's scale, which is linear up to 15 mel (1 kHz) and logarithmic above."""
    step = math.log(6.4) / 27
    mels = np.linspace(0, 15 + math.log(HERTZ[-1] / 1000) / step, MEL_BANDS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))
    corners = sliding_window_view(edges, 3)
    return np.array([np.interp(HERTZ, own, [0, 2 / (own[2] - own[0]), 0]) for own in corners])
