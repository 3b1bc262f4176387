"""The sentences on what each item was asked under. They go by what was asked, whatever the dataset offers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from bgmbench.audio.levels import basis_named
from bgmbench.eval.panels.panel import Column, Panel, grouped
from bgmbench.eval.protocol.probes import ANSWER
from bgmbench.eval.protocol.strategies import PLAIN, strategy_of
from bgmbench.eval.reporting.methods.prose import cite, with_noun
from bgmbench.eval.reporting.methods.subjects import Subject
from bgmbench.eval.tables.common.display import at_snrs, listed
from bgmbench.eval.tables.common.rows import rows_by
from bgmbench.eval.tables.common.wording import sound_of
from bgmbench.loaders.citations import STUDY
from bgmbench.schemas.dataset import CLEAN, MUSIC, PLACEBO, WHITE_NOISE
from bgmbench.schemas.run import PLACEBO_SNR_DB

_PROBES = {
    "text": "with text in place of the audio",
    "music_only": "with the background alone",
    "transcribe": "with a request to transcribe the speech",
    "no_audio": "with no audio",
    "noise_only": "with noise in place of the audio",
}


class _Mixes(NamedTuple):
    """How one family of tracks was asked at one SNR."""

    items: int
    fewest_per_item: int
    most_per_item: int
    tracks: frozenset[str]
    genres: int


def on_backgrounds(subject: Subject) -> Iterator[str]:
    """Yields clauses on the tracks and their SNRs."""
    yield from list(_on_tracks(subject, len(subject.items))) or ["each item was asked clean, with no background"]


def on_controls(subject: Subject) -> Iterator[str]:
    """Yields clauses on the controls and the other ways of asking, those with the most items first."""
    ways = _further_ways(subject.panels)
    for count, labels in sorted(rows_by(ways, lambda label: len(ways[label])).items(), reverse=True):
        yield f"{_some(count, len(subject.items))} also asked {listed(labels)}"


def on_snr(subject: Subject) -> Iterator[str]:
    if subject.run and any(panel.mixed for panel in subject.panels):
        basis = basis_named(subject.run.dataset.snr_basis).description
        yield f"the SNR compares the speech and the background by their {basis}"


def _some(count: int, total: int) -> str:
    return "each item was" if count == total else f"{count:,} of the items {'was' if count == 1 else 'were'}"


def _on_tracks(subject: Subject, total: int) -> Iterator[str]:
    answers = [panel for panel in subject.panels if panel.mixed and panel.probe == ANSWER.name]
    by_snr = grouped(answers, lambda panel: panel.snr_db)
    synthetic = {track.track_id for track in subject.run.tracks if track.note == "synthetic"} if subject.run else set()
    families = dict.fromkeys(family for panel in answers for family in panel.families if _tracks(panel, family))
    is_first = True
    for family in sorted(families, key=lambda family: family != MUSIC):
        mixes = {snr_db: _mixes(panels, family) for snr_db, panels in by_snr.items()}
        for asked, snrs_db in rows_by(mixes, mixes.__getitem__).items():
            if not asked:
                continue
            under = f"under {_tracks_in_words(asked, family, asked.tracks <= synthetic)}, {at_snrs(snrs_db)}"
            if is_first:
                study = f"following Du and Duan{cite(STUDY)}, " if family == MUSIC else ""
                yield f"{study}{_some(asked.items, total)} asked both clean and {under}"
            else:
                apart = "" if family == MUSIC else ", and those answers are reported apart"
                yield f"{_some(asked.items, total)} also asked {under}{apart}"
            is_first = False


def _tracks(panel: Panel, family: str) -> list[str]:
    return [name for name in panel.families.get(family, ()) if name in panel.genres]


def _mixes(panels: Sequence[Panel], family: str) -> _Mixes | None:
    """Returns None if the family was not asked in these panels. An item counts once, whatever the strategies."""
    per_item: dict[tuple[str, str], int] = {}
    genres: dict[str, str] = {}
    for panel in panels:
        tracks = _tracks(panel, family)
        genres |= {track: panel.genres[track] for track in tracks}
        counts = panel.under(tracks).other.asked.sum(axis=1).tolist() if tracks else []
        for item, count in compress(zip(panel.items, counts, strict=False), counts):
            per_item[panel.setting, item.item_id] = max(count, per_item.get((panel.setting, item.item_id), 0))
    if not per_item:
        return None
    counts = per_item.values()
    return _Mixes(len(per_item), min(counts), max(counts), frozenset(genres), len(set(genres.values())))


def _tracks_in_words(mixes: _Mixes, family: str, are_synthetic: bool) -> str:
    pool = f"{with_noun(len(mixes.tracks), 'synthetic track' if are_synthetic else 'track')} of {sound_of([family])}"
    if mixes.genres > 1:
        pool += f" from {mixes.genres} genres"
    if len(mixes.tracks) == 1:
        return pool
    if mixes.fewest_per_item == len(mixes.tracks):
        return f"each of {pool}"
    if mixes.fewest_per_item == mixes.most_per_item:
        return f"{mixes.most_per_item} of {pool}"
    return f"between {mixes.fewest_per_item} and {mixes.most_per_item} of {pool}"


def _further_ways(panels: Sequence[Panel]) -> dict[str, set[tuple[str, str]]]:
    """Returns the items that were asked in each way, other than once clean and under the tracks."""
    ways: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for panel in panels:
        places: dict[str, list[int]] = defaultdict(list)
        for column in sorted(panel.columns, key=lambda column: column.condition != PLACEBO):
            if label := _way(panel, column):
                places[label].append(panel.columns[column])
        for label, of_label in places.items():
            is_asked = panel.grid.asked[:, of_label].sum(axis=1).tolist()
            ways[label] |= {(panel.setting, item.item_id) for item in compress(panel.items, is_asked)}
    return {label: items for label, items in ways.items() if items}


def _way(panel: Panel, column: Column) -> str | None:
    if column.probe != ANSWER.name:
        return _PROBES.get(column.probe, f"with the probe {column.probe}")
    if panel.strategy != PLAIN:
        return _strategy(panel.strategy)
    if column.condition == CLEAN:
        most = max(other.repeat for other in panel.columns)
        again = "clean a second time" if most == 1 else f"clean up to {most} more times"
        return again if column.repeat else None
    if column.condition == PLACEBO:
        level = f" of white noise {at_snrs([PLACEBO_SNR_DB])}" if panel.is_of_a_run else ""
        return f"under a placebo{level}"
    if column.condition == WHITE_NOISE:
        snrs_db = [other.snr_db for other in panel.columns if other.condition == WHITE_NOISE]
        return f"under white noise {at_snrs(snrs_db)}"
    if named := panel.others.get(column.condition):
        name, label = named.condition.name, named.condition.label
        return f"under the condition {name}" + ("" if label == name else f" ({label})")
    return None


def _strategy(name: str) -> str:
    strategy = strategy_of(name)
    parts = ["a chain of thought"] if strategy.thinks else []
    if strategy.votes > 1:
        parts.append(f"a vote over {strategy.votes} {'orders of the options' if strategy.shuffles else 'samples'}")
    return f"with {' and '.join(parts)}"
