"""Improve: the search for a better model, whose result is ordinary settings."""
