"""The figures that the terminal, a ranking and a leaderboard's card show, to one decimal."""

from bgmbench.eval.tables.columns.column import THE_INTERVAL, Column, count
from bgmbench.eval.tables.columns.shared import (
    ACCURACIES,
    BENEFIT_PCT,
    CHANGE_PP,
    CLEAN_PCT,
    EXCESS_FLIP_PP,
    FLIP_PCT,
    HARM_PCT,
    LOST_PP,
    MUSIC_PCT,
    NOISE_FLIP_PCT,
    PAIRS,
    PLACEBO_FLIP_PCT,
    REPEAT_FLIP_PCT,
    TRUNCATED_PCT,
    UNPARSED_PCT,
)
from bgmbench.eval.tables.common.display import rank_range


def in_brief(*columns: Column) -> tuple[Column, ...]:
    return tuple(column.to_one_decimal() for column in columns)


_CHANGE_AND_FLIPS = (
    CHANGE_PP.with_interval(THE_INTERVAL),
    FLIP_PCT.with_interval(),
    PLACEBO_FLIP_PCT,
    EXCESS_FLIP_PP.with_interval("Excess, 95%"),
)
PAIRED = in_brief(
    PAIRS,
    *ACCURACIES,
    BENEFIT_PCT,
    HARM_PCT,
    *_CHANGE_AND_FLIPS,
    LOST_PP.with_interval(),
    REPEAT_FLIP_PCT,
    NOISE_FLIP_PCT,
)
"""The figures of a setting in the terminal."""
RANKED = in_brief(
    MUSIC_PCT.with_interval(),
    CLEAN_PCT,
    count(
        "robustness_rank", "Robustness rank", "The place by the share of right answers lost, fewest first", int | None
    ),
    count(
        "robustness_rank_best",
        "Robustness range",
        "The best such place that it could truly be in, shown with the worst",
        int | None,
    ).written_by(lambda row: rank_range(row, "robustness_rank")),
    LOST_PP.with_interval(),
    *_CHANGE_AND_FLIPS,
    REPEAT_FLIP_PCT,
    NOISE_FLIP_PCT,
    TRUNCATED_PCT,
    UNPARSED_PCT,
)
"""The figures of a ranking, which follow its rank."""
