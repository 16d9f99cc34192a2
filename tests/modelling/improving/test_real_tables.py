"""Errors on new rows of public tables, beside the best of ridge, gradient boosting and the EBM."""

import pytest

from tests.benchmarks.new_rows import by_gdviz, error_on_new_rows, read

# As published with the reference data. The two large tables are left to the benchmark.
BEST_PEER = {
    "ames_train.csv": 30_015,
    "Advertising.csv": 0.768,
    "winequality-red.csv": 0.597,
    "titanic_train.csv": 0.442,
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", BEST_PEER)
def test_it_is_within_a_tenth_of_the_best_peer(name, reference_data):
    frame, target, classes = read(reference_data, name)
    error = error_on_new_rows(frame, target, classes, by_gdviz(classes, improve=True))
    assert error < 1.1 * BEST_PEER[name]
