"""Which software makes a dataset: the libraries' versions, and digests of bgmbench's own source."""

import hashlib
import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

FOLDERS = ("audio", "builders", "hub", "loaders", "schemas", "text")
SUFFIXES = (".py", ".csv", ".jinja", ".toml")
PACKAGES = ("bgmbench", "av", "numpy", "num2words", "pyarrow", "soundfile", "soxr")
EXTRAS = ("coqui-tts", "onnxruntime", "piper-tts", "torch", "transformers")


def versions() -> dict[str, str]:
    """The version of Python, and of each installed package that can change a dataset."""
    found = {"python": platform.python_version()}
    for package in (*PACKAGES, *EXTRAS):
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


@cache
def source_digest() -> str:
    root, source = Path(__file__).parents[2], hashlib.sha256()
    for file in sorted(file for folder in FOLDERS for file in (root / folder).rglob("*") if file.suffix in SUFFIXES):
        source.update(file.read_bytes())
    return source.hexdigest()
