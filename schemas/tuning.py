"""What `tune` trains, and its record of a finished model."""

from typing import Annotated, Final, Literal

from bgmbench.schemas.recipe import HIGHEST_SNR_DB, LOWEST_SNR_DB, Text
from bgmbench.schemas.records import Record, about

TUNING_FORMAT: Final = 1
METHOD: Final = 1
"""Raise it when the same recipe would give other weights, so that no older checkpoint is taken for them."""
Count = Annotated[int, about("At least 1.", ge=1)]
SnrDb = Annotated[float, about("In decibels.", ge=LOWEST_SNR_DB, le=HIGHEST_SNR_DB)]


class Architecture(Record, frozen=True):
    """A frozen encoder and a language model, and what joins them."""

    encoder: Annotated[Text, about("A Whisper or wav2vec2 checkpoint: a Hub name or a folder.")]
    language_model: Annotated[Text, about("A decoder-only checkpoint with a chat template.")]
    layers: Annotated[Literal["pclm", "last"], about("A mix that the question chooses, or the last layer.")] = "pclm"
    window_s: Annotated[int, about("The encoder hears this many seconds at once.", ge=1, le=30)] = 30
    tokens_per_s: Annotated[int, about("How many tokens a second of audio becomes.", ge=1, le=10)] = 2
    lora_rank: Count = 16
    lora_modules: Annotated[tuple[Text, ...], about("Of the language model.", min_length=1)] = ("q_proj", "v_proj")
    system_prompt: Annotated[str, about("In place of the chat template's own.")] = ""


class TrainingData(Record, frozen=True):
    """The preference pairs, and what is mixed into them."""

    pairs: Annotated[Text, about("A folder that `bgmbench preferences` wrote, or a `paradox` recipe to make them of.")]
    items: Annotated[Count | None, about("With a recipe: problems of each task. Each gives both twins.")] = None
    letters: Annotated[bool, about("Whether an answer keeps the letter that it starts with.")] = True
    backgrounds: Annotated[Text | None, about("A source that `Backgrounds` takes, such as `soundscapes`.")] = None
    background_share: Annotated[float, about("How many of the clips get one.", gt=0, le=1)] = 0.5
    snr_db: Annotated[tuple[SnrDb, SnrDb], about("The lowest and the highest.")] = (0, 20)
    cache_states: Annotated[bool, about("Whether the encoder's states of clean clips are kept on disk.")] = True


class Stage(Record, frozen=True):
    """A stretch of training, with its own optimiser. The learning rate warms up, and then falls to zero."""

    objective: Annotated[
        Literal["align", "answers", "dpo"],
        about("The bridge alone towards the chosen answer's words; that answer's likelihood; or DPO on the pair."),
    ]
    steps: Count
    learning_rate: Annotated[float, about("At its peak.", gt=0, le=1)]
    batch_size: Annotated[Count, about("Pairs in a step, over all devices together.")] = 16
    accumulation: Annotated[Count, about("A step is computed in this many parts, to save memory.")] = 1
    beta: Annotated[float, about("DPO's weight on staying near the model that the stage starts from.", gt=0)] = 0.1


class TuningRecipe(Record, frozen=True):
    """What to join, on which data, and in which stages."""

    name: Annotated[Text, about("The model's name in tables.")]
    model: Architecture
    data: TrainingData
    stages: Annotated[tuple[Stage, ...], about("In order.", min_length=1)]
    seed: Annotated[int, about("Of the new weights, the order of the pairs and the backgrounds.", ge=0, lt=2**32)] = 0
    precision: Annotated[
        Literal["auto", "float32", "bfloat16"], about("`auto` is bfloat16 where the hardware computes in it.")
    ] = "auto"
    save_every: Annotated[Count, about("Steps between checkpoints.")] = 50


class Tuning(Record, frozen=True):
    """How a model was made: its folder's `tuning.json`."""

    format_version: Literal[1]
    recipe: Annotated[TuningRecipe, about("With its precision decided, and its files named by commit or checksum.")]
    method: int
    software: dict[str, str]
