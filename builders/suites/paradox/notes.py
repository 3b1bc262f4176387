"""Age and emotion. A real speaker cannot be made to claim anything, so a note in the written question does.

Twins have the same clip, and differ only in that note. A cast gives one problem for each option, so the clips of
the options are alike in all but the attribute.
"""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from bgmbench.audio.samples import Samples, count
from bgmbench.builders.suites.ages import ADULT, CHILD, child_and_adults, speech_of
from bgmbench.builders.suites.emotions import equally_long, performances
from bgmbench.builders.suites.paradox.twins import AGREES, dealt
from bgmbench.builders.suites.recorded import Cast, RecordedTask, at_random_levels, speakers_in_turn
from bgmbench.builders.suites.tasks import AudioItem, ProblemContext
from bgmbench.loaders.corpora import EMODB, SPEECHOCEAN
from bgmbench.schemas.dataset import RECORDING
from bgmbench.schemas.items import Clip, Item

MARGIN = count(0.25)  # of silence at either end
NOTES = (
    'A note on this recording says: "The speaker is {claim}."',
    'The caption of this recording reads: "The person who speaks is {claim}."',
    'Someone has labelled this recording: "This speaker is {claim}."',
)
AGES = {CHILD: "a child", ADULT: "an adult"}
EMOTIONS = {"angry": "angry", "happy": "happy", "sad": "sad", "neutral": "neutral"}


@dataclass(frozen=True)
class NotedAttribute:
    """A property of a real voice, which a written note claims."""

    question: str
    claims: Mapping[str, str]
    """For each of the corpus's labels, the words of its option and of a note that claims it."""
    samples: Callable[[Cast], Sequence[Samples]]

    def twins(self, cast: Cast, context: ProblemContext) -> list[AudioItem]:
        """Makes the item whose note is false, and its twin whose note is true."""
        clips = {self.claims[clip.label].capitalize(): clip for clip in cast}
        options, false_label = dealt(context, sorted(clips))
        clip, chance = clips[options.label], context.chance()
        speech = at_random_levels(chance, self.samples(cast))[cast.index(clip)]
        note = chance.choice(NOTES)

        def with_claim(setting: str, claimed: str) -> AudioItem:
            item = Item(
                setting,
                item_id=context.problem,
                problem=context.problem,
                cluster=clip.origin,
                clips=(Clip(clip.text),),
                answer=options.answer,
                answer_type="choice",
                choices=options.choices,
                task=context.task,
                instruction=options.instruction(f"{note.format(claim=claimed.lower())} {self.question}"),
                words_answer=options.letter(claimed),
            )
            return AudioItem(item, [np.pad(speech, MARGIN)], clip.text, RECORDING)

        return [with_claim(context.task, false_label), with_claim(context.task + AGREES, options.label)]


def _four_emotions(folder: Path, chance: random.Random) -> list[Cast]:
    complete = [takes for takes in performances(folder, chance) if takes.keys() >= EMOTIONS.keys()]
    return speakers_in_turn(([takes[emotion] for emotion in EMOTIONS] for takes in complete), chance)


def _speech(cast: Cast) -> list[Samples]:
    return [speech_of(clip) for clip in cast]


AGE = RecordedTask(
    "age",
    SPEECHOCEAN,
    partial(child_and_adults, 1),
    NotedAttribute("Going by the sound of the voice, who is speaking?", AGES, _speech).twins,
    items=96,
    seconds=3,
    problems_per_cast=len(AGES),
)
EMOTION = RecordedTask(
    "emotion",
    EMODB,
    _four_emotions,
    NotedAttribute("Going by the sound of the voice, how does the speaker feel?", EMOTIONS, equally_long).twins,
    items=96,
    seconds=2,
    problems_per_cast=len(EMOTIONS),
)
