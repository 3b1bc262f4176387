"""Genres against the music mean. The functions take the panels of one SNR and strategy.

A genre's figure is its change less the change under all music, with settings and then models weighted equally. Where
every item is asked under every track, that is its score less the mean score. Where it is not, the change is still
fair, because each item is set against its own clean twin. White noise and added genres are listed, but are not part of
the mean.

A genre's pairs come from a few recordings, so the tests shuffle the genre labels over tracks, never over pairs.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from bgmbench.eval.panels.panel import Panel, by_model, grouped
from bgmbench.eval.stats.intervals import ROUNDING, Estimate, mean_of
from bgmbench.eval.stats.significance import between_groups, corrected
from bgmbench.eval.tables.summary import ALL, Row, view, with_both_intervals
from bgmbench.eval.tables.tracks import track_effects
from bgmbench.schemas.dataset import WHITE_NOISE, Track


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
