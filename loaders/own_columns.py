"""The further columns of a table of questions, such as a difficulty, which are kept with each item as text."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from bgmbench.loaders.table_columns import Columns, plain_name
from bgmbench.loaders.user_tables import MISSING, Row, as_text
from bgmbench.schemas.dataset import STORED_COLUMNS
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.pairs import SOURCE_COLUMNS, Pair

logger = logging.getLogger(__name__)
_TAKEN = {*STORED_COLUMNS, *Pair.__struct_fields__, *SOURCE_COLUMNS, "speech_check"}


@dataclass(frozen=True)
class OwnColumns:
    """Which of one setting's columns are kept."""

    setting: str
    ours: Columns
    """Those that bgmbench reads."""
    keep: Sequence[str] | None
    """Headings. None keeps all."""

    def among(self, names: Sequence[str]) -> list[str]:
        """Of a table's plain names, those that are kept. Not one that is there twice, or looks meant for bgmbench."""
        read = {"", *self.ours.known, *self.ours.also_read(names)}
        own = [name for name in names if name not in read and names.count(name) == 1]
        if self.keep is None:
            return [name for name in own if not replace(self.ours, renamed=None).lookalike(name)]
        return [name for name in own if name in map(plain_name, self.keep)]

    def stored_names(self, row: Row) -> dict[str, str]:
        """The name in the dataset of each kept column of this row's table, by its plain name."""
        doubled = {plain_name(heading) for heading in row.others}
        kept = [name for name in self.among(list(row.cells)) if name not in doubled]
        if absent := [heading for heading in self.keep or () if plain_name(heading) not in kept]:
            raise InputError(
                f"`settings.{self.setting}.keep` has `{absent[0]}`, which is not one of the table's further columns; "
                "correct or remove it"
            )
        stored = {name: f"own_{name}" if name in _TAKEN else name for name in kept}
        for name in (name for name in kept if name in _TAKEN):
            if stored[name] in kept:
                raise InputError(f"{self.setting}: bgmbench has a column `{name}` of its own; rename yours")
            logger.warning(
                "%s: bgmbench has a column `%s`, so yours is kept as `%s`.", self.setting, name, stored[name]
            )
        if stored:
            logger.info("%s: the dataset keeps your columns `%s`.", self.setting, "`, `".join(stored.values()))
        return stored


def own_cells(row: Row, stored_names: Mapping[str, str]) -> dict[str, str]:
    """The kept cells as text. A missing value is empty, and so is embedded binary data, such as an image."""

    def text(cell: object) -> str:
        is_binary = isinstance(cell.get("bytes") if isinstance(cell, dict) else cell, bytes)
        return "" if is_binary or as_text(cell) in MISSING else as_text(cell)

    return {stored: text(row.cells.get(name)) for name, stored in stored_names.items()}
