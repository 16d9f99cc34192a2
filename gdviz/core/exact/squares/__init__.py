"""Least squares and ridge from the summary, with as many digits as each problem needs."""
