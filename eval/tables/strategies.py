"""What a strategy gains over `plain` on the very same clips, and what it costs."""

from collections.abc import Iterator, Sequence

from bgmbench.eval.panels.panel import Panel, grouped
from bgmbench.eval.stats.pairs import Pairs
from bgmbench.eval.tables.common.means import Figures, scoped_rows
from bgmbench.eval.tables.summary import Row


def gain_rows(panels: Sequence[Panel]) -> Iterator[Row]:
    """Of one model, without a background or at one SNR."""
    strategies = grouped(panels, lambda panel: panel.strategy)
    plain = {panel.setting: panel for panel in strategies.pop("plain", [])}
    for own in strategies.values():
        figures = {panel: _figures(plain[panel.setting], panel) for panel in own if panel.setting in plain}
        yield from scoped_rows(figures, condition=own[0].condition)


def _figures(plain: Panel, panel: Panel) -> Figures:
    """A cost is that of one answer. It is not given unless it is known of every answer."""
    items = {item.item_id for item in plain.items} & {item.item_id for item in panel.items}
    cut = [side.only(items, plain.genres.keys() & panel.genres.keys()) for side in (plain, panel)]
    before, after = (side.music.other if side.mixed else side.clean for side in cut)
    pairs = Pairs(before, after, cut[0].clusters, (), panel.seed)
    return {
        "answers": pairs.count,
        "plain_pct": pairs.percent(pairs.before),
        "accuracy_pct": pairs.percent(pairs.after),
        "gain_pp": pairs.change,
        "requests": pairs.percent(after["requests"]) / 100,
        "tokens": pairs.percent(after["tokens"]) / 100,
        "plain_tokens": pairs.percent(before["tokens"]) / 100,
        "missing": int((before.asked & after.asked).sum()) - pairs.count,
    }
