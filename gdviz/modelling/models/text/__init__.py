"""A model as people read it: its equation, and its report for a terminal or a notebook."""
