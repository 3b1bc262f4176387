import hashlib
import io
import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bgmbench.eval import reproduce, submit
from bgmbench.eval.panels import scores
from tests.eval.leaderboard.boards import BOARD
from tests.hub_support import change, files_at


@pytest.fixture
def scores_path(hub, release, make_run):
    """Of a leaderboard whose one run is always wrong."""
    submit(make_run(release, "first", lambda row: False), BOARD)
    [path] = [path for path in files_at(hub, BOARD) if path.startswith("tables/scores/") and "quiz" in path]
    return path


def all_right(content):
    table, file = pq.read_table(io.BytesIO(content)), io.BytesIO()
    pq.write_table(
        table.set_column(table.column_names.index("correct"), "correct", pa.array([True] * len(table))), file
    )
    return file.getvalue()


def test_a_fresh_machine_neither_downloads_nor_grades_earlier_runs(
    hub, scores_path, release, make_run, tmp_path, monkeypatch
):
    second, texts, grade_item = make_run(release, "second"), [], scores.grade_item
    monkeypatch.setattr(scores, "grade_item", lambda text, item: texts.append(text) or grade_item(text, item))
    monkeypatch.setenv("BGMBENCH_CACHE", str(tmp_path / "empty"))
    shutil.rmtree(hub.environment["HF_HUB_CACHE"])
    hub.requests.clear()
    assert [row["music_pct"] for row in submit(second, BOARD).ranking] == [100, 0]
    assert len(texts) == 12 and "The answer is 999." not in texts
    assert not [path for _, path, *_ in hub.requests if "/runs/first" in path and path.endswith(".parquet")]
    assert not reproduce(BOARD).mismatches
    assert len(texts) == 12 + 24  # though the cache has the second run's


@pytest.mark.parametrize("edited", [all_right, lambda content: content[:99], lambda content: None])
def test_edited_scores_are_found_and_made_again(hub, scores_path, edited):
    before = files_at(hub, BOARD)
    change(BOARD, {scores_path: edited(before[scores_path])})
    assert reproduce(BOARD).mismatches[0].startswith(scores_path)
    submit([], BOARD)
    assert files_at(hub, BOARD) == before


def test_scores_forged_with_their_checksum_do_not_reproduce(hub, scores_path):
    before = files_at(hub, BOARD)
    built, forged = json.loads(before["tables/built_from.json"]), all_right(before[scores_path])
    built["files"][scores_path] = hashlib.sha256(forged).hexdigest()
    change(BOARD, {scores_path: forged, "tables/built_from.json": json.dumps(built).encode()})
    [mismatch] = reproduce(BOARD).mismatches
    assert mismatch.startswith(f"{scores_path}: is not what the responses give; delete it")


def test_scores_of_other_responses_are_not_used(hub, scores_path, release, make_run):
    assert submit(make_run(release, "first"), BOARD).ranking[0]["music_pct"] == 100
    assert not reproduce(BOARD).mismatches
