import subprocess
import sys

import pytest

from gdviz.cli.main import main
from gdviz.support import limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these caps")


def capped(megabytes):
    import resource

    return lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes * 2**20,) * 2)


@pytest.mark.parametrize(
    ("megabytes", "arguments"),
    [(60, "fit houses.csv"), (300, "inspect houses.csv"), (600, "houses.csv")],
)
def test_a_cap_that_is_too_small_is_refused(process, megabytes, arguments):
    child = process(*arguments.split(), preexec_fn=capped(megabytes))
    (line,) = child.communicate()[1].decode().splitlines()
    assert child.returncode == 2 and f"ulimit -v allows {megabytes} MB" in line


def test_a_container_that_is_too_small_is_refused(monkeypatch, capsys):
    monkeypatch.setattr(limits, "container_cap", lambda: 64 * 2**20)
    monkeypatch.setattr(sys, "argv", ["gdviz", "fit", "houses.csv"])
    assert main() == 2 and "its container allows 64 MB" in capsys.readouterr().err


@pytest.mark.parametrize("arguments", ["fit houses.csv --solver sgd", "fit absent.csv", "fit -h"])
def test_a_modest_cap_changes_nothing(process, arguments):
    children = [process(*arguments.split(), preexec_fn=cap) for cap in (None, capped(600))]
    free, bound = ((*child.communicate(), child.returncode) for child in children)
    assert bound == free


def test_a_library_that_aborts_under_a_cap_ends_in_a_message():
    code = "import os, gdviz.cli.main as m; m._run = lambda _: os.abort(); exit(m.main())"
    ended = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, preexec_fn=capped(600), check=False
    )
    assert ended.returncode == 2 and b"not enough memory in the 600 MB" in ended.stderr
