"""What a report knows of each model, and the sentences on the models, the dataset and the speech."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from bgmbench.eval.panels.panel import Panel
from bgmbench.eval.reporting.methods.prose import cite, with_noun
from bgmbench.eval.tables.common.display import listed
from bgmbench.eval.tables.common.rows import rows_by
from bgmbench.loaders.citations import PIPER, SUITE_DESIGNS, WHISPER, credited_keys
from bgmbench.schemas.dataset import NO_VOICE, RECORDING, Manifest
from bgmbench.schemas.run import IMPORTED, Run

MOST_NAMED_SETTINGS, LONGEST_OPTION = 16, 200
_DECODINGS = {
    "greedy": "decoding was greedy",
    "temperature 0": "decoding was at temperature 0",
    "sampled by the API": "responses were sampled by the API, which takes no temperature",
    "as the server does": "decoding was left to the server",
    "unknown": "the decoding method was not recorded",
}
_SUITES = {
    "choose": "the options of a question were audio clips, as in MUGEN{}",
    "paradox": "the items set what words claim against how the voice sounds, as in VoxParadox{}",
    "listen": "the questions were about short synthesised pieces of music",
}


@dataclass(frozen=True)
class Subject:
    """One model of a report."""

    name: str
    panels: Sequence[Panel]
    run: Run | None
    """None if the model comes only from tables of scores."""
    dataset_key: str
    """Of the BibTeX entry of its run's dataset."""
    manifests: Mapping[str, Manifest]
    """By setting, where the run's dataset could be read."""

    @property
    def items(self) -> set[tuple[str, str]]:
        """The setting and the id of each item that it was asked."""
        return {(panel.setting, item.item_id) for panel in self.panels for item in panel.items}


def models_sentence(subjects: Sequence[Subject]) -> str:
    """Names each model, with its weights."""
    names = [subject.name + _weights(subject.run) for subject in subjects]
    return f"We evaluated {names[0]}." if len(names) == 1 else f"We evaluated {len(names)} models: {listed(names)}."


def _weights(run: Run | None) -> str:
    weights = run.model.weights if run else {}
    named = [checkpoint if len(weights) == 1 else f"{role} {checkpoint}" for role, checkpoint in weights.items()]
    short = [re.sub(r"\b([0-9a-f]{12})[0-9a-f]{28,}\b", r"\1", name) for name in named]  # a revision or a checksum
    return f" ({'; '.join(short)})" if short else ""


def on_engine(subject: Subject) -> Iterator[str]:
    engines = subject.run.engines if subject.run else ()
    for engine in engines:
        yield (
            "responses were made in another harness and imported" if engine == IMPORTED else f"inference used {engine}"
        )


def on_generation(subject: Subject, is_private: bool) -> Iterator[str]:
    """Yields clauses on how the responses were made. A private report gives the options' names alone."""
    if not subject.run:
        return
    model = subject.run.model
    said = _DECODINGS.get(model.decoding, f"decoding was {model.decoding}")
    if model.max_tokens:
        said += f", and an answer had a budget of {with_noun(model.max_tokens, 'token')}"
    yield said
    if model.thinking_tokens:
        yield f"thinking had a further budget of {with_noun(model.thinking_tokens, 'token')}"
    elif model.thinking:
        yield "thinking before the answer was allowed"
    if model.options:
        options = [name if is_private else _option(name, value) for name, value in model.options.items()]
        yield f"we set {listed(options)}"


def _option(name: str, value: str) -> str:
    return f"{name} to “{value}”" if len(value) <= LONGEST_OPTION else f"{name} to a text of {len(value):,} characters"


def on_dataset(subject: Subject) -> Iterator[str]:
    """Yields clauses on the dataset and its version."""
    if not subject.run:
        yield "the scores came from a table, which names no dataset"
        return
    dataset, citation = subject.run.dataset, cite(subject.dataset_key)
    tier = "the lite tier of " if subject.run.is_lite else ""
    if dataset.release:
        repo, version = release_parts(dataset.release)
        yield f"we used {tier}the dataset {dataset.name}{citation}, version {version} ({repo} on the Hugging Face Hub)"
    else:
        yield f"we used {tier}the unpublished dataset {dataset.name}{citation}, built with seed {dataset.seed}"
    of_tables = dict.fromkeys(panel.setting for panel in subject.panels if not panel.is_of_a_run)
    if of_tables:
        yield f"the scores of {listed(list(of_tables))} came from a table, which names no dataset"


def release_parts(release: str) -> tuple[str, str]:
    """Splits `org/name@vX.Y.Z` into the repository and the version."""
    repo, _, version = release.rpartition("@v")
    return repo, version


def on_items(subject: Subject) -> Iterator[str]:
    """Yields clauses on the settings, with their sizes and their sources."""
    sizes = {name: len(items) for name, items in rows_by(subject.items, lambda item: item[0]).items()}
    settings = list(dict.fromkeys(panel.setting for panel in subject.panels))
    total = f"we asked {with_noun(sum(sizes.values()), 'item')}"
    if len(settings) == 1:
        yield f"{total} from the setting {settings[0]}{cite(*_sources(subject, settings))}"
    elif len(settings) > MOST_NAMED_SETTINGS:
        yield f"{total} in {len(settings)} settings{cite(*_sources(subject, settings))}"
    else:
        parts = []
        for size, of_size in rows_by(settings, sizes.__getitem__).items():
            names = [name + cite(*_sources(subject, [name])) for name in of_size]
            parts.append(f"{size:,} {'each from' if names[1:] else 'from'} {listed(names)}")
        yield f"{total} in {len(settings)} settings: {'; '.join(parts)}"
    for suite in dict.fromkeys(panel.suite for panel in subject.panels if panel.suite in _SUITES):
        yield _SUITES[str(suite)].format(cite(SUITE_DESIGNS[suite]) if suite in SUITE_DESIGNS else "")


def _sources(subject: Subject, settings: Sequence[str]) -> list[str]:
    credits = [subject.manifests[name].settings[name].credit for name in settings if name in subject.manifests]
    return list(dict.fromkeys(key for credit in credits for key in credited_keys(credit)))


def on_speech(subject: Subject) -> Iterator[str]:
    """Yields clauses on the voices and on the check of the speech. An old run records neither."""
    items = subject.run.items if subject.run else ()
    voices = {name for item in items if item.voice for name in item.voice.split(", ")} - {RECORDING, NO_VOICE}
    recorded = sum(item.voice == RECORDING for item in items)
    if voices:
        engines = {voice.engine for manifest in subject.manifests.values() for voice in manifest.voices}
        engine = f" by Piper{cite(PIPER)}" if engines == {"piper"} else " by Coqui TTS" if engines == {"coqui"} else ""
        said = f"the speech was synthesised{engine} in the {'voices' if len(voices) > 1 else 'voice'} "
        exception = f", except for {with_noun(recorded, 'item')} that used existing audio files" if recorded else ""
        recipes = [manifest.recipe for manifest in subject.manifests.values()]
        has_floor = any(recipe.voice and recipe.voice.noise_floor and not recipe.suite for recipe in recipes)
        yield said + listed(sorted(voices)) + (", over a faint noise floor" if has_floor else "") + exception
    elif recorded:
        yield f"{'every item' if recorded == len(items) else with_noun(recorded, 'item')} used existing audio files"
    flags = [item.flagged for item in items if item.flagged is not None]
    if flags:
        failed = f"{sum(flags):,} failed that check and stayed in" if any(flags) else "none failed that check"
        checked = with_noun(len(flags), "item")
        yield f"the clean speech of {checked} was checked with Whisper{cite(WHISPER)}, and {failed}"
