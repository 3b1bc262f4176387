import json
import subprocess
import sys
from pathlib import Path

import pytest

from bgmbench.builders import publish
from bgmbench.eval import InputError, PythonModel, report, run, submit
from bgmbench.eval.runs.folder import RunFolder
from bgmbench.eval.runs.shares import Share
from tests.support import listener


def model_for(tiny, name="m"):
    return PythonModel(listener(tiny, lambda row: row["genre"] != "rock"), name=name, max_tokens=1024)


def items_by_log(folder):
    lines = {log.name: map(json.loads, log.read_text().splitlines()) for log in folder.glob("responses*")}
    return {name: {(row["setting"], row["item_id"]) for row in rows} for name, rows in lines.items()}


def test_shards_that_run_at_once_give_what_one_process_does(tiny, tmp_path, hub):
    code = f"""
import sys
from pathlib import Path
from tests.eval.runs.test_shares import model_for, run
run({str(tiny)!r}, model_for(Path({str(tiny)!r})), {str(tmp_path / "shared")!r}, shard=sys.argv[1])
"""
    root = Path(__file__).parents[3]
    shards = [subprocess.Popen([sys.executable, "-c", code, f"{n}/3"], cwd=root) for n in (1, 2, 3)]
    assert [shard.wait(300) for shard in shards] == [0, 0, 0]
    held = items_by_log(tmp_path / "shared")
    assert [len(items) for items in held.values()] == [4, 4, 4] and len(set.union(*held.values())) == 12
    run(tiny, model_for(tiny), tmp_path / "whole")
    joined, whole = (report(tmp_path / name, tmp_path / f"{name}-report", audio=False) for name in ("shared", "whole"))
    assert joined.tables == whole.tables
    publish(tiny, "lab/tiny", "1.0.0")
    assert run("lab/tiny@v1.0.0", model_for(tiny), tmp_path / "shared").asked == 0
    [ranked] = submit(tmp_path / "shared", "lab/board").ranking
    assert ranked["music_pct"] == pytest.approx(200 / 3, abs=1e-3)


def test_a_shard_that_never_ran_is_missing_and_any_split_finishes_it(tiny, tmp_path):
    result = run(tiny, model_for(tiny), tmp_path / "run", settings=["quiz"], shard="0/2")
    assert (result.asked, result.missing) == (35, 0)
    [row] = report(tmp_path / "run", tmp_path / "report", audio=False).summary
    assert (row["pairs"], row["missing"], row["complete"]) == (15, 15, False)
    assert run(tiny, model_for(tiny), tmp_path / "run", settings=["quiz"], shard="1/2", dry_run=True).missing == 35
    assert (
        sum(run(tiny, model_for(tiny), tmp_path / "run", settings=["quiz"], shard=f"{n}/3").asked for n in range(3))
        == 35
    )


def test_an_items_shard_does_not_depend_on_the_other_options(tiny, tmp_path):
    run(tiny, model_for(tiny), tmp_path / "all", shard="2/4")
    run(tiny, model_for(tiny), tmp_path / "some", shard="2/4", settings=["sums"], items=1)
    assert items_by_log(tmp_path / "some") == {"responses-2-of-4.jsonl": {("sums", "q0")}}
    assert ("sums", "q0") in items_by_log(tmp_path / "all")["responses-2-of-4.jsonl"]


@pytest.mark.parametrize(
    ("running", "second"),
    [("0/2", "0/2"), ("0/2", "2/2"), ("0/2", "1/12"), ("1/12", "1/2"), ("0/2", None), (None, "1/2")],
)
def test_a_process_that_could_ask_the_same_item_is_refused(tiny, tmp_path, running, second):
    with (
        RunFolder(tmp_path, Share.parse(running)).claimed(),
        pytest.raises(InputError, match="another bgmbench process"),
    ):
        run(tiny, model_for(tiny), tmp_path, shard=second)


def test_a_shard_of_another_model_is_refused_before_any_response(tiny, tmp_path):
    run(tiny, PythonModel(lambda parts: 1 / 0, name="m"), tmp_path, shard="0/2", items=1)
    with pytest.raises(InputError, match="name was m, and is now other"):
        run(tiny, model_for(tiny, "other"), tmp_path, shard="1/2")


@pytest.mark.parametrize("typed", ["3", "4/3", "0/0", "-1/2", "/2", "a/b"])
def test_a_bad_shard_is_named(tiny, tmp_path, typed):
    with pytest.raises(InputError, match="give I/N"):
        run(tiny, model_for(tiny), tmp_path, shard=typed)


def test_a_finished_run_is_not_read_again_until_a_file_changes(tiny, tmp_path, monkeypatch):
    run(tiny, model_for(tiny), tmp_path, items=1)
    with monkeypatch.context() as patch:
        patch.delattr(RunFolder, "answers")
        assert run(tiny, model_for(tiny), tmp_path, items=1).asked == 0
    log = tmp_path / "responses.jsonl"
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:-2]))
    assert run(tiny, model_for(tiny), tmp_path, items=1).asked == 2
