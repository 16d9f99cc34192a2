import numpy as np
import pytest

from gdviz.core.training.trace import Trace


def rows(first, count, size):
    """Iterates whose every cell is their iteration."""
    return np.repeat(np.arange(first, first + count, dtype=float)[:, None], size + 5, axis=1)


@pytest.mark.parametrize(("size", "steps"), [(2, 1_000_000), (2000, 10_000)])
def test_a_long_trace_is_thinned_within_bounded_memory(size, steps):
    trace, most_bytes = Trace(size), 0
    for first in range(0, steps, 500):
        trace.extend(rows(first, 500, size))
        most_bytes = max(most_bytes, trace.steps.table.base.nbytes)
    trace.finish()
    kept = trace.steps.iterations
    assert most_bytes < 40e6 and len(kept) <= 30_001
    assert np.array_equal(kept[:300], np.arange(300)) and kept[-1] == steps - 1
    assert 0 < np.diff(kept).min() <= np.diff(kept).max() < steps / 300
    assert np.array_equal(trace.steps.thetas[:, 0], kept)
    assert set(kept[-10:-1] % 2) == {0, 1}, "a zigzag must keep both of its sides"


def test_steps_that_a_reader_holds_never_change():
    trace = Trace(2)
    trace.extend(rows(0, 29_000, 2))
    held = trace.steps
    trace.extend(rows(29_000, 5000, 2))
    assert np.array_equal(held.table, rows(0, 29_000, 2))


def test_until_includes_its_iteration_and_always_the_start():
    trace = Trace(1)
    trace.extend(rows(0, 10, 1))
    assert [trace.steps.until(at).last_iteration for at in (-1, 4, 4.5, 99)] == [0, 4, 4, 9]
