"""Linear algebra on small dense matrices, and passes over blocks of rows."""
