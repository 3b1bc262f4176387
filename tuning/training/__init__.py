"""Join an encoder to a language model, and train it on preference pairs."""
