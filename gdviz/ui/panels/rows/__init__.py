"""Selecting rows and leaving them out: the bar under the views, the conditions, and the table."""
