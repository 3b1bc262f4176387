"""The controls that tell hearing from thinking: the question as text, the music alone, and a transcript."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from bgmbench.eval.panels.panel import Panel
from bgmbench.eval.stats.intervals import percentage
from bgmbench.eval.stats.pairs import Pairs
from bgmbench.eval.tables.summary import ACCURACY, ALL, CHANGE, Row, labels, rounded, with_interval
from bgmbench.schemas.dataset import WHITE_NOISE

ERRORS = "word_error_rate"


def text_row(panel: Panel) -> Row:
    """Accuracy on the written question against the clean clip. Without spoken answers, only the former."""
    pairs = Pairs(panel.asking("answer").clean, panel.clean, panel.clusters, (), panel.seed)
    counted = pairs.present if pairs.count else panel.clean.known("correct")
    return rounded(
        {"model": panel.model, "setting": panel.setting, "strategy": panel.strategy, "items": int(counted.sum())}
        | {"text_pct": percentage(pairs.after, counted, panel.clusters).value, "clean_pct": pairs.percent(pairs.before)}
        | with_interval("text_vs_clean", pairs.change, CHANGE)
        | {"missing": int(panel.clean.asked.sum() - counted.sum())}
    )


def music_only_row(panel: Panel) -> Row:
    """Accuracy with the speech taken out, against a guess among the options and against the commonest answer.

    A model that always says the same thing scores between 0 and the commonest answer's share, without listening.
    """
    grid = panel.music.other
    answered, chance = grid.known("correct"), panel.chance
    asked = Counter[str]()
    for item, count in zip(panel.items, answered.sum(axis=1).tolist(), strict=True):
        asked[item.answer] += count
    accuracy, guessing = (percentage(v, answered, panel.clusters, seed=panel.seed) for v in (grid["correct"], chance))
    return rounded(
        labels(panel)
        | {"responses": asked.total()}
        | with_interval("music_only", accuracy, ACCURACY, "pct")
        | {"chance_pct": guessing.value}
        | with_interval("vs_chance", accuracy - guessing, CHANGE)
        | {"commonest_answer_pct": 100 * max(asked.values()) / asked.total() if asked.total() else None}
        | {"unparsed_pct": percentage(grid["unparsed"], answered, panel.clusters).value}
        | {"missing": int(grid.asked.sum()) - asked.total()}
    )


def transcript_rows(panel: Panel) -> Iterator[Row]:
    """The mean of the clips' word error rates under all music, white noise and each genre, beside their clean twins'.

    The panel is of the `transcribe` probe, or of the answers of a model that makes a transcript on its way.
    """
    for genre, graded in {ALL: panel.music, WHITE_NOISE: panel.noise, **panel.by_genre}.items():
        if (pairs := replace(graded, measure=ERRORS)).count:
            yield rounded(
                labels(panel)
                | {"probe": panel.probe, "genre": genre, "pairs": pairs.count}
                | {"clean_wer_pct": pairs.percent(pairs.before), "wer_pct": pairs.percent(pairs.after)}
                | with_interval("wer_change", pairs.change)
                | {"missing": pairs.missing}
            )


def mishearing_rows(panel: Panel) -> Iterator[Row]:
    """The flip rate of mixes that were misheard, against the others'. It shows what goes together, and no cause.

    A mix is misheard if its transcript has more word errors than its clean twin's.
    """
    transcripts, answers = replace(panel.music, measure=ERRORS), panel.asking("answer").music
    if (both := transcripts.present & answers.present).any():
        misheard = both & (transcripts.after > transcripts.before)
        with_errors, without = (answers.mean(answers.flips, among) for among in (misheard, both & ~misheard))
        yield rounded(
            labels(panel)
            | {"probe": panel.probe, "pairs": int(both.sum()), "misheard_pct": 100 * misheard.sum() / both.sum()}
            | {"misheard_flip_pct": with_errors.value, "other_flip_pct": without.value}
            | with_interval("difference", with_errors - without, CHANGE)
            | {"flips_misheard_pct": answers.mean(misheard, both & answers.flips).value}
        )
