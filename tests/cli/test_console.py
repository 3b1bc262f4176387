import pytest

from bgmbench.cli import console


@pytest.mark.parametrize(
    ("steps_at", "pace"),
    [
        pytest.param([10 * step for step in range(1, 21)], "6.0/min, 0:13:20 left", id="steady"),
        pytest.param([40] * 20, "30.0/min, 0:02:40 left", id="one batch"),
        pytest.param([1] * 17 + [11, 21, 31], "6.0/min, 0:13:20 left", id="resumed"),
        pytest.param([100 + 10 * step for step in range(1, 21)], "6.0/min, 0:13:20 left", id="slow to start"),
    ],
)
def test_the_time_left_is_that_of_the_work_still_to_do(steps_at, pace, monkeypatch, capsys):
    now = 0
    monkeypatch.setattr(console.notices, "get_time", lambda: now)
    with console.progress_bars() as progress:
        progress("Speaking", 0, 100)
        for done, now in enumerate(steps_at, 1):  # noqa: B007
            progress("Speaking", done, 100)
    assert f"Speaking: 20 of 100  {pace}\n" in capsys.readouterr().err
