"""Accuracy where there need be no pairs. The functions take the panels of one model, SNR and strategy."""

from collections.abc import Iterator, Sequence

from bgmbench.eval.grading import GRADER_VERSION
from bgmbench.eval.panels.panel import Panel
from bgmbench.eval.stats.intervals import percentage
from bgmbench.eval.tables.common.means import Figures, scoped_rows
from bgmbench.eval.tables.summary import Row


def accuracy_figures(panel: Panel) -> Figures:
    """Of the clean clips."""
    accuracy, chance = panel.mean(panel.clean["correct"]), panel.mean(panel.chance)
    return {
        "items": int(panel.answered.sum()),
        "accuracy_pct": accuracy,
        "chance_pct": chance.value,
        "vs_chance_pp": accuracy - chance,
        "repeat_flip_pct": panel.repeats.percent(panel.repeats.flips),
        "unparsed_pct": panel.mean(panel.clean["unparsed"]).value,
        "truncated_pct": panel.mean(panel.clean["truncated"]).value,
        "missing": int((panel.clean.asked & ~panel.answered).sum()),
    }


def accuracy_rows(panels: Sequence[Panel]) -> Iterator[Row]:
    version = GRADER_VERSION if all(panel.is_of_a_run for panel in panels) else None
    for row in scoped_rows({panel: accuracy_figures(panel) for panel in panels}):
        yield row | {"grader_version": version}


def judge_rows(panels: Sequence[Panel]) -> Iterator[Row]:
    """The judge's grade beside the rules', on the answers that have both."""
    figures = {panel: own for panel in panels if (own := _judge_figures(panel))["answers"]}
    return scoped_rows(figures, condition=panels[0].condition)


def _judge_figures(panel: Panel) -> Figures:
    grid = panel.music.other if panel.mixed else panel.clean
    both, rules, judge = grid.known("judged"), grid["correct"], grid["judged"]
    if not both.any():
        return {"answers": 0}
    shares = {"rules_pct": rules, "judge_pct": judge, "agreement_pct": rules == judge}
    return (
        {"answers": int(both.sum())}
        | {name: percentage(values, both, panel.clusters).value for name, values in shares.items()}
        | {"only_rules_right": int((rules > judge).sum()), "only_judge_right": int((rules < judge).sum())}
        | {"not_judged": int((grid.known("correct") & ~both).sum())}
    )
