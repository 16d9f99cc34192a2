import os
import shutil
import stat
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gdviz.support import scratch
from gdviz.support.errors import GdvizError
from gdviz.support.scratch import ScratchFile

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's unnamed files")


@pytest.mark.parametrize("least_mapped", [0, 2**30], ids=["mapped", "copied"])
def test_an_array_on_disk_answers_as_one_in_memory(monkeypatch, least_mapped):
    monkeypatch.setattr(scratch, "_LEAST_MAPPED_BYTES", least_mapped)
    file, values = ScratchFile(), np.random.default_rng(0).normal(size=3_001)
    odd, stored = file.store(np.arange(3, dtype=np.int16)), file.store(values)
    picks = np.array([2_999, 7, 7]), np.array([-1, 0]), np.arange(0), values > 0
    for rows in (5, -1, slice(None), slice(2_990, 4_000), slice(9, 3), slice(1, None, 7), *picks):
        assert_array_equal(stored[rows], values[rows])
    assert_array_equal(
        np.where(stored > 0, 1 - stored, stored.min()),
        np.where(values > 0, 1 - values, values.min()),
    )
    assert list(odd) == [0, 1, 2]


def test_too_little_free_space(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: type("Usage", (), {"free": 2**30}))
    with pytest.raises(GdvizError, match=r"needs about 2\.1 GB in .* 1\.0 GB is free.*TMPDIR"):
        ScratchFile(2**31)


@linux_only
def test_a_crash_leaves_no_scratch_file_and_no_draft(tmp_path):
    code = """
import sys, numpy
from gdviz.support import files, scratch
kept = scratch.ScratchFile().store(numpy.ones(9))
with files.atomic_write(sys.argv[1] + "/out.csv") as stream:
    print(flush=True)
    sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", code, tmp_path], env=env, **pipes) as child:
        child.stdout.readline()
        opened = os.scandir(f"/proc/{child.pid}/fd")
        ours = [x for x in opened if os.readlink(x).startswith(str(tmp_path))]  # noqa: PTH115
        modes = [stat.S_IMODE(x.stat().st_mode) for x in ours]
        child.kill()
    assert modes == [0o600, 0o600] and not list(tmp_path.iterdir())


def test_scattered_rows_are_read_a_stretch_at_a_time(monkeypatch):
    file, values, sizes = ScratchFile(), np.arange(1000.0), []
    stored, read, rows = file.store(values), file.read, np.array([999, 3, 500, 3, 102, 103])
    monkeypatch.setattr(scratch, "_MOST_ROWS_SPANNED", 100)
    monkeypatch.setattr(file, "read", lambda start, size: sizes.append(size) or read(start, size))
    assert stored[rows].tolist() == rows.tolist() and max(sizes) == 800
