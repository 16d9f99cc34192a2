"""Surfaces, lessons, models and terms in the window, from the action to its painted result.

The peers start from a DataFrame as the window starts from an open table, but draw nothing.
"""

from functools import partial

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.linear_model import (
    HuberRegressor,
    LassoCV,
    LinearRegression,
    LogisticRegression,
    PoissonRegressor,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler

import gdviz
from tests.benchmarks.job import Contest, Reading
from tests.benchmarks.window import _app, _opened, _painted


def _to_a_new_run(app, act, drawn=lambda: True):
    before = app.settle().run
    return _painted(app, act, lambda: app.trainer.result not in (None, before) and drawn())


def _beside_100_rows(shape, times):
    def retraining():
        app = _opened(shape).train()
        changes = (partial(app.workspace.editor.change, lam=2.0**power) for power in range(7))
        return Reading(float(np.median([_to_a_new_run(app, change) for change in changes])))

    peer = {"gdviz at 100 rows, for a new λ": retraining}
    return Contest(lambda: Reading(float(np.median(list(times())))), peer)


def type_surface(shape):
    """The median, over the gallery's formulas, from the last key to the painted run."""
    from PySide6.QtTest import QTest

    from gdviz.modelling.surfaces.gallery import GALLERY

    def times():
        app = _app(shape.folder).menu("New Surface")
        box = (app if app.run.settings.formula else app.discard()).sidebar.surface.box
        for exhibit in GALLERY.values():
            box.selectAll()
            box.insertPlainText(f"{exhibit.settings.formula} +")
            yield _to_a_new_run(app, partial(QTest.keyClicks, box, "1"))

    return _beside_100_rows(shape, times)


def scene(shape):
    """The median, over the built-in lessons, from Next Scene to its painted run."""
    from gdviz.storage.built_in_lessons import LESSONS

    def times():
        app = _app(shape.folder)
        for title in LESSONS:
            app.menu(title).discard()
            for _ in app.workspace.document.lesson.scenes[1:]:
                step = partial(app.settle().workspace.lesson.step, 1)
                yield _painted(app, step, lambda: not app.trainer.busy)

    return _beside_100_rows(shape, times)


def _choosing(shape, variant, peer, estimator, **settings):
    """With the exact solver, until the run and its contours are painted."""
    frame = getattr(shape, variant)
    table, x, y = shape.csv_of(variant), frame.drop(columns="y"), frame["y"]
    pipeline = make_pipeline(StandardScaler(), estimator)

    def ours():
        app = _app(shape.folder).open(table).discard()
        bands = app.tab("Descent").contour.bands
        before = bands.contours

        def choose():
            app.workspace.editor.change(solver=None, **settings)
            app.trainer.begin()

        return Reading(_to_a_new_run(app, choose, lambda: bands.contours not in (None, before)))

    return Contest(ours, {peer: partial(pipeline.fit, x, y)}, _converged(shape))


def _converged(shape):
    return lambda *_: _app(shape.folder).run.outcome == "converged"


def lasso(shape):
    """Choosing λ, until the coefficients' paths are painted."""

    def ours():
        app = _opened(shape)

        def choose():
            app.workspace.editor.change(solver=None, lam="auto", l1_ratio=1.0)
            app.workspace.display.show(tab="Overfitting")

        paths = app.window.tabs.view("Overfitting").paths
        return Reading(_to_a_new_run(app, choose, lambda: paths.curves))

    x, y = shape.frame.drop(columns="y"), shape.frame["y"]
    peer = partial(make_pipeline(StandardScaler(), LassoCV()).fit, x, y)
    return Contest(ours, {"scikit-learn LassoCV": peer}, _converged(shape))


def softmax(shape):
    peer = "scikit-learn L-BFGS", LogisticRegression()
    return _choosing(shape, "four_classes", *peer, task="softmax", lam=1.0)


def poisson(shape):
    peer = "scikit-learn L-BFGS", PoissonRegressor(alpha=1 / shape.rows)
    return _choosing(shape, "counts", *peer, task="poisson", lam=1.0)


def huber(shape):
    peer = "scikit-learn HuberRegressor", HuberRegressor(alpha=0)
    return _choosing(shape, "outliers", *peer, task="huber")


def many_levels(shape):
    """Ticking a category of 1,000 levels."""
    from glum import GeneralizedLinearRegressor

    x, y = shape.frame.drop(columns="y"), shape.frame["y"]

    def ours():
        app = _opened(shape)
        app.workspace.editor.change(solver=None, lam=1.0)
        tick = partial(app.workspace.editor.change, features=tuple(x))
        return Reading(_to_a_new_run(app.train(), tick))

    peer = GeneralizedLinearRegressor(alpha=1 / len(x), l1_ratio=0, drop_first=True)
    return Contest(ours, {"glum": partial(peer.fit, x, y)}, _converged(shape))


def add_term(shape):
    """From Enter on `spline(x1)`."""
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest

    def ours():
        app = _opened(shape)
        app.workspace.editor.change(solver=None)
        terms = app.train().sidebar.data.terms
        app.click(terms.add)
        terms.typing.box.insertPlainText("spline(x1)")
        enter = partial(QTest.keyClick, terms.typing.box, Qt.Key.Key_Return)
        return Reading(_to_a_new_run(app, enter))

    curve = make_column_transformer((SplineTransformer(), ["x1"]), remainder="passthrough")
    x, y = shape.frame.drop(columns="y"), shape.frame["y"]
    peer = partial(make_pipeline(curve, LinearRegression()).fit, x, y)
    return Contest(ours, {"scikit-learn SplineTransformer": peer}, _converged(shape))


def improve(shape):
    def ours():
        app = _app(shape.folder).open(shape.csv_of("curved")).discard()
        return Reading(_to_a_new_run(app, app.sidebar.improve.click))

    peer = partial(gdviz.fit, shape.curved, improve=True, validate=True)
    return Contest(ours, {"gdviz.fit, without a window": peer}, _converged(shape))
