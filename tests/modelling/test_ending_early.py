"""A search for λ leaves out the smallest values where they are dear and only fit noise."""

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import log_loss

from gdviz.core.evaluation import validation
from gdviz.core.evaluation.validation import assign_folds
from gdviz.modelling.display.error_curves import against_lambda
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support.progress import silent
from gdviz.tables.frames import from_data
from tests.core.test_truncated_newton import peer, table


def study_of(x, y):
    return Study(from_data({f"x{j}": column for j, column in enumerate(x.T)} | {"y": y}))


@pytest.mark.parametrize(
    ("rows", "width", "settings"),
    [(700, 400, Settings()), (400, 340, Settings(task="linear", l1_ratio=1.0))],
    ids=["logistic", "lasso"],
)
def test_it_chooses_as_the_whole_search_does(rows, width, settings, monkeypatch):
    x, y = table("logistic", rows, width, likeness=0.5)
    curves = against_lambda(study_of(x, y), settings, silent)
    short, tried = curves.curve, len(curves.curve.candidates)
    monkeypatch.setattr(validation, "_CLEARLY_WORSE", np.inf)
    whole = study_of(x, y).lambda_search(settings)
    assert short.best == whole.best < tried - 1 and tried < len(whole.candidates)
    assert short.validation == approx(whole.validation[:, :tried])
    assert len(curves.slopes) == tried + 1


def test_a_folds_error_is_that_of_scikit_learn():
    x, y = table("logistic", 700, 400, likeness=0.5)
    curve = study_of(x, y).lambda_search(Settings(scaling="none"))
    held, lam = assign_folds(700, 5, 0) == 3, curve.candidates[curve.best]
    shares = peer("logistic", x[~held], y[~held], lam).predict_proba(x[held])
    assert curve.validation[3, curve.best] == approx(log_loss(y[held], shares), rel=1e-6)


def test_a_target_without_noise_is_followed_to_the_end():
    x, _ = table("logistic", 400, 340)
    study, settings = study_of(x, x[:, 0] - x[:, 9]), Settings(l1_ratio=1.0)
    curve = study.lambda_search(settings)
    assert curve.best + 1 == len(curve.candidates) == len(study.lambda_path(settings)[0])


def test_a_weak_direction_is_found_after_other_terms_have_fitted_noise():
    x = np.random.default_rng(0).normal(size=(450, 320))
    y = x[:, 1].copy()
    x[:, 1] = x[:, 0] + y / 300
    curve = study_of(x, y).lambda_search(Settings(l1_ratio=1.0))
    errors = curve.validation.mean(axis=0)
    assert errors.max() > 2 * errors[0] and errors[curve.best] < errors[0] / 10


def test_it_goes_on_if_the_other_folds_are_still_gaining(monkeypatch):
    x, y = table("softmax")
    whole = study_of(x, y).lambda_search(Settings())
    monkeypatch.setattr(validation, "_is_fitting_noise", lambda *_: lambda weights: True)
    assert study_of(x, y).lambda_search(Settings()).validation == approx(whole.validation)
