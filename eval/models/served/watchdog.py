"""Runs a server until its own standard input closes, which happens however bgmbench ends, `kill -9` included.

It is run as a script, and imports only the standard library.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

GRACE_S = 30


def watch(command: list[str]) -> int:
    """Runs the server until it or bgmbench ends, then stops all of its processes. Returns its exit status."""
    server = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    over = threading.Event()

    def wait_for_server() -> None:
        server.wait()
        over.set()

    def wait_for_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        over.set()

    signal.signal(signal.SIGTERM, lambda *_: over.set())
    for wait in (wait_for_server, wait_for_parent):
        threading.Thread(target=wait, daemon=True).start()
    over.wait()
    # The whole group, because workers that outlive the server keep the GPU's memory.
    with suppress(ProcessLookupError, subprocess.TimeoutExpired):
        os.killpg(server.pid, signal.SIGTERM)
        server.wait(GRACE_S)
    with suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGKILL)
    return server.wait()


if __name__ == "__main__":
    sys.exit(watch(sys.argv[1:]))
