"""The tasks in examples/, run by the real harnesses: `make test-harnesses`. With RECORD=1 it renews recorded/."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from bgmbench.eval import PythonModel, import_responses, run
from tests.eval.models.inputs import log_of
from tests.eval.models.servers import Server
from tests.eval.tones import build_tones
from tests.harnesses.simulated import OPTIONS, RECORDED, answer, respond

ROOT = Path(__file__).parents[2]
OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "WANDB_MODE": "disabled"}
ON_LOOPBACK = """
import os, runpy, sys

def keep_to_loopback(event, arguments):
    address = arguments if event == "socket.getaddrinfo" else arguments[1] if event == "socket.connect" else None
    if isinstance(address, tuple) and address[0] not in ("127.0.0.1", b"127.0.0.1"):
        print("The harness tried to reach", address, flush=True)
        os._exit(1)

sys.addaudithook(keep_to_loopback)
runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
"""


@pytest.fixture(scope="module")
def tones(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        return build_tones(tmp_path_factory.mktemp("tones"), patch, problems=1)


@pytest.fixture(scope="module")
def assert_equals_run(tones, tmp_path_factory):
    """Checks that a harness's log imports as the run that bgmbench makes of the same simulated model."""
    own = run(tones, PythonModel(respond, name="m"), tmp_path_factory.mktemp("own"), **OPTIONS)
    answers = [line for line in log_of(own.folder) if line["text"]]
    assert own.missing and {line["finish_reason"] for line in answers} == {"stop", "length"}

    assert {line["error"] for line in log_of(own.folder)} == {None, "OSError: refused", "OSError: null"}
    if os.environ.get("RECORD"):
        shutil.copy(own.folder / "responses.jsonl", RECORDED)

    def check(log):
        result = import_responses(tones, log, "m", tmp_path_factory.mktemp("imported"))
        assert (result.unknown, result.conflicting, len(result.missing)) == ([], [], own.missing)
        assert sorted(log_of(result.folder), key=str) == sorted(answers, key=str)

    return check


@pytest.fixture
def harness(tones, tmp_path, monkeypatch):
    """Runs a module where `examples` and `dataset` are at hand, so that its log names no path of this machine."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copytree(tones, tmp_path / "dataset")
    monkeypatch.chdir(tmp_path)
    with Server(answer) as server:

        def call(*arguments, **variables):
            addresses = dict.fromkeys(("LOCAL_BASE_URL", "OPENAI_API_BASE"), server.url)
            keys = dict.fromkeys(("LOCAL_API_KEY", "OPENAI_API_KEY"), "unused")
            environment = os.environ | OFFLINE | addresses | keys | variables | {"XDG_DATA_HOME": str(tmp_path)}
            subprocess.run([sys.executable, "-c", ON_LOOPBACK, *arguments], env=environment, check=True, timeout=600)

        yield call


def record_without_tracebacks(log):
    """They hold paths of this machine, and other people's code."""
    from inspect_ai.log import read_eval_log

    read_eval_log(str(log))  # which teaches zipfile Zstandard
    with zipfile.ZipFile(log) as whole, zipfile.ZipFile(RECORDED / "inspect_ai.eval", "w") as kept:
        for member in whole.infolist():
            text = re.sub(
                r'"(?:[^"\\]|\\.)*+"', lambda s: '""' if "Traceback" in s[0] else s[0], whole.read(member).decode()
            )
            assert "site-packages" not in text and str(Path.cwd()) not in text
            kept.writestr(member.filename, text, member.compress_type)


@pytest.mark.parametrize("log_format", ["eval", "json"])
def test_inspect_ai(harness, assert_equals_run, log_format):
    task = ["examples/inspect_task.py", "-T", "dataset=../dataset", "-T", f"options={json.dumps(OPTIONS)}"]
    flags = ["--no-log-images", "--no-log-model-api", "--log-format", log_format, "--ctl-server=false"]
    harness("inspect_ai", "eval", *task, "--model", "openai-api/local/simulated", *flags)
    [log] = Path("logs").glob(f"*.{log_format}")
    assert_equals_run(log)
    if log_format == "eval" and os.environ.get("RECORD"):
        record_without_tracebacks(log)


def test_lmms_eval(harness, assert_equals_run):
    task = ["--include_path", "examples", "--tasks", "bgmbench", "--log_samples", "--output_path", "logs"]
    model = ["--model", "openai", "--model_args", "model=simulated,max_retries=1"]
    harness("lmms_eval", *task, *model, BGMBENCH_DATASET="dataset", BGMBENCH_OPTIONS=json.dumps(OPTIONS))
    [log] = Path("logs").glob("*/*_samples_bgmbench.jsonl")
    assert_equals_run(log)
    if os.environ.get("RECORD"):
        shutil.copy(log, RECORDED / "lmms_eval.jsonl")
