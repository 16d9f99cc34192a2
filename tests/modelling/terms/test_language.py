"""What formulas mean, whatever the columns are called, and what mistakes in them are told."""

import os
import random

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import gdviz
from gdviz.core.expressions.table_formulas import quoted_name, with_new_names
from gdviz.modelling.models.text.equations import equation_latex, equation_text
from tests.modelling.terms.meanings import MEANINGS
from tests.modelling.terms.trips import fit, least_squares, trips

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

DATA = trips(120)
PLAIN = ["Floor area (m²)", "1stFlrSF", "year", "e", "pi", "log", "a*b", "a-b", "x y", "%fat"]
PLAIN += ["it's", 'size 5"', "площадь", "面积", "क्षेत्र", "İl", "a`b", "a,b", "x=1", "or", "x[0]"]
ONLY_IN_BACKTICKS = ["2020", "1e3", "(", "`a`"]


def assert_means(model, data, values):
    values = np.asarray(values, float)
    known = np.isfinite(values)
    x = np.column_stack([np.ones(known.sum()), values[known]])
    assert model.rows_used == known.sum()
    assert [model.intercept, *model.coefficients.values()] == approx(
        least_squares(x / abs(x).max(0), data["y"][known]) / abs(x).max(0)
    )


@pytest.mark.parametrize("spec", MEANINGS)
def test_a_formula_means_what_it_does_in_numpy(spec):
    data = DATA.assign(x=DATA.x.round(1))
    with np.errstate(all="ignore"):
        values = MEANINGS[spec](data)
    assert_means(fit(data, spec), data, values)


def test_a_date_in_a_formula_equals_the_same_date_in_a_cell():
    for moment in DATA.pickup[:9] + pd.Timedelta(seconds=7):
        data = {"d": [str(moment), "1999-01-01 00:00:00"] * 2, "y": [5, 1] * 2}
        assert [*fit(data, f"d={moment}").coefficients.values()] == approx([4])


@pytest.mark.parametrize("name", PLAIN + ONLY_IN_BACKTICKS)
def test_any_name_can_be_written(tmp_path, name):
    data = {"a": DATA.x, "b": DATA.bmi, "x": DATA.price, name: DATA.area, "y": DATA.y}
    for written in {quoted_name(name), *([name] if name in PLAIN else [])}:
        assert_means(fit(data, f"log({written})/b"), data, np.log(DATA.area) / DATA.bmi)
        levels = data | {"b": DATA.smoker}
        model = fit(levels, f"spline({written}, 3)*b", f"{written}*b")
        model.save(tmp_path / "m.json")
        right = fit(DATA, "spline(area, 3)*smoker", "area*smoker").predict(DATA)
        assert gdviz.load_model(tmp_path / "m.json").predict(levels) == approx(right)


def test_renaming_leaves_levels_and_functions_alone():
    columns = {"log": False, "a b": False, "town": True}
    names = {"log": "a b", "a b": "2020", "town": "year"}
    renamed = with_new_names("log(log)*`a b`/A B*(town=town)", columns, names)
    assert renamed == "log(a b)*`2020`/`2020`*(`year`=town)"


def test_names_that_differ_only_by_case_must_be_exact():
    data = {"Ab": DATA.x, "aB": DATA.area, "T": DATA.town, "t": DATA.smoker, "y": DATA.y}
    assert_means(fit(data, "Ab/aB"), data, DATA.x / DATA.area)
    assert "t=no" in fit(data, features=["T", "t"], reference={"t": "yes"}).coefficients
    with pytest.raises(gdviz.GdvizError, match="could mean Ab and aB"):
        fit(data, "ab^2")


@pytest.mark.parametrize("level", ["a*b (c)", "<=50K", "1+", "it's", 'say "x"'])
def test_any_level_can_be_tested(level):
    data = DATA.assign(town=DATA.town.replace("North", level))
    quoted = f"'{level}'" if '"' in level else f'"{level}"'
    assert_means(fit(data, f"(town={quoted})*x"), data, (DATA.town == "North") * DATA.x)


