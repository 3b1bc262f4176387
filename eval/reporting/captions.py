"""Each table as people read it: its title, its caption and the columns that fit a page. The CSV has all columns."""

from collections.abc import Sequence
from dataclasses import dataclass

from bgmbench.eval.reporting import suite_captions
from bgmbench.eval.tables.common.cells import (
    TEST,
    WHO,
    Cell,
    Layout,
    count,
    effect,
    interval,
    number,
    p_value,
    signed,
    yes,
)
from bgmbench.eval.tables.common.display import FIGURES, RANKING, TWINS, rank_range, way_of_asking
from bgmbench.eval.tables.summary import ALL, Row
from bgmbench.eval.tables.tracks import MODEL_COLUMN


@dataclass(frozen=True)
class Shown:
    """Every cell as plain text."""

    title: str
    caption: str
    headings: list[str]
    is_text: list[bool]
    """Of each column; the others hold figures."""
    rows: list[list[str]]


def _effect_over_tracks(heading: str, name: str) -> dict[str, Cell]:
    return effect(heading, name) | {"With tracks": interval(f"{name}_tracks")}


_PAIRS = {"Pairs": count("pairs")}
_ACCURACIES = {"Clean": number("clean_pct"), "Music": number("music_pct")}
_FLIPS = {"Benefit": number("benefit_pct"), "Harm": number("harm_pct"), "Flips": number("flip_pct")}
_FLOORS = {f"{name.title()} flips": number(f"{name}_flip_pct") for name in ("repeat", "placebo", "noise")}
_FLOORS["Noise change"] = signed("noise_change_pp")
_CHANGE = _effect_over_tracks("Change", "change")
_WAYS: dict[str, tuple[str, str | Cell]] = {
    "snr_db": ("SNR", number("snr_db", "+g")),
    "strategy": ("Strategy", "strategy"),
}
_UNITS = "Rates are percentages of pairs, and changes are in points."
_KINDS = "The 95% interval resamples questions; the one with tracks resamples the tracks too."
_SUBSETS = "Where items have only some tracks, each row has its own items: compare changes, never accuracies."

