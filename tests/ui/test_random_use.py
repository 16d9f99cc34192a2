import pytest

from tests.ui.monkey import Monkey


@pytest.mark.parametrize("seed", [1, 2])
def test_random_actions_break_nothing(launch, tmp_path, seed):
    monkey, loaded = Monkey(tmp_path, seed, launch), 0
    for _ in range(200):
        monkey.act()
        loaded += monkey.app.run is not None
    assert loaded > 20
