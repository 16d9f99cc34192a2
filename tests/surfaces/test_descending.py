import json
import random
import re

import numpy as np
import pytest
from pytest import approx

import gdviz
from gdviz.cli.main import main
from gdviz.core.expressions.parsing import parse_function
from gdviz.core.solvers import SOLVERS, solvers_for
from gdviz.core.surfaces.cost import SurfaceCost
from gdviz.modelling.advice.judging import judgements
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.modelling.surface_api import SURFACE_OPTIONS
from gdviz.modelling.surfaces.gallery import GALLERY, Shape
from gdviz.modelling.surfaces.surface import bowl_shape, surface_of
from gdviz.support.progress import silent
from gdviz.tables.table import Table
from tests.surfaces.test_language import random_formula

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

STUDY = Study(Table("surface", 0, ()))
HIMMELBLAU = [(3, 2), (-2.805118, 3.131312), (-3.779310, -3.283186), (3.584428, -1.848126)]


def test_the_steps_are_the_textbook_s():
    descent = gdviz.descend("x^2 + 10*y^2", start=[3, 1], alpha=0.02)
    steps = np.arange(descent.iterations + 1)[:, None]
    assert descent.path == approx([3, 1] * np.array([0.96, 0.6]) ** steps)
    assert descent.outcome == "converged" and descent.point == approx([0, 0], abs=1e-6)
    assert np.abs(descent.path[-2]).max() > 1e-6


@pytest.mark.parametrize("solver", solvers_for(SurfaceCost))
def test_every_solver_reaches_a_minimum_with_its_own_alpha(solver):
    descent = gdviz.descend("(x^2+y-11)^2 + (x+y^2-7)^2 - 50", start=[4, 3], solver=solver)
    assert descent.outcome == "converged" and descent.value == approx(-50)
    assert any(descent.point == approx(minimum, abs=1e-5) for minimum in HIMMELBLAU)


ENDINGS = [
    ("x^2 - y^2", {"start": [1, 0]}, "stalled", "saddle", "saddle at (0, 0)"),
    ("x y", {"start": [1, 1], "alpha": 0.1}, "stalled", "saddle", "saddle"),
    ("x^2 - y^2", {"start": [0, 0], "solver": "adam"}, "stalled", "saddle", "saddle"),
    ("x^2 - y^2", {"start": [1, 0], "solver": "bfgs"}, "stalled", "saddle", "saddle"),
    ("x^2 - y^2", {"start": [1, 2], "solver": "newton"}, "stalled", "saddle", "Newton"),
    ("x^3 + y^2", {"start": [1, 1], "solver": "newton"}, "stalled", "saddle", "saddle"),
    ("cos x", {"start": [0.3], "solver": "newton"}, "stalled", "maximum", "maximum at x = 0"),
    ("x^2 - y^2 + y^4/4", {"start": [1, 1e-30], "alpha": 0.2}, "converged", "minimum", "1.414"),
    ("x^2 - y^2", {"start": [1, 0.1]}, "diverged", "falls without end", "without end"),
    ("x + y", {}, "iteration_limit", "falls without end", "without end"),
    ("log(x^2 + y^2)", {}, "iteration_limit", "falls without end", "towards (0, 0)"),
    ("1 - exp(-x^2)", {"start": [4]}, "iteration_limit", "plateau", "plateau"),
    ("max(x, 0)", {"start": [-1]}, "stalled", "plateau", "cannot move"),
    ("x^2", {"alpha": 1}, "iteration_limit", "cycle", "same 2 points"),
    ("x^4/4 - x^2 + 2x", {"start": 0, "solver": "newton"}, "iteration_limit", "cycle", "cycle"),
    ("x^4 - x^2", {"start": 0.3, "alpha": 0.9}, "iteration_limit", "never settles", "too large"),
    ("x^2", {"alpha": 1.1}, "diverged", "diverged", "largest stable α is 1,"),
    ("exp(x^2)", {"start": [3], "alpha": 1}, "diverged", "diverged", "too large"),
    ("|x|", {"start": [1], "alpha": 0.3}, "iteration_limit", "kink", "kink at x = 0"),
    ("|x| + |y|", {"solver": "bfgs"}, "converged", "minimum", "on a kink"),
    ("x^4", {}, "iteration_limit", "flat minimum", "flat minimum at x = 0"),
    ("x^4", {"solver": "newton"}, "converged", "minimum", "flat minimum"),
    ("(x^2 + y^2 - 1)^2", {"start": [1, 1], "alpha": 0.05}, "converged", "minimum", "valley"),
    ("x^4 - 2x^2 + x/2", {"start": [2]}, "converged", "local minimum", "lower one is at x = -1.05"),
    ("x^3 - 3x", {"start": [2]}, "converged", "local minimum", "lower at x = -5"),
    ("log x", {}, "diverged", "left the domain", "without end towards x = 0"),
    ("sqrt x", {}, "diverged", "left the domain", "edge of its domain"),
    ("x - log x", {"start": [4], "alpha": 9}, "diverged", "left the domain", "to x = -2.75"),
    ("x - log x", {"start": [0.01], "solver": "lbfgs"}, "converged", "minimum", "x = 1,"),
    ("(x - 1)^2 + 1e9", {"solver": "cg"}, "converged", "minimum", "x = 1,"),
    ("(1-x)^2 + 100(y-x^2)^2", {}, "iteration_limit", "too slow", "number 2,508"),
    ("|x|", {"start": 1, "solver": "bfgs"}, "converged", "minimum", "on a kink"),
    ("|x|", {"start": 1, "solver": "cg"}, "converged", "minimum", "on a kink"),
    ("|x| + 2|y|", {"start": [1, 2], "solver": "bfgs"}, "converged", "minimum", "(0, 0)"),
    ("|x| + 2|y|", {"start": [1, 2], "solver": "cg"}, "converged", "minimum", "(0, 0)"),
    ("|x|", {"solver": "newton"}, "stalled", "too slow", "does not curve"),
    ("x^3", {"start": 1e-3}, "iteration_limit", "saddle", "never get past"),
    ("x^5", {}, "iteration_limit", "saddle", "never get past"),
    ("x^3", {"start": -1e-4}, "iteration_limit", "saddle", "not yet slid off"),
    ("log(x^2 + y^2)", {}, "iteration_limit", "falls without end", "thrown out"),
    ("log(x^2 + y^2)", {"solver": "newton"}, "diverged", "diverged", "runs away uphill"),
    ("1/(1 + x^2)", {"solver": "newton"}, "diverged", "falls without end", "no minimum"),
    ("x^2 + exp(-y)", {"solver": "newton"}, "stalled", "plateau", "only levels off"),
    ("x^2 + tanh y", {"solver": "newton", "start": [1, -1]}, "stalled", "plateau", "levels off"),
    ("1e300x^2 + y^2", {}, "iteration_limit", "too slow", "condition number 1e300"),
    ("1e300x^2 + y^2", {"solver": "newton"}, "converged", "minimum", "f = 0. No lower"),
    ("1e20x^2 - y^2", {"start": [1, 0], "solver": "newton"}, "stalled", "saddle", "(0, 0)"),
    ("x^2 y^2", {}, "converged", "minimum", "at (2.321, 0)"),
    ("sqrt|x|", {"solver": "bfgs"}, "converged", "minimum", "on a kink"),
    ("sqrt|x|", {}, "iteration_limit", "kink", "kink at x = 0"),
]


