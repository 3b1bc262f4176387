import os
import signal

import pytest

from bgmbench.builders.jobs.workers import Workers
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.progress import silent


def test_a_killed_worker_gets_one_line():
    with pytest.raises(InputError, match="a worker was killed"):
        Workers(2, silent).run("Dying", [lambda: os.kill(os.getpid(), signal.SIGKILL)] * 2)
