"""Questions of several steps: each of two passages must be understood, and then the two related."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from random import Random

from bgmbench.builders.suites.listen.composing import (
    DOMINANT,
    FULL_CADENCE,
    MEDIANT,
    SUBDOMINANT,
    SUBMEDIANT,
    SUPERTONIC,
    TONIC,
    Key,
    harmonised,
    rhythm_of,
    tune_to,
)
from bgmbench.builders.suites.listen.question_types import QuestionType
from bgmbench.builders.suites.listen.score import Event, Pitch, Voices, in_turn

Phrase = Sequence[Pitch]
PAUSE = 2
CADENCE_BEATS = (4, 2, 2, 2)  # with the pause, three bars


def _transposed(phrase: Phrase, chance: Random) -> Phrase:
    semitones, steps = chance.choice(((5, 3), (7, 4), (-5, -3), (-7, -4)))
    return [Pitch(pitch.midi + semitones, pitch.step + steps) for pitch in phrase]


def _inverted(phrase: Phrase, chance: Random) -> Phrase:
    return [Pitch(2 * phrase[0].midi - pitch.midi, 2 * phrase[0].step - pitch.step) for pitch in phrase]


def _reversed(phrase: Phrase, chance: Random) -> Phrase:
    return phrase[::-1]


def _repeated(phrase: Phrase, chance: Random) -> Phrase:
    return phrase


def _varied(vary: Callable[[Phrase, Random], Phrase], key: Key, chance: Random) -> Voices:
    """Backwards, the phrase has neither its own ups and downs nor their mirror image, so only one option fits."""
    while True:
        degrees = tune_to(chance.choice((TONIC, DOMINANT)), 6, chance)[::-1]
        rises = [later > earlier for earlier, later in pairwise(degrees)]
        if rises[::-1] not in (rises, [not rise for rise in rises]):
            break
    phrase = [key.pitch(degree) for degree in degrees]
    first, second = ([Event((pitch,), 1) for pitch in each] for each in (phrase, vary(phrase, chance)))
    return in_turn({"melody": first}, PAUSE, {"melody": second})


def _moving_to(goal: tuple[int, str], key: Key, chance: Random) -> Voices:
    degree, mode = goal
    first, second = (
        harmonised(each, FULL_CADENCE, CADENCE_BEATS, chance) for each in (key, Key(key.pitch(degree), mode))
    )
    return in_turn(first, PAUSE, second)


def _stopping_on(degree: int, key: Key, chance: Random) -> Voices:
    tune = key.line(tune_to(degree, 6, chance), rhythm_of(6, chance))
    return in_turn(harmonised(key, FULL_CADENCE, CADENCE_BEATS, chance), PAUSE, {"melody": tune})


VARIATION = QuestionType(
    "variation",
    "This piece has two phrases, with a pause between them. Is the second the first repeated at the same pitch, "
    "transposed to another pitch, inverted (upside down) or reversed (backwards)?",
    {
        "Repeated": _repeated,
        "Transposed": _transposed,
        "Inverted": _inverted,
        "Reversed": _reversed,
    },
    _varied,
    tempi_bpm=(96, 144),
)
KEY_CHANGE = QuestionType(
    "key_change",
    "This piece has two phrases, with a pause between them. The first is in a major key. "
    "How is the key of the second related to it?",
    {
        "Dominant": (DOMINANT, "major"),
        "Subdominant": (SUBDOMINANT, "major"),
        "Relative minor": (SUBMEDIANT, "minor"),
        "Parallel minor": (TONIC, "minor"),
    },
    _moving_to,
    tempi_bpm=(116, 152),
)
LAST_DEGREE = QuestionType(
    "last_degree",
    "This piece opens with chords that set a major key. After a pause, a melody follows alone. "
    "On which degree of that key's scale does the melody end? The tonic is degree 1.",
    {"1": TONIC, "2": SUPERTONIC, "3": MEDIANT, "5": DOMINANT},
    _stopping_on,
    tempi_bpm=(104, 136),
)
