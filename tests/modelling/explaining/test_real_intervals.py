"""On public tables, a 90% interval holds about 90% of the rows that were kept back."""

import pytest

from tests.benchmarks.intervals import coverage
from tests.benchmarks.new_rows import read


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("options", [{}, {"lam": "auto"}, {"task": "poisson"}, {"task": "huber"}])
@pytest.mark.parametrize("name", ["housing.csv", "SeoulBikeData.csv"])
def test_coverage(name, options, reference_data):
    frame, target, _ = read(reference_data, name)
    assert 0.87 <= coverage(frame, target, **options) <= 0.93
