"""The fit that Improve searches with, against brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.linear_model import BayesianRidge, LogisticRegression, Ridge

from gdviz.core.evaluation.grouped_ridge import GroupedRidge
from gdviz.core.evaluation.screening import main_directions, product_scores
from gdviz.core.losses.log_loss import LogLoss
from gdviz.core.losses.squared import SquaredLoss


def rows(count=60, width=4):
    random = np.random.default_rng(0)
    first, second = random.normal(size=(width, count)), random.normal(size=(3, count))
    return first, second, first[0] + second[1] / 2 + random.normal(size=count)


def fitted(terms, targets, loss=None, tunings=30):
    fit = GroupedRidge(loss or SquaredLoss(), targets, loss is None, lambda: None)
    fit.put("first", terms)
    fit.refit(tunings)
    return fit


def left_out(model, columns, targets):
    def score(row):
        model.fit(np.delete(columns, row, axis=0), np.delete(targets, row))
        return (columns[row] @ model.coef_.T + model.intercept_).item()

    return np.array([score(row) for row in range(len(targets))])


@pytest.mark.parametrize("width", [4, 90])
def test_left_out_scores_are_those_of_refitting_without_each_row(width):
    first, _, targets = rows(width=width)
    fit = fitted(first, targets, tunings=2)
    ridge = Ridge(fit.lambdas["first"])
    assert_allclose(fit.coefficients("first")[0], ridge.fit(first.T, targets).coef_, atol=1e-8)
    assert_allclose(fit.left_out_scores, left_out(ridge, first.T, targets), atol=1e-7)


def test_a_trial_gives_the_left_out_losses_of_a_fit_with_both_groups():
    first, second, targets = rows()
    fit = fitted(first, targets)
    trial = fit.trial(fit.offer(second))
    columns = np.vstack([first / fit.lambdas["first"] ** 0.5, second / trial.offer.lam**0.5]).T
    expected = (left_out(Ridge(1.0), columns, targets) - targets) ** 2 / 2
    assert_allclose(trial.losses, expected, atol=1e-5)


def test_evidence_is_a_ratio_of_marginal_likelihoods():
    first, second, targets = rows()
    fit = fitted(first, targets)
    offer = fit.offer(second)
    without = np.eye(len(targets)) + 1e6 + first.T @ first / fit.lambdas["first"]
    both = without + second.T @ second / offer.lam
    likelihoods = [multivariate_normal(cov=fit.noise * x).logpdf(targets) for x in (without, both)]
    assert offer.evidence == pytest.approx(likelihoods[1] - likelihoods[0], abs=1e-3)
    noise = fit.noise
    fit.accept("second", fit.trial(offer))
    fit.refit(0)
    fit.noise = noise
    assert fit.evidence_for("second") == pytest.approx(offer.evidence, abs=1e-3)


def test_lambda_is_that_of_bayesian_ridge():
    first, _, targets = rows(2000)
    oracle = BayesianRidge(tol=1e-12).fit(first.T, targets)
    lam = fitted(first, targets).lambdas["first"]
    assert lam == pytest.approx(oracle.lambda_ / oracle.alpha_, rel=0.01)


def test_left_out_scores_of_classes_are_close_to_those_of_refitting():
    first, _, scores = rows(120)
    targets = (scores > 0).astype(float)
    fit = fitted(first, targets, LogLoss())
    exact = left_out(LogisticRegression(C=1 / fit.lambdas["first"], tol=1e-9), first.T, targets)
    assert np.abs(fit.left_out_scores - exact).max() < 0.1 * np.abs(fit.state.scores - exact).max()


def test_screening_singles_out_the_pair_that_matters_under_uneven_noise():
    random = np.random.default_rng(1)
    x = random.normal(size=(6, 3000))
    slopes = x[1] * x[4] / 2 + np.exp(x[0] / 2 + x[2] / 2) * random.normal(size=3000)
    parts = [main_directions(np.array([each, np.abs(each)]), 2) for each in x]
    scores = np.triu(product_scores(parts, parts, slopes[None]), 1)
    assert np.argwhere(scores > 6).tolist() == [[1, 4]]