LAYOUTS = {
    "ranking": Layout(
        "Leaderboard",
        "Ranked by accuracy under music, because a model that is always wrong never flips. Could be: the ranks that "
        f"paired tests leave open. {_UNITS}",
        {"Rank": count("rank"), "Could be": rank_range, "Model": "model", **{name: FIGURES[name] for name in RANKING}},
    ),
    "differences": Layout(
        "Differences between models",
        f"The model less the other, on the pairs that both have. {_KINDS} Holm's correction is over "
        "the pairs of models in each setting.",
        {"Model": "model", "Other": "other", "Setting": "setting"}
        | _effect_over_tracks("Accuracy under music", "music_difference")
        | {"Change": signed("change_difference_pp"), **TEST, "Apart": yes("significant")},
    ),
    "overall": Layout(
        "Means over settings",
        f"Settings, and then models, are weighted equally. {_UNITS} {_KINDS}",
        {
            "Model": "model",
            "Settings": count("settings"),
            **_ACCURACIES,
            **_CHANGE,
            **_FLIPS,
            **_FLOORS,
            "Partial controls": "partial_controls",
        },
    ),
    "summary": Layout(
        "Each model and setting",
        f"{_UNITS} {_KINDS} Detectable: the smallest true change that would be found four times in five.",
        {**WHO, **_PAIRS, **_ACCURACIES, **_CHANGE, "Detectable": number("detectable_pp"), **_FLIPS, **_FLOORS}
        | {"Strings differ": number("strings_differ_pct")}
        | {"Tracks up/down/level": lambda row: f"{row['tracks_up']}/{row['tracks_down']}/{row['tracks_level']}"}
        | {heading: number(f"{heading.lower()}_pct") for heading in ("Truncated", "Unparsed", "Missing")},
    ),
    "floors": Layout(
        "Flips without music",
        "The repeat asks the clean clip again, and the placebo adds white noise at +50 dB SNR. Music's excess is its "
        "flip rate less the control's. An excess over the repeat alone does not make flips the music's own.",
        {**WHO, "Control": "control", **_PAIRS, **_FLIPS, "Strings differ": number("strings_differ_pct")}
        | effect("Change", "change")
        | {"Music's excess": signed("music_excess_flip_pp"), "Its interval": interval("music_excess_flip")},
    ),
    "by_genre": Layout(
        "Each model, setting and genre",
        f"{_UNITS} {_KINDS} {_SUBSETS}",
        {**WHO, "Genre": "genre", **_PAIRS, **_ACCURACIES, **_CHANGE, **_FLIPS},
    ),
    "genres": Layout(
        "Genres against the music mean",
        f"The genre's change less that under all music, in points, with models and settings weighted equally. "
        f"{_KINDS} The tests shuffle genre labels over tracks.",
        {
            "Genre": "genre",
            **_effect_over_tracks("Against the mean", "vs_music_mean"),
            "Models above": lambda row: f"{row['models_above']} of {row['models']}",
            "p, Holm": p_value("p_holm"),
            "In the mean": yes("in_music_mean"),
            "Note": "note",
        },
    ),
    "genre_tests": Layout(
        "Do the genres differ at all?",
        "The percentage of the variance of the tracks' effects that lies between genres, against shuffled labels.",
        {**WHO, "Genres": count("genres"), "Tracks": count("tracks")}
        | {"Between genres": number("between_genres_pct", ".1f"), **TEST},
    ),
    "by_track": Layout(
        "Each model, setting and track",
        f"{_UNITS} {_SUBSETS}",
        {**WHO, "Track": "track", **_PAIRS, "Change": signed("change_pp"), **_FLIPS},
    ),
    "track_matrix": Layout(
        "Tracks by models",
        "The change in points, with settings weighted equally.",
        {"Track": "track", "Title": "title", "Artist": "artist", "Change": signed("change_pp")},
    ),
    "acoustics": Layout(
        "Effect against acoustic features",
        "Rank correlations over tracks between a feature and the change in accuracy. They show no cause.",
        {"Model": "model", "Feature": "feature", "Tracks": count("tracks"), "Spearman": signed("spearman"), **TEST},
    ),
    "by_snr": Layout(
        "Effect against SNR",
        f"On the pairs that every SNR has. {_UNITS}",
        {**WHO, **_ACCURACIES, **effect("Change", "change"), "Flips": number("flip_pct")}
        | {"Against highest SNR": signed("vs_highest_snr_pp"), "Its interval": interval("vs_highest_snr")}
        | {"Noise change": signed("noise_change_pp")},
    ),
    "contrasts": Layout(
        "Contrasts between settings",
        "The setting's change less the baseline's, in points, on the problems and tracks that they share; where Shared "
        f"is 0, they are compared whole. {_KINDS}",
        {**WHO, "Baseline": "baseline", "Shared": count("shared_clusters"), "Change": signed("change_pp")}
        | {"Baseline change": signed("baseline_change_pp"), **_effect_over_tracks("Difference", "difference")},
    ),
    "diagnostics": Layout(
        "Other grading rules",
        f"The same responses, graded by another rule and by the usual one. {_UNITS}",
        {**WHO, "Rule": "rule", **_PAIRS, **_ACCURACIES, **effect("Change", "change"), "Flips": number("flip_pct")}
        | {"Usual change": signed("usual_change_pp"), "Usual flips": number("usual_flip_pct")},
    ),
    "text_control": Layout(
        "The question as text",
        "Accuracy on the written question, against the clean clip. The gap is what hearing costs before any music.",
        {**WHO, "Items": count("items"), "Text": number("text_pct"), "Clean": number("clean_pct")}
        | effect("Text less clean", "text_vs_clean")
        | {"Missing": count("missing")},
    ),
    "music_only_control": Layout(
        "The music without the question",
        "Accuracy with the speech taken out. A model that always gives the commonest answer scores that column.",
        {**WHO, "Responses": count("responses"), "Music only": number("music_only_pct")}
        | {"Chance": number("chance_pct"), **effect("Against chance", "vs_chance")}
        | {"Commonest answer": number("commonest_answer_pct"), "Missing": count("missing")},
    ),
    "transcripts": Layout(
        "Word error rates",
        "The mean over clips, in percent. Under the probe `answer`, of the transcript that a cascade makes on its way.",
        {**WHO, "Probe": "probe", "Genre": "genre", **_PAIRS, "Clean": number("clean_wer_pct")}
        | {"Mix": number("wer_pct"), **effect("Change", "wer_change"), "Missing": count("missing")},
    ),
    "mishearing": Layout(
        "Do flips go with mishearing?",
        f"A mix is misheard if its transcript has more word errors than its clean twin's. {_UNITS}",
        {**WHO, "Probe": "probe", **_PAIRS, "Misheard": number("misheard_pct")}
        | {"Flips if misheard": number("misheard_flip_pct"), "Flips if not": number("other_flip_pct")}
        | effect("Difference", "difference"),
    ),
    "study": Layout(
        "Beside the study",
        "Their figures are as Du and Duan (2026) report them, from other audio, tracks and items. This is no "
        "replication.",
        {**WHO, **effect("Change here", "change"), "Flips here": number("flip_pct"), "Their model": "study_model"}
        | {"Their change": signed("study_change_pp"), "Their flips": number("study_flip_pct")},
    ),
} | suite_captions.LAYOUTS


def shown(name: str, rows: Sequence[Row]) -> Shown:
    """The SNR and the strategy get columns if they vary, and otherwise go into the caption. Empty text gets none."""
    layout = LAYOUTS[name]
    models = dict.fromkeys(column for row in rows for column in row if column.startswith(MODEL_COLUMN))
    rows, ways = [models | row for row in rows], {way_of_asking(row) for row in rows}
    blank = (None, "", ALL) if name in suite_captions.LAYOUTS else (None, "")
    twins = f" {TWINS}" if any(row.get("twins_left_out") for row in rows) else ""
    cells = [
        *(cell for column, cell in _WAYS.items() if len({row.get(column) for row in rows}) > 1),
        *(
            each
            for each in layout.columns.items()
            if callable(each[1]) or any(row[each[1]] not in blank for row in rows)
        ),
        *((model.removeprefix(MODEL_COLUMN), signed(model)) for model in models if len(models) > 1),
    ]
    cells = list(dict(cells).items())  # a layout may have the strategy in any case
    return Shown(
        layout.title,
        layout.caption + twins + (f" Asked{way}." if len(ways) == 1 and (way := ways.pop()) else ""),
        [heading for heading, _ in cells],
        [isinstance(cell, str) for _, cell in cells],
        [[row[cell] or "" if isinstance(cell, str) else cell(row) for _, cell in cells] for row in rows],
    )
