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
    window,
)
from tests.benchmarks.job import Job, faster, within

USUAL = dict.fromkeys(["small", "tall", "wide", "very-wide", "messy"], faster(2))
CLEAN = {shape: target for shape, target in USUAL.items() if shape != "messy"}
NARROW = {shape: target for shape, target in USUAL.items() if shape != "wide"}

JOBS = {
    "descent": Job("Python", fitting.descent, CLEAN | {"tall": faster(200)}),
    "ridge": Job("Python", fitting.ridge, USUAL | {"tall": faster(4)}),
    "estimator": Job("Python", fitting.estimator, dict.fromkeys(CLEAN, faster(1))),
    "lambda": Job("Python", fitting.choose_lambda, USUAL | {"tall": faster(25)}),
    "lasso": Job("Python", fitting.lasso, CLEAN | {"tall": faster(12), "wide": faster(5)}),
    "logistic": Job("Python", fitting.logistic, USUAL),
    "softmax": Job("Python", fitting.softmax, {"small": faster(2), "tall": faster(3)}),
    "poisson": Job("Python", fitting.poisson, {"small": faster(2), "tall": faster(2)}),
    "huber": Job("Python", fitting.huber, {"small": faster(2), "tall": faster(3)}),
    "sgd": Job("Python", fitting.sgd, USUAL),
    "selection": Job("Python", fitting.selection, {"small": faster(2), "medium": faster(2)}),
    "predict": Job("Python", fitting.prediction, USUAL),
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
    "longest-pause": Job("window", pauses.longest, dict.fromkeys(USUAL, within(1))),
    "pause-levels": Job("window", pauses.with_many_levels, {"tall": within(1)}),
    "crash-copy": Job("window", window.crash_copy, {"small": within(1.1)}),
    "type-surface": Job("window", features.type_surface, {"small": within(2)}),
    "scene": Job("window", features.scene, {"small": within(2)}),
    "window-lasso": Job("window", features.lasso, {"tall": faster(2)}),
    "window-softmax": Job("window", features.softmax, {"tall": within(1)}),
    "window-poisson": Job("window", features.poisson, {"tall": within(1)}),
    "window-huber": Job("window", features.huber, {"tall": faster(2)}),
    "window-levels": Job("window", features.many_levels, {"tall": within(1)}),
    "add-term": Job("window", features.add_term, {"tall": faster(2)}),
    "window-improve": Job("window", features.improve, {"medium": within(1.5)}),
    "scale-time": Job("command line", scale.time_growth, {"tall": within(12)}, by_default=False),
    "scale-memory": Job("command line", scale.peak_memory, {"tall": within(2)}, by_default=False),
}
