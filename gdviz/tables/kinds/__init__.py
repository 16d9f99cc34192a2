"""Cells to typed columns: numbers and their units, categories, dates and text."""
