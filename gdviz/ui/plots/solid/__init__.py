"""The cost as a surface in three dimensions."""
