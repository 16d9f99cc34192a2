"""File to typed Table, with notes on what was decided. Knows no mathematics."""
