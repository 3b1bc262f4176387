"""A table of tracks, drafted from the tags of a folder of recordings."""

from pathlib import Path

from bgmbench.audio.decoding import tags
from bgmbench.loaders.music import Recording
from bgmbench.schemas.errors import InputError, Problems
from bgmbench.schemas.files import write_file
from bgmbench.text.markup import as_csv

TABLE = "tracks.csv"
SUFFIXES = (".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".aiff")


def table_in(folder: Path) -> Path:
    """The folder's table. If it has none, drafts one and asks for the licences, which only a person can vouch for."""
    if (table := folder / TABLE).exists():
        return table
    rows, problems = [["title", "artist", "licence", "file"]], Problems()
    for file in _recordings_in(folder):
        with problems.collecting():
            found = tags(file)
            rows.append(
                [
                    found.get("title") or file.stem,
                    found.get("artist", ""),
                    "",
                    f"./{file.relative_to(folder).as_posix()}",
                ]
            )
    problems.raise_any()
    if len(rows) == 1:
        raise InputError(f"{folder}: holds no recordings ({', '.join(SUFFIXES)}); give another folder, or a table")
    write_file(table, as_csv(rows))
    raise InputError(
        f"{table}: drafted from the tags of {len(rows) - 1} recordings; fill in each `licence` (such as CC-BY-4.0, "
        "CC0-1.0 or private) and any empty `artist`, then run the command again"
    )


def unlisted(folder: Path, recordings: list[Recording]) -> list[Path]:
    """The folder's audio files that are none of these recordings."""
    listed = {recording.file for recording in recordings}
    return [file for file in _recordings_in(folder) if file not in listed]


def _recordings_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("[!.]*") if file.suffix.lower() in SUFFIXES and file.is_file())
