"""A built dataset: its rows and its manifest."""

import json
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Final, Literal

from msgspec.structs import asdict, force_setattr

from bgmbench.schemas.items import AnswerType, LeftOut
from bgmbench.schemas.recipe import Recipe
from bgmbench.schemas.records import Record, about, derived, digest
from bgmbench.schemas.suites import SuiteName

DATASET_FORMAT: Final = 1
ITEMS_PER_SHARD = 100  # about 250 MB for a genre of five tracks
MANIFEST, CARD = "manifest.json", "README.md"
CLEAN, WHITE_NOISE, PLACEBO = "clean", "white_noise", "placebo"
TRACKS, MIXES, RETAKES = "tracks", "mixes", "retakes"
LITE = "lite"
"""The config that holds the lite tier's requests with their audio."""
INPUT_SHA256 = "input_sha256"
"""The column that only `lite` has."""
ROOMS = "rooms"
"""The split of the config `tracks` that holds impulse responses."""
LOCAL_COLUMNS = "local_columns"
"""The folder of the user's columns that `keep` does not name. They are in no shard, and in no release."""
Kind = Literal["music", "song", "ambience", "talker", "noise", "room"]
MUSIC: Final = "music"
ROOM: Final = "room"
RESERVED_NAMES = (CLEAN, WHITE_NOISE, PLACEBO, TRACKS, MIXES, RETAKES, LITE, "default")

SHA256 = "^[0-9a-f]{64}$"
Sha256 = Annotated[str, about("A SHA-256 in hexadecimal.", pattern=SHA256)]
DocumentPath = Annotated[
    str,
    about(
        "The card, a licence text or the local columns.",
        pattern=r"^(README\.md|licences/\w+\.txt|local_columns/[0-9a-f]{16}\.json)$",
    ),
]
Name = Annotated[str, about("Letters, digits and underscores.", pattern=r"^\w+$")]


class GradedItem(Record, frozen=True, omit_defaults=True):
    """What grading needs of an item, so that runs and leaderboards stand without their dataset."""

    setting: str
    item_id: str
    cluster: str
    answer: str
    answer_type: AnswerType
    choices: tuple[str, ...]
    licence: str
    input_sha256: Annotated[Sha256, about("Of the clean request.")]
    text: str
    spoken_text: str
    suite: SuiteName | None = None
    category: str | None = None
    candidates: int | None = None
    words_answer: str | None = None
    voice: str | None = None
    flagged: Annotated[bool | None, about("Whether its speech failed the check. Null if it was not checked.")] = None
    language: Annotated[str, about("Its setting's, as a BCP 47 code.")] = "en"
    own_columns: dict[str, str] = {}


def answer_key_sha256(items: Iterable[GradedItem]) -> str:
    """A digest of the items' ids, answers and inputs. It names its fields, so a new field does not change it."""
    return digest([(i.item_id, i.cluster, i.answer, i.answer_type, i.choices, i.input_sha256) for i in items])


SUITE_COLUMNS = ("suite", "category", "candidates", "words_answer")
"""Only a suite's dataset has these."""


