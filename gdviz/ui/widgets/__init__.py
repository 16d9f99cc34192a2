"""Small controls that know nothing of gdviz's state."""
