"""An item's clean speech: spoken by sentence, joined, levelled, listened to, and spoken again if it fails."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from bgmbench.audio.decoding import decode
from bgmbench.audio.samples import SAMPLE_RATE, Samples, Seconds, at_peak, count, level, level_dbfs, sha256
from bgmbench.audio.truncation import is_cut_short
from bgmbench.builders.jobs.cache import Cache
from bgmbench.builders.speech.spoken import sentences, spoken_form
from bgmbench.builders.speech.transcribing import Listener
from bgmbench.builders.speech.voices import ENGINES, speaker_of
from bgmbench.builders.speech.voices.files import VoiceFiles
from bgmbench.hub.checkpoints import Checkpoint
from bgmbench.schemas.dataset import SpokenItem
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.files import file_sha256
from bgmbench.schemas.items import Clip, Item
from bgmbench.schemas.recipe import CheckRecipe
from bgmbench.schemas.records import draw
from bgmbench.text.transcripts import Comparison, compare

PAUSE = np.zeros(count(0.5), np.int16)  # before, between and after the sentences
LONGEST_CLIP: Seconds = 600


@dataclass(frozen=True)
class Script:
    """An item, and who says it. Nobody does where every clip is a recording."""

    item: Item
    voice: VoiceFiles | None
    licence: str


@dataclass(frozen=True)
class Hearing:
    transcript: str
    comparison: Comparison
    fault: str | None


@dataclass(frozen=True)
class Take:
    spoken: SpokenItem
    samples: Callable[[], Samples]
    """Reads the clips, end to end."""
    first_try: Hearing | None
    fault: str | None
    """Why the item, or a variant of its problem, failed every attempt."""


@dataclass(frozen=True)
class Studio:
    cache: Cache
    seed: int
    check: CheckRecipe
    whisper: Checkpoint | None
    """None if the check is off."""
    device: str = "cpu"
    """Where Whisper listens."""

    def record(self, script: Script) -> Take:
        """The first attempt at which the item and its variants all pass, or else the best one."""
        if self.whisper is None:
            return self._take(script, 0, None, None, None)
        versions = self.versions(script)
        attempts: list[list[Hearing]] = []
        for attempt in range(self.check.attempts if script.voice else 1):
            attempts.append([self._listen(clips, script, attempt, self.whisper) for clips in versions])
            if not any(hearing.fault for hearing in attempts[-1]):
                break
        best = min(range(len(attempts)), key=lambda attempt: _badness(attempts[attempt]))
        fault = next((hearing.fault for hearing in attempts[best] if hearing.fault), None)
        return self._take(script, best, attempts[best][0], attempts[0][0], fault)

    def versions(self, script: Script) -> list[Sequence[Clip]]:
        """The item's clips, and if they are checked, those of its variants too: all must pass at one attempt."""
        return [script.item.clips, *((Clip(text),) for text in script.item.variants if self.whisper)]

    def samples(self, clips: Sequence[Clip], voice: VoiceFiles | None, attempt: int) -> list[Samples]:
        return [self._clip(clip, voice, attempt) for clip in clips]

    def joined(self, script: Script, attempt: int) -> Samples:
        return np.concatenate(self.samples(script.item.clips, script.voice, attempt))

    def transcripts(self, clips: Sequence[Samples]) -> list[str] | None:
        """What Whisper hears in each. None if the check is off."""
        if self.whisper is None:
            return None
        return Listener(self.cache, self.whisper, self.device).quickly(clips, [""] * len(clips))

    def recording(self, path: str) -> Samples:
        if not (file := Path(path)).is_file():
            raise InputError(f"{file}: no such file; correct the name")
        return self.cache.samples("speech", file_sha256(file), lambda: _whole_recording(file))

    def unspoken(self, script: Script) -> list[str]:
        """The sentences of the first attempt that the cache lacks."""
        texts = [clip.text for clips in self.versions(script) for clip in clips if not clip.recording]
        said = (sentence for text in texts for sentence in sentences(spoken_form(text)))
        return [s for s in said if script.voice and not self.cache.holds("speech", self._key(s, script.voice, 0))]

    def _clip(self, clip: Clip, voice: VoiceFiles | None, attempt: int) -> Samples:
        if clip.recording or voice is None:
            return self.recording(str(clip.recording))
        return _paused([self.sentence(sentence, voice, attempt) for sentence in sentences(spoken_form(clip.text))])

    def sentence(self, sentence: str, voice: VoiceFiles, attempt: int) -> Samples:
        def speak() -> Samples:
            wording = ENGINES[voice.voice.engine].wording(sentence)
            return level(at_peak(speaker_of(voice).say(wording, draw(self.seed, attempt, sentence))))

        return self.cache.samples("speech", self._key(sentence, voice, attempt), speak)

    def _key(self, sentence: str, voice: VoiceFiles, attempt: int) -> object:
        wording = ENGINES[voice.voice.engine].wording(sentence)
        key = (sentence, wording, voice.voice, voice.engine_version, self.seed, attempt)
        return key if voice.device == "cpu" else (*key, voice.device)

    def _listen(self, clips: Sequence[Clip], script: Script, attempt: int, whisper: Checkpoint) -> Hearing:
        """Quickly at first. A fault stands only if Whisper finds it with no shortcut."""
        listener, said = Listener(self.cache, whisper, self.device), _spoken_text(clips)
        samples, drafts = self.samples(clips, script.voice, attempt), [clip.text for clip in clips]
        if (earlier := listener.on_record(samples)) is not None:
            return self._judged(said, [earlier])
        if script.item.variants and script.voice:  # these share most of their sentences, and each is heard once
            each = sentences(said)
            heard = listener.quickly([_paused([self.sentence(one, script.voice, attempt)]) for one in each], each)
        else:
            heard = listener.quickly(samples, drafts)
        hearing = self._judged(said, heard)
        return self._judged(said, listener.fully(samples, drafts)) if hearing.fault else hearing

    def _judged(self, said: str, heard: Sequence[str]) -> Hearing:
        transcript = " ".join(filter(None, heard))
        comparison = compare(said, transcript)
        fault = None
        if comparison.lost:
            fault = f"Whisper did not hear: {', '.join(comparison.lost)}"
        elif comparison.word_error_rate > self.check.max_word_error_rate:
            fault = f"Whisper's word error rate is {comparison.word_error_rate:.2f}"
        return Hearing(transcript, comparison, fault)

    def _take(
        self, script: Script, attempt: int, kept: Hearing | None, first: Hearing | None, fault: str | None
    ) -> Take:
        clips = self.samples(script.item.clips, script.voice, attempt)
        voice = script.voice.voice.name if script.voice else "recording"
        spoken = described(script.item, clips, _spoken_text(script.item.clips), script.licence, voice, attempt, kept)
        return Take(spoken, partial(self.joined, script, attempt), first, fault)


