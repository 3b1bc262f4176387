"""The settings of the official recipe: ten from their pinned upstream files, and three from our own templates."""

from bgmbench.loaders.tasks import babi, bbh, gsm8k, gsm_symbolic, ifeval, math_ladder, mmlu

OFFICIAL = {
    source.setting: source
    for module in (gsm8k, bbh, mmlu, ifeval, math_ladder, gsm_symbolic, babi)
    for source in module.SOURCES
}
