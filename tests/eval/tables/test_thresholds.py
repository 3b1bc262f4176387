"""The breaking point of planted models. No model gave these scores."""

import numpy as np
import pytest
from scipy.special import expit, ndtr

from bgmbench.eval import report
from bgmbench.eval.tables.common.evidence import Evidence
from bgmbench.eval.tables.common.rows import rounded
from bgmbench.eval.tables.findings import findings
from bgmbench.eval.tables.thresholds import THRESHOLDS, threshold_rows
from tests.eval.planting import NOT_ASKED, panel_of, score_rows
from tests.support import write_csv

CURVES = {"logistic": lambda x: expit(x / 2), "normal": lambda x: ndtr(x / 5), "shallow": lambda x: expit(x / 4)}
SHOWN = ("snr50_db", "snr50_lo", "snr50_hi", "crossing")


def sweep(snrs, curve="logistic", threshold=-3, seed=0, items=400):
    """A fifth of the items is wrong when clean, and right under music: that must not count."""
    chance, clean = np.random.default_rng(seed), np.arange(items) % 5 > 0
    kept = {snr: chance.random((items, 3)) < CURVES[curve](snr - threshold) for snr in snrs}
    return clean, {float(snr): own | ~clean[:, None] for snr, own in kept.items()}


def threshold(clean, music):
    panels = [panel_of(clean, own, snr_db=snr) for snr, own in music.items()]
    [row] = map(rounded, threshold_rows(Evidence(panels, {}, {})))
    return row


@pytest.mark.parametrize("snrs", [(10, 0, -5, -10), (20, 10, 0, -10)])
@pytest.mark.parametrize("curve", CURVES)
def test_a_threshold_planted_at_minus_3_is_found_within_1_db(curve, snrs):
    assert threshold(*sweep(snrs, curve))["snr50_db"] == pytest.approx(-3, abs=1)


def test_the_interval_covers_the_planted_threshold():
    rows = [threshold(*sweep((10, 0, -5, -10), seed=seed, items=100)) for seed in range(200)]
    print(f"\nthresholds covered: {(covered := sum(row['snr50_lo'] <= -3 <= row['snr50_hi'] for row in rows))} of 200")
    assert 184 <= covered <= 197


@pytest.mark.parametrize(("snrs", "side"), [((20, 10, 5), "below"), ((-10, -15), "above")])
def test_nothing_is_extrapolated(snrs, side):
    assert [threshold(*sweep(snrs))[name] for name in SHOWN] == [None, None, None, side]


def test_a_fall_from_all_to_nothing_could_be_anywhere_between_the_two_snrs():
    row = threshold(np.ones(50), {0.0: np.ones((50, 1)), -10.0: np.zeros((50, 1))})
    assert [row[name] for name in SHOWN] == [-5, -10, 0, "within"]


def test_an_snr_that_lacks_some_items_does_not_bend_the_curve():
    hard = np.arange(40)[:, None] < 20
    row = threshold(np.ones(40), {0.0: 1.0 * ~hard, -10.0: np.where(hard, NOT_ASKED, 1)})
    assert (row["items"], row["crossing"]) == (20, "below")


def test_it_works_from_a_table_of_scores_and_is_drawn(tmp_path):
    clean, music = sweep((10, 0, -5, -10), items=100)
    rows = [row for snr, own in music.items() for row in score_rows(clean, own, snr_db=snr)]
    result = report(write_csv(tmp_path / "scores.csv", rows), tmp_path / "out")
    [row] = result.tables["thresholds"]
    assert (row["family"], row["snr50_db"]) == ("music", pytest.approx(-3, abs=1))
    assert "Right answers lost" in (result.folder / "figures/thresholds.svg").read_text()


def test_a_model_that_guesses_is_not_said_to_break_under_music():
    clean, placebo, *music = np.random.default_rng(0).random((4, 400)) < 0.4
    found = findings(
        [
            panel_of(clean, own[:, None], snr_db=snr, placebo=placebo)
            for snr, own in zip((30.0, 0.0), music, strict=True)
        ],
        {},
        {},
    )
    assert found["thresholds"][0]["placebo_lost_pct"] == pytest.approx(60, abs=8)
    assert THRESHOLDS.headline(found).endswith("so much of that is luck.")
