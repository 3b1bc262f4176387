"""The sentences on the grader, the figures and their intervals. Each is said only if the report has its subject."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version

from bgmbench.eval.grading.grades import GRADER_VERSION
from bgmbench.eval.reporting.inputs import Inputs
from bgmbench.eval.reporting.methods.prose import with_noun
from bgmbench.eval.reporting.methods.subjects import Subject
from bgmbench.eval.stats.intervals import FEWEST_CLUSTERS, FEWEST_EXCEPTIONS, RESAMPLES
from bgmbench.eval.stats.significance import LEVEL
from bgmbench.eval.tables.common.display import TWINS, listed
from bgmbench.eval.tables.common.table import Findings
from bgmbench.eval.tables.common.wording import reworded


def on_grading(subject: Subject, inputs: Inputs) -> Iterator[str]:
    """Yields clauses on what graded the model's responses, and on those that are missing."""
    graded = [panel for panel in subject.panels if panel.is_graded]
    if any(panel.is_of_a_run for panel in graded) and inputs.scorer:
        digest = f" (source digest {inputs.scorer.source_digest[:12]})" if inputs.scorer.source_digest else ""
        yield f"responses were graded by our own function {inputs.scorer.name}{digest}"
    elif any(panel.is_of_a_run for panel in graded):
        yield (
            f"responses were graded by the deterministic rules of bgmbench's grader, version {GRADER_VERSION}, which "
            "count a response with no readable answer as wrong and grade one that was cut off as it stands"
        )
    of_tables = [panel for panel in graded if not panel.is_of_a_run]
    if of_tables:
        yield "the scores in the table were graded outside bgmbench"
    if missing := sum(panel.music.missing for panel in of_tables):
        yield f"we left out {with_noun(missing, 'pair')} with a missing score"
    for run, grades in inputs.runs:
        if run is subject.run and (missing := grades["answered"].to_pylist().count(False)):
            yield f"we left out {missing:,} of {len(grades):,} responses, which failed or were never made"


def on_analysis(subjects: Sequence[Subject], inputs: Inputs, found: Findings) -> Iterator[str]:
    """Yields the sentences that hold for the whole report."""
    if inputs.judge and found["judge"]:
        yield f"The model {inputs.judge} also judged responses, as a second opinion that changed no grade."
    yield from (reworded(sentence, found.sound) for sentence in _on_figures(found))
    yield from _on_intervals(subjects, found)
    yield from _on_ranking(found)
    yield f"All figures were computed with bgmbench {version('bgmbench')}."


def _on_figures(found: Findings) -> Iterator[str]:
    if found["word_errors"]:
        yield "The word error rate of transcripts is all errors over all words said, after normalising the text."
    if found["consistency"]:
        yield (
            "Questions without a reference answer have no grade, and we report how far a response's words are from "
            "those of the clean response."
        )
    if not any(row["pairs"] for row in found["summary"]):
        return
    yield (
        "Each answer with music is paired with the clean answer to the same item: the change is the difference in "
        "accuracy, and a flip is a pair with one right and one wrong answer."
    )
    if any(row["excess_flip_pp"] is not None for row in found["summary"]):
        yield (
            "Excess flips are the flips less those under the placebo, and lost answers are the share of right clean "
            "answers that are wrong with music, less that share under the placebo."
        )
    if len({row["setting"] for row in found["summary"]}) > 1:
        yield "Items weigh the same within a setting, and settings weigh the same in a mean."
    if any(row.get("twins_left_out") for row in (*found["overall"], *found["accuracy"])):
        yield TWINS


def _on_intervals(subjects: Sequence[Subject], found: Findings) -> Iterator[str]:
    if not _has_interval(found, "_lo"):
        yield f"No intervals are given, since they need {FEWEST_CLUSTERS} independent items with an answer."
        return
    panels = (panel for subject in subjects for panel in subject.panels)
    has_clusters = any(len(set(panel.clusters)) < len(panel.items) for panel in panels)
    unit = "clusters of related items" if has_clusters else "items"
    yield (
        f"The 95% intervals are percentile intervals from {RESAMPLES:,} Poisson bootstrap resamples of {unit}, each "
        "with all its answers, and are widened by the ratio of Student's t to the normal quantile."
    )
    yield (
        f"Where under {FEWEST_EXCEPTIONS} {unit} differ from the rest, the interval of an accuracy, a change or a "
        "flip rate reaches at least as far as the exact binomial one."
    )
    if _has_interval(found, "_tracks_lo"):
        yield "A second interval also resamples the tracks, by artist where there are several artists."


def _has_interval(found: Findings, ending: str) -> bool:
    for rows in filter(None, found.tables.values()):
        columns = [column for column in rows[0] if column.endswith(ending)]
        if any(row.get(column) is not None for row in rows for column in columns):
            return True
    return False


def _on_ranking(found: Findings) -> Iterator[str]:
    ranked = {row["over"] for row in found["ranking"] if row["rank"]}
    all_settings = {row["setting"] for row in found["summary"]}
    if len(ranked) == 1 and len({row["model"] for row in found["ranking"]}) > 1:
        left_out = sorted(all_settings - set(ranked.pop().split(", ")))
        said = f"Models are ranked by accuracy with {found.sound}"
        yield f"{said}, leaving out {listed(left_out)}." if left_out else f"{said}."
    if any(row["significant"] is not None for row in found["differences"]):
        yield (
            "Models are compared on the pairs that they share, by t tests on the bootstrap's standard error, with "
            f"Holm's correction at the {LEVEL:.0%} level."
        )
