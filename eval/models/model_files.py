"""From a name or a TOML file to a model's recipe."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from bgmbench.eval.models.catalogue import catalogue
from bgmbench.eval.models.served.chat_api import OWN_FIELDS
from bgmbench.eval.models.weights import public_name
from bgmbench.loaders.text_files import read_toml
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.model import Backend, ModelRecipe
from bgmbench.schemas.records import parse, suggest

_ANY = {"name", "base", "backend", "max_tokens"}
_CHAT = {
    "weights",
    "system_prompt",
    "takes_system_prompt",
    "thinking",
    "thinking_switch",
    "template_opens_thinking",
    "audio",
}
_HTTP = {"request", "served_name", "endpoints", "key_variable", "concurrency", "requests_per_minute", "timeout_s"}
_KEYS: dict[Backend, set[str]] = {
    "cascade": _ANY | {"whisper", "llm"},
    "transformers": _ANY | _CHAT,
    "api": _ANY | _CHAT | _HTTP | {"takes_seed"},
    "vllm": _ANY | _CHAT | _HTTP | {"adapter", "serve_command", "serve_args", "start_timeout_s"},
}


def read_recipe(model: str | Path, has_endpoint: bool = False) -> tuple[ModelRecipe, Path]:
    """The recipe, and the folder that its paths start from."""
    name, path = str(model), Path(model)
    if name in catalogue():
        return _resolved({"name": name, "base": name}, name), Path()
    if parts := re.fullmatch(r"cascade:([^+]+)\+([^+]+)", name):
        short = f"cascade:{Path(parts[1]).name}+{Path(parts[2]).name}"
        return ModelRecipe(short, whisper=parts[1], llm=parts[2]), Path()
    if path.suffix.lower() == ".toml":
        if not path.is_file():
            raise InputError(f"{path}: no such file; correct the name")
        return _with_whole_paths(_resolved(read_toml(path), path), path.parent), path.parent
    for entry, listed in catalogue().items():
        if name.lower() == str(listed.keys.get("weights")).lower() and listed.keys.get("backend") != "api":
            raise InputError(f"{name}: needs its own requests, which its catalogue entry has; give --model {entry}")
    if has_endpoint and name.strip():
        return ModelRecipe(public_name(name), backend="api", weights=name), Path()
    raise InputError(
        f"{name}: no such model; {suggest(name, list(catalogue()))} "
        "(`bgmbench models` lists them; any other needs a .toml file or --endpoint)"
    )


def _resolved(own: dict[str, Any], place: object) -> ModelRecipe:
    stated = parse(own, ModelRecipe, place)
    if stated.base and stated.base not in catalogue():
        raise InputError(f"{place}: `base` is `{stated.base}`; {suggest(stated.base, list(catalogue()))}")
    base = catalogue()[stated.base].keys if stated.base else {"backend": "vllm" if stated.weights else "cascade"}
    backend = own.get("backend", base["backend"])
    # The adapter is kept on any back end, to be refused: without it this would be another model.
    inherited = {key: value for key, value in base.items() if key in _KEYS[backend] | {"adapter"}}
    merged = inherited | own
    for key in inherited.keys() & own.keys() & {"audio", "request", "serve_args"}:
        merged[key] = inherited[key] + own[key] if key == "serve_args" else inherited[key] | own[key]
    recipe = parse(merged, ModelRecipe, place)
    if faults := [f"{place}: {fault}" for fault in _faults(recipe, set(own))]:
        raise InputError(*faults)
    return recipe


def _faults(recipe: ModelRecipe, stated: set[str]) -> Iterator[str]:
    for key in sorted(stated - _KEYS[recipe.backend] - {"adapter"}):
        yield f"`{key}` has no effect with the back end `{recipe.backend}`; remove it, or set `backend`"
    if recipe.backend != "cascade" and not recipe.weights:
        yield "has no `weights`; give a Hub name, a folder, or the API's name for the model"
    if recipe.adapter and recipe.backend != "vllm":
        yield 'only the back end `vllm` applies an adapter; merge it into the weights, and set adapter = ""'
    if recipe.system_prompt and not recipe.takes_system_prompt:
        yield "this model takes no `system_prompt` with audio; remove it"
    for field in sorted(OWN_FIELDS.intersection(recipe.request)):
        yield f"`request.{field}` is set by bgmbench, to keep responses comparable; remove it"
    template = recipe.request.get("chat_template_kwargs", {})
    if not isinstance(template, dict):
        yield "`request.chat_template_kwargs` is not a table; write it as { name = value }"
    elif "enable_thinking" in template:
        yield "`enable_thinking` in `request` would not show in the results; set `thinking` and thinking_switch = true"


def _with_whole_paths(recipe: ModelRecipe, beside: Path) -> ModelRecipe:
    """As it is written, a folder such as `runs/tuned` would pass for a Hub name, and be published as one."""

    def whole(path: str) -> Path:
        return (beside / Path(path).expanduser()).absolute()

    program, *arguments = recipe.serve_command
    if os.sep in program:
        recipe = replace(recipe, serve_command=(str(whole(program)), *arguments))
    if recipe.backend != "api" and recipe.weights and whole(recipe.weights).is_dir():
        recipe = replace(recipe, weights=str(whole(recipe.weights)))
    return recipe
