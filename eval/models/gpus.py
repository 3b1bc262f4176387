"""This machine's GPUs. They are read from nvidia-smi, because torch may be absent, or a build for CPUs."""

import os
import shutil
import subprocess
from itertools import takewhile

MIB = 2**20
_QUERY = ("nvidia-smi", "--query-gpu=index,uuid,memory.total", "--format=csv,noheader,nounits")


def visible_gpus() -> list[int | None]:
    """The memory in bytes of each GPU that a server would see, in its order. None where that is not known."""
    done = subprocess.run(_QUERY, capture_output=True, text=True) if shutil.which(_QUERY[0]) else None
    rows = [line.split(", ") for line in done.stdout.splitlines()] if done and not done.returncode else []
    cards = {(row[0], row[1]): int(row[2]) * MIB if row[2].isdecimal() else None for row in rows if len(row) == 3}
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return list(cards.values())

    def named(name: str) -> list[int | None]:
        if name.startswith("MIG-"):  # a slice of a card, which this query does not list
            return [None]
        is_uuid = name.startswith("GPU-")
        return [size for (index, uuid), size in cards.items() if name == index or (is_uuid and uuid.startswith(name))]

    # CUDA stops at the first name that it does not know, such as -1.
    return [found[0] for found in takewhile(bool, (named(name.strip()) for name in chosen.split(",")))]
