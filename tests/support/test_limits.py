import sys

import psutil
import pytest

from gdviz.support import limits
from gdviz.support.errors import GdvizError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has control groups")

MB = 2**20
NO_V1_CAP = 9223372036854771712


@pytest.mark.parametrize(
    ("groups", "capped", "uncapped"),
    [
        ("0::/", "memory.max", {}),
        ("0::/user/job", "user/job/memory.max", {"user/memory.max": "max"}),
        ("0::/user/a:b", "user/memory.max", {"user/a:b/memory.max": "max", "x/memory.max": 1}),
        (
            "5:cpu,cpuacct:/x\n4:memory:/slurm/job\n0::/",
            "memory/slurm/memory.limit_in_bytes",
            {
                "memory/slurm/job/memory.limit_in_bytes": NO_V1_CAP,
                "memory/x/memory.limit_in_bytes": 1,
            },
        ),
        ("4:memory:/docker/abc", "memory/memory.limit_in_bytes", {}),
    ],
    ids=["v2 container", "v2 nested", "v2 parent", "v1 parent", "v1 container"],
)
def test_the_cap_of_a_control_group_is_heeded(tmp_path, monkeypatch, groups, capped, uncapped):
    cap = psutil.Process().memory_info().rss + 200 * MB
    for name, text in {"own": groups, capped: cap, **uncapped}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(limits, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "_CGROUPS", tmp_path)
    limits.require_memory(100 * MB, "The table", "")
    with pytest.raises(GdvizError, match=r"0\.29 GB of memory, and 0\.(19|20) GB is free"):
        limits.require_memory(300 * MB, "The table", "")
    assert limits.fits_in_memory(60 * MB)
    assert not limits.fits_in_memory(150 * MB)