class SpokenItem(Record, frozen=True, omit_defaults=True):
    """The columns that an item has under every condition."""

    item_id: Annotated[str, about("The item, unique within its setting.", min_length=1)]
    setting: Annotated[str, about("The task variant; also the split.", pattern=r"^\w+$")]
    cluster: Annotated[str, about("The unit to resample: the item, its template or its problem.")]
    problem: Annotated[str, about("Items of one problem share their voice and their offsets.")]
    task: Annotated[str, about("The stratum: BBH task, MMLU subject, bAbI task or template of a word problem.")]
    instruction: Annotated[str, about("Text to give the model with the audio. Empty where the audio holds the task.")]
    text: Annotated[str, about("What the audio holds, in writing: the question, a line for each clip, or ABC.")]
    spoken_text: Annotated[str, about("The words that the voice was given, or that a recording is stated to say.")]
    answer: Annotated[str, about("A number, a letter, words with alternatives after a bar, a transcript, or JSON.")]
    answer_type: Annotated[AnswerType, about("How a response is graded, such as `number`, `choice` or `word`.")]
    choices: Annotated[tuple[str, ...], about("The options in order, or the possible words.")]
    licence: Annotated[str, about("The terms of this row: the question's and, in a mix, the track's.")]
    canary: Annotated[str | None, about("The source's marker against use in training.")]
    voice: Annotated[str, about("The voices, `recording` or `none`.")]
    attempt: Annotated[int, about("Which take was kept, from 0.", ge=0)]
    clip_ends: Annotated[tuple[int, ...], about("The sample at which each clip ends. The last is the length.")]
    level_dbfs: Annotated[float, about("The speech's RMS level: -26, or less where its peaks need it.")]
    speech_sha256: Annotated[str, about("The `audio_sha256` of the clean twin.", pattern=SHA256)]
    transcript: Annotated[str | None, about("What Whisper heard in the clean clip. Null if it was not asked.")]
    word_error_rate: Annotated[float | None, about("That transcript's word error rate against `spoken_text`.")]
    numbers_kept: Annotated[bool | None, about("Whether every number is in the transcript.")]
    options_kept: Annotated[bool | None, about("Whether every option letter is in the transcript.")]
    flagged: Annotated[bool, about("Whether the kept take failed the check.")]
    suite: Annotated[SuiteName | None, about("The suite that the item belongs to.")] = None
    category: Annotated[str | None, about("The group of tasks that the suite reports it under.")] = None
    candidates: Annotated[int | None, about("How many of the last clips are options. One before is a reference.")] = (
        None
    )
    words_answer: Annotated[str | None, about("The letter that the words claim, or several with bars between.")] = None
    tools_json: Annotated[str | None, about("The tools that the model may call, as in OpenAI's chat API.")] = None
    own_columns: dict[str, str] = {}
    """The user's further columns, such as a difficulty. In a shard, each is a column of text."""

    def as_columns(self) -> dict[str, Any]:
        """Its cells in a shard. An empty cell of the user's own is null."""
        cells = asdict(self)
        user_cells = cells.pop("own_columns")
        if self.tools_json is None:  # only a setting with tools has that column
            del cells["tools_json"]
        return cells | {name: text or None for name, text in user_cells.items()}

    @staticmethod
    def fields_in(row: Mapping[str, Any]) -> dict[str, Any]:
        """The inverse of `as_columns`, for a row that may have a mix's columns too."""
        user_cells = {name: cell or "" for name, cell in row.items() if name not in STORED_COLUMNS}
        return {name: row[name] for name in SpokenItem.__struct_fields__ if name in row} | {"own_columns": user_cells}

    @property
    def tools(self) -> list[dict[str, Any]]:
        """The tools that a model may call."""
        return list(json.loads(self.tools_json or "[]"))

    def digest_with(self, *inputs: object) -> str:
        """A digest of its instruction, its tools and these other things that a model is given."""
        tools = [self.tools_json] if self.tools_json else []
        return digest(self.instruction, *inputs, *tools)

    def input_sha256(self, audio_sha256: str) -> str:
        """A digest of all that a model is given when this item has that audio."""
        return self.digest_with(audio_sha256, self.clip_ends)

    def for_grading(self, language: str = "en") -> GradedItem:
        """Returns the part of the item that a run keeps."""
        was_checked = self.transcript is not None
        # A judge, a scorer and a report need the written question too. A suite's is the same for many items.
        text = self.text if self.suite else "\n".join(filter(None, (self.instruction, self.text)))
        return derived(
            GradedItem,
            self,
            text=text,
            input_sha256=self.input_sha256(self.speech_sha256),
            flagged=self.flagged if was_checked else None,
            language=language,
        )


class Retake(Record, frozen=True):
    """What names a row of the config `retakes`: an item that was spoken again. Its other columns are a `SpokenItem`."""

    item_id: str
    condition: Annotated[str, about("`take`, or `voice:` and the voice's name.")]
    clip_ends: tuple[int, ...]
    audio_sha256: Sha256


LocalCells = dict[str, dict[str, dict[str, str]]]
"""By setting, item and column, the cells of the user's columns that are not shared."""
RetakeNames = dict[str, dict[str, tuple[str, ...]]]
"""By setting and item, the conditions under which it was spoken again."""
RECORDING, NO_VOICE = "recording", "none"
"""An item's `voice` if its speech was recorded, and if it has no speech."""
LiteTracks = dict[str, dict[str, tuple[str, ...]]]
"""By setting and item, the tracks under which the lite tier asks it."""
LITE_CONTROLS = (CLEAN, PLACEBO)
"""The conditions under which the lite tier asks every item, beside its tracks."""


def lite_requests(lite: LiteTracks) -> int:
    """Counts the tier's requests, which are also its clips."""
    return sum(len(LITE_CONTROLS) + len(hand) for hands in lite.values() for hand in hands.values())


class Mix(Record, frozen=True):
    """How to make one item under one condition from the stems, and what comes out."""

    item_id: str
    setting: Name
    condition: Annotated[str, about("`clean`, `white_noise`, a track id or, in `lite`, `placebo`.")]
    genre: Annotated[str, about("The track's genre, or else the same as `condition`.", pattern=r"^\w+$")]
    snr_db: Annotated[float, about("The SNR that was asked for. This and the next five are null when clean.")]
    measured_snr_db: Annotated[float, about("The SNR of the finished samples over the whole clip.")]
    active_snr_db: Annotated[float, about("The same during active speech.")]
    offset: Annotated[int, about("The sample of the track at which the background starts.", ge=0)]
    gain: Annotated[int, about("The track's gain, times 65,536.", ge=1)]
    clipped_samples: Annotated[int, about("How many samples were held at full scale.", ge=0)]
    audio_sha256: Annotated[str, about("The SHA-256 of the samples, as little-endian 16-bit.", pattern=SHA256)]


