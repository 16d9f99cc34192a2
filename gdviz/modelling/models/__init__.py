"""A fitted model, its errors and diagnostics, and scoring with it."""
