"""Genres against the music mean. The functions take the panels of one SNR and strategy.

A genre's figure is its change less the change under all music, with settings and then models weighted equally. Where
every item is asked under every track, that is its score less the mean score. Where it is not, the change is still
fair, because each item is set against its own clean twin. White noise and added genres are listed, but are not part of
the mean.

A genre's pairs come from a few recordings, so the tests shuffle the genre labels over tracks, never over pairs.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from bgmbench.eval.panels.panel import Panel, by_model, grouped
from bgmbench.eval.stats.intervals import ROUNDING, Estimate, mean_of
from bgmbench.eval.stats.significance import between_groups
from bgmbench.eval.tables.common.cells import TEST, TWO_INTERVALS, WHO, counts, effect_over_tracks, number, p_value, yes
from bgmbench.eval.tables.common.charts import BENEFIT, SOFT, data_of
from bgmbench.eval.tables.common.evidence import each_view
from bgmbench.eval.tables.common.rows import (
    ALL,
    Number,
    OfSetting,
    Row,
    Test,
    View,
    corrected,
    view,
    with_both_intervals,
)
from bgmbench.eval.tables.common.sentences import rows_where
from bgmbench.eval.tables.common.table import Figure, Findings, Table
from bgmbench.eval.tables.tracks import track_effects
from bgmbench.schemas.dataset import WHITE_NOISE, Track


class AgainstMeanRow(View, Test):
    genre: str
    in_music_mean: bool
    tracks: int
    vs_music_mean_pp: Number
    vs_music_mean_lo: Number
    vs_music_mean_hi: Number
    vs_music_mean_tracks_lo: Number
    vs_music_mean_tracks_hi: Number
    models_above: int
    models: int
    note: str


class GenreTestRow(OfSetting, Test):
    genres: int
    tracks: int
    between_genres_pct: Number


def genre_table(panels: Sequence[Panel], tracks: Mapping[str, Track]) -> list[Row]:
    """Best first. Each genre is tested against the mean's other tracks, and those tests are one family."""
    effects, in_mean, rows = track_effects(panels), _genres_in_mean(panels), []
    genres = {track: genre for panel in panels for track, genre in panel.genres.items() if track in effects}
    for genre in (*sorted(set(genres.values())), WHITE_NOISE):
        if not (models := [mean_of(parts) for own in by_model(panels).values() if (parts := _distances(own, genre))]):
            continue
        members = [track for track in effects if genres[track] == genre]
        compared = [track for track in effects if track in members or track in in_mean]
        sides = [track in members for track in compared]
        test = between_groups([effects[track] for track in compared], sides, panels[0].seed)
        rows.append(
            {"genre": genre, **view(panels[0]), "in_music_mean": genre in in_mean.values(), "tracks": len(members)}
            | with_both_intervals("vs_music_mean", mean_of(models))
            | {"models_above": sum(model.value > ROUNDING for model in models), "models": len(models)}
            | {"note": _artist_note([tracks[track] for track in members if track in tracks]), "p_value": test.p_value}
        )
    return sorted(corrected(rows), key=lambda row: (row["genre"] == WHITE_NOISE, -row["vs_music_mean_pp"]))


def genre_tests(panels: Sequence[Panel]) -> list[Row]:
    """Whether the genres of the music mean differ at all: overall, for each model and for each setting. One family."""
    models, settings = by_model(panels), grouped(panels, lambda panel: panel.setting)
    scopes = {(ALL, ALL): panels}
    scopes |= {(model, ALL): own for model, own in models.items() if len(models) > 1}
    scopes |= {(ALL, setting): own for setting, own in settings.items() if len(settings) > 1}
    rows = []
    for (model, setting), own in scopes.items():
        in_mean = _genres_in_mean(own)
        effects = {track: effect for track, effect in track_effects(own).items() if track in in_mean}
        genres = [in_mean[track] for track in effects]
        test = between_groups(list(effects.values()), genres, own[0].seed)
        rows.append(
            {"model": model, "setting": setting, **view(own[0]), "genres": len(set(genres)), "tracks": len(genres)}
            | {"between_genres_pct": 100 * test.statistic, "p_value": test.p_value}
        )
    return corrected(rows)


