"""Reads the one answer that a response gives in prose. Each answer type supplies the candidates to look for."""
