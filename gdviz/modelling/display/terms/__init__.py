"""Adding terms by hand: what suits a column, and what a half-typed formula may go on with."""
