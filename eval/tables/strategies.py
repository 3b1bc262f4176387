"""What a strategy gains over `plain` on the very same clips, and what it costs."""

from collections.abc import Iterator, Sequence

from bgmbench.eval.panels.panel import Panel, grouped
from bgmbench.eval.protocol.strategies import PLAIN
from bgmbench.eval.stats.pairs import Pairs
from bgmbench.eval.tables.common.cells import MEANS, count, effect, number, rates, who
from bgmbench.eval.tables.common.display import at_snr
from bgmbench.eval.tables.common.drawings import Lines, estimates
from bgmbench.eval.tables.common.evidence import Evidence
from bgmbench.eval.tables.common.means import Measures, Scoped, scoped_rows
from bgmbench.eval.tables.common.rows import Number, Row
from bgmbench.eval.tables.common.sentences import is_mean, ranging, rows_where
from bgmbench.eval.tables.common.table import Figure, Findings, Part, Table


class GainRow(Scoped):
    condition: str
    answers: int
    plain_pct: Number
    accuracy_pct: Number
    gain_pp: Number
    gain_lo: Number
    gain_hi: Number
    requests: Number
    tokens: Number
    plain_tokens: Number
    missing: int


def gain_rows(panels: Sequence[Panel]) -> Iterator[Row]:
    """Of one model, without a background or at one SNR."""
    strategies = grouped(panels, lambda panel: panel.strategy)
    plain = {panel.setting: panel for panel in strategies.pop(PLAIN, [])}
    for own in strategies.values():
        figures = {panel: _figures(plain[panel.setting], panel) for panel in own if panel.setting in plain}
        yield from scoped_rows(figures, condition=own[0].condition)


def _figures(plain: Panel, panel: Panel) -> Measures:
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


def _gains(evidence: Evidence) -> Iterator[Row]:
    answers = sorted(evidence.answers, key=lambda panel: panel.mixed)
    return (row for own in grouped(answers, lambda p: (p.mixed, p.model, p.snr_db)).values() for row in gain_rows(own))


def _gain_lines(found: Findings) -> Lines:
    rows = filter(is_mean, found["strategies"])
    return estimates(
        "Gain over plain asking (points)",
        "gain_pp",
        ((row["model"], f"{row['strategy']}, {row['condition']}{at_snr(row['snr_db'])}", row) for row in rows),
    )


STRATEGIES = Table(
    name="strategies",
    row=GainRow,
    compute=_gains,
    each="model, strategy and setting, clean and at each SNR",
    title="Strategies against their cost",
    caption="The gain over plain on the same clips, in points. The cost is of one answer: its requests, and the tokens "
    f"written in them. {MEANS}",
    cells={"Model": "model", "Strategy": "strategy", "Condition": "condition", **who(), "Answers": count("answers")}
    | {**rates(plain="Plain", accuracy="Accuracy"), **effect("Gain", "gain"), "Requests": number("requests", ".3g")}
    | {"Tokens": number("tokens", ",.0f"), "Plain's tokens": number("plain_tokens", ",.0f")},
    excerpt=rows_where("strategies", is_mean),
    part=Part.MODELS,
    headline=ranging(
        "strategies", "gain_pp", "Against plain asking, the other strategies changed accuracy by {}.", is_mean
    ),
    figure=Figure("strategies", _gain_lines, "What each strategy gains over plain asking", "A band is a 95% interval."),
)
