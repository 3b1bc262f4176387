import base64

from bgmbench.eval import iter_mixes
from examples import numbered_mixes
from tests.eval.models.servers import WAV_HEADER


def test_a_number_gives_its_own_audio_in_any_order(tiny, monkeypatch):
    monkeypatch.setattr(numbered_mixes, "KEPT", 3)
    mixes, rows = numbered_mixes.NumberedMixes(str(tiny), items=1), list(iter_mixes(tiny, items=1))
    for number in (2, 1, 13, 11, 4, 0, 5):
        [(kind, url)] = mixes.parts(number)
        assert (kind, base64.b64decode(url.partition(",")[2])[WAV_HEADER:]) == (
            "audio",
            rows[number]["audio"].tobytes(),
        )
        assert mixes.rows[number]["input_sha256"] == rows[number]["input_sha256"]


def test_a_question_without_a_reference_answer_does_not_stop_the_harness():
    row = {"answer": "", "answer_type": "no_reference", "choices": [], "language": "en"}
    assert numbered_mixes.is_right(row, "Hello") is False
