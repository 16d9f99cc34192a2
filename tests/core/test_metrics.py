import numpy as np
from pytest import approx
from scipy.special import expit
from sklearn import metrics

from gdviz.core.evaluation.metrics import confusion, roc
from gdviz.modelling.families import FAMILIES

RANDOM = np.random.default_rng(0)
SCORES = RANDOM.normal(size=300).round(1)
VALUES = 1 + SCORES + RANDOM.normal(size=300)
CLASSES = (VALUES > 1).astype(float)


def test_numeric_metrics():
    assert FAMILIES["linear"].measure(SCORES, VALUES, True) == approx(
        {
            "rmse": metrics.root_mean_squared_error(VALUES, SCORES),
            "mae": metrics.mean_absolute_error(VALUES, SCORES),
            "r2": metrics.r2_score(VALUES, SCORES),
        }
    )


def test_r2_of_one_row_is_left_out():
    assert "r2" not in FAMILIES["linear"].measure(SCORES[:1], VALUES[:1], True)


def test_two_class_metrics():
    assert FAMILIES["logistic"].measure(SCORES, CLASSES, True) == approx(
        {
            "log_loss": metrics.log_loss(CLASSES, expit(SCORES)),
            "accuracy": metrics.accuracy_score(CLASSES, SCORES > 0),
            "auc": metrics.roc_auc_score(CLASSES, SCORES),
        }
    )
    assert confusion(SCORES, CLASSES) == approx(metrics.confusion_matrix(CLASSES, SCORES > 0))


def test_log_loss_of_huge_scores():
    found = FAMILIES["logistic"].measure(np.array([1e4, 1e4]), np.array([0.0, 1.0]), True)
    assert found["log_loss"] == 5e3


def test_roc_with_tied_scores():
    false, true, area = roc(SCORES, CLASSES)
    right = metrics.roc_curve(CLASSES, SCORES, drop_intermediate=False)
    assert false == approx(right[0]) and true == approx(right[1])
    assert area == approx(metrics.roc_auc_score(CLASSES, SCORES))
