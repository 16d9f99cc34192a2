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
from tests.benchmarks.job import Job

ENDS = ["small", "tall"]
CLEAN = [*ENDS, "wide", "very-wide"]
USUAL = [*CLEAN, "messy"]
UNEVEN = ["tall-uneven", "very-wide-uneven"]
NEAR_SQUARE = ["broad", "square"]

JOBS = {
    "descent": Job("Python", fitting.descent, CLEAN + UNEVEN + NEAR_SQUARE),
    "ridge": Job("Python", fitting.ridge, [*USUAL, *UNEVEN, *NEAR_SQUARE]),
    "estimator": Job("Python", fitting.estimator, CLEAN),
    "lambda": Job("Python", fitting.choose_lambda, [*USUAL, *UNEVEN, *NEAR_SQUARE]),
    "lasso": Job("Python", fitting.lasso, CLEAN + NEAR_SQUARE),
    "logistic": Job("Python", fitting.logistic, [*USUAL, *UNEVEN, *NEAR_SQUARE]),
    "softmax": Job("Python", fitting.softmax, [*ENDS, "tall-uneven", *NEAR_SQUARE]),
    "poisson": Job("Python", fitting.poisson, [*ENDS, "tall-uneven", "broad"]),
    "huber": Job("Python", fitting.huber, ENDS),
    "sgd": Job("Python", fitting.sgd, USUAL),
    "selection": Job("Python", fitting.selection, ["small", "medium"]),
    "predict": Job("Python", fitting.prediction, USUAL),
    "elastic-net": Job("Python", fitting.elastic_net, CLEAN),
    "logistic-lambda": Job(
        "Python", fitting.logistic_lambda, ["small", "medium", "very-wide", *NEAR_SQUARE]
    ),
    "levels-linear": Job("Python", terms.levels_linear, ["levels", "few-rows-a-level"]),
    "levels-logistic": Job("Python", terms.levels_logistic, ["levels", "few-rows-a-level"]),
    "levels-poisson": Job("Python", terms.levels_poisson, ["levels"]),
    "levels-lambda": Job("Python", terms.levels_lambda, ["few-rows-a-level"]),
    "splines": Job("Python", terms.splines, ENDS),
    "formulas": Job("Python", terms.formulas, ENDS),
    "improve": Job("Python", terms.improve, ["small", "medium"]),
    "descend": Job("Python", terms.descend, ["small"]),
    "basins": Job("Python", surfaces.basins, ["small"]),
    "lasso-csv": Job("command line", commands.lasso, ENDS),
    "logistic-csv": Job("command line", commands.logistic, ["small", "tall", "levels"]),
    "softmax-csv": Job("command line", commands.softmax, ENDS),
    "poisson-csv": Job("command line", commands.poisson, ENDS),
    "huber-csv": Job("command line", commands.huber, ENDS),
    "splines-csv": Job("command line", commands.splines, ENDS),
    "improve-csv": Job("command line", commands.improve, ["medium"]),
    "descend-command": Job("command line", commands.descend, ["small"]),
    "fit-csv": Job("command line", commands.fit_csv, USUAL),
    "predict-csv": Job(
        "command line", commands.predict_csv, ["small", "tall", "very-wide", "messy"]
    ),
    "start": Job("window", window.start, ["small"]),
    "contours-of-100k": Job("window", window.contours, ["tall"]),
    "drag-alpha": Job("window", window.drag_alpha, ["tall"]),
    "drag-point": Job("window", dragging.point, ["small"]),
    "drag-class": Job("window", dragging.point_of_a_class, ["small"]),
    "drag-start": Job("window", surfaces.start, ["small"]),
    "drag-long-run": Job("window", surfaces.start_of_a_long_run, ["small"]),
    "frame": Job("window", window.frame_while_training, ["tall"]),
    "scrub": Job("window", window.scrub, ["tall"]),
    "twenty-runs": Job("window", window.twenty_runs, ["tall"]),
    "explore": Job("window", exploring.redraw, ["tall"]),
    "comparisons": Job("window", window.comparisons, ["tall"]),
    "project": Job("window", window.project, ["tall"]),
    "stop": Job("window", window.stop, ["tall"]),
    "longest-pause": Job(
        "window", pauses.longest, ["small", "tall", "wide", "very-wide", "messy", "levels"]
    ),
    "crash-copy": Job("window", window.crash_copy, ["small"]),
    "type-surface": Job("window", features.type_surface, ["small"]),
    "scene": Job("window", features.scene, ["small"]),
    "window-lasso": Job("window", features.lasso, ["tall"]),
    "window-softmax": Job("window", features.softmax, ["tall"]),
    "window-poisson": Job("window", features.poisson, ["tall"]),
    "window-huber": Job("window", features.huber, ["tall"]),
    "window-levels": Job("window", features.many_levels, ["levels"]),
    "add-term": Job("window", features.add_term, ["tall"]),
    "window-improve": Job("window", features.improve, ["medium"]),
    "scale-time": Job("command line", scale.time_growth, ["tall"], by_default=False),
    "scale-memory": Job("command line", scale.peak_memory, ["tall"], by_default=False),
    "capped-fit": Job("command line", scale.capped_fit, ["tall"], by_default=False),
    "capped-logistic": Job("command line", scale.capped_logistic, ["tall"], by_default=False),
    "predict-memory": Job("command line", scale.predict_memory, ["tall"], by_default=False),
    "capped-window": Job("window", scale.capped_window, ["tall"], by_default=False),
}
