"""Changing the settings and the points, and undoing that."""