STORED_COLUMNS = frozenset({"audio", *SpokenItem.__struct_fields__, *Mix.__struct_fields__})
"""Any other column in a shard of speech is the user's own."""


class Track(Record, frozen=True, omit_defaults=True):
    """A recording as it is stored: an excerpt that loops, or a room's impulse response."""

    track_id: Annotated[str, about("The `condition` of its mixes.", min_length=1)]
    genre: Name
    title: str
    artist: str
    licence: str
    source: Annotated[str, about("Where the recording came from. Empty if no address was given.")]
    source_sha256: Annotated[str | None, about("Of the file it was cut from. Null if bgmbench made it.")]
    note: Annotated[str, about("What is uncertain about its genre, content or licence.")]
    start_s: Annotated[float, about("Where the excerpt starts in the recording.", ge=0)]
    duration_s: Annotated[float, about("The excerpt's length.", gt=0)]
    silence_cut_s: Annotated[float, about("How much silence was cut out of it.", ge=0)]
    audio_sha256: Sha256
    kind: Annotated[Kind, about("The same for a whole genre. It is in the manifest, and is not a column.")] = MUSIC
    training_corpora: Annotated[tuple[str, ...], about("Those that it is known to be in. It is not a column.")] = ()

    def __post_init__(self) -> None:
        if self.kind == MUSIC:  # msgspec omits only the very object that is the default, and shards' names depend on it
            force_setattr(self, "kind", MUSIC)


class SpeechQuality(Record, frozen=True):
    """How many of a setting's items passed each part of the speech check."""

    checked: int
    passed_first_try: int
    passed: int
    numbers_kept_first_try: int
    numbers_kept: int
    options_kept: int
    mean_word_error_rate: float


class Setting(Record, frozen=True, omit_defaults=True):
    """What a dataset holds of one setting."""

    items: int
    seconds: float
    licence: str
    credit: str
    canary: str | None
    answer_key_sha256: Annotated[str, about("A digest of its items' ids, clusters, answers and clean inputs.")]
    quality: SpeechQuality | None
    mixed: Annotated[bool, about("False where a background would change the answer. It is then only clean.")] = True
    own_columns: Annotated[tuple[str, ...], about("The user's further columns that its shards have, as text.")] = ()
    has_tools: Annotated[bool, about("Whether its shards have the column `tools_json`.")] = False


class Voice(Record, frozen=True):
    """A voice, identified by its files' checksums."""

    engine: str
    name: str
    sha256: Annotated[str, about("Of the weights.", pattern=SHA256)]
    config_sha256: Sha256


class Shard(Record, frozen=True):
    """One Parquet file. Its name ends in a digest of its content, so a name never gets other rows."""

    path: Annotated[str, about("Inside the dataset's folder.", pattern=r"^data/\w+/\w+/[\w-]+\.parquet$")]
    config: Name
    split: Name
    genre: Name
    part: Annotated[int, about("Which hundred of the setting's items it covers, from 0.", ge=0)]
    rows: int
    size: int
    sha256: Sha256

    @property
    def setting(self) -> str | None:
        """Its setting. None for a shard of tracks."""
        return None if self.config == TRACKS else self.split

    @property
    def has_backgrounds(self) -> bool:
        """Whether it is a shard of tracks that are mixed with speech, as rooms are not."""
        return self.config == self.split == TRACKS


class Base(Record, frozen=True):
    """The release that a folder of additions adds to."""

    repo: str
    commit: str
    files: Annotated[tuple[str, ...], about("The files that are in that release, and not in the folder.")]


