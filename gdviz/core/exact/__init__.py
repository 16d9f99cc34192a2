"""Finding a regression's optimum, to the last digits that the data determine."""
