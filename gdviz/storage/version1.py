"""Version 1 of both formats, frozen as it was released, and its migration to version 2.

Nothing here may follow a change to the classes that gdviz works with.
"""

from typing import Any, Literal

import msgspec

_Outcome = Literal["converged", "iteration_limit", "diverged", "stalled", "stopped"]


class _Record(msgspec.Struct, forbid_unknown_fields=True):
    """Every field is required."""


class _Settings(_Record):
    target: str | None
    features: list[str] | None
    task: Literal["auto", "linear", "logistic"]
    degree: int
    intercept: bool
    missing: Literal["drop", "mean"]
    holdout: float
    select: Literal["forward"] | None
    after_selection: bool
    scaling: str
    lam: float | Literal["auto"]
    penalties: list[tuple[str, float]]
    folds: int
    solver: str | None
    alpha: float | Literal["auto"]
    alpha_changes: list[tuple[int, float]]
    start: list[float] | None
    max_iter: int
    momentum: float
    batch_size: int
    decay: float
    seed: int


class _Number(_Record, tag="number", tag_field="kind"):
    name: str
    centre: float
    fill: float | None
    low: float
    high: float
    mean: float


class _Category(_Record, tag="category", tag_field="kind"):
    name: str
    levels: list[str | None]


class _Term(_Record):
    name: str
    inputs: list[int]
    level: int | None
    weight: float
    coefficient: float
    standard_error: float | None
    theta: float
    shift: float
    scale: float


class _Model(_Record, rename={"lam": "lambda"}):
    format: str
    version: int
    task: Literal["linear", "logistic"]
    target: str
    classes: tuple[str, str] | None
    inputs: list[_Number | _Category]
    missing_values: list[str]
    bias: float
    intercept: float
    intercept_error: float | None
    theta0: float
    terms: list[_Term]
    source: str
    settings: _Settings
    solver: str
    alpha: float | None
    lam: float
    outcome: _Outcome
    verdict: str
    iterations: int
    cost: float
    distance: float | None
    rows_used: int
    rows_held_out: int
    metrics: dict[str, float]
    holdout_metrics: dict[str, float]
    notes: list[str]


class _Reading(_Record):
    encoding: str | None
    separator: str | None
    header_row: int | None
    decimal: Literal[".", ","] | None
    missing_values: list[str]
    kinds: list[tuple[str, Literal["number", "category", "date", "text"]]]
    sheet: str | None


class _Views(_Record):
    tab: Literal["Descent", "Scalings", "Overfitting", "Model", "Predict", "Data"]
    drawer: Literal["", "runs", "numbers"]
    plane: Literal["pair", "path", "curvature"]
    pair: tuple[str, str] | None
    hold_at_iterate: bool
    equal_axes: bool
    arrows: bool
    curvature_axes: bool
    above_optimum: bool
    against: Literal["iterations", "evaluations", "seconds"]
    log_x: bool
    log_y: bool
    fit: bool
    search: Literal["lambda", "degree", "features"]
    speed: int


class _Link(_Record):
    path: str
    relative_path: str
    crc32: int | None


class _Run(_Record):
    settings: _Settings
    outcome: _Outcome
    colour: int
    visible: bool
    label: str
    compared: bool


class _Project(_Record):
    format: str
    version: int
    table: str
    link: _Link | None
    reading: _Reading
    settings: _Settings
    current: _Run | int | None
    kept: list[_Run]
    views: _Views
    playhead: int | None


def upgrade_model(document: Any) -> Any:
    """What version 1 did not record is unknown. Predictions stay as they were."""
    msgspec.convert(document, _Model)
    # It gave standard errors only where the terms were independent.
    freedom = document["rows_used"] - len(document["terms"]) - document["settings"]["intercept"]
    added: dict[str, dict[str, Any]] = {
        "number": {"unit": None, "marked": False, "missing_codes": []},
        "category": {"fill": None, "pooled": [], "least_rows": 0},
    }
    return document | {
        "inputs": [spec | added[spec["kind"]] for spec in document["inputs"]],
        "settings": _upgrade_settings(document["settings"]),
        "chosen": [],
        "only_in_formulas": [],
        "log_factor": None,
        "renamed": {},
        "class_scores": [],
        "degrees_of_freedom": freedom if document["task"] == "linear" and freedom > 0 else None,
        "target_unit": None,
        "target_codes": [],
        "target_mean": None,
        "added_penalty": {},
        "delta": None,
        "cv_metrics": None,
        "error_quantiles": None,
        "background": None,
        "baseline_metrics": {},
        "holdout_baseline_metrics": {},
    }


def upgrade_project(document: Any) -> Any:
    msgspec.convert(document, _Project)
    runs = [run for run in (document["current"], *document["kept"]) if isinstance(run, dict)]
    for holder in (document, *runs):
        holder["settings"] = _upgrade_settings(holder["settings"])
    return document | {
        "reading": document["reading"] | {"rename": [], "keep_values": []},
        "shelved": [],
    }


def _upgrade_settings(settings: Any) -> Any:
    """λ was always a given one, even where it is 0."""
    return settings | {
        "where": [],
        "exclude_rows": [],
        "positive": None,
        "threshold": None,
        "robust_errors": False,
        "terms": [],
        "reference": [],
        "pool": 0,
        "log_target": False,
        "limits": None,
        "improve": False,
        "improvement": None,
        "delta": None,
        "l1_ratio": 0.0,
        "schedule": None,
        "cosine_steps": None,
        "edits": None,
        "generator": None,
        "formula": None,
    }
