import logging
import re
import shutil
from pathlib import Path

import datasets
import pytest
import soundfile

from bgmbench.builders.speech.voices import fetch_voice, speaker_of
from bgmbench.cli import main
from bgmbench.hub.checkpoints import fetch_checkpoint
from tests.support import RATE, tune

PAGE = (Path(__file__).parents[1] / "docs/walkthrough.md").read_text()


@pytest.fixture
def own_files(tmp_path, monkeypatch):
    """The page's files. It fetches from the real Hub, so it comes before the stand-in."""
    monkeypatch.chdir(tmp_path)
    for name, content in re.findall(r"`(\w+\.\w+)`:\n\n```(?:toml|csv)\n(.*?)```", PAGE, re.DOTALL):
        Path(name).write_text(content)
    speaker = speaker_of(fetch_voice("piper", "en_US-ljspeech-medium", Path()))
    for name, signal in {"snow": speaker.say("Is snow white?", 0), "jazz": tune(0), "folk": tune(50)}.items():
        soundfile.write(f"{name}.wav", signal, RATE)
    for name in ("openai/whisper-tiny", "google/flan-t5-small"):  # a folder of that name is taken before the Hub
        Path(name).parent.mkdir()
        Path(name).symlink_to(fetch_checkpoint(name, Path()).folder)


@pytest.fixture
def execute(hub, monkeypatch, capsys):
    """Runs a command or a block of Python, and gives what it printed. In this process, torch is imported only once."""

    def execute(language, code):
        if language == "python":
            exec(code, {})
            shutil.rmtree(hub.environment["HF_HUB_CACHE"], ignore_errors=True)
        else:
            monkeypatch.setattr("sys.argv", code.split())
            with pytest.raises(SystemExit) as ended:
                main()
            assert ended.value.code == 0, capsys.readouterr().err
        return "".join(capsys.readouterr())

    settings = {"HF_ENDPOINT": hub.url, "USE_PARQUET_EXPORT": False, "HF_UPDATE_DOWNLOAD_COUNTS": False}
    for name, value in (settings | {"HF_DATASETS_CACHE": Path(hub.environment["HF_DATASETS_CACHE"])}).items():
        monkeypatch.setattr(datasets.config, name, value)
    logger = logging.getLogger("bgmbench")  # which a command takes over
    monkeypatch.setattr(logger, "handlers", [])
    monkeypatch.setattr(logger, "propagate", True)
    yield execute
    logger.setLevel(logging.NOTSET)


def test_the_page_runs_from_top_to_bottom(own_files, hub, execute):
    printed, fetched = [], {}
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", PAGE, re.DOTALL):
        for code in block.splitlines() if language == "sh" else [block]:
            hub.requests.clear()
            printed.append(execute(language, code))
            fetched.setdefault(code.split()[1], set(re.findall(r"resolve/\w+/data/(\w+)", str(hub.requests))))
    assert fetched["run"] == {"clean", "tracks", "mixes"}
    for expected in (
        "\n1\n",
        "(5 new responses)",
        "1. small",
        "v1.0.0 ['jazz', 'white_noise']\nv1.1.0 ['folk', 'jazz', 'white_noise']",
        "will qualify for lab/my-board",
        "(1 new responses)",
        "2 requests asked again, 0 failed. Same grade: 100.0%",
        "Reproduced: all",
    ):
        assert expected in "\n".join(printed)
