"""The Hub client's failures, as one line each."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx2
from huggingface_hub import errors

from bgmbench.schemas.errors import InputError

_FAULTS = {
    errors.HFValidationError: "is neither a local path nor a Hub name like `org/name`; correct it",
    errors.LocalTokenNotFoundError: "needs a Hub token; run `hf auth login`",
    errors.GatedRepoError: "is gated; accept its terms on its page on the Hub, and use a token of that account",
    errors.RepositoryNotFoundError: "not found on the Hub; correct the name, or get access and run `hf auth login`",
    errors.RevisionNotFoundError: "the repository has no such tag or revision; correct it",
    errors.RemoteEntryNotFoundError: "the repository has no such file; correct the name",
}
_UNREACHABLE = (errors.LocalEntryNotFoundError, errors.OfflineModeIsEnabled, httpx2.HTTPError)


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error and its causes. The client wraps an upload's in a RuntimeError, and a download's in a cache miss."""
    while error is not None:
        yield error
        error = error.__cause__


@contextmanager
def explaining(subject: str) -> Iterator[None]:
    """Turns a failure of the Hub's client into an `InputError` about `subject`."""
    try:
        yield
    except Exception as error:
        if fault := _fault(list(causes(error))):
            raise InputError(f"{subject}: {fault}") from None
        raise


def _fault(chain: list[BaseException]) -> str | None:
    for error in chain:
        for kind, fault in _FAULTS.items():
            if isinstance(error, kind):
                return fault
        if isinstance(error, errors.HfHubHTTPError):
            status = error.response.status_code
            cure = "check the name and your token's rights" if status in (401, 403) else "run the command again"
            return f"the Hub answered {status} ({error.server_message or 'no message'}); {cure}"
    if any(isinstance(error, _UNREACHABLE) for error in chain):
        return "is not in the cache, and the Hub cannot be reached; check the network and HF_HUB_OFFLINE"
    return None
