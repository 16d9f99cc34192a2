import subprocess
import sys
from typing import NamedTuple

import pytest

from gdviz.cli.main import main

HOUSES = """\
area,beds,town,price
50,1,North,161
62,2,South,205
75,2,North,238
80,3,South,262
91,3,North,290
104,4,South,341
120,3,North,377
133,5,South,431
"""


class Ended(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def houses(tmp_path, monkeypatch):
    """Each test runs in a folder that holds a synthetic houses.csv."""
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "houses.csv").write_text(HOUSES)
    return path


@pytest.fixture
def command(capsys):
    def command(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Ended(status, *capsys.readouterr())

    return command


@pytest.fixture
def process():
    def process(*arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen([sys.executable, "-m", "gdviz", *arguments], **options)

    return process
