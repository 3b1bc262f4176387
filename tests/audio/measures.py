"""Sounds to test conditions on, and measures that share no code with them."""

import numpy as np
from scipy import signal

RATE = 16_000


def db(sound, reference=1.0):
    return 10 * np.log10(np.mean(np.square(sound, dtype=float)) / np.mean(np.square(reference, dtype=float)))


def lag(sound, reference):
    """How many samples later than the reference the sound is."""
    return int(np.argmax(signal.correlate(sound.astype(float), reference.astype(float)))) - len(reference) + 1


def tone(hertz, amplitude=3000, seconds=1.0):
    return np.rint(amplitude * np.sin(2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE)).astype(np.int16)


def noise(seconds, rms=1600, seed=0):
    return np.rint(np.random.default_rng(seed).normal(0, rms, round(seconds * RATE))).astype(np.int16)


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.int16)


def vowel(seconds, rms=2500):
    """Pulses at a gliding pitch, through two formants."""
    turns = np.cumsum(np.linspace(110, 190, round(seconds * RATE))) / RATE
    sound = np.diff(np.floor(turns), prepend=0)
    sound = sum(signal.lfilter(*signal.iirpeak(hertz, 5, fs=RATE), sound) for hertz in (600, 1700))
    return np.rint(sound * rms / sound.std()).astype(np.int16)


def sentence():
    """Words from 0.5 to 1.5 s, with a closure and a weak hiss among them, and from 1.8 to 2.4 s. It lasts 2.9 s."""
    words = [vowel(0.4), silence(0.08), vowel(0.32), noise(0.2, rms=80)]
    return np.concatenate([silence(0.5), *words, silence(0.3), vowel(0.6), silence(0.5)])
