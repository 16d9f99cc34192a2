"""The map of the cost, with the paths and the start on it."""
