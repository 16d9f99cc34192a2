"""A lesson as a student takes it, and as a lecturer writes it."""
