import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bgmbench.audio.samples import to_flac
from bgmbench.builders.commands.preference_pairs import FILE, SCHEMA

QUESTIONS = {"pitch": "Is the tone low or high?", "volume": "Going by the sound, is it quiet or loud?"}
ANSWERS = {"pitch": ("(A) Low", "(B) Rather high"), "volume": ("(A) Quiet", "(B) Rather loud")}


def message(role, text, *before):
    return [{"role": role, "content": [*before, {"type": "text", "text": text}]}]


@pytest.fixture(scope="session")
def pairs(tmp_path_factory):
    """Eight pairs about tones, as `preferences` writes them. Clips, questions and answers differ in length."""
    rows = []
    for number in range(8):
        task, truth = list(QUESTIONS)[number % 2], {"pitch": number // 2 % 2, "volume": number // 4}
        time = np.arange(12_000 + 2_000 * number) / 16_000
        tone = (1_000, 12_000)[truth["volume"]] * np.sin(2 * np.pi * (200, 1_500)[truth["pitch"]] * time)
        rows.append(
            {
                "prompt": message("user", QUESTIONS[task], {"type": "audio"}),
                "chosen": message("assistant", ANSWERS[task][truth[task]]),
                "rejected": message("assistant", ANSWERS[task][1 - truth[task]]),
                "audio": {"bytes": to_flac(tone.astype(np.int16)), "path": f"{number}.flac"},
                "task": task,
            }
        )
    folder = tmp_path_factory.mktemp("pairs")
    pq.write_table(pa.Table.from_pylist(rows, SCHEMA), folder / FILE)
    return folder
