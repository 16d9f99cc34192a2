import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import gdviz
from gdviz.cli.main import main
from gdviz.core.evaluation.inference import two_sided_p
from gdviz.core.evaluation.metrics import auc
from gdviz.core.evaluation.validation import assign_folds
from tests.modelling.synthetic import features_of, houses, regression, two_classes


def written(data, path):
    rows = np.column_stack([*data.values()])
    np.savetxt(path, rows, "%.17g", ",", header=",".join(data), comments="")
    return str(path)


def rows_of(html):
    return [[cell.text or "" for cell in row] for row in ElementTree.fromstring(html).iter("tr")]


@pytest.mark.parametrize("freedom", [1, 2, 7, 300, 10**6, None])
def test_p_values_equal_scipy_far_into_the_tail(freedom):
    t = np.append(np.geomspace(1e-9, 1e6, 200), [0, -2, np.inf])
    right = 2 * (stats.t(freedom) if freedom else stats.norm).sf(np.abs(t))
    assert two_sided_p(t, np.ones_like(t), freedom) == approx(right, rel=1e-8, abs=1e-150)


@pytest.mark.parametrize("seed", range(6))
def test_auc_with_and_without_ties(seed):
    random = np.random.default_rng(seed)
    y = random.integers(2, size=200).astype(float)
    scores = (random.normal(size=200) + y).round(seed)
    assert auc(scores, y) == approx(roc_auc_score(y, scores), rel=1e-14)
    assert auc(scores * 0, y) == 0.5 and np.isnan(auc(scores, y * 0))


@pytest.mark.parametrize("logistic", [False, True])
def test_the_report_and_the_model_agree_with_statsmodels(logistic, tmp_path, capsys):
    data = two_classes() if logistic else houses(rows=12)
    x, path = sm.add_constant(features_of(data)), written(data, tmp_path / "t.csv")
    peer = sm.Logit(data["y"], x).fit(disp=0) if logistic else sm.OLS(data["y"], x).fit()
    main(["fit", path, "--json", "--out", str(tmp_path / "m.json")])
    facts, model = json.loads(capsys.readouterr().out), gdviz.load_model(tmp_path / "m.json")
    assert facts["p_values"] == model.p_values
    assert list(model.p_values.values()) == approx(peer.pvalues, rel=1e-6, abs=0)
    assert facts["metrics"].get("auc") == (
        approx(roc_auc_score(data["y"], peer.predict(x))) if logistic else None
    )

    main(["fit", path])
    text, summary = capsys.readouterr().out, gdviz.fit(path, validate=True).summary()
    assert text == f"{summary}\n" == f"{summary!r}\n" and ("AUC" in text) == logistic
    table = rows_of(summary._repr_html_())[-3:]
    assert [float(row[3]) for row in table] == approx(peer.pvalues, rel=0.05, abs=0)
    assert all(row in [line.split() for line in text.splitlines()] for row in table)


@pytest.mark.parametrize("task", ["logistic", "softmax"])
def test_auc_on_new_rows(task):
    data = two_classes()
    x, y, scores = features_of(data), data["y"], np.empty(150)
    folds, peer = assign_folds(150, 5, 0), LogisticRegression(C=np.inf, tol=1e-10)
    for held in (folds == fold for fold in range(5)):
        scores[held] = peer.fit(x[~held], y[~held]).decision_function(x[held])
    model = gdviz.fit(data, task=task, validate=True)
    assert model.cv_metrics["auc"] == approx(roc_auc_score(y, scores))
    assert model.baseline_metrics["auc"] == 0.5

    model, held = gdviz.fit(data, task=task, holdout=0.2), np.random.default_rng(0).permutation(150)
    right = roc_auc_score(y[held[:30]], model.predict_proba(data)[held[:30], 1])
    assert model.holdout_metrics["auc"] == approx(right)


def test_no_p_values_without_standard_errors():
    model = gdviz.fit(houses(), lam=1)
    assert set(model.p_values.values()) == {None}
    assert ["term", "coefficient", "scaled θ"] in rows_of(model._repr_html_())


def test_a_version_1_model_has_a_summary_with_p_values():
    model = gdviz.load_model(Path(__file__).parents[1] / "storage" / "model-version-1.json")
    freedom = model.rows_used - len(model.parameters)
    right = [2 * stats.t.sf(abs(row[1] / row[2]), freedom) for row in model.parameters]
    assert list(model.p_values.values()) == approx(right, abs=0, rel=1e-8)
    assert "std. error" in model.summary()


def test_names_stay_text_in_a_notebook():
    name, data = "<b>$a & b$</b>", houses()
    model = gdviz.fit({name: data["area"], "<i>": np.ones(60), "<u>": data["y"]}, "<u>")
    for html in (model._repr_html_(), model.summary()._repr_html_()):
        root = ElementTree.fromstring(html)
        assert not {"b", "i", "u"} & {element.tag for element in root.iter()}
        assert rows_of(html)[-1][0] == name and "mathjax_ignore" in root.get("class")


def test_a_model_shows_its_first_terms_and_its_summary_all():
    model = gdviz.fit(regression(width=30))
    assert rows_of(model._repr_html_())[-1][0] == "x19"
    assert "summary() shows 11 more rows." in model._repr_html_()
    assert rows_of(model.summary()._repr_html_())[-1][0] == "x30"
