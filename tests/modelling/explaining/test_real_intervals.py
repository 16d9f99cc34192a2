"""On public tables, a 90% interval holds about 90% of the rows that were kept back."""

import pytest

import gdviz
from tests.benchmarks.new_rows import held_out_masks, read


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("options", [{}, {"lam": "auto"}, {"task": "poisson"}, {"task": "huber"}])
@pytest.mark.parametrize("name", ["housing.csv", "SeoulBikeData.csv"])
def test_coverage(name, options, reference_data):
    frame, target, _ = read(reference_data, name)
    (held,) = held_out_masks(len(frame))
    model = gdviz.fit(frame[~held], target, missing="fill", validate=True, **options)
    assert (
        0.87 <= frame[held][target].between(*model.predict_interval(frame[held]).T).mean() <= 0.93
    )
