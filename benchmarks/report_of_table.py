"""Times `bgmbench report` on simulated scores of the full study's size: 8 models and 2,006,400 graded rows.

    python benchmarks/report_of_table.py [--keep DIR]

The targets are 30 s and 2 GB on two cores. It exits 1 if one is missed. No model gave these scores.
"""

import argparse
import csv
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

MOST_SECONDS, MOST_GB = 30, 2
MODELS = 8
GENRES = [f"genre_{letter}" for letter in "abcdefghijk"]
TRACKS = {f"{genre}_{number}": genre for genre in GENRES for number in range(1, 6)}
# The items, the prefix of the clusters' names, and the clusters.
SETTINGS = {
    **{name: (500, name, 500) for name in ("gsm8k", "bbh", "mmlu", "ifeval")},
    **{f"gsm_symbolic_{name}": (500, "template", n) for name, n in {"base": 100, "p1": 100, "p2": 50}.items()},
    **{f"babi_{name}": (300, "problem", 300) for name in ("short", "near", "far")},
}


def simulated_rows() -> Iterator[tuple[object, ...]]:
    chance = np.random.default_rng(0)
    conditions = {"clean": "", "white_noise": "", **TRACKS}
    shifts = np.array([0, -0.1, *chance.normal(-0.03, 0.03, len(TRACKS))])
    for setting, (items, prefix, clusters) in SETTINGS.items():
        ease = chance.normal(0, 1, (items, 1))
        for model in range(MODELS):
            ability = ease + chance.normal(0.08 * model, 0.5, ease.shape)
            scores = ability + shifts + chance.normal(0, 0.4, (items, len(conditions))) > 0
            for item, own in enumerate(scores.astype(int).tolist()):
                names = (f"simulated-{model + 1}", setting, f"{setting}-{item:04}", f"{prefix}-{item % clusters:04}")
                yield from ((*names, *condition, 10, s) for condition, s in zip(conditions.items(), own, strict=True))


def measure(folder: Path) -> bool:
    folder.mkdir(parents=True, exist_ok=True)
    with (scores := folder / "scores.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["model", "setting", "item_id", "cluster", "condition", "genre", "snr_db", "score"])
        table.writerows(simulated_rows())
    command = [sys.executable, "-m", "bgmbench.cli", "report", str(scores), "--out", str(folder / "report")]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds, gigabytes = time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    if status:
        sys.exit("the report failed")
    with (folder / "report/summary.csv").open() as file:
        pairs = sum(int(row["pairs"]) for row in csv.DictReader(file))
    print(
        f"{MODELS} models, {pairs:,} music pairs, {scores.stat().st_size / 1e6:.0f} MB of CSV, {os.cpu_count()} cores"
    )
    print(f"wall {seconds:.1f} s (target {MOST_SECONDS}), CPU {usage.ru_utime + usage.ru_stime:.1f} s")
    print(f"peak memory {gigabytes:.2f} GB (target {MOST_GB})")
    return seconds < MOST_SECONDS and gigabytes < MOST_GB


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="Leave the scores and the report here.")
    with TemporaryDirectory() as scratch:
        sys.exit(0 if measure(parser.parse_args().keep or Path(scratch)) else 1)
