"""What each layer of an audio encoder keeps of the voice, and how far music moves it."""
