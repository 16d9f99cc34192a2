from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import ThreadpoolController

from gdviz.core.numerics.parallel import blas_for, over_blocks


def test_passes_hold_blas_to_one_thread_from_any_thread():
    blas = ThreadpoolController().select(user_api="blas")

    def threads(_=None):
        return [library.num_threads for library in blas.lib_controllers]

    before = threads()
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        for pool in (first, second):
            during = pool.submit(lambda: list(over_blocks(threads, range(3)))).result()
            assert during[0][:1] == [1] * bool(before)
    assert threads() == before


@pytest.mark.parametrize("leaving", [(0, 1), (1, 0)])
def test_overlapping_jobs_hold_blas_until_the_last_one_ends(leaving):
    blas = ThreadpoolController().select(internal_api="openblas")

    def threads():
        return [library.num_threads for library in blas.lib_controllers]

    before = threads()
    if max(before, default=1) == 1:
        pytest.skip("OpenBLAS is absent, or has one thread anyway")
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        jobs = [(pool, blas_for(100, 100)) for pool in (first, second)]
        for pool, hold in jobs:
            pool.submit(hold.__enter__).result()
        for pool, hold in (jobs[at] for at in leaving):
            assert 1 in threads()
            pool.submit(hold.__exit__, None, None, None).result()
    assert threads() == before
