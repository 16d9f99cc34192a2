"""A typed formula in place of a table, and a gallery of them."""
