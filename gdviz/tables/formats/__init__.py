"""Bytes to rows of cells, for text, workbooks and Parquet."""
