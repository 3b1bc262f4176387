import os
import shutil

import pytest
import soundfile

from bgmbench.builders import build
from bgmbench.builders.commands import building, finished
from bgmbench.builders.jobs import software
from tests.support import RATE, babble, edit, files_of, tune, write_recipe


@pytest.fixture
def recipe(tmp_path):
    recipe = write_recipe(tmp_path, {"quiz": 2}, {"jazz": 1})
    build(recipe, tmp_path / "out", workers=1)
    return recipe


def test_a_finished_build_gathers_nothing_and_starts_no_worker(recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(building, "gather", lambda *arguments: pytest.fail("gathered again"))
    monkeypatch.setattr(building.Workers, "start", lambda *arguments: pytest.fail("started workers"))
    assert build(recipe, tmp_path / "out") == tmp_path / "out"


def overwrite_unseen(file, signal):
    """With the same size and time of modification."""
    before = file.stat()
    soundfile.write(file, signal, RATE)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size


CHANGES = {
    "recipe": lambda folder: edit(folder / "recipe.toml", "[check]", "seed = 1\n[check]"),
    "answer": lambda folder: edit(folder / "quiz.csv", "?,1,", "?,4,"),
    "credit": lambda folder: edit(folder / "tracks.csv", "The Tests", "The Pests"),
    "recording": lambda folder: overwrite_unseen(folder / "quiz0.wav", babble(9, 1)),
    "track": lambda folder: overwrite_unseen(folder / "jazz1.wav", tune(9)),
    "card": lambda folder: edit(folder / "out/README.md", "tiny", "tidy"),
    "shard": lambda folder: shutil.rmtree(folder / "out/data/jazz"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_every_change_is_noticed(recipe, tmp_path, change):
    CHANGES[change](tmp_path)
    changed = files_of(tmp_path / "out")
    assert files_of(build(recipe, tmp_path / "out", workers=1)) == files_of(build(recipe, tmp_path / "new", workers=1))
    assert files_of(tmp_path / "out") != changed


def test_flags_libraries_and_the_code_are_inputs_too(recipe, tmp_path, monkeypatch):
    def fingerprint(items=None, stems_only=False):
        return finished.fingerprint(recipe, None, items, stems_only, tmp_path)

    seen = [fingerprint(), fingerprint(items=1), fingerprint(stems_only=True)]
    monkeypatch.setattr(finished, "versions", dict)
    seen.append(fingerprint())
    monkeypatch.setattr(software, "FOLDERS", software.FOLDERS[1:])
    monkeypatch.setattr(finished, "source_digest", software.source_digest.__wrapped__)
    assert len({*seen, fingerprint(), None}) == 6


def test_a_loss_behind_a_linked_folder_is_noticed(recipe, tmp_path):
    (tmp_path / "out/data").rename(tmp_path / "elsewhere")
    (tmp_path / "out/data").symlink_to(tmp_path / "elsewhere")
    build(recipe, tmp_path / "out", workers=1)
    shutil.rmtree(tmp_path / "elsewhere/jazz")
    assert (build(recipe, tmp_path / "out", workers=1) / "data/jazz").is_dir()
