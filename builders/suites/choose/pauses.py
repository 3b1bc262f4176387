"""Time, and composition: the pause between a clip's sentences, alone and together with who speaks."""

from itertools import permutations, product

from bgmbench.audio.samples import Seconds
from bgmbench.audio.silences import longest_silence
from bgmbench.builders.suites.choose.problems import CANDIDATES, levelled, nested, padded, require_lead
from bgmbench.builders.suites.choose.sentences import SHORT_PAUSE, VOICES, sentence_pairs, spoken, voice_of
from bgmbench.builders.suites.sexes import PITCHES, is_pitched_like
from bgmbench.builders.suites.tasks import AudioItem, ProblemContext, UnfairError

LONG_PAUSE = (1.2, 1.4)
LEAD: Seconds = 0.5
PAUSES = {"more than a second": LONG_PAUSE, "well under a second": SHORT_PAUSE}
SLACK: Seconds = 0.1


def longest_pause(context: ProblemContext) -> list[AudioItem]:
    """Which clip has the longest pause between its two sentences?"""
    chance = context.chance()
    said = [
        spoken(context, pair, voice_of(context), chance.uniform(*(SHORT_PAUSE if number else LONG_PAUSE)))
        for number, pair in enumerate(sentence_pairs(chance, CANDIDATES))
    ]
    sounds = levelled(chance, padded(chance, said))
    require_lead([longest_silence(sound.samples) for sound in sounds], LEAD, "the length of its pause")
    return nested(context, "Which clip has the longest pause between its sentences?", sounds)


def voice_and_pause(context: ProblemContext) -> list[AudioItem]:
    """Which clip has both the voice and the pause that are asked for?

    The other three kinds of clip come in any order, or the commonest voice and pause would be the right ones.
    """
    chance, kinds = context.chance(), list(product(PITCHES, PAUSES))
    sex, pause = kinds[context.balanced(len(kinds), "conditions")]
    wrong = sorted(set(kinds) - {(sex, pause)}, key=lambda kind: (kind[0] == sex, kind[1] == pause))
    orders = list(permutations(wrong))
    others = orders[context.balanced(len(orders), "distractors")]
    per_clip = [(sex, pause), *others, chance.choice(others)]
    voices = {each: chance.choice([voice for voice in VOICES if VOICES[voice] == each]) for each in PITCHES}
    said = [
        spoken(context, pair, voices[own_sex], chance.uniform(*PAUSES[own_pause]))
        for (own_sex, own_pause), pair in zip(per_clip, sentence_pairs(chance, CANDIDATES), strict=True)
    ]
    sounds = levelled(chance, padded(chance, said))
    for (own_sex, own_pause), sound in zip(per_clip, sounds, strict=True):
        shortest, longest = PAUSES[own_pause]
        if not is_pitched_like(own_sex, sound.samples):
            raise UnfairError(f"a voice's pitch is not clearly that of a {own_sex}")
        if not shortest - SLACK <= longest_silence(sound.samples) <= longest + SLACK:
            raise UnfairError(f"a pause is not clearly {own_pause}")
    question = f"Which clip is spoken by a {sex} and has a pause of {pause} between its sentences?"
    return nested(context, question, sounds)
