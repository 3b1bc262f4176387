import re
import shutil
from pathlib import Path

import pytest
import soundfile

from bgmbench.builders.speech.voices import fetch_voice, speaker_of
from bgmbench.hub.checkpoints import fetch_checkpoint
from tests.support import RATE, command, python, write_recipe, write_tracks

PAGE = Path(__file__).parents[1] / "docs/walkthrough.md"


@pytest.fixture
def own_files(tmp_path):
    """Fetches from the real Hub, so it comes before the stand-in."""
    write_recipe(tmp_path, {"quiz": 1}, {"jazz": 1})
    write_tracks(tmp_path, {"folk": 1}, first_seed=50, name="folk.csv")
    speaker = speaker_of(fetch_voice("piper", "en_US-ljspeech-medium", Path()))
    soundfile.write(tmp_path / "quiz0.wav", speaker.say("Is snow white?", 0), RATE)
    whisper, llm = (fetch_checkpoint(name, Path()).folder for name in ("openai/whisper-tiny", "google/flan-t5-small"))
    (tmp_path / "model.toml").write_text(f'name = "small"\nwhisper = "{whisper}"\nllm = "{llm}"\n')
    return tmp_path


def test_the_page_runs_from_top_to_bottom(own_files, hub):
    printed, fetched = [], {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text(), re.DOTALL):
        if language == "python":
            printed.append(python(f"import datasets; datasets.config.USE_PARQUET_EXPORT = False\n{block}"))
            shutil.rmtree(hub.environment["HF_HUB_CACHE"], ignore_errors=True)
            continue
        for line in block.splitlines():
            hub.requests.clear()
            done = command(*line.split()[1:], cwd=own_files)
            assert done.returncode == 0, done.stderr
            printed.append(done.stdout + done.stderr)
            fetched.setdefault(line.split()[1], set(re.findall(r"resolve/\w+/data/(\w+)", str(hub.requests))))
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
