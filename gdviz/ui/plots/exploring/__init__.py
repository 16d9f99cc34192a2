"""Plots of every row, in which rows are pointed at and selected."""
