"""What happened in a run and why, and what to try next."""
