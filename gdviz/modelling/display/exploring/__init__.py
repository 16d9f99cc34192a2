"""Charts of a table's columns, in which every row counts and any row can be selected."""
