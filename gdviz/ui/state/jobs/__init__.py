"""Work in the background, and results that follow it."""
