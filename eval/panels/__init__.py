"""From responses to scores, laid out for pairing. Pure functions; nothing here reads a file."""
