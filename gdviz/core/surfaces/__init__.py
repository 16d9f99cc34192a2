"""A typed function of x, or of x and y: its cost, its stationary points and its reference."""