class Manifest(Record, frozen=True):
    """What a dataset holds and how it was made: its `manifest.json`."""

    format_version: Literal[1]
    name: str
    version: Annotated[str, about("Set by `publish`.", pattern=r"^\d+\.\d+\.\d+$")] | None
    repo: Annotated[str, about("The Hub repository of the release.")] | None
    recipe: Annotated[Recipe, about("With every default filled in, and files named by their checksums.")]
    stems_only: bool
    settings: dict[str, Setting]
    withheld: Annotated[dict[str, tuple[str, ...]], about("Item ids of settings that may not be shared.")]
    tracks: tuple[Track, ...]
    added_genres: Annotated[tuple[str, ...], about("Not in the music mean: added later, or not music.")] = ()
    recipe_genres: Annotated[tuple[str, ...], about("Those of `added_genres` that came from the recipe.")] = ()
    rooms: Annotated[tuple[Track, ...], about("Impulse responses. They are not backgrounds, and have no mixes.")] = ()
    retakes: Annotated[RetakeNames, about("By setting and item, the retakes that passed the speech check.")] = {}
    clipped_mixes: Annotated[dict[str, int], about("By genre, how many mixes reach full scale.")] = {}
    speech_band_span_db: Annotated[
        float | None, about("At one average power, the music's loudest track over its quietest, from 300 to 3,400 Hz.")
    ] = None
    sources: Annotated[dict[str, str], about("The checksum of each file that questions were read from.")] = {}
    voices: tuple[Voice, ...] = ()
    software: dict[str, str] = {}
    left_out: tuple[LeftOut, ...] = ()
    shards: tuple[Shard, ...] = ()
    documents: Annotated[dict[DocumentPath, Sha256], about("The checksums of the files that are no shards.")] = {}
    base: Base | None = None
    lite: Annotated[LiteTracks, about("By setting and item, the tracks of the lite tier.")] = {}
    year: Annotated[int | None, about("In which the version was published.")] = None
    install_from: Annotated[str | None, about("What the card tells its readers to give to `pip install`.")] = None
    sha256: Annotated[Sha256 | None, about("A checksum of the rest of this file. Older files have none.")] = None

    @property
    def checksums(self) -> dict[str, str]:
        """The SHA-256 of each file, by its path."""
        return self.documents | {shard.path: shard.sha256 for shard in self.shards}

    @property
    def genres(self) -> list[str]:
        """White noise, then the other backgrounds' genres."""
        return list(dict.fromkeys(track.genre for track in self.tracks))

    @property
    def mixed_configs(self) -> list[str]:
        """The genres, and then `lite` if there is a lite tier."""
        return [*self.genres, LITE] if self.lite else self.genres

    @property
    def recordings(self) -> tuple[Track, ...]:
        """The tracks, then the rooms."""
        return self.tracks + self.rooms

    @property
    def added_later(self) -> list[str]:
        """The genres that `add-genre` made, those of rooms included."""
        genres = (*self.added_genres, *(room.genre for room in self.rooms))
        return [genre for genre in dict.fromkeys(genres) if genre not in self.recipe_genres]

    @property
    def shared_settings(self) -> dict[str, Setting]:
        """The settings whose rows are there."""
        return {name: setting for name, setting in self.settings.items() if name not in self.withheld}

    @property
    def own_columns(self) -> list[str]:
        """The user's further columns, of any setting whose rows are there."""
        return list(dict.fromkeys(name for setting in self.shared_settings.values() for name in setting.own_columns))

    @property
    def has_tools(self) -> bool:
        """Whether any setting whose rows are there offers tools."""
        return any(setting.has_tools for setting in self.shared_settings.values())

    @property
    def local_columns(self) -> str | None:
        """The path of the file that holds the `LocalCells`, if there is one."""
        return next((path for path in self.documents if path.startswith(LOCAL_COLUMNS)), None)

    @property
    def mixed_speech(self) -> list[Shard]:
        """The clean shards that have mixes."""
        return [shard for shard in self.shards_of(CLEAN) if self.settings[shard.split].mixed]

    @property
    def licences(self) -> dict[str, str]:
        """The licence of each setting and each track whose audio is there."""
        settings = {f"setting {name}": setting.licence for name, setting in self.shared_settings.items()}
        return settings | {f"track {track.track_id}": track.licence for track in self.recordings}

    @property
    def stems(self) -> list[Shard]:
        """The shards that determine every mix: clean speech, retakes, tracks and mix parameters."""
        return [shard for shard in self.shards if shard.config in (CLEAN, RETAKES, TRACKS, MIXES)]

    @property
    def size_with_stems_only(self) -> int:
        """The bytes of the stems and the lite tier."""
        return sum(shard.size for shard in (*self.stems, *self.shards_of(LITE)))

    def shared_columns(self, setting: str) -> tuple[str, ...]:
        """Returns the keys of an item's `own_columns` that may be shared: those that the setting's `keep` names.

        The setting's licence must allow sharing too. Older datasets have all of a table's columns in their shards
        if there was no `keep`, and none of those may be shared. A built-in setting's columns all may.
        """
        is_offered = self.recipe.settings[setting].keep or not self.recipe.is_table(setting)
        return self.settings[setting].own_columns if is_offered else ()

    def graded(self, item: SpokenItem) -> GradedItem:
        """The part of one of its items that a run keeps."""
        return item.for_grading(self.recipe.settings[item.setting].language or "en")

    def shards_of(self, config: str, split: str | None = None) -> list[Shard]:
        """A config's shards, or those of one of its splits."""
        return [shard for shard in self.shards if shard.config == config and split in (None, shard.split)]
