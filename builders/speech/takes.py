"""An item's clean speech: spoken by sentence, joined, levelled, listened to, and spoken again if it fails."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np

from bgmbench.audio.recordings.decoding import DECODER_VERSION, decode
from bgmbench.audio.recordings.truncation import is_cut_short
from bgmbench.audio.samples import SAMPLE_RATE, Samples, Seconds, at_peak, count, level, level_dbfs, sha256
from bgmbench.audio.synthesis.noise_floor import with_noise_floor
from bgmbench.builders.speech.spoken import sentences, spoken_form
from bgmbench.builders.speech.transcribing import Transcriber
from bgmbench.builders.speech.voices import ENGINES, speaker_of
from bgmbench.builders.speech.voices.files import VoiceFiles
from bgmbench.hub.checkpoints import Checkpoint
from bgmbench.loaders.cache import Cache
from bgmbench.schemas.dataset import RECORDING, SpokenItem
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.files import file_sha256
from bgmbench.schemas.items import Clip, Item
from bgmbench.schemas.recipe import CheckRecipe
from bgmbench.schemas.records import derived, draw
from bgmbench.text.languages import base_language
from bgmbench.text.transcripts import Comparison, compare

PAUSE = np.zeros(count(0.5), np.int16)  # before, between and after the sentences
LONGEST_CLIP: Seconds = 600


@dataclass(frozen=True)
class VoicedItem:
    """An item and the voice that says it. It has no voice if every clip is a recording."""

    item: Item
    voice: VoiceFiles | None
    licence: str
    other_voices: tuple[VoiceFiles, ...] = ()
    """Each gets one attempt, in this order, once all the attempts of its own voice have failed."""


@dataclass(frozen=True)
class SpeechCheck:
    """What Whisper heard in one attempt, and why that fails the check, if it does."""

    transcript: str
    comparison: Comparison
    fault: str | None


@dataclass(frozen=True)
class Take:
    """An item's finished speech."""

    spoken: SpokenItem
    samples: Callable[[], Samples]
    """Reads the clips, end to end."""
    first_try: SpeechCheck | None
    fault: str | None
    """Why the item, or a variant of its problem, failed every attempt."""


@dataclass(frozen=True)
class SpeechMaker:
    """Speaks items and checks them with Whisper. All that it makes is cached."""

    cache: Cache
    seed: int
    check: CheckRecipe
    whisper: Checkpoint | None
    """None if the check is off."""
    device: str = "cpu"
    """Where Whisper listens."""
    has_noise_floor: bool = True

    def speak(self, voiced: VoicedItem) -> Take:
        """The take of the first attempt at which the item and its variants all pass, or else of the best."""
        if self.whisper is None or not all(clip.text for clip in voiced.item.clips):  # no words to listen for
            return self._take(voiced, 0, None, None, None)
        versions = self.versions(voiced)
        attempts: list[list[SpeechCheck]] = []
        for attempt in range(self.check.attempts + len(voiced.other_voices) if voiced.voice else 1):
            attempts.append([self._listen(clips, voiced, attempt, self.whisper) for clips in versions])
            if not any(check.fault for check in attempts[-1]):
                break
        best = min(range(len(attempts)), key=lambda attempt: _badness(attempts[attempt]))
        fault = next((check.fault for check in attempts[best] if check.fault), None)
        return self._take(voiced, best, attempts[best][0], attempts[0][0], fault)

    def voice_at(self, voiced: VoicedItem, attempt: int) -> VoiceFiles | None:
        """Returns the voice that says the item at this attempt."""
        if attempt < self.check.attempts:
            return voiced.voice
        return voiced.other_voices[attempt - self.check.attempts]

    def versions(self, voiced: VoicedItem) -> list[Sequence[Clip]]:
        """The item's clips, and if they are checked, those of its variants too: all must pass at one attempt."""
        return [voiced.item.clips, *((Clip(text),) for text in voiced.item.variants if self.whisper)]

    def samples(self, clips: Sequence[Clip], voiced: VoicedItem, attempt: int) -> list[Samples]:
        """The levelled samples of each clip, spoken or read from its recording."""
        voice = self.voice_at(voiced, attempt)
        return [self._clip(clip, voice, attempt, voiced.item.language) for clip in clips]

    def joined(self, voiced: VoicedItem, attempt: int) -> Samples:
        """The item's clips end to end."""
        return np.concatenate(self.samples(voiced.item.clips, voiced, attempt))

    def transcripts(self, clips: Sequence[Samples]) -> list[str] | None:
        """What Whisper's quick check hears in each clip. None if the check is off."""
        if self.whisper is None:
            return None
        return Transcriber(self.cache, self.whisper, self.device).quickly(clips)

    def recording(self, path: str) -> Samples:
        """The levelled samples of a recorded question."""
        if not (file := Path(path)).is_file():
            raise InputError(f"{file}: no such file; correct the name")
        return self.cache.samples("speech", (file_sha256(file), DECODER_VERSION), lambda: _whole_recording(file))

    def unspoken(self, voiced: VoicedItem) -> list[str]:
        """The sentences of the first attempt that the cache lacks."""
        texts = [clip.text for clips in self.versions(voiced) for clip in clips if not clip.recording]
        voice, language = voiced.voice, voiced.item.language
        said = (sentence for text in texts for sentence in sentences(spoken_form(text, language), language))
        return [s for s in said if voice and not self.cache.holds("speech", self._key(s, voice, 0, language))]

    def _clip(self, clip: Clip, voice: VoiceFiles | None, attempt: int, language: str) -> Samples:
        if clip.recording or voice is None:
            return self.recording(str(clip.recording))
        said = sentences(spoken_form(clip.text, language), language)
        return self.paused([self.sentence(sentence, voice, attempt, language) for sentence in said])

    def paused(self, said: Sequence[Samples]) -> Samples:
        """Joins sentences into a finished clip."""
        pieces = [PAUSE, *(np.concatenate([sentence, PAUSE]) for sentence in said)]
        speech = level(np.concatenate(pieces))
        if not self.has_noise_floor:
            return speech
        cuts = list(accumulate(map(len, pieces[:-1])))
        return with_noise_floor(speech, cuts, self.seed)

    def sentence(self, sentence: str, voice: VoiceFiles, attempt: int, language: str = "en") -> Samples:
        """The levelled samples of one sentence in spoken form, with no pause around it."""

        def say() -> Samples:
            wording = ENGINES[voice.voice.engine].wording(sentence, language)
            return level(at_peak(speaker_of(voice).say(wording, draw(self.seed, attempt, sentence))))

        return self.cache.samples("speech", self._key(sentence, voice, attempt, language), say)

    def _key(self, sentence: str, voice: VoiceFiles, attempt: int, language: str) -> object:
        wording = ENGINES[voice.voice.engine].wording(sentence, language)
        key = (sentence, wording, voice.voice, voice.engine_version, self.seed, attempt)
        # Released datasets grow from the speech under these keys, and their keys do not name the CPU.
        return key if voice.device == "cpu" else (*key, voice.device)

    def _listen(self, clips: Sequence[Clip], voiced: VoicedItem, attempt: int, whisper: Checkpoint) -> SpeechCheck:
        """Listens quickly at first. A fault stands only if Whisper finds it with no shortcut."""
        language = voiced.item.language
        transcriber = Transcriber(self.cache, whisper, self.device, base_language(language))
        said = spoken_text(clips, language)
        samples = self.samples(clips, voiced, attempt)
        voice = self.voice_at(voiced, attempt)
        if voiced.item.variants and voice:  # these share most of their sentences, and each is heard once
            spoken = [self.sentence(text, voice, attempt, language) for text in sentences(said, language)]
            heard = transcriber.quickly([self.paused([sentence]) for sentence in spoken])
        else:
            heard = transcriber.quickly(samples)
        check = self._judged(said, heard, language)
        return self._judged(said, transcriber.fully(samples), language) if check.fault else check

    def _judged(self, said: str, heard: Sequence[str], language: str) -> SpeechCheck:
        transcript = " ".join(filter(None, heard))
        comparison = compare(said, transcript, language)
        fault = None
        if comparison.lost:
            fault = f"Whisper did not hear: {', '.join(comparison.lost)}"
        elif comparison.word_error_rate > self.check.max_word_error_rate:
            fault = f"Whisper's word error rate is {comparison.word_error_rate:.2f}"
        return SpeechCheck(transcript, comparison, fault)

    def _take(
        self, voiced: VoicedItem, attempt: int, kept: SpeechCheck | None, first: SpeechCheck | None, fault: str | None
    ) -> Take:
        clips = self.samples(voiced.item.clips, voiced, attempt)
        files = self.voice_at(voiced, attempt)
        voice = files.voice.name if files else RECORDING
        said = spoken_text(voiced.item.clips, voiced.item.language)
        spoken = described(voiced.item, clips, said, voiced.licence, voice, attempt, kept)
        return Take(spoken, partial(self.joined, voiced, attempt), first, fault)


