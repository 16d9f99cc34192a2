"""The optimum of a cost with an L1 penalty, whose zeros are exact."""
