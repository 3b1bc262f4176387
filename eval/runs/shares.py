"""Splitting a run among processes, such as the tasks of a Slurm array. By item, so that a pair stays together."""

import re
from collections.abc import Sequence
from itertools import accumulate, count
from typing import NamedTuple

from bgmbench.schemas.dataset import Manifest, SpokenItem
from bgmbench.schemas.errors import InputError


class Share(NamedTuple):
    """What `--shard I/N` takes on."""

    number: int
    of: int

    @staticmethod
    def parse(text: str | None) -> "Share":
        """Arrays count from 0 or from 1. Both cover the run, because N/N is 0/N."""
        if text is None:
            return WHOLE
        match = re.fullmatch(r"\s*([0-9]{1,6})\s*/\s*([0-9]{1,6})\s*", text)
        if not match or not int(match[1]) <= int(match[2]) > 0:
            raise InputError(f"--shard is `{text}`; give I/N, with I from 0 to N - 1 or from 1 to N, such as 3/8")
        return Share(int(match[1]) % int(match[2]), int(match[2]))

    @property
    def suffix(self) -> str:
        """Of the files that it alone writes."""
        return f"-{self.number}-of-{self.of}" if self.of > 1 else ""

    def of_items(self, items: Sequence[SpokenItem], manifest: Manifest) -> set[tuple[str, str]]:
        """`items` are the first of their settings, and those of one problem stay together.

        It goes by places in the whole dataset, so that shards with other options never meet on one item.
        """
        firsts = accumulate((setting.items for setting in manifest.settings.values()), initial=0)
        turns = dict(zip(manifest.settings, map(count, firsts), strict=False))
        places = {problem: next(turns[problem[0]]) for problem in dict.fromkeys((i.setting, i.problem) for i in items)}
        return {(i.setting, i.item_id) for i in items if places[i.setting, i.problem] % self.of == self.number}


WHOLE = Share(0, 1)
