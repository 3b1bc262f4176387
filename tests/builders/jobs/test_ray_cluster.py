"""On a real Ray cluster of two nodes. Ray may probe other addresses, so all of it runs where there is only loopback."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from bgmbench.builders.speech.voices import fetch_voice

ROOT = Path(__file__).parents[3]
# With process ids of its own too, so that nothing of the cluster outlives the test.
ALONE = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]


def test_the_cluster_scenarios_pass_in_a_network_of_their_own(require, tmp_path):
    can_isolate = shutil.which("unshare") and shutil.which("ip") and not subprocess.run([*ALONE, "true"]).returncode
    require(can_isolate, "needs Linux namespaces, `unshare` and `ip`")
    fetch_voice("piper", "en_US-ljspeech-medium", tmp_path)
    scenarios = [
        sys.executable,
        "-m",
        "pytest",
        "-x",
        f"--basetemp={tmp_path}/inside",
        "tests/builders/jobs/on_two_nodes.py",
    ]
    done = subprocess.run(
        [*ALONE, "sh", "-c", 'ip link set lo up && "$@"', "sh", *scenarios],
        cwd=ROOT,
        env=os.environ | {"HF_HUB_OFFLINE": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stdout
