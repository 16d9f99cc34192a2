"""Results that textbooks and courses publish for public tables."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx

import gdviz
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.tables.options import ReadOptions
from gdviz.tables.reading import read_table
from tests.core.exact import parameters


@pytest.fixture
def real(reference_data):
    return reference_data / "real"


def study_of(path):
    return Study(read_table(path, ReadOptions()))


def test_ex1data1_by_plain_descent(real):
    settings = Settings(solver="gd", scaling="none", alpha=0.01, max_iter=1500)
    run = study_of(real / "ex1data1.txt").run(settings)
    assert run.reference.optimum.value + run.steps.gaps[0] == approx(32.07, abs=0.005)
    assert run.steps.thetas[-1] == approx([-3.6303, 1.1664], abs=5e-5)
    assert (run.outcome, run.steps.last_iteration) == ("iteration_limit", 1500)


def test_ex1data2_by_the_normal_equation(real):
    model = gdviz.fit(real / "ex1data2.txt")
    assert parameters(model) == approx([89597.91, 139.2107, -8738.02], rel=5e-7)
    assert model.predict({"col1": [1650], "col2": [3]}) == approx([293_081.46], abs=0.005)


def test_ex2data1_by_logistic_regression(real):
    model = gdviz.fit(real / "ex2data1.txt")
    assert model.cost == approx(0.2035, abs=5e-5)
    assert parameters(model) == approx([-25.161, 0.2062, 0.2015], rel=3e-4)


def test_ex2data2_at_degree_six(real):
    model = gdviz.fit(real / "ex2data2.txt", degree=6, scaling="none", lam=1)
    assert model.cost == approx(0.5290, abs=5e-5)
    assert model.metrics["accuracy"] == approx(0.831, abs=5e-4)


def test_advertising_and_its_standard_errors(real):
    model = gdviz.fit(real / "Advertising.csv", "Sales", features=["TV", "Radio", "Newspaper"])
    assert parameters(model) == approx([2.939, 0.0458, 0.1885, -0.0010], rel=1e-4, abs=5e-5)
    assert [*model.standard_errors.values()] == approx([0.3119, 0.0014, 0.0086, 0.0059], abs=5e-5)


def test_hitters_order_of_entry(real):
    found = study_of(real / "Hitters.csv").feature_search(Settings(target="Salary"))
    assert found.order[:6] == ("CRBI", "Hits", "PutOuts", "Division", "AtBat", "Walks")


def test_energy_efficiency_is_singular(real):
    model = gdviz.fit(real / "ENB2012_data.xlsx", "Y1", features=[f"X{i}" for i in range(1, 9)])
    assert model.outcome == "converged"
    assert any("dependent: X2, X3 and X4." in note for note in model.notes)


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
def test_ames_trains_at_the_defaults(real):
    model = gdviz.fit(real / "ames_train.csv", "SalePrice")
    frame = pd.read_csv(real / "ames_train.csv", keep_default_na=False, na_values=["NA"])
    terms = pd.get_dummies(frame[[spec.name for spec in model.inputs]], dummy_na=True).dropna()
    x, y = sm.add_constant(terms.astype(float)), frame["SalePrice"][terms.index]
    assert (model.outcome, model.rows_used) == ("converged", len(y))
    assert model.metrics["r2"] == approx(sm.OLS(y, x).fit().rsquared, abs=1e-9)


def test_two_passengers_with_no_port_leave_titanic_without_an_optimum(real):
    model = gdviz.fit(real / "titanic_train.csv", "Survived", lam=0)
    assert model.outcome == "stalled" and "Embarked=(missing) (2 rows" in model.verdict


@pytest.mark.parametrize("solver", ["newton", "gd"])
def test_titanic_gets_the_model_of_its_other_passengers(real, solver):
    model = gdviz.fit(real / "titanic_train.csv", "Survived", solver=solver)
    formula = "Survived ~ Pclass + Sex + Age + SibSp + Parch + Fare + Embarked"
    peer = smf.logit(formula, pd.read_csv(real / "titanic_train.csv")).fit(disp=0)
    assert model.outcome == "converged" and list(model.added_penalty) == ["Embarked=(missing)"]
    for ours, theirs in {"Age": "Age", "Sex=male": "Sex[T.male]", "Pclass": "Pclass"}.items():
        assert model.coefficients[ours] == approx(peer.params[theirs], rel=0.01)
        assert model.standard_errors[ours] == approx(peer.bse[theirs], rel=0.01)


def test_ames_is_said_to_overfit_and_filling_scores_all_its_new_rows(real):
    houses = pd.read_csv(real / "ames_train.csv", keep_default_na=False, na_values=["NA"])
    old, new = houses[::2], houses[1::2]
    assert "overfits badly" in gdviz.fit(old, "SalePrice", validate=True).verdict
    with pytest.warns(UserWarning, match="at their average"):
        predicted = gdviz.fit(old, "SalePrice", missing="fill", lam="auto").predict(new)
    assert np.corrcoef(predicted, new["SalePrice"])[0, 1] > 0.9


@pytest.mark.parametrize("solver", ["gd", "momentum", "nesterov", "adam"])
def test_defaults_converge_on_wine(real, solver):
    path = real / "winequality-red.csv"
    model, exact = gdviz.fit(path, solver=solver), gdviz.fit(path)
    assert model.outcome == "converged"
    assert [t.theta for t in model.terms] == approx([t.theta for t in exact.terms], abs=1e-6)


@pytest.mark.parametrize(
    "name",
    ["ex1data2.txt", "ex2data1.txt", "winequality-red.csv", "housing.csv", "titanic_train.csv"],
)
def test_sgd_defaults_come_near_the_optimum(real, name):
    truth = json.loads((real / "truth.json").read_text())[name]
    settings = Settings(target=truth["target"], features=tuple(truth["features"]), solver="sgd")
    run = study_of(real / name).run(settings)
    assert run.outcome != "diverged"
    assert np.isfinite(run.final_cost) and run.final_cost < 1.03 * run.reference.optimum.value
