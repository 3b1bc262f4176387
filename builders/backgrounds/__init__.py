"""From recordings to tracks."""
