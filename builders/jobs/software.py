"""A digest of the code that makes a dataset. It changes more often than bgmbench's version number."""

import hashlib
from functools import cache
from pathlib import Path

FOLDERS = ("audio", "builders", "hub", "loaders", "schemas", "text")
SUFFIXES = (".py", ".csv", ".jinja", ".toml")


@cache
def source_digest() -> str:
    root, source = Path(__file__).parents[2], hashlib.sha256()
    for file in sorted(file for folder in FOLDERS for file in (root / folder).rglob("*") if file.suffix in SUFFIXES):
        source.update(file.read_bytes())
    return source.hexdigest()
