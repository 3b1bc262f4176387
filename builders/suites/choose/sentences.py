"""What the clips say: a question and a statement, from pools so small that each is spoken once for all tasks."""

import random
from collections.abc import Callable

import numpy as np

from bgmbench.audio.samples import Samples, Seconds, count
from bgmbench.audio.silences import trimmed
from bgmbench.builders.suites.choose.problems import Sound
from bgmbench.builders.suites.sexes import SEXES
from bgmbench.builders.suites.tasks import ProblemContext

SentencePair = tuple[str, str]
VOICES = {voice: SEXES[voice] for voice in ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high")}
SHORT_PAUSE = (0.3, 0.5)
# Each ends in a word that no other has. A question comes first, because Whisper ends it with its mark whatever follows.
# After a statement it often writes a comma where the pause is short, and a transcript would tell which pause is long.
QUESTIONS = (
    "Who sold the piano?",
    "Where is my ticket?",
    "Who broke the window?",
    "How deep is the river?",
    "Where is your pencil?",
    "What is in the basket?",
    "When is the train?",
    "Who took my jacket?",
    "Who set the table?",
    "Where is the rabbit?",
    "Who wrote this letter?",
    "Who made the coffee?",
    "How old is the bridge?",
    "Who lit the candle?",
    "Where is the doctor?",
    "Who needs a blanket?",
    "How far is the station?",
    "Who has the camera?",
    "How big is the garden?",
    "Who saw the tiger?",
    "How is the baby?",
    "Who plays the guitar?",
    "Who wants a sandwich?",
    "Where is the teacher?",
)
STATEMENTS = (
    "I need a lemon.",
    "They have a new kitchen.",
    "We like the mountain.",
    "I found the mirror.",
    "They live on an island.",
    "I drew a circle.",
    "We need a hammer.",
    "I can hear thunder.",
    "The bottle is empty.",
    "They bought a sofa.",
    "We won the game.",
    "I ate an orange.",
    "They went to school.",
    "I have a map.",
    "We left the office.",
    "I lost my suitcase.",
    "They caught a fish.",
    "We had some pizza.",
    "They drive a truck.",
    "I kept the money.",
    "I forgot my wallet.",
    "We saw a movie.",
    "The soup is cold.",
    "It is nearly winter.",
)


def sentence_pairs(chance: random.Random, clips: int) -> list[SentencePair]:
    """A question and a statement for each clip. No sentence is in two of them."""
    return list(zip(chance.sample(QUESTIONS, clips), chance.sample(STATEMENTS, clips), strict=True))


def voice_of(context: ProblemContext) -> str:
    """The problem's voice. The voices take even turns."""
    return list(VOICES)[context.balanced(len(VOICES), "voice")]


def spoken(
    context: ProblemContext,
    pair: SentencePair,
    voice: str,
    pause: Seconds,
    changed: Callable[[Samples, str], Samples] = lambda samples, _: samples,
) -> Sound:
    """The two sentences with a pause between them. `changed` may alter each, given its samples and its words."""
    takes = [context.say(sentence, voice) for sentence in pair]
    first, second = (changed(trimmed(take), sentence) for take, sentence in zip(takes, pair, strict=True))
    return Sound(np.concatenate([first, np.zeros(count(pause), np.int16), second]), " ".join(pair), voice)


def plain_speech(context: ProblemContext, chance: random.Random, clips: int) -> list[Sound]:
    """So many clips in one voice, each with other words and a short pause."""
    return [
        spoken(context, pair, voice_of(context), chance.uniform(*SHORT_PAUSE)) for pair in sentence_pairs(chance, clips)
    ]
