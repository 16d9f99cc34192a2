"""What only a real process shows: its imports, its streams and its end."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

import gdviz
from gdviz.cli import commands, terminal
from gdviz.cli.main import main

FAKE_WINDOW = """
import sys, types
sys.modules["gdviz.ui.app"] = types.SimpleNamespace(run=lambda path: print(path) or 0)
"""


def loaded_after(arguments, setup=""):
    code = f"{setup}\nimport sys, gdviz.cli.main as m; m.main({arguments}); print(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_a_fit_imports_neither_qt_nor_scipy():
    loaded = loaded_after(["fit", "houses.csv"])
    assert "polars" in loaded
    assert not {"PySide6", "pyqtgraph", "scipy", "onnx", "tqdm"} & set(loaded)


def test_the_window_starts_before_any_slow_import():
    printed, *loaded = loaded_after(["houses.csv"], FAKE_WINDOW)
    assert printed == "houses.csv"
    assert not {"polars", "scipy", "onnx"} & set(loaded)


def test_a_terminal_that_knows_only_ascii(process):
    child = process("fit", "houses.csv", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    out, err = child.communicate()
    assert (child.returncode, err) == (0, b"")
    assert b"lambda = 0" in out


@pytest.mark.parametrize(
    ("arguments", "status"), [("predict m.json new.csv", 0), ("fit houses.csv --solver sgd", 3)]
)
def test_a_reader_that_hangs_up_does_not_change_the_status(process, arguments, status):
    gdviz.fit("houses.csv").save("m.json")
    Path("new.csv").write_text("area,beds,town\n70,2,North\n")
    with process(*arguments.split()) as child:
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", status)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
def test_a_full_disk(process):
    with Path("/dev/full").open("wb") as full:
        child = process("fit", "houses.csv", stdout=full)
    assert child.communicate()[1] == b"gdviz: Cannot write the output: No space left on device.\n"
    assert child.returncode == 2


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    "arguments",
    ["predict m.json houses.csv", "fit houses.csv --json", "inspect houses.csv", "fit --help"],
)
def test_a_disk_that_fills_up_half_way(process, arguments, unbuffered):
    resource = pytest.importorskip("resource")
    gdviz.fit("houses.csv").save("m.json")
    with Path("out").open("wb") as out:
        child = process(
            *arguments.split(),
            stdout=out,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
    assert child.communicate()[1] == b"gdviz: Cannot write the output: File too large.\n"
    assert (child.returncode, Path("out").stat().st_size) == (2, 100)


def test_only_windows_calls_a_closed_pipe_an_invalid_argument(monkeypatch):
    def write_on(platform):
        with Path("out").open("w") as out, monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", out)
            patch.setattr(sys, "platform", platform)
            with terminal.writing_output():
                raise OSError(errno.EINVAL, "Invalid argument")

    write_on("win32")
    with pytest.raises(gdviz.GdvizError, match="Invalid argument"):
        write_on("linux")


def test_an_interrupt_writes_nothing(command, monkeypatch):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(commands, "model_of", interrupted)
    assert command("fit", "houses.csv", "--out", "m.json") == (130, "", "gdviz: Interrupted.\n")
    assert not Path("m.json").exists()


def test_an_unexpected_fault_is_one_line(command, monkeypatch):
    monkeypatch.setattr(commands, "model_of", lambda *arguments: 1 / 0)
    status, _, err = command("fit", "houses.csv")
    assert (status, err.count("\n")) == (1, 1)
    assert "ZeroDivisionError" in err


def test_a_launcher_with_no_console(monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    assert (main(["fit", "houses.csv"]), main(["fit", "absent.csv"])) == (0, 2)
    sys.stdout.close()
    sys.stderr.close()
