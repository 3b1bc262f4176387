"""Put a written question into the words that a careful reader would say."""

from bgmbench.builders.speech.spoken.characters import UnspeakableError
from bgmbench.builders.speech.spoken.form import spoken_form
from bgmbench.builders.speech.spoken.respelling import piper_input
from bgmbench.builders.speech.spoken.splitting import sentences

__all__ = ["UnspeakableError", "piper_input", "sentences", "spoken_form"]