def _genres_in_mean(panels: Sequence[Panel]) -> dict[str, str]:
    return {track: panel.genres[track] for panel in panels for track in panel.music.tracks}


def _distances(panels: Sequence[Panel], genre: str) -> list[Estimate]:
    own = ((panel, panel.noise if genre == WHITE_NOISE else panel.by_genre.get(genre)) for panel in panels)
    return [pairs.change - panel.music.change for panel, pairs in own if pairs and pairs.count]


def _artist_note(tracks: Sequence[Track]) -> str:
    """Where one artist made most of a genre, the genre cannot be told from that artist's sound."""
    for artist, count in Counter(track.artist for track in tracks if track.artist).most_common(1):
        if count == len(tracks):
            return f"all by {artist}"
        if count > len(tracks) / 2:
            return f"{count} of {len(tracks)} by {artist}"
    return ""


def _chart(found: Findings) -> Any:
    import altair as alt

    rows = found["genres"]
    colour = alt.when("datum.in_music_mean").then(alt.value(BENEFIT)).otherwise(alt.value(SOFT))
    base = alt.Chart(data_of(rows)).encode(alt.Y("genre:N", title=None, sort=None), color=colour)
    return alt.layer(
        base.mark_point(opacity=0).encode(alt.X("vs_music_mean_pp:Q")),  # fixes the order of the rows
        alt.Chart(data_of([{"zero": 0}])).mark_rule(color=SOFT).encode(alt.X("zero:Q")),
        base.mark_rule(strokeWidth=1).encode(alt.X("vs_music_mean_tracks_lo:Q"), alt.X2("vs_music_mean_tracks_hi")),
        base.mark_rule(strokeWidth=5, opacity=0.55).encode(alt.X("vs_music_mean_lo:Q"), alt.X2("vs_music_mean_hi")),
        base.mark_circle(size=70, opacity=1).encode(
            alt.X("vs_music_mean_pp:Q", title="Change against the music mean (points)").axis(tickCount=8)
        ),
    ).properties(width=370, height=alt.Step(23))


def _headline(found: Findings) -> str:
    if not (tests := [row for row in GENRE_TESTS.of(found) if row["p_value"] is not None]):
        return "There are too few tracks or flips to test it."
    shuffled, differing = "With the genre labels shuffled over tracks", sum(row["significant"] for row in tests)
    if not tests[1:]:
        verdict = "differ" if differing else "do not differ significantly"
        return f"{shuffled}, the genres {verdict} (p = {tests[0]['p_value']:.2g})."
    return (
        f"{shuffled}, {differing or 'none'} of {len(tests)} tests of all the genres together "
        f"{'are' if differing > 1 else 'is'} significant after correction. The table tests each genre against the rest."
    )


GENRES = Table(
    name="genres",
    row=AgainstMeanRow,
    compute=lambda evidence: (row for own in evidence.views for row in genre_table(own, evidence.tracks)),
    each="genre, and white noise",
    title="Genres against the music mean",
    caption="The genre's change less that under all music, in points, with models and settings weighted equally. "
    f"{TWO_INTERVALS} The tests shuffle genre labels over tracks.",
    cells={"Genre": "genre", **effect_over_tracks("Against the mean", "vs_music_mean")}
    | {"Models above": lambda row: f"{row['models_above']} of {row['models']}"}
    | {"p, Holm": p_value("p_holm"), "In the mean": yes("in_music_mean"), "Note": "note"},
    question="Does the genre matter?",
    headline=_headline,
    figure=Figure(
        "genres",
        _chart,
        "Each genre's change against the music mean, with intervals",
        "The thick line is the 95% interval for these tracks. The thin one, for genres of five tracks or more, is for "
        "other tracks like them. Grey is not part of the mean.",
    ),
    excerpt=rows_where("genres"),
    per_view=True,
)
GENRE_TESTS = Table(
    name="genre_tests",
    row=GenreTestRow,
    compute=each_view(genre_tests),
    each="model, setting, and all together",
    title="Do the genres differ at all?",
    caption="The percentage of the variance of the tracks' effects that lies between genres, against shuffled labels.",
    cells={**WHO, **counts(genres="Genres", tracks="Tracks"), "Between genres": number("between_genres_pct", ".1f")}
    | TEST,
)
