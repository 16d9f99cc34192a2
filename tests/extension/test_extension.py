"""A further part is one file and a line in a registry."""

import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[1]

# The folder that a part's file goes in, and what its registry gains after some text.
PARTS = {
    "soft_l1": ("modelling/families", "SoftL1", '"linear": Linear(),', ' "soft_l1": SoftL1(),'),
    "hinge": ("modelling/features", "HingeInput", "Input = ", "HingeInput | "),
    "midpoint": ("core/solvers", "MIDPOINT", "SOLVERS = {", '"midpoint": MIDPOINT,'),
    "term_list": ("export", "", "FORMATS = {", '".terms": Format("", _from_module("term_list")),'),
}
SCHEDULE = '"halving": Schedule("Halving", "α/2^(t/1000)", lambda t, *_: 0.5 ** (t / 1000)),'


def add_after(path, text, addition):
    before = path.read_text(encoding="utf-8")
    assert text in before
    path.write_text(before.replace(text, text + addition, 1), encoding="utf-8")


def test_further_parts_reach_the_menus_help_exports_and_contract_tests(tmp_path):
    package = shutil.copytree(ROOT / "gdviz", tmp_path / "gdviz")
    for name, (folder, imported, text, line) in PARTS.items():
        shutil.copy(HERE / "parts" / f"{name}.py", package / folder)
        add_after(package / folder / "__init__.py", text, line)
        if imported:
            add_after(
                package / folder / "__init__.py", '"""\n', f"from .{name} import {imported}\n"
            )
    add_after(package / "core/solvers/schedules.py", "SCHEDULES = {", SCHEDULE)
    shutil.copytree(ROOT / "tests", tmp_path / "tests")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    tests = ["tests/extension/with_the_parts.py", "tests/modelling/test_contracts.py"]
    command = [sys.executable, "-m", "pytest", "-v", "--tb=short", *tests]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:]
    assert all(f"[{name}] PASSED" in done.stdout for name in ("soft_l1", "halving"))
