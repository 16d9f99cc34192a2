"""From a dataset to a cost, the searches that choose it, and a solver's run on it."""
