"""The models that bgmbench knows by name."""

from functools import cache
from importlib import resources
from typing import Any

import msgspec

from bgmbench.schemas.records import Record

OFFICIAL = "official"
# Room for long audio. On smaller GPUs vLLM's default batch is shorter than one long clip, which it then refuses.
ROOM = ("--max-model-len", "16384", "--max-num-batched-tokens", "16384")


class Entry(Record, frozen=True):
    spec: dict[str, Any]
    has_run: bool
    """Whether bgmbench has ever run the real model."""
    needs: str
    """GPU memory, mostly."""
    official: bool = False
    """Whether it is one of the study's eight."""
    note: str = ""

    @property
    def keys(self) -> dict[str, Any]:
        if "backend" in self.spec:
            return self.spec
        return self.spec | {"backend": "vllm", "serve_args": [*ROOM, *self.spec.get("serve_args", ())]}


@cache
def catalogue() -> dict[str, Entry]:
    content = (resources.files("bgmbench.eval.models") / "catalogue.toml").read_bytes()
    return msgspec.toml.decode(content, type=dict[str, Entry])


def official_models() -> list[str]:
    return [name for name, entry in catalogue().items() if entry.official]
