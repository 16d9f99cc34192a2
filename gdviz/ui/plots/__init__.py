"""One kind of plot per file."""
