"""Commands, progress bars and error messages."""

import io
import os
import sys

from bgmbench.cli import console
from bgmbench.cli.commands import app
from bgmbench.schemas.errors import InputError


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a result must print in any locale
    if not console.notices.is_terminal:  # the Hub would draw a bar into the log for each file that it uploads
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    console.show_notices()
    try:
        app()
    except InputError as error:
        console.show_problems(error.problems)
        sys.exit(1)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        console.show_problems([f"{place}{error.strerror or error}; put that right and run the command again"])
        sys.exit(1)