@pytest.mark.parametrize("missing", ["drop", "fill"])
def test_an_unseen_level_fails_a_test_and_is_no_news(recwarn, missing):
    model = fit(DATA, "town=North", missing=missing)
    assert model.predict({"town": "Mars"}) == approx([model.intercept]) and not recwarn


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("", "Type a formula"),
        ("5", "names no column"),
        ("log(aera)", "Did you mean area"),
        ("x area", "A sign must come before “area”"),
        ("x(area)", r"A sign must come before “\(”"),
        ("x, area", "each term by itself"),
        ("x>1 and 3", "whole conditions"),
        ("x in (1, 2)", "each level by itself"),
        ("C(x)", "set its kind"),
        ("np.log(x)", "without it"),
        ("`x", "both sides"),
        ("log(town)", r"town is a category.*\(town=South\)"),
        ("town=Mars", "Its levels are East"),
        ("year(x)", "column of dates"),
        ("pickup>2021-02-30", "Write a date as"),
        ("pickup>01/02/2021", "Write a date as"),
        ("x*Sat", "no column or function"),
        ("spline(x, 2.5)", "whole number of pieces"),
        ("spline(x) + 1", "can only be multiplied"),
        ("x*(1/0)", "has no value"),
        ("abs(" * 30 + "x" + ")" * 30, "too involved"),
    ],
)
def test_a_mistake_gets_its_cause_and_a_remedy(spec, message):
    with pytest.raises(gdviz.GdvizError, match=f"^In the term .*{message}"):
        fit(DATA, spec)


def test_an_equation_has_brackets_only_where_they_are_needed():
    data = DATA.rename(columns={"area": "Floor area (m²)"})
    model = fit(data, "log(Floor area (m²))", "log(x)/log(bmi)", "(x+1)*(bmi>30)*smoker")
    terms = [
        part.partition("*")[2] for part in equation_text(model).replace(" - ", " + ").split(" + ")
    ]
    assert terms[1:] == ["log(Floor area (m²))", "(log(x)/log(bmi))", "(x+1)*(bmi>30)*[smoker=yes]"]


def test_any_text_gives_a_model_or_a_clear_error(tmp_path):
    rng, fitted, data = random.Random(0), 0, DATA[["x", "bmi", "town", "smoker", "pickup", "y"]]
    atoms = ["x", "bmi", "town", "smoker", "pickup", "2", "0", ".5", "1e308", "`x`", "town=North"]
    shapes = ["{}*{}", "{}*{}", "{}/{}", "{}-{}", "{}^{}", "{}>{}", "({})", "-{}", "|{}|", "{}²"]
    shapes += ["log({})", "spline({})", "spline({}, {})", "month({})", "max({}, {})", "exp {}"]
    noise = [*"()|,*:=<!`'\" \0é²√e", "2021-03-04", "Mar", "spline", ""]

    def formula(depth):
        if not depth or rng.random() < 0.25:
            return rng.choice(atoms)
        return rng.choice(shapes).format(formula(depth - 1), formula(depth - 1))

    for _ in range(int(os.environ.get("GDVIZ_FUZZ_ROUNDS", "150")) * 2):
        text = formula(3)
        if rng.random() < 0.4:
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(noise) + text[at + rng.randrange(2) :]
        try:
            model = fit(data, text, lam=1, missing=rng.choice(["drop", "fill"]), validate=True)
            model.save(tmp_path / "m.json")
        except gdviz.GdvizError:
            continue
        loaded, fitted = gdviz.load_model(tmp_path / "m.json"), fitted + 1
        errors = loaded.predict(data) - data.y.to_numpy()
        assert np.isfinite(errors).sum() == model.rows_used, text
        assert np.nanmean(np.abs(errors)) == approx(model.metrics["mae"]), text
        assert equation_latex(loaded) and loaded.summary()
    assert fitted > 50
