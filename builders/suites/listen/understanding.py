"""Questions that ask for one idea of music theory."""

from collections.abc import Sequence
from itertools import cycle, islice
from random import Random

from bgmbench.builders.suites.listen.composing import (
    DOMINANT,
    FULL_CADENCE,
    SUBDOMINANT,
    SUBMEDIANT,
    SUPERTONIC,
    TONIC,
    Key,
    harmonised,
)
from bgmbench.builders.suites.listen.question_types import QuestionType
from bgmbench.builders.suites.listen.score import Event, Voices, rest

FOUR_BARS = (2, 2, 2, 2, 2, 2, 4)


def _in_mode(mode: str, key: Key, chance: Random) -> Voices:
    middle = chance.choice(((SUBDOMINANT, DOMINANT), (DOMINANT, SUBMEDIANT), (SUBMEDIANT, DOMINANT)))
    return harmonised(Key(key.tonic, mode), (TONIC, *middle, *FULL_CADENCE), FOUR_BARS, chance)


def _in_metre(beats_per_bar: int, key: Key, chance: Random) -> Voices:
    """As in a waltz: the bass and a new harmony mark the first beat, and light chords the others."""
    beats = chance.randint(18, 22)
    bars = (beats - 2) // beats_per_bar
    roots = [*islice(cycle((TONIC, SUBMEDIANT, SUBDOMINANT)), bars - 1), DOMINANT, TONIC]
    lengths = [*[beats_per_bar] * bars, beats - bars * beats_per_bar]
    voices = harmonised(Key(key.tonic, chance.choice(("major", "minor"))), roots, lengths, chance)
    (*chords, last_chord), (*bass, last_bass) = voices["chords"], voices["bass"]
    light = [event for chord in chords for event in (rest(1), *[Event(chord.pitches, 1)] * (beats_per_bar - 1))]
    strong = [event for note in bass for event in (Event(note.pitches, 1), rest(beats_per_bar - 1))]
    return voices | {"chords": [*light, last_chord], "bass": [*strong, last_bass]}


def _ending_on(chords: Sequence[int], key: Key, chance: Random) -> Voices:
    approach = chance.choice([root for root in (SUPERTONIC, SUBDOMINANT, SUBMEDIANT) if root != chords[0]])
    return harmonised(key, (*FULL_CADENCE, approach, *chords), FOUR_BARS, chance)


MODE = QuestionType(
    "mode",
    "Is this piece in a major or a minor key?",
    {"Major": "major", "Minor": "minor"},
    _in_mode,
    tempi_bpm=(100, 144),
)
METRE = QuestionType(
    "metre",
    "How many beats are there in each bar of this piece?",
    {str(beats): beats for beats in (3, 4, 5)},
    _in_metre,
    tempi_bpm=(120, 160),
    beats_per_bar=None,  # a time signature or bar lines would print the answer
)
CADENCE = QuestionType(
    "cadence",
    "This piece stays in one major key. With which cadence does it end?",
    {
        "Authentic": (DOMINANT, TONIC),
        "Plagal": (SUBDOMINANT, TONIC),
        "Half": (SUPERTONIC, DOMINANT),
        "Deceptive": (DOMINANT, SUBMEDIANT),
    },
    _ending_on,
    tempi_bpm=(92, 132),
)
