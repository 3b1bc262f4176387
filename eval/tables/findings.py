"""Every table of a report, from its panels. SNRs, probes and strategies are never pooled."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import itemgetter

from bgmbench.audio.features import Features
from bgmbench.eval.panels.panel import Panel, by_model, grouped, without_twins
from bgmbench.eval.tables import choosing, listening, paradoxes, probes
from bgmbench.eval.tables.accuracy import accuracy_rows, judge_rows
from bgmbench.eval.tables.contrasts import contrast_rows, snr_rows
from bgmbench.eval.tables.diagnostics import diagnostic_rows
from bgmbench.eval.tables.genres import genre_table, genre_tests
from bgmbench.eval.tables.ranking import ranked_on_shared
from bgmbench.eval.tables.strategies import gain_rows
from bgmbench.eval.tables.study import SNR_DB, study_rows
from bgmbench.eval.tables.summary import Row, Tables, floor_rows, genre_rows, overall_rows, summary_row
from bgmbench.eval.tables.tracks import feature_rows, matrix_rows, track_rows
from bgmbench.schemas.dataset import Track
from bgmbench.schemas.records import digest

_LEADING = (accuracy_rows, choosing.dimension_rows, paradoxes.clean_rows, listening.gain_rows)


def findings(panels: Sequence[Panel], tracks: Mapping[str, Track], features: Mapping[str, Features]) -> Tables:
    """A table that the panels cannot fill is empty. Means leave out a setting that has no pairs yet."""
    by_probe = grouped(panels, lambda panel: panel.probe)
    answers = [panel for panel in by_probe.get("answer", []) if panel.mixed]
    paired = [panel for panel in answers if panel.music.count]
    in_means = without_twins(answers)
    views = sorted(grouped((panel for panel in in_means if panel.music.count), _way).values(), key=_prominence)
    asked = grouped(in_means, _way)
    rankings = [ranked_on_shared(own) for own in views]
    summary = [summary_row(panel) for panel in answers]
    sweeps = grouped(paired, lambda panel: (panel.model, panel.strategy)).values()
    transcribed = [*by_probe.get("transcribe", []), *paired]
    return {
        "ranking": [row for ranking in rankings for row in ranking.rows],
        "differences": [row for ranking in rankings for row in ranking.differences],
        "overall": [row for own in views for row in overall_rows(asked[_way(own[0])])],
        "summary": summary,
        "floors": [row for panel in answers for row in floor_rows(panel)],
        "by_genre": [row for panel in answers for row in genre_rows(panel)],
        "genres": [row for own in views for row in genre_table(own, tracks)],
        "genre_tests": [row for own in views for row in genre_tests(own)],
        "by_track": [row for panel in answers for row in track_rows(panel)],
        "track_matrix": [row for own in views for row in matrix_rows(own, tracks, features)],
        "acoustics": [row for own in views for row in feature_rows(own, features)],
        "by_snr": [row for own in sweeps for row in snr_rows(own)],
        "contrasts": [row for view in views for own in by_model(view).values() for row in contrast_rows(own)],
        "diagnostics": [row for panel in paired for row in diagnostic_rows(panel)],
        "text_control": [probes.text_row(panel) for panel in by_probe.get("text", [])],
        "music_only_control": [probes.music_only_row(panel) for panel in by_probe.get("music_only", [])],
        "transcripts": [row for panel in transcribed for row in probes.transcript_rows(panel)],
        "mishearing": [row for panel in transcribed for row in probes.mishearing_rows(panel)],
        "study": list(study_rows(summary)),
    } | _answer_tables(by_probe.get("answer", []))


def _answer_tables(answers: Sequence[Panel]) -> Tables:
    """The tables that need no pairs, and the suites'."""

    def rows(rows_of: Callable[[list[Panel]], Iterable[Row]], mixed: bool = False, suite: str = "") -> list[Row]:
        chosen = (panel for panel in answers if panel.mixed == mixed and suite in ("", panel.suite))
        groups = grouped(chosen, lambda panel: (panel.model, *_way(panel)))
        if rows_of in _LEADING:
            return [row | {"question_set": _question_set(own)} for own in groups.values() for row in rows_of(own)]
        return [row for own in groups.values() for row in rows_of(own)]

    conditions = grouped(answers, lambda panel: (panel.mixed, panel.model, panel.snr_db))
    return {
        "accuracy": rows(accuracy_rows),
        "dimensions": rows(choosing.dimension_rows, suite="choose"),
        "candidates": rows(choosing.candidate_rows, suite="choose"),
        "positions": rows(choosing.position_rows, suite="choose"),
        "choose_music": rows(choosing.music_rows, mixed=True, suite="choose"),
        "paradox": rows(paradoxes.clean_rows, suite="paradox"),
        "paradox_music": rows(paradoxes.music_rows, mixed=True, suite="paradox"),
        "listening": rows(listening.gain_rows),
        "errors": rows(listening.error_rows, suite="listen"),
        "answerable": rows(listening.answerable_rows),
        "answerable_counts": rows(listening.count_rows),
        "answerable_items": rows(listening.item_rows),
        "strategies": [row for way in sorted(conditions, key=itemgetter(0)) for row in gain_rows(conditions[way])],
        "judge": rows(judge_rows) + rows(judge_rows, mixed=True),
    }


def _question_set(panels: Sequence[Panel]) -> str:
    """The same for models that were asked the same items."""
    return "q" + digest(sorted((panel.setting, [item.item_id for item in panel.items]) for panel in panels))[:8]


def _way(panel: Panel) -> tuple[float | None, str]:
    return panel.snr_db, panel.strategy


def _prominence(view: Sequence[Panel]) -> tuple[bool, int, float]:
    """First the plain strategy, at the SNR that most was asked at, or else the nearest to the study's."""
    snr_db = view[0].snr_db
    return view[0].strategy != "plain", -len(view), 0 if snr_db is None else abs(snr_db - SNR_DB)
