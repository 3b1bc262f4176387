"""How messages name a request."""

from bgmbench.eval.protocol.probes import ANSWER
from bgmbench.eval.protocol.strategies import PLAIN
from bgmbench.schemas.dataset import CLEAN
from bgmbench.schemas.run import Key


def key_in_words(key: Key) -> str:
    """Such as "`q1` of sums under `jazz_01` at +10 dB"."""
    detail = (
        f" at {key.snr_db:+g} dB" if key.snr_db is not None else f", repeat {key.repeat}" * (key.condition == CLEAN)
    )
    ways = "".join(f", as `{way}`" for way in (key.probe, key.strategy) if way not in (ANSWER.name, PLAIN))
    return f"`{key.item_id}` of {key.setting} under `{key.condition}`{detail}{ways}"
