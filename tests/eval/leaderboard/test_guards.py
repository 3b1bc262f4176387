import pytest
from msgspec.structs import replace

from bgmbench.builders import build, publish
from bgmbench.eval import InputError, submit
from bgmbench.eval.leaderboard.board import board_of, open_release
from bgmbench.eval.runs.folder import RunFolder
from tests.hub_support import change, files_at, merge
from tests.support import edit, write_recipe

BOARD = "lab/board"


@pytest.mark.parametrize(
    ("licence", "private", "message"),
    [("MIT", False, "is private, and a leaderboard holds"), ("private", True, "must allow sharing")],
)
def test_private_questions_reach_no_leaderboard_that_others_can_read(
    hub, make_run, tmp_path, licence, private, message
):
    dataset = build(
        write_recipe(tmp_path / "own", {"quiz": 1}, licences={"quiz": licence}), tmp_path / "dataset", workers=1
    )
    publish(dataset, "lab/own", "1.0.0", private=True)
    with pytest.raises(InputError, match=message):
        submit(make_run("lab/own@v1.0.0", "model", knows=dataset), BOARD, private=private)
    assert ("dataset", BOARD) not in hub.repos


def test_a_run_on_other_audio_does_not_replace_one_on_the_release(hub, release, make_run, tiny_copy):
    submit(make_run(release, "model"), BOARD)
    edit(tiny_copy.parent / "recipe.toml", "[check]", "seed = 1\n[check]")
    build(tiny_copy.parent / "recipe.toml", tiny_copy, workers=1)
    with pytest.raises(InputError, match="50 responses that this run lacks or has on other audio"):
        submit(make_run(tiny_copy, "model", knows=tiny_copy), BOARD)


def test_only_answers_count_towards_qualifying(release, make_run):
    run, board = RunFolder(make_run(release, "model")).description(), board_of(open_release(release))
    assert not list(board.shortfalls(run, "quiz"))
    transcribed = replace(run, plans=(replace(run.plans[0], probes=("transcribe",)),))
    assert list(board.shortfalls(transcribed, "quiz")) == ["quiz has 0 of 10 items at +10 dB"]


def test_a_merged_pull_request_is_not_taken_for_an_open_one(hub, release, make_run):
    submit(make_run(release, "first"), BOARD)
    merge(hub, BOARD, submit(second := make_run(release, "second"), BOARD, pr=True).revision)
    change(BOARD, {path: None for path in files_at(hub, BOARD) if path.startswith("runs/second")})
    assert submit(second, BOARD, pr=True).revision == "refs/pr/2"
