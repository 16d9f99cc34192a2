import json
import os
import shlex
import shutil
import subprocess
import sys

import msgspec
import numpy as np
import pytest

import gdviz
from gdviz.export.reproduce import fit_command, for_powershell, python_call
from gdviz.modelling.models.fitted import model_of
from gdviz.modelling.settings import SETTINGS, Settings
from gdviz.modelling.study import Study
from gdviz.tables.options import ReadOptions
from gdviz.tables.reading import read_table

EVERY_SETTING = Settings(
    target="-y",
    features=("--it's $x", "a=b c"),
    terms=("-|`--it's $x`|", "spline(`--it's $x` / 2, 1)*a=b c"),
    where=("-`--it's $x` < 2 or a=b c = <=1", "`-y` > 7"),
    exclude_rows=(3, 60),
    robust_errors=True,
    reference=(("a=b c", "<=1"),),
    pool=2,
    log_target=True,
    limits=(-1.5, 20.0),
    task="huber",
    delta=0.7,
    degree=2,
    intercept=False,
    missing="mean",
    holdout=0.1,
    select="forward",
    after_selection=True,
    scaling="minmax",
    lam="auto",
    penalties=(("a=b c=2", 1e-7), ("--it's $x", 3.0)),
    l1_ratio=0.5,
    folds=3,
    schedule="constant",
    solver="proximal",
    alpha=0.1 / 3,
    alpha_changes=((5, 0.01),),
    start=(-1e-9, 2.0, -3.0, 0.5, 1.0, 0.0, 0.1),
    max_iter=20,
    momentum=0.5,
    batch_size=4,
    decay=0.0,
    cosine_steps=9,
    seed=7,
)
OF_CLASSES = Settings(target="a=b c", where=("a=b c != 2",), positive="0", threshold=0.3)
EVERY_OPTION = ReadOptions(
    encoding="utf-8",
    separator="\t",
    header_row=1,
    decimal=".",
    missing_values=("-200", "no idea"),
    keep_values=("9999",),
    kinds=(("a=b c", "category"),),
    sheet="ignored",
    rename=(("y=0", "-y"),),
)
POWERSHELL_WORDS = {
    r"C:\data\houses.csv": r"C:\data\houses.csv",
    "007": "007",
    "--start=-1e-09": '"--start=-1e-09"',
    "it's a,b; @c #d (e) & {f}": '''"it's a,b; @c #d (e) & {f}"''',
    "price $USD": "'price $USD'",
    "$(1+1)'s ’": "'$(1+1)''s ’’'",
    "a`tb": "'a`tb'",
    'size 5"': """'size 5"'""",
    "„net“ ”": "'„net“ ”'",
}


@pytest.fixture
def table(tmp_path):
    x = np.random.default_rng(0).normal(size=60)
    rows = [
        f"{value}\t{['0', '<=1', '2'][at % 3]}\t{9 + value + at % 3}" for at, value in enumerate(x)
    ]
    (path := tmp_path / "my [1] data.tsv").write_text("\n".join(["--it's $x\ta=b c\ty=0", *rows]))
    return read_table(path, EVERY_OPTION)


@pytest.mark.parametrize("choices", [EVERY_SETTING, EVERY_OPTION])
def test_these_tests_set_every_field(choices):
    fields = msgspec.structs.fields(choices)
    unset = {field.name for field in fields if getattr(choices, field.name) == field.default}
    # A search is copied as the settings that it found, and OF_CLASSES has the other two.
    assert not [
        name for name in unset - {"improve", "positive", "threshold"} if SETTINGS[name].is_option
    ]


@pytest.mark.skipif(os.name == "nt", reason="shlex splits as a POSIX shell does")
@pytest.mark.parametrize("settings", [Settings(), EVERY_SETTING, OF_CLASSES])
def test_the_command_gives_the_same_model(command, table, settings):
    program, *arguments = shlex.split(fit_command(settings, table))
    assert (program, command(*arguments, "--out", "m.json").err) == ("gdviz", "")
    assert gdviz.load_model("m.json") == model_of(Study(table).run(settings))


@pytest.mark.parametrize("settings", [Settings(lam=np.float64(2)), EVERY_SETTING, OF_CLASSES])
def test_the_python_call_gives_the_same_model(table, settings):
    exec(python_call(settings, table), names := {})
    assert names["model"] == model_of(Study(table).run(settings))


def test_words_are_quoted_for_powershell():
    assert {word: for_powershell(word) for word in POWERSHELL_WORDS} == POWERSHELL_WORDS


def test_powershell_passes_those_words_on_unchanged(tmp_path):
    shell = shutil.which("pwsh") or pytest.skip("PowerShell is not installed")
    words = [sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))"]
    line = " ".join(map(for_powershell, [*words, *POWERSHELL_WORDS]))
    (script := tmp_path / "echo.ps1").write_text(f"& {line}", encoding="utf-8-sig")
    offline = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    printed = subprocess.check_output([shell, "-NoProfile", script], env=os.environ | offline)
    assert json.loads(printed) == list(POWERSHELL_WORDS)
