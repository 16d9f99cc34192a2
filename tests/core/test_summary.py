import numpy as np
import pytest
from pytest import approx

from gdviz.core.rows.design import Design
from gdviz.core.rows.summary import merge, summarise, summarise_parts
from gdviz.core.rows.terms import count_terms, expand
from gdviz.support.errors import Cancelled
from gdviz.support.progress import silent


def design_of(rows, dependent=False):
    a, b, y = np.random.default_rng(0).normal(3, 2, size=(3, rows))
    a, b = np.sort(a), np.sort(a) + 2 if dependent else b
    design = Design.of_numbers([a, b], y, intercept=True, degree=2)
    return design, np.column_stack([a, b, a * a, a * b, b * b, y])


def assert_summarises(summary, values):
    assert summary.count == len(values)
    assert summary.mean == approx(values.mean(axis=0))
    assert summary.factor.T @ summary.factor == approx(np.cov(values.T) * (len(values) - 1))
    assert np.array_equal([summary.low, summary.high], [values.min(axis=0), values.max(axis=0)])


@pytest.mark.parametrize("dependent", [False, True])
@pytest.mark.parametrize("rows", [4, 100, 5000, 120_000])
def test_a_summary_whole_or_merged_holds_the_moments_and_ranges(rows, dependent):
    design, values = design_of(rows, dependent)
    parts = [design.subset(part) for part in np.split(np.arange(rows), [1, rows // 2])]
    assert_summarises(summarise(design), values)
    assert_summarises(merge([summarise(part) for part in parts]), values)


@pytest.mark.parametrize("rare", [False, True])
def test_parts_that_are_mixed_through_many_blocks_have_their_own_summaries(rare):
    random = np.random.default_rng(0)
    values, part_of = random.normal(5, 2, (100_000, 21)), random.integers(3, size=100_000)
    if rare:
        # It is constant in two of the parts.
        values[:, 0] = np.arange(100_000) == 7
    design = Design.of_numbers(values.T[:-1], values[:, -1], intercept=True)
    parts = [design.subset(np.flatnonzero(part_of == index)) for index in range(3)]
    for index, summary in enumerate(summarise_parts(design, parts, part_of, silent)):
        own = values[part_of == index]
        assert summary.count == len(own) and summary.mean == approx(own.mean(axis=0))
        assert summary.factor.T @ summary.factor == approx(np.cov(own.T) * (len(own) - 1), abs=1e-6)
        assert np.array_equal([summary.low, summary.high], [own.min(axis=0), own.max(axis=0)])


@pytest.mark.parametrize("rows", [5000, 120_000])
def test_a_pass_can_be_cancelled(rows):
    def cancel(stage, share):
        raise Cancelled

    with pytest.raises(Cancelled):
        summarise(design_of(rows)[0], cancel)


@pytest.mark.parametrize("degree", [1, 2, 5])
@pytest.mark.parametrize(
    "levels", [[[None]], [[1, 2]], [[None], range(4), [None, -1], [1], [None]]]
)
def test_terms_are_counted_without_being_built(levels, degree):
    assert count_terms(levels, degree) == len(set(expand(levels, degree)))
