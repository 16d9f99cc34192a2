"""The jobs. A line here puts one in the table and in --help."""

from tests.benchmarks import (
    commands,
    dragging,
    exploring,
    features,
    fitting,
    pauses,
    scale,
    surfaces,
    terms,
    window,
)
from tests.benchmarks.job import Job, faster, within

USUAL = dict.fromkeys(["small", "tall", "wide", "very-wide", "messy"], faster(2))
CLEAN = {shape: target for shape, target in USUAL.items() if shape != "messy"}
NARROW = {shape: target for shape, target in USUAL.items() if shape != "wide"}


def on(*shapes):
    return dict.fromkeys(shapes, faster(2))


UNEVEN = on("tall-uneven", "very-wide-uneven")

JOBS = {
    "descent": Job("Python", fitting.descent, UNEVEN | CLEAN | {"tall": faster(200)}),
    "ridge": Job("Python", fitting.ridge, UNEVEN | USUAL | {"tall": faster(4)}),
    "estimator": Job("Python", fitting.estimator, dict.fromkeys(CLEAN, faster(1))),
    "lambda": Job("Python", fitting.choose_lambda, UNEVEN | USUAL | {"tall": faster(25)}),
    "lasso": Job("Python", fitting.lasso, CLEAN | {"tall": faster(12), "wide": faster(5)}),
    "logistic": Job("Python", fitting.logistic, UNEVEN | USUAL),
    "softmax": Job(
        "Python", fitting.softmax, on("tall-uneven") | {"small": faster(2), "tall": faster(3)}
    ),
    "poisson": Job(
        "Python", fitting.poisson, on("tall-uneven") | {"small": faster(2), "tall": faster(2)}
    ),
    "huber": Job("Python", fitting.huber, {"small": faster(2), "tall": faster(3)}),
    "sgd": Job("Python", fitting.sgd, USUAL),
    "selection": Job("Python", fitting.selection, {"small": faster(2), "medium": faster(2)}),
    "predict": Job("Python", fitting.prediction, USUAL),
    "elastic-net": Job("Python", fitting.elastic_net, CLEAN),
    "logistic-lambda": Job("Python", fitting.logistic_lambda, on("small", "medium", "very-wide")),
    "levels-linear": Job("Python", terms.levels_linear, on("levels", "few-rows-a-level")),
    "levels-logistic": Job("Python", terms.levels_logistic, on("levels", "few-rows-a-level")),
    "levels-poisson": Job("Python", terms.levels_poisson, on("levels")),
    "levels-lambda": Job("Python", terms.levels_lambda, on("few-rows-a-level")),
    "splines": Job("Python", terms.splines, on("small", "tall")),
    "formulas": Job("Python", terms.formulas, on("small", "tall")),
    "improve": Job("Python", terms.improve, on("small", "medium")),
    "descend": Job("Python", terms.descend, on("small")),
    "lasso-csv": Job("command line", commands.lasso, on("small", "tall")),
    "logistic-csv": Job("command line", commands.logistic, on("small", "tall", "levels")),
    "softmax-csv": Job("command line", commands.softmax, on("small", "tall")),
    "poisson-csv": Job("command line", commands.poisson, on("small", "tall")),
    "huber-csv": Job("command line", commands.huber, on("small", "tall")),
    "splines-csv": Job("command line", commands.splines, on("small", "tall")),
    "improve-csv": Job("command line", commands.improve, on("medium")),
    "descend-command": Job("command line", commands.descend, on("small")),
    "basins": Job("Python", surfaces.basins, {"small": within(1.5)}),
    "fit-csv": Job("command line", commands.fit_csv, USUAL),
    "predict-csv": Job("command line", commands.predict_csv, NARROW),
    "start": Job("window", window.start, {"small": within(1.75)}),
    "contours-of-100k": Job("window", window.contours, {"tall": within(1.5)}),
    "drag-alpha": Job("window", window.drag_alpha, {"tall": within(1.2)}),
    "drag-point": Job("window", dragging.point, {"small": within(1)}),
    "drag-class": Job("window", dragging.point_of_a_class, {"small": within(1)}),
    "drag-start": Job("window", surfaces.start, {"small": within(1)}),
    "drag-long-run": Job("window", surfaces.start_of_a_long_run, {"small": within(1)}),
    "frame": Job("window", window.frame_while_training, {"tall": within(1.5)}),
    "scrub": Job("window", window.scrub, {"tall": within(1)}),
    "twenty-runs": Job("window", window.twenty_runs, {"tall": within(1)}),
    "explore": Job("window", exploring.redraw, {"tall": within(1.5)}),
    "comparisons": Job("window", window.comparisons, {"tall": within(1.5)}),
    "project": Job("window", window.project, {"tall": within(2)}),
    "stop": Job("window", window.stop, {"tall": within(1)}),
    "longest-pause": Job("window", pauses.longest, dict.fromkeys([*USUAL, "levels"], within(1))),
    "crash-copy": Job("window", window.crash_copy, {"small": within(1.1)}),
    "type-surface": Job("window", features.type_surface, {"small": within(2)}),
    "scene": Job("window", features.scene, {"small": within(2)}),
    "window-lasso": Job("window", features.lasso, {"tall": faster(2)}),
    "window-softmax": Job("window", features.softmax, {"tall": within(1)}),
    "window-poisson": Job("window", features.poisson, {"tall": within(1)}),
    "window-huber": Job("window", features.huber, {"tall": faster(2)}),
    "window-levels": Job("window", features.many_levels, {"levels": within(1)}),
    "add-term": Job("window", features.add_term, {"tall": faster(2)}),
    "window-improve": Job("window", features.improve, {"medium": within(1.5)}),
    "scale-time": Job("command line", scale.time_growth, {"tall": within(12)}, by_default=False),
    "scale-memory": Job("command line", scale.peak_memory, {"tall": within(2)}, by_default=False),
    "capped-fit": Job("command line", scale.capped_fit, {"tall": within(2)}, by_default=False),
    "capped-logistic": Job(
        "command line", scale.capped_logistic, {"tall": within(2)}, by_default=False
    ),
    "capped-window": Job("window", scale.capped_window, {"tall": within(2)}, by_default=False),
    "predict-memory": Job(
        "command line", scale.predict_memory, {"tall": within(1.2)}, by_default=False
    ),
}
