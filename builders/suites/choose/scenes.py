"""Scene: what is heard behind the speech."""

import random

import numpy as np

from bgmbench.audio.samples import SAMPLE_RATE, Decibels, Samples, at_peak, power
from bgmbench.builders.suites.choose.measures import noise_floor
from bgmbench.builders.suites.choose.problems import CANDIDATES, levelled, nested, padded, require_lead
from bgmbench.builders.suites.choose.sentences import plain_speech
from bgmbench.builders.suites.tasks import AudioItem, ProblemContext

SNR_DB = (15, 20)  # plain to hear in the pauses, and too faint to change many words of a transcript
LEAD: Decibels = 20


def noise_behind(context: ProblemContext) -> list[AudioItem]:
    """Which clip has noise behind its speech?"""
    chance = context.chance()
    right, *others = padded(chance, plain_speech(context, chance, CANDIDATES))
    sounds = levelled(chance, [right._replace(samples=_in_noise(chance, right.samples)), *others])
    require_lead([noise_floor(sound.samples) for sound in sounds], LEAD, "noise")
    return nested(context, "Which clip has noise behind the speech?", sounds)


def _in_noise(chance: random.Random, speech: Samples) -> Samples:
    """Anything from a hiss to a rumble: the noise is flat up to a corner, and falls from there."""
    white = np.fft.rfft(np.random.default_rng(chance.getrandbits(64)).standard_normal(len(speech)))
    hertz, corner = np.fft.rfftfreq(len(speech), 1 / SAMPLE_RATE), 200 * 2 ** chance.uniform(0, 5)
    noise = np.fft.irfft(white / np.hypot(1, hertz / corner), len(speech))
    gain = np.sqrt(power(speech) / 10 ** (chance.uniform(*SNR_DB) / 10)) / noise.std()
    return at_peak((speech + gain * noise).astype(np.float32))
