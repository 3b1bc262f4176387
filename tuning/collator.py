"""Preference pairs with audio, as batches for TRL's `DPOTrainer`, whose own collators drop the audio."""

import io
from collections.abc import Mapping, Sequence
from copy import copy
from itertools import takewhile
from typing import Any

import numpy as np
import soundfile

from bgmbench.audio.samples import SAMPLE_RATE, Signal
from bgmbench.schemas.errors import InputError

Row = Mapping[str, Any]


class AudioPreferenceCollator:
    """Hands each pair's `prompt`, `audio`, `chosen` and `rejected` to an audio language model's processor.

    A batch holds the processor's tensors for all chosen answers and then all rejected ones, and a `completion_mask`
    that is 1 on the answers' tokens. Give the trainer the collator's `tokenizer` as its `processing_class`, and set
    `remove_unused_columns=False` and `max_length=None` in its `DPOConfig`.
    """

    sides: tuple[str, ...] = ("chosen", "rejected")

    def __init__(self, processor: Any, *, audio_first: bool = False) -> None:
        """The question goes before the audio, as `run` sends it. `audio_first` suits a model with `before_text`."""
        self.processor, self._audio_first = processor, audio_first
        # TRL first tokenises the pairs without their audio, which a processor refuses.
        self.tokenizer = copy(processor.tokenizer)
        self.tokenizer.chat_template = processor.chat_template

    def __call__(self, rows: Sequence[Row]) -> dict[str, Any]:
        prompts = [self.text(row["prompt"], add_generation_prompt=True) for row in rows] * len(self.sides)
        texts = [self.text([*row["prompt"], *row[side]]) for side in self.sides for row in rows]
        batch = self.inputs(texts, rows)
        # From the end, because the processor repeats the audio's placeholder, and may pad on either side.
        is_token = batch["attention_mask"]
        from_end = is_token.flip(1).cumsum(1).flip(1)
        lengths = from_end.new_tensor(list(map(self._answer_tokens, prompts, texts)))
        return batch | {"completion_mask": is_token * (from_end <= lengths[:, None])}

    def inputs(self, texts: Sequence[str], rows: Sequence[Row]) -> dict[str, Any]:
        """The model's inputs for the texts, of which each side has one for each row."""
        audio = [signal_of(row["audio"]) for row in rows] * len(self.sides)
        options = {"sampling_rate": SAMPLE_RATE, "padding": True, "return_tensors": "pt"}
        start = self.processor.tokenizer.bos_token
        if start and texts[0].startswith(start):  # as transformers does for a chat
            options["add_special_tokens"] = False
        return dict(self.processor(text=list(texts), audio=audio, **options))

    def text(self, messages: Sequence[Row], add_generation_prompt: bool = False) -> str:
        """The messages in the processor's chat template."""
        ordered = [{**message, "content": self._parts(message["content"])} for message in messages]
        return str(self.processor.apply_chat_template(ordered, add_generation_prompt=add_generation_prompt))

    def _parts(self, parts: Sequence[Row]) -> list[Row]:
        """Parquet gives each part every key, and a chat template may take an audio part with a `text` for text."""
        ordered = sorted(parts, key=lambda part: (part["type"] == "audio") != self._audio_first)
        return [{key: value for key, value in part.items() if value is not None} for part in ordered]

    def _answer_tokens(self, prompt: str, text: str) -> int:
        asked, whole = self.processor.tokenizer([prompt, text], add_special_tokens=False)["input_ids"]
        return len(whole) - len(list(takewhile(lambda ids: ids[0] == ids[1], zip(asked, whole, strict=False))))


def signal_of(audio: Any) -> Signal:
    """A cell of the column `audio`, whether or not `datasets` has decoded it."""
    if isinstance(audio, Mapping) and audio.get("bytes"):
        signal, rate = soundfile.read(io.BytesIO(audio["bytes"]), dtype="float32")
    else:
        signal, rate = audio["array"], audio["sampling_rate"]
    if rate != SAMPLE_RATE or np.ndim(signal) != 1:
        raise InputError(f"a pair's audio has the shape {np.shape(signal)} at {rate} Hz; make it mono at 16 kHz")
    return np.asarray(signal, np.float32)