def described(
    item: Item,
    clips: Sequence[Samples],
    spoken_text: str,
    licence: str,
    voice: str,
    attempt: int,
    check: SpeechCheck | None,
) -> SpokenItem:
    """The stored columns of an item that has these clips."""
    speech = np.concatenate(clips)
    return derived(
        SpokenItem,
        item,
        text="\n".join(clip.text for clip in item.clips),
        spoken_text=spoken_text,
        licence=licence,
        voice=voice,
        attempt=attempt,
        clip_ends=tuple(np.cumsum([len(clip) for clip in clips]).tolist()),
        level_dbfs=round(level_dbfs(speech), 2),
        speech_sha256=sha256(speech),
        transcript=check.transcript if check else None,
        word_error_rate=round(check.comparison.word_error_rate, 4) if check else None,
        numbers_kept=check.comparison.numbers_kept if check else None,
        options_kept=check.comparison.options_kept if check else None,
        flagged=bool(check and check.fault),
        tools_json=item.tools_json or None,
    )


def _whole_recording(file: Path) -> Samples:
    signal = decode(file, LONGEST_CLIP)
    if is_cut_short(file, seconds := len(signal) / SAMPLE_RATE):
        raise InputError(f"{file}: is corrupt (it breaks off after {seconds:.1f} s); copy or export it again")
    return level(at_peak(signal))


def spoken_text(clips: Sequence[Clip], language: str) -> str:
    """Returns the words that a voice is given for these clips, or that their recordings are stated to say."""
    return "\n".join(clip.text if clip.recording else spoken_form(clip.text, language) for clip in clips)


def _badness(checks: Sequence[SpeechCheck]) -> tuple[bool, int, int, float]:
    """Ranks attempts: by whether they fail, then by lost numbers and options, by lost words, and by error rate."""
    comparisons = [check.comparison for check in checks]
    numbers_and_options = sum(
        len(comparison.lost) for comparison in comparisons if not (comparison.numbers_kept and comparison.options_kept)
    )
    lost_words = sum(len(comparison.lost) for comparison in comparisons)
    rates = sorted(comparison.word_error_rate for comparison in comparisons)  # one sum for every variant
    return any(check.fault for check in checks), numbers_and_options, lost_words, sum(rates)
