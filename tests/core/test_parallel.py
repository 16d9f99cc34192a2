from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import ThreadpoolController

from gdviz.core.parallel import over_blocks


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
