"""Rows of cells to columns of data: finding the header, and dropping what is no data."""
