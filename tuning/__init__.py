"""Find where an encoder loses the voice, and train a model to keep it. It needs the extra `tuning`."""

from bgmbench.tuning.collator import AudioPreferenceCollator
from bgmbench.tuning.probing.command import layers
from bgmbench.tuning.training.command import tune

__all__ = ["AudioPreferenceCollator", "layers", "tune"]