@pytest.mark.parametrize(("formula", "options", "outcome", "ending", "words"), ENDINGS)
def test_the_verdict_tells_the_endings_apart(formula, options, outcome, ending, words):
    descent = gdviz.descend(formula, **{"max_iter": 1500} | options)
    assert (descent.outcome, descent.ending) == (outcome, ending)
    assert words in descent.verdict
    assert ("saddle" in descent.verdict) == (ending == "saddle")


@pytest.mark.parametrize(
    "settings",
    [
        Settings(formula="x^2", solver="gd", alpha=1.1),
        Settings(formula="x^2", solver="gd", max_iter=5, alpha=0.1),
        Settings(formula="x - log x", solver="gd", alpha=9.0),
        Settings(formula="|x| + |y|", solver="gd", alpha=0.3, max_iter=2000),
        GALLERY["saddle"].settings.changed(start=(1.0, 0.0)),
        GALLERY["saddle"].settings.changed(solver="newton"),
        GALLERY["plateau"].settings.changed(start=(5.0, 5.0), max_iter=2000),
        GALLERY["bumpy"].settings,
    ],
)
def test_a_remedy_converges_and_gets_lower(settings):
    run = STUDY.run(settings)
    *_, judgement = judgements(STUDY, run, silent)
    assert judgement.remedies
    for remedy in judgement.remedies:
        cured = STUDY.run(remedy.settings)
        assert cured.outcome == "converged" and cured.final_cost < run.final_cost


@pytest.mark.parametrize(
    ("name", "minima"),
    [
        ("bowl", [(0, 0)]),
        ("parabola", [(0,)]),
        ("rosenbrock", [(1, 1)]),
        ("saddle", [(0, 2**0.5), (0, -(2**0.5))]),
        ("himmelblau", HIMMELBLAU),
        ("plateau", [(0, 0)]),
        (
            "bumpy",
            [
                (x, y)
                for x in (0, 1.982, -1.982, 3.949, -3.949)
                for y in (0, 1.982, -1.982, 3.949, -3.949)
            ],
        ),
    ],
)
def test_the_gallery_converges_and_knows_its_minima(name, minima):
    run = STUDY.run(GALLERY[name].settings)
    found = run.reference.scan.minima.points
    assert run.outcome == "converged" and run.steps.last_iteration > 20
    assert len(found) == len(minima)
    assert np.abs(found - np.array(minima)[:, None]).max(axis=2).min(axis=1).max() < 1e-3


