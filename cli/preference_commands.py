"""The command that writes training data."""

from typing import Annotated

import typer

from bgmbench.cli import options
from bgmbench.cli.console import progress_bars, show


def preferences(
    recipe: Annotated[str, typer.Argument(metavar="RECIPE", help="`paradox`, or a TOML file of that suite.")],
    out: options.Out,
    settings: options.Settings = None,
    items: Annotated[int | None, typer.Option(metavar="N", help="Pairs of each task.")] = None,
    twins: Annotated[bool, typer.Option("--twins", help="Add each pair's twin, whose remark is true.")] = False,
    workers: options.Workers = None,
) -> None:
    """Write DPO pairs that prefer what the sound shows to what the words claim. They share no test sentence."""
    from bgmbench import builders

    with progress_bars() as progress:
        chosen = options.names(settings)
        builders.preferences(recipe, out, settings=chosen, items=items, twins=twins, workers=workers, progress=progress)
    show(f"The preference pairs are in {out}")
