"""What only a typed surface draws: the curve of f(x), holes, minima and basins."""
