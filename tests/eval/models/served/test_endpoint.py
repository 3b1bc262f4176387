"""Replies that never end."""

import socket
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from bgmbench.eval.models.interface import Query
from bgmbench.eval.models.served import endpoint
from bgmbench.eval.models.served.chat_api import AttemptError
from bgmbench.schemas.model import ModelSpec

OK = b"HTTP/1.1 200 OK\r\n"


@contextmanager
def endless(opening, piece):
    """A server that sends `opening`, and then `piece` until its client leaves or the test ends."""

    def drip():
        with listener.accept()[0] as connection, suppress(ConnectionError):
            connection.recv(65536)
            connection.sendall(opening)
            while not ended.is_set():
                connection.sendall(piece)
                time.sleep(0.005)

    ended = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        threading.Thread(target=drip, daemon=True).start()
        with endpoint.client_for(url) as client:
            try:
                yield endpoint.Endpoint(url, client, ModelSpec("m", timeout_s=0.1), "m", (), False, "")
            finally:
                ended.set()


@pytest.mark.parametrize(
    ("opening", "piece"),
    [
        (OK + b"X-Slow: ", b"a"),
        (OK + b"Content-Length: 99999999\r\n\r\n", b" "),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n", b"1\r\n \r\n"),
        (b"", b""),
    ],
    ids=["header", "body", "chunks", "nothing"],
)
def test_the_timeout_is_for_the_whole_reply(opening, piece):
    with endless(opening, piece) as server, pytest.raises(AttemptError, match=r"no whole reply in 0\.1 s"):
        server.ask(Query(["Hello"]), 16, timeout_s=0.1)


def test_so_it_is_for_the_list_of_models():
    with endless(OK + b"\r\n", b" ") as server, pytest.raises(AttemptError, match="no whole reply"):
        endpoint.connect(server.url, server.client, server.spec, "m")


def test_a_flood_does_not_fill_the_memory(monkeypatch):
    monkeypatch.setattr(endpoint, "MOST_BYTES", 10_000)
    with endless(OK + b"\r\n", bytes(4000)) as server, pytest.raises(AttemptError, match="over 10,000 bytes"):
        server.ask(Query(["Hello"]), 16, timeout_s=60)