@pytest.mark.parametrize("degrees", [-90, -37, 0, 1, 45, 90])
@pytest.mark.parametrize("condition", [1, 2.5, 1000])
def test_the_bowl_has_the_shape_that_its_sliders_say(condition, degrees):
    shape = Shape(condition, degrees)
    cost = surface_of(Settings(formula=shape.formula)).cost
    flat = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    least, greatest = np.linalg.eigvalsh(hessian := cost.hessian(flat))
    assert greatest / least == approx(condition) and flat @ hessian @ flat == approx(2, rel=1e-3)
    assert bowl_shape(shape.formula) == shape and bowl_shape(f"{shape.formula} + x") is None


@pytest.mark.parametrize(
    "formula", ["log(-x) + sqrt(y)", "sqrt(x - 20)", "asin(100x)", "1/(x - 3.5)"]
)
def test_the_usual_start_is_in_the_domain(formula):
    start = gdviz.descend(formula, max_iter=1).start
    assert np.isfinite(parse_function(formula, "xy")(*start, 0.0)).all()


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("log x", {"start": [-1]}, "no value at the start, x = -1"),
        ("1/x", {"start": [0]}, "hole of the domain"),
        ("log(-1 - x^2)", {}, "no value at any point"),
        ("x^2", {"start": [1, 2]}, "is one number, not 2"),
        ("x^2", {"start": [float("nan")]}, "finite"),
        ("x^2", {"start": "here"}, "help(gdviz.descend)"),
        ("x^2", {"solver": "sgd"}, "cannot solve"),
        ("x^2", {"solver": "normal"}, "cannot solve"),
        ("x^2", {"lam": 1}, "none called `lam`"),
        ("/".join(f"(x/y+{k})¹⁵" for k in range(33)), {}, "the limit is 5,000"),
        ("", {}, "Type a formula"),
        (None, {}, "must be text"),
    ],
)
def test_bad_input_gets_a_clear_error(formula, options, words):
    with pytest.raises(gdviz.GdvizError, match=re.escape(words)):
        gdviz.descend(formula, **options)


def test_random_surfaces_are_survived_and_converged_means_a_minimum():
    rng, ring, converged = random.Random(2), np.exp(2j * np.pi * np.arange(50) / 50), 0
    for _ in range(120):
        formula = random_formula(rng, rng.randint(1, 3)) + rng.choice(["", " + x^2 + y^2"])
        solver = rng.choice(solvers_for(SurfaceCost))
        try:
            descent = gdviz.descend(formula, solver=solver, max_iter=150)
        except gdviz.GdvizError as error:
            assert "no value at any point" in str(error), formula
            continue
        assert np.isfinite([*descent.path.flat, descent.value]).all(), formula
        assert not re.search(r"\b(nan|inf)\b", descent.verdict), formula
        if descent.outcome == "converged":
            converged += 1
            (x, y, *_), near = [*descent.point, 0], 1e-3 * ring
            around = parse_function(formula, "xy")(x + near.real, y + near.imag)
            assert np.nanmin(around) > descent.value - 1e-5, formula
    assert converged > 15


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("x^2+y^2 --start 1,2", "as in --start 1 2"),
        ("x^2+y^2 --start (3,-4)", "as in --start 3 -4"),
        ("x^2 - y^2 --json", 'gdviz descend "x^2 - y^2"'),
        ("x^2 --degree 2", "unrecognized arguments: --degree 2"),
        ("x^2 --solver steep", f"one of {', '.join(solvers_for(SurfaceCost))}, not"),
    ],
)
def test_a_slip_on_the_command_line_gets_its_remedy(arguments, words, capsys):
    try:
        status = main(["descend", *arguments.split()])
    except SystemExit as leaving:
        status = leaving.code
    assert status == 2 and words in capsys.readouterr().err


@pytest.mark.parametrize("formula", ["exp(x^2)", "log x", "-exp(x)"])
def test_the_json_of_a_lost_run_is_strict(formula, capsys):
    assert main(["descend", formula, "--alpha", "1e90", "--json"]) == 3
    facts = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert facts["outcome"] == "diverged" and np.isfinite([facts["value"], *facts["point"]]).all()


def test_the_command_says_what_python_does(capsys):
    arguments = ["descend", "-x + x^2 + 10*y^2", "--start", "-3", "1", "--solver", "momentum"]
    assert main([*arguments, "--momentum", "0.5", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    descent = gdviz.descend(arguments[1], start=[-3, 1], solver="momentum", momentum=0.5)
    assert facts == {name: getattr(descent, name) for name in facts}
    assert (facts["point"], facts["value"]) == (approx([0.5, 0], abs=1e-6), approx(-0.25))
    assert main(["descend", "x^2 - y^2", "--start", "1", "0"]) == 3
    out = capsys.readouterr().out
    assert "saddle" in out and SOLVERS["gd"].label in out and max(map(len, out.split("\n"))) <= 100
    assert main(["descend", "x^2 + z"]) == 2
    assert "At character 7 of the formula: “z” is not known" in capsys.readouterr().err
    assert all(name in gdviz.descend.__doc__ for name in SURFACE_OPTIONS)
