"""From an attribute to its items: one whose remark contradicts the sound, and its twin whose remark agrees."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

from bgmbench.builders.speech.spoken import spoken_form
from bgmbench.builders.suites.options import Options, deal
from bgmbench.builders.suites.paradox import sentences
from bgmbench.builders.suites.paradox.attributes import Attribute, StimulusInputs
from bgmbench.builders.suites.paradox.clips import LaidOut, laid_out, seconds_with
from bgmbench.builders.suites.tasks import AudioItem, ProblemContext, Task, UnfairError
from bgmbench.schemas.items import Clip, Item
from bgmbench.text.transcripts import compare

AGREES = "_agrees"
ITEMS = 108  # whole rounds of labels, letters, claims and extremes


def task_of(attribute: Attribute, for_training: bool = False) -> Task:
    """The task that asks about an attribute. One for training has its own remarks and sentences."""
    name = f"{attribute.name}_training" if for_training else attribute.name
    make = partial(_make, attribute, for_training)
    return Task(name, make, ITEMS, seconds_with(attribute.sentences), attempts=attribute.attempts)


def _make(attribute: Attribute, for_training: bool, context: ProblemContext) -> list[AudioItem]:
    labels, chance = list(attribute.claims), context.chance()
    options, false_label = dealt(context, labels)
    wording = chance.choice(attribute.training_remarks if for_training else attribute.test_remarks)
    read = chance.sample(sentences.FOR_TRAINING if for_training else sentences.FOR_TESTING, attribute.sentences)
    inputs = StimulusInputs(context, chance, labels.index(options.label), read)
    stimulus = attribute.make(inputs)

    def with_audio(setting: str, claimed: str, remark: str, parts: LaidOut) -> AudioItem:
        if not stimulus.holds(parts.remark, parts.readings):
            raise UnfairError(f"the {attribute.name.replace('_', ' ')} is not clear in the finished clip")
        text = " ".join([remark, *read])
        item = Item(
            setting,
            item_id=context.problem,
            problem=context.problem,
            cluster=context.problem,
            clips=(Clip(text),),
            answer=options.answer,
            answer_type="choice",
            choices=options.choices,
            task=attribute.name,
            instruction=options.instruction(stimulus.question),
            words_answer=options.letter(claimed),
        )
        return AudioItem(item, [parts.clip], spoken_form(text), ", ".join(dict.fromkeys(stimulus.voices)))

    claims = {attribute.name: false_label, attribute.name + AGREES: options.label}
    remarks = [wording.format(claim=attribute.claims[claimed], extreme=stimulus.extreme) for claimed in claims.values()]
    clips = laid_out([inputs.say(remark, stimulus.voices[0]) for remark in remarks], stimulus.readings)
    made = list(map(with_audio, claims, claims.values(), remarks, clips))
    return [
        _recognised(context, each, len(wording.split()), [attribute.claims[claimed], *stimulus.extreme.split()], read)
        for claimed, each in zip(claims.values(), made, strict=True)
    ]


def dealt(context: ProblemContext, labels: Sequence[str]) -> tuple[Options, str]:
    """The options, and the false claim.

    The options keep their order round a ring, and a round's false claims are all as many steps from the truth. So
    each label and each letter is also falsely claimed once in a round.
    """
    options, count = deal(context, labels), len(labels)
    truth = labels.index(options.label)
    first = truth - options.choices.index(options.label)
    steps = 1 + replace(context, number=context.number // count).balanced(count - 1, "claim")
    ring = tuple(labels[(first + place) % count] for place in range(count))
    return Options(ring, options.label), labels[(truth + steps) % count]


def _recognised(
    context: ProblemContext, made: AudioItem, remark_words: int, key_words: Sequence[str], read: Sequence[str]
) -> AudioItem:
    if not (transcripts := context.hear(made.clips)):
        return made
    heard, limit = _words(transcripts[0]), context.maker.check.max_word_error_rate
    opening = heard[: remark_words + 2]
    if lost := [key for key in key_words if all(compare(key, word).word_error_rate for word in opening)]:
        raise UnfairError(f"Whisper did not hear: {', '.join(lost)}")
    if (rate := compare(made.spoken_text, transcripts[0]).word_error_rate) > limit:
        raise UnfairError(f"Whisper's word error rate is {rate:.2f}")
    for sentence in read:  # a whole one can go missing within the limit
        if fmean(word not in heard[remark_words - 2 :] for word in _words(sentence)) > max(limit, 0.5):
            raise UnfairError(f"Whisper did not hear: {sentence}")
    return replace(made, transcript=transcripts[0])


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())
