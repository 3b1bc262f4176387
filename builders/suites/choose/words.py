"""Semantics: the one task that the words decide."""

import re

from bgmbench.builders.suites.choose.problems import CANDIDATES, levelled, nested, padded
from bgmbench.builders.suites.choose.sentences import plain_speech
from bgmbench.builders.suites.tasks import AudioItem, ProblemContext, UnfairError
from bgmbench.text.transcripts import compare


def says_word(context: ProblemContext) -> list[AudioItem]:
    """Which clip says a given word? Whisper must hear it in the right clip alone."""
    chance = context.chance()
    sounds = levelled(chance, padded(chance, plain_speech(context, chance, CANDIDATES)))
    word = re.findall(r"(\w+)[?.]", sounds[0].text)[context.balanced(2, "sentence")]
    if (transcripts := context.hear([sound.samples for sound in sounds])) is not None:
        sounds = [sound._replace(heard=heard) for sound, heard in zip(sounds, transcripts, strict=True)]
        if [n for n, heard in enumerate(transcripts) if re.search(rf"\b{word}\b", heard, re.IGNORECASE)] != [0]:
            raise UnfairError(f"Whisper does not hear `{word}` in the right clip alone")
        rate = max(compare(sound.text, sound.heard or "").word_error_rate for sound in sounds)
        if rate > context.maker.check.max_word_error_rate:
            raise UnfairError(f"Whisper's word error rate is {rate:.2f}")
    return nested(context, f'Which clip says the word "{word}"?', sounds)
