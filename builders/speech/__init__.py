"""From text to checked speech."""
