"""Which part of the cost a map shows, for the contours and for 3-D."""
