"""Writing and checking a dataset's folder."""