def described(
    item: Item,
    clips: Sequence[Samples],
    spoken_text: str,
    licence: str,
    voice: str,
    attempt: int,
    hearing: Hearing | None,
) -> SpokenItem:
    speech = np.concatenate(clips)
    return SpokenItem(
        item_id=item.item_id,
        setting=item.setting,
        cluster=item.cluster,
        problem=item.problem,
        task=item.task,
        instruction=item.instruction,
        text="\n".join(clip.text for clip in item.clips),
        spoken_text=spoken_text,
        answer=item.answer,
        answer_type=item.answer_type,
        choices=item.choices,
        licence=licence,
        canary=item.canary,
        voice=voice,
        attempt=attempt,
        clip_ends=tuple(np.cumsum([len(clip) for clip in clips]).tolist()),
        level_dbfs=round(level_dbfs(speech), 2),
        speech_sha256=sha256(speech),
        transcript=hearing.transcript if hearing else None,
        word_error_rate=round(hearing.comparison.word_error_rate, 4) if hearing else None,
        numbers_kept=hearing.comparison.numbers_kept if hearing else None,
        options_kept=hearing.comparison.options_kept if hearing else None,
        flagged=bool(hearing and hearing.fault),
        category=item.category,
        candidates=item.candidates,
        words_answer=item.words_answer,
    )


def _paused(said: Sequence[Samples]) -> Samples:
    return level(np.concatenate([PAUSE, *(part for sentence in said for part in (sentence, PAUSE))]))


def _whole_recording(file: Path) -> Samples:
    signal = decode(file, LONGEST_CLIP)
    if is_cut_short(file, seconds := len(signal) / SAMPLE_RATE):
        raise InputError(f"{file}: is corrupt (it breaks off after {seconds:.1f} s); copy or export it again")
    return level(at_peak(signal))


def _spoken_text(clips: Sequence[Clip]) -> str:
    return "\n".join(clip.text if clip.recording else spoken_form(clip.text) for clip in clips)


def _badness(hearings: Sequence[Hearing]) -> tuple[bool, int, float]:
    rates = sorted(hearing.comparison.word_error_rate for hearing in hearings)  # one sum for every variant
    return any(h.fault for h in hearings), sum(len(h.comparison.lost) for h in hearings), sum(rates)
