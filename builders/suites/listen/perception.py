"""Questions on what is in the signal. They need no music theory."""

from itertools import accumulate
from random import Random

from bgmbench.builders.suites.listen.composing import TONIC, Key, rhythm_of, tune_to
from bgmbench.builders.suites.listen.question_types import QuestionType
from bgmbench.builders.suites.listen.score import Voices

UP, DOWN = 1, -1


def _shaped(directions: tuple[int, int], key: Key, chance: Random) -> Voices:
    first, then = directions
    turn = chance.randint(3, 5)
    moves = [direction * chance.choice((1, 1, 2)) for direction in [first] * turn + [then] * (8 - turn)]
    degrees = list(accumulate(moves, initial=0))
    to_middle = 2 - (min(degrees) + max(degrees)) // 2
    return {"melody": key.line([degree + to_middle for degree in degrees], rhythm_of(len(degrees), chance))}


def _counted(notes: int, key: Key, chance: Random) -> Voices:
    return {"melody": key.line(tune_to(TONIC, notes, chance), rhythm_of(notes, chance))}


def _with_long_note(number: int, key: Key, chance: Random) -> Voices:
    rhythm = [beats for _ in range(3) for beats in chance.choice(((1, 1), (0.5, 0.5)))] + [1]
    rhythm.insert(number - 1, 3)
    return {"melody": key.line(tune_to(TONIC, len(rhythm), chance), rhythm)}


CONTOUR = QuestionType(
    "contour",
    "How does the pitch of this melody move?",
    {
        "It only rises": (UP, UP),
        "It only falls": (DOWN, DOWN),
        "It rises and then falls": (UP, DOWN),
        "It falls and then rises": (DOWN, UP),
    },
    _shaped,
    tempi_bpm=(72, 116),
)
NOTE_COUNT = QuestionType(
    "note_count",
    "How many notes are played in this melody?",
    {str(notes): notes for notes in (6, 7, 8, 9)},
    _counted,
    tempi_bpm=(66, 104),
)
LONGEST_NOTE = QuestionType(
    "longest_note",
    "Eight notes are played in this melody. Counting from 1, which of them is held the longest?",
    {str(number): number for number in (3, 4, 5, 6)},
    _with_long_note,
    tempi_bpm=(66, 104),
)
