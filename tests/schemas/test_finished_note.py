import time

import pytest

from bgmbench.schemas.finished import FinishedNote


@pytest.fixture
def note(tmp_path):
    (tmp_path / "out/part").mkdir(parents=True)
    for name in ("out/part/a", "input"):
        (tmp_path / name).write_text("1")
    note = FinishedNote(tmp_path / "note", "asked", [tmp_path / "out"])
    assert not note.holds()
    note.write([tmp_path / "input", tmp_path / "absent"], time.time_ns())
    return note


def test_it_holds_for_the_same_command_alone(note, tmp_path):
    (tmp_path / "out/.lock").touch()
    assert note.holds() and not FinishedNote(note.path, "other", note.outputs).holds()


@pytest.mark.parametrize("name", ["input", "absent", "out/part/a", "out/new", "note"])
def test_any_written_file_ends_it(note, tmp_path, name):
    (tmp_path / name).write_text("22")
    assert not note.holds()


@pytest.mark.parametrize("name", ["input", "out/part"])
def test_a_renamed_file_or_folder_ends_it(note, tmp_path, name):
    (tmp_path / name).rename(tmp_path / f"{name}2")
    assert not note.holds()
