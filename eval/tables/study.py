"""What Du and Duan (2026) report for a model, beside what was measured here.

Their audio, tracks, voice and items were others, so agreement is no replication and a difference is no error.
"""

import re
from collections.abc import Iterable, Iterator

from bgmbench.eval.tables.summary import Row

SOURCE = "Du and Duan (2026), on other audio"
SNR_DB = 10
# The change in points and the flip rate in percent, where their summary gives them.
REPORTED: dict[tuple[str, str], tuple[float | None, float | None]] = {
    ("Voxtral Mini", "babi_far"): (-0.08, 16.68),
    ("Voxtral Mini", "gsm_symbolic_base"): (7.83, None),
    ("Voxtral Mini", "gsm_symbolic_p1"): (6.30, None),
    ("Voxtral Mini", "gsm_symbolic_p2"): (2.63, None),
    ("Voxtral Small", "gsm8k"): (-7.82, None),
    ("Step-Audio-R1.1", "ifeval"): (0.06, 16.43),
    ("Step-Audio-R1.1", "bbh"): (0.00, 11.88),
    ("Qwen2.5-Omni", "babi_short"): (1.07, None),
    ("Qwen2.5-Omni", "babi_near"): (-3.82, None),
    ("Qwen2.5-Omni", "babi_far"): (-1.54, None),
    ("Qwen3-Omni", "ifeval"): (None, 10.73),
    ("Qwen3-Omni", "gsm_symbolic_base"): (-3.01, None),
    ("Qwen3-Omni", "gsm_symbolic_p1"): (-5.17, None),
    ("Qwen3-Omni", "gsm_symbolic_p2"): (-1.71, None),
    ("Qwen3-Omni", "babi_short"): (-2.36, None),
    ("Qwen3-Omni", "babi_near"): (0.52, None),
    ("Qwen3-Omni", "babi_far"): (-4.01, None),
}


def study_rows(summary: Iterable[Row]) -> Iterator[Row]:
    """For rows at their SNR whose model's name starts as theirs does, after any `org/`."""
    for row in summary:
        name = _letters(row["model"].rpartition("/")[2])
        for (model, setting), (change, flips) in REPORTED.items():
            is_alike = (row["setting"], row["snr_db"], row["strategy"]) == (setting, SNR_DB, "plain")
            if is_alike and name.startswith(_letters(model)):
                ours = ("model", "setting", "snr_db", "strategy", "change_pp", "change_lo", "change_hi", "flip_pct")
                theirs = {"study_model": model, "study_change_pp": change, "study_flip_pct": flips}
                yield {column: row[column] for column in ours} | theirs | {"study_source": SOURCE}


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
