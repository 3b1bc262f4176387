"""Reading a recipe for `tune`, and saying everything that is wrong with it."""

from collections.abc import Iterator
from pathlib import Path

from bgmbench.loaders.text_files import read_toml
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.records import parse
from bgmbench.schemas.tuning import TuningRecipe

PACKAGED = {path.stem: path for path in (Path(__file__).parent / "recipes").glob("*.toml")}


def read_recipe(name: str | Path, processes: int = 1) -> tuple[TuningRecipe, Path]:
    """The recipe, and the folder that its paths start from."""
    path = PACKAGED.get(str(name), Path(name))
    if not path.is_file():
        raise InputError(f"{name}: no such recipe; give a TOML file, or one of {', '.join(sorted(PACKAGED))}")
    data = read_toml(path)
    if "settings" in data:
        raise InputError(f"{path}: is a recipe for `build`; name it as `data.pairs` in a recipe for `tune`")
    recipe = parse(data, TuningRecipe, path)
    if faults := [f"{path}: {fault}" for fault in _faults(recipe, processes)]:
        raise InputError(*faults)
    return recipe, path.parent


def _faults(recipe: TuningRecipe, processes: int) -> Iterator[str]:
    if recipe.data.snr_db[0] > recipe.data.snr_db[1]:
        yield "`data.snr_db` has its highest value first; swap the two"
    for number, stage in enumerate(recipe.stages):
        if stage.batch_size % (parts := processes * stage.accumulation):
            yield (
                f"`stages.{number}.batch_size` is shared among {processes} processes and {stage.accumulation} parts; "
                f"make it a multiple of {parts}"
            )
