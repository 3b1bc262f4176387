"""Speech plus a background, in integers, so that every machine gets the same samples.

    mix[i] = speech[i] + ((track[(offset + i) % len(track)] * gain + 32768) >> 16)

The speech is never scaled. A sum past full scale is held there, and counted.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bgmbench.audio.samples import FULL_SCALE, Decibels, Samples, count, decibels, frame_energies, peak
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.recipe import SnrBasis

GAIN_BITS = 16
FRAME = count(0.02)
BLOCK = 110_000  # samples at once, so that they stay in the processor's cache
ACTIVE_DB = -25
QUIETEST_POWER = 4.0  # a stretch under 2 LSB RMS is rounding noise, and no music


@dataclass(frozen=True)
class Mixed:
    """A mix's samples, and how many of them were held at full scale."""

    samples: Samples
    clipped_samples: int


class Loop:
    """A track that is mixed with many items. It knows the power of a stretch without reading it."""

    def __init__(self, samples: Samples) -> None:
        self.samples, self.peak = samples, peak(samples)

    @staticmethod
    def of(track: "Samples | Loop") -> "Loop":
        return track if isinstance(track, Loop) else Loop(track)

    def power(self, offset: int, length: int) -> float:
        """The mean square of `length` samples from `offset`, going round the loop as needed."""
        return (self._energy_before(offset + length) - self._energy_before(offset)) / length

    def _energy_before(self, position: int) -> int:
        turns, within = divmod(position, len(self.samples))
        frame, whole = within // FRAME, self._energy_before_frame
        rest = self.samples[frame * FRAME : within].astype(np.int64)
        return turns * int(whole[-1]) + int(whole[frame]) + int(rest @ rest)

    @cached_property
    def _energy_before_frame(self) -> NDArray[np.int64]:
        return np.concatenate([[0], np.cumsum(frame_energies(self.samples, FRAME))])


class Speech:
    """One item's clean samples, with what all of its mixes need worked out once."""

    def __init__(self, samples: Samples) -> None:
        self.samples = samples

    def gain_for(self, track: Samples | Loop, offset: int, snr_db: Decibels, basis: SnrBasis = "clip") -> int:
        """The gain, times 65,536, that puts the stretch of `track` from `offset` `snr_db` under the speech."""
        loop, length = Loop.of(track), len(self.samples)
        if basis == "clip":
            background = loop.power(offset, length)
        else:
            background = self._power(frame_energies(stretch(loop.samples, offset, length), FRAME), basis)
        if background < QUIETEST_POWER:
            raise InputError("the track is silent for the whole of this clip; choose a steadier excerpt")
        speech = self._power(self._energies, basis)
        return max(1, round(math.sqrt(speech / background / 10 ** (snr_db / 10)) * 2**GAIN_BITS))

    def mixed_with(self, track: Samples | Loop, offset: int, gain: int) -> Mixed:
        """The speech plus the track from the sample `offset`, at a gain from `gain_for`."""
        loop = Loop.of(track)
        background = stretch(loop.samples, offset, len(self.samples))
        if self._peak + (((loop.peak + 1) * gain) >> GAIN_BITS) < FULL_SCALE - 1:
            # Nothing can reach full scale, so narrow integers give the same samples, several times faster.
            samples = np.empty_like(background)
            for start in range(0, len(samples), BLOCK):
                samples[start : start + BLOCK] = _scaled(background[start : start + BLOCK].astype(np.int32), gain)
            samples += self.samples
            return Mixed(samples, 0)
        total = _scaled(background.astype(np.int64), gain)
        total += self.samples
        held = np.clip(total, -FULL_SCALE, FULL_SCALE - 1)
        return Mixed(held.astype(np.int16), int(np.count_nonzero(held != total)))

    def snr_in(self, mix: Samples, basis: SnrBasis) -> Decibels:
        """The SNR that a finished mix really has."""
        return self.snrs_in(mix, [basis])[0]

    def snrs_in(self, mix: Samples, bases: Sequence[SnrBasis]) -> list[Decibels]:
        """The SNR of a finished mix on each basis."""
        is_narrow = peak(mix) + self._peak < FULL_SCALE
        energies = frame_energies((mix if is_narrow else mix.astype(np.int32)) - self.samples, FRAME)
        powers = [(self._power(self._energies, basis), self._power(energies, basis)) for basis in bases]
        if not all(background for _, background in powers):
            raise InputError("the track is silent while this item is spoken; choose a steadier excerpt")
        return [decibels(speech / background) for speech, background in powers]

    def _power(self, energies: NDArray[np.int64], basis: SnrBasis) -> float:
        if basis == "clip":
            return int(energies.sum()) / len(self.samples)
        return int(energies @ self._active) / int(self._lengths @ self._active)

    @cached_property
    def _active(self) -> NDArray[np.bool_]:
        """The 20 ms frames that are within 25 dB of the loud ones."""
        powers = self._energies / self._lengths
        loud = np.average(powers, weights=powers)  # unlike a mean or a percentile, pauses do not move it
        return np.asarray(powers >= loud * 10 ** (ACTIVE_DB / 10))

    @cached_property
    def _energies(self) -> NDArray[np.int64]:
        return frame_energies(self.samples, FRAME)

    @cached_property
    def _lengths(self) -> NDArray[np.int64]:
        return np.minimum(np.arange(len(self.samples), 0, -FRAME), FRAME)

    @cached_property
    def _peak(self) -> int:
        return peak(self.samples)


def stretch(track: Samples, offset: int, length: int) -> Samples:
    """`length` samples of the looping track, from `offset`."""
    head = track[offset : offset + length]
    if len(head) == length:
        return head
    turns, rest = divmod(length - len(head), len(track))
    return np.concatenate([head, *[track] * turns, track[:rest]])


def _scaled(wide: NDArray[np.signedinteger], gain: int) -> NDArray[np.signedinteger]:
    """In place."""
    wide *= gain
    wide += 1 << (GAIN_BITS - 1)
    wide >>= GAIN_BITS
    return wide
