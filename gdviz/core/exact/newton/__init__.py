"""Newton's method for smooth losses, and the quicker searches that large tables need."""
