"""Arrays in, estimates out. Nothing here knows a model, a genre or a suite."""
