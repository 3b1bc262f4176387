"""Trying again where the Hub's client does not: on commits, tags, new repositories and listings."""

import logging
import random
import re
import time
from collections.abc import Callable, Iterator
from itertools import count
from typing import TypeVar

import httpx2
from huggingface_hub.errors import HfHubHTTPError

from bgmbench.hub.errors import causes, explaining

logger = logging.getLogger(__name__)

T = TypeVar("T")
ATTEMPTS = 8
RACES = 50
FIRST_WAIT_S = 1.0
RACED = (409, 412)  # someone else made the tag, or committed first


def retrying(subject: str, action: Callable[[], T]) -> T:
    """Calls `action` until it succeeds or fails for good, and returns its result.

    `action` must read the state that it acts on, because a failed request may still have been carried out.
    """
    failures, races = count(1), count(1)
    with explaining(subject):
        while True:
            try:
                return action()
            except (OSError, RuntimeError, httpx2.HTTPError) as error:
                response = next((cause.response for cause in causes(error) if isinstance(cause, HfHubHTTPError)), None)
                if response is not None and response.status_code in RACED and next(races) < RACES:
                    time.sleep(FIRST_WAIT_S * random.random())
                elif _is_passing(error, response) and (failure := next(failures)) < ATTEMPTS:
                    wait = max(FIRST_WAIT_S * 2 ** (failure - 1), *_asked_waits(response), 0)
                    cause = f"answered {response.status_code}" if response is not None else "cannot be reached"
                    logger.warning("The Hub %s; trying again in %.0f s.", cause, wait)
                    time.sleep(wait)
                else:
                    raise


def _is_passing(error: BaseException, response: httpx2.Response | None) -> bool:
    if response is not None:
        return response.status_code in (408, 429) or response.status_code >= 500
    # Xet's transfers fail outside Python's HTTP client, with no response to go by.
    return isinstance(error, RuntimeError) or any(isinstance(cause, httpx2.TransportError) for cause in causes(error))


def _asked_waits(response: httpx2.Response | None) -> Iterator[float]:
    for header, pattern in (("Retry-After", r"^(\d+)$"), ("RateLimit", r"\bt=(\d+)")):
        if response is not None and (seconds := re.search(pattern, response.headers.get(header, ""))):
            yield min(float(seconds[1]), 3600)
