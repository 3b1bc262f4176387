"""Text files that people write."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bgmbench.schemas.errors import InputError

MAX_BYTES = 500_000_000


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, without a byte-order mark, and with `\\n` for every kind of line break."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: is over the limit of {MAX_BYTES // 10**6} MB; split it")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8; save the file as UTF-8") from None


def read_lines(path: Path) -> Iterator[str]:
    """The lines of `read_text`, each with its line break, without keeping the file in memory."""
    read_text(path)  # refuses a bad file before any of it is used
    with path.open(encoding="utf-8-sig") as file:
        yield from file


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: is not valid TOML ({error}); correct it") from None
