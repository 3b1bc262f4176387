"""From responses to scores, and from scores to paired effects. Pure functions; nothing here reads a file."""
