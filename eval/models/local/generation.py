"""Decoding with transformers: greedy, or sampled with a seed for each row."""

from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from bgmbench.audio.inference import best_device
from bgmbench.eval.models.interface import DIAGNOSTIC_TOKENS, Reply, Sampling


def engine_version() -> str:
    return f"transformers {version('transformers')}, torch {version('torch')}, {best_device()}"


def drawing(samplings: Sequence[Sampling | None]) -> Callable[[Any, Any], Any]:
    """A logits processor after which the highest score is a draw from the row's softmax (the Gumbel-max trick).

    transformers' own sampling has one generator for all rows, so a response would depend on its batch.
    """
    rows = [(row, each.temperature, np.random.default_rng(each.seed)) for row, each in enumerate(samplings) if each]

    def with_noise(_: Any, scores: Any) -> Any:
        for row, temperature, generator in rows:
            scores[row] += scores.new_tensor(temperature * generator.gumbel(size=scores.shape[1]))
        return scores

    return with_noise


class Decoder:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        from transformers import GenerationConfig

        self._model, self._tokenizer = model, tokenizer
        own = model.generation_config
        ends = tokenizer.eos_token_id if own.eos_token_id is None else own.eos_token_id
        self._ends = ends if isinstance(ends, list) else [ends]
        # A new config, because a checkpoint's own penalties would apply even without sampling.
        model.generation_config = GenerationConfig(
            do_sample=False,
            bos_token_id=own.bos_token_id,
            eos_token_id=self._ends,
            decoder_start_token_id=own.decoder_start_token_id,
            pad_token_id=tokenizer.pad_token_id,
        )

    def replies(self, inputs: Any, max_tokens: int, samplings: Sequence[Sampling | None]) -> list[Reply]:
        first_scores: list[float] = []

        def note_first_scores(_: Any, scores: Any) -> Any:
            first_scores.extend([] if first_scores else scores.max(dim=-1).values.tolist())
            return scores

        processors = [note_first_scores, drawing(samplings)]
        outputs = self._model.generate(**inputs, max_new_tokens=max_tokens, logits_processor=processors)
        first = 1 if self._model.config.is_encoder_decoder else inputs["input_ids"].shape[1]
        rows = zip(outputs[:, first:].tolist(), inputs["attention_mask"].sum(dim=1).tolist(), first_scores, strict=True)
        return [self._reply(*row) for row in rows]

    def _reply(self, padded: Sequence[int], prompt_tokens: int, score: float) -> Reply:
        end = next((position for position, token in enumerate(padded, 1) if token in self._ends), None)
        tokens = padded[:end]
        return Reply(
            self._text(tokens),
            "stop" if end else "length",
            first_64_tokens=self._text(tokens[:DIAGNOSTIC_TOKENS]) if len(tokens) > DIAGNOSTIC_TOKENS else None,
            prompt_tokens=prompt_tokens,
            completion_tokens=len(tokens),
            scores=(score,),
        )

    def _text(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=True))
