"""From what the user calls a model to the model."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from bgmbench.eval.models.catalogue import OFFICIAL, official_models
from bgmbench.eval.models.function import FunctionModel, PythonModel, Respond
from bgmbench.eval.models.interface import Model
from bgmbench.eval.models.local.model import InProcessModel
from bgmbench.eval.models.model_files import read_spec
from bgmbench.eval.models.served.model import ServedModel
from bgmbench.schemas.errors import InputError, Problems

ModelChoice = str | Path | PythonModel | Respond
"""A catalogue name, `cascade:WHISPER+LLM`, a TOML file, an endpoint's own name, or a function."""


def load_model(model: ModelChoice, endpoints: Sequence[str] = (), vllm: str | Path | None = None) -> Model:
    """`vllm` takes the place of the `vllm` on the path."""
    endpoints = [endpoints] if isinstance(endpoints, str) else endpoints
    if not isinstance(model, str | Path):
        loaded: Model = FunctionModel(model)
    else:
        spec, beside = read_spec(model, has_endpoint=bool(endpoints))
        if vllm and spec.serve_command[0] == "vllm":
            spec = replace(spec, serve_command=(str(vllm), *spec.serve_command[1:]))
        if spec.backend in ("vllm", "api"):
            return ServedModel(replace(spec, endpoints=tuple(endpoints) or spec.endpoints), beside)
        loaded = InProcessModel(spec, beside)
    if endpoints:
        raise InputError(f"{loaded.name}: runs in this process; leave out --endpoint")
    return loaded


def download_model(model: str | Path) -> None:
    """Fetches the weights of a model, or of all `official` ones, into the Hub's cache, for a run without a network."""
    problems = Problems()
    for each in official_models() if model == OFFICIAL else [model]:
        with problems.collecting():
            load_model(each).download()
    problems.raise_any()
