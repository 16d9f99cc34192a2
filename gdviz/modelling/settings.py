"""Everything that a user chooses about a fit. A table and Settings determine a run."""

import math
import zlib
from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_type_hints

import msgspec

from gdviz.core.rows.scaling import SCALINGS
from gdviz.core.solvers import SOLVERS
from gdviz.core.solvers.schedules import SCHEDULES
from gdviz.modelling.families import FAMILIES
from gdviz.modelling.improvement import Improvement
from gdviz.modelling.setting import LARGEST, Setting, Stage
from gdviz.modelling.table_settings import Edits, Generator
from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_DEGREE, MAX_FOLDS, MAX_ITERATIONS

USUAL_STEPS = 10_000

_MISSING = {"drop": "Drop the row", "mean": "Use the mean", "fill": "Fill and mark"}
DATASET, SEARCH, PROBLEM, RUN, MODEL = Stage


def _labels(registry: Mapping[str, Any]) -> dict[str, str]:
    return {name: part.label for name, part in registry.items()}


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    target: Annotated[
        str | None, Setting(DATASET, "Target", "what to predict (default: a guess)", metavar="COL")
    ] = None
    features: Annotated[
        tuple[str, ...] | None,
        Setting(
            DATASET,
            "Features",
            "what to predict it from (default: every usable column; with none, only the terms)",
            metavar="COL",
        ),
    ] = None
    where: Annotated[
        tuple[str, ...],
        Setting(
            DATASET,
            "Conditions on the rows",
            'use only the rows that meet these, such as "price < 500001 and town != North"',
            metavar="CONDITION",
        ),
    ] = ()
    exclude_rows: Annotated[
        tuple[int, ...],
        Setting(
            DATASET,
            "Excluded rows",
            "leave out these rows, counted from 1 below the header",
            low=1,
            high=10**15,
            subject="The number of an excluded row",
        ),
    ] = ()
    terms: Annotated[
        tuple[str, ...],
        Setting(
            DATASET,
            "Terms",
            "add terms, such as log(area), price/area, bmi>30, bmi*smoker, spline(age) or "
            "month(date)",
            flag="term",
            metavar="SPEC",
        ),
    ] = ()
    reference: Annotated[
        tuple[tuple[str, str], ...],
        Setting(
            DATASET,
            "Reference level",
            "the level that a category's others are compared with (default: the first)",
            metavar="COL=LEVEL",
        ),
    ] = ()
    pool: Annotated[
        int,
        Setting(
            DATASET,
            "Pool rare levels",
            "levels with fewer training rows than this share one term",
            high=10**9,
            subject="The number of rows below which levels are pooled",
        ),
    ] = 0
    log_target: Annotated[
        bool,
        Setting(
            DATASET,
            "Log target",
            "fit the target's logarithm; predictions and errors stay in its own units",
        ),
    ] = False
    limits: Annotated[
        tuple[float, ...] | None,
        Setting(
            DATASET, "Limits", "keep predictions between two numbers, the lower first", metavar="X"
        ),
    ] = None
    task: Annotated[
        str,
        Setting(
            DATASET,
            "Task",
            "the kind of model; auto goes by the target",
            {"auto": "By the target", **_labels(FAMILIES)},
        ),
    ] = "auto"
    positive: Annotated[
        str | None,
        Setting(
            DATASET,
            "Positive class",
            "of two classes, the one whose probability is predicted (default: the second)",
            metavar="LABEL",
        ),
    ] = None
    delta: Annotated[
        float | None,
        Setting(
            DATASET,
            "Huber δ",
            "for huber: a row further than this from the fit, in the target's units, is "
            "down-weighted (default: 1.345 robust spreads of the residuals)",
            low=1 / LARGEST,
            subject="δ (delta)",
        ),
    ] = None
    degree: Annotated[
        int,
        Setting(
            DATASET, "Degree", "add powers and products up to this degree", low=1, high=MAX_DEGREE
        ),
    ] = 1
    intercept: Annotated[
        bool,
        Setting(
            DATASET, "Intercept θ₀", "fit no constant term", flag="no-intercept", place="model"
        ),
    ] = True
    missing: Annotated[
        str,
        Setting(
            DATASET,
            "Missing values",
            "drop rows with a blank number; use its column's mean; or fill: also mark the blanks, "
            "and count unseen levels as average, so that every row is scored",
            _MISSING,
            subject="The treatment of missing values",
        ),
    ] = "drop"
    holdout: Annotated[
        float,
        Setting(
            DATASET,
            "Hold out",
            "the share of rows to keep back as a test",
            high=1,
            step=0.1,
            place="model",
            subject="The hold-out share",
        ),
    ] = 0.0
    improve: Annotated[
        bool,
        Setting(
            PROBLEM,
            "Improve",
            "choose terms, the target's transform, filling and the penalty by cross-validation",
        ),
    ] = False
    select: Annotated[
        str | None,
        Setting(
            PROBLEM, "Selection", "choose the features by forward selection", {"forward": "Forward"}
        ),
    ] = None
    after_selection: Annotated[
        bool, Setting(PROBLEM, "After selection", "the features were selected earlier")
    ] = False

    scaling: Annotated[
        str, Setting(SEARCH, "Scaling", "how each term is scaled", _labels(SCALINGS))
    ] = "standard"
    lam: Annotated[
        float | Literal["auto"] | None,
        Setting(
            PROBLEM,
            "Penalty λ",
            "the size of the penalty; auto is by cross-validation (default: 0, unless the cost "
            "needs more to have an optimum)",
            flag="lambda",
            subject="λ (lambda)",
        ),
    ] = None
    penalties: Annotated[
        tuple[tuple[str, float], ...],
        Setting(
            SEARCH,
            "Penalty weight",
            "multiply lambda by W for a term, or for all those of a category or a SPEC",
            flag="penalty",
            metavar="TERM=W",
        ),
    ] = ()
    l1_ratio: Annotated[
        float,
        Setting(
            SEARCH,
            "L1 ratio",
            "the lasso's share of the penalty: 0 is ridge, 1 the lasso, between is an elastic net",
            high=1,
            includes_high=True,
            step=0.1,
            subject="The L1 ratio",
            metavar="R",
        ),
    ] = 0.0
    folds: Annotated[
        int,
        Setting(
            SEARCH,
            "Folds",
            "the folds of cross-validation",
            low=2,
            high=MAX_FOLDS,
            place="model",
            subject="The number of folds",
        ),
    ] = 5

    solver: Annotated[
        str | None,
        Setting(
            RUN, "Solver", "how to train (default: the exact one)", _labels(SOLVERS), metavar="NAME"
        ),
    ] = None
    alpha: Annotated[
        float | Literal["auto"],
        Setting(RUN, "Step size α", "the learning rate; auto is from the curvature"),
    ] = "auto"
    alpha_changes: Annotated[
        tuple[tuple[int, float], ...],
        Setting(
            RUN,
            "Changes of α",
            "change alpha from a step on",
            high=MAX_ITERATIONS,
            flag="alpha-change",
            metavar="STEP=X",
            subject="The step at which α changes",
        ),
    ] = ()
    schedule: Annotated[
        str | None,
        Setting(
            RUN,
            "Schedule",
            "how alpha shrinks (default: inverse for sgd, step for rmsprop, else constant)",
            _labels(SCHEDULES),
        ),
    ] = None
    start: Annotated[
        tuple[float, ...] | None,
        Setting(
            RUN,
            "Start θ",
            "the first theta, in scaled units (default: zeros, but for poisson's intercept)",
        ),
    ] = None
    max_iter: Annotated[
        int | Literal["auto"],
        Setting(
            RUN,
            "Step limit",
            "the iteration limit; auto raises it where descent needs a few seconds more",
            low=1,
            high=MAX_ITERATIONS,
            step=1000,
            subject="The iteration limit",
        ),
    ] = USUAL_STEPS
    momentum: Annotated[
        float,
        Setting(
            RUN,
            "Memory β",
            "beta, the share of the last steps that is kept",
            high=1,
            step=0.01,
            place="solver",
            subject="The momentum β",
        ),
    ] = 0.9
    batch_size: Annotated[
        int,
        Setting(
            RUN, "Batch size", "the rows in a batch", low=1, high=10**9, step=8, place="solver"
        ),
    ] = 32
    decay: Annotated[
        float, Setting(RUN, "Decay", "alpha halves in 1/decay steps", step=0.001, place="solver")
    ] = 0.002
    cosine_steps: Annotated[
        int | None,
        Setting(
            RUN,
            "Length of the cosine",
            "the step at which the cosine schedule reaches 0 (default: the iteration limit)",
            low=1,
            high=MAX_ITERATIONS,
        ),
    ] = None
    seed: Annotated[
        int,
        Setting(
            lambda settings: DATASET if settings.holdout else SEARCH,
            "Seed",
            "for hold-out rows, folds and batches",
            high=2**63 - 1,
            place="model",
        ),
    ] = 0

    threshold: Annotated[
        float | None,
        Setting(
            MODEL,
            "Threshold",
            "also predict a class: the positive one, from this probability up",
            high=1,
            includes_high=True,
            step=0.01,
            metavar="P",
        ),
    ] = None
    robust_errors: Annotated[
        bool,
        Setting(
            MODEL,
            "Robust errors",
            "standard errors that hold where the spread varies from row to row (HC3)",
        ),
    ] = False

    edits: Annotated[
        Edits | None,
        Setting(DATASET, "Edits", "rows moved, added and deleted by hand", is_option=False),
    ] = None
    generator: Annotated[
        Generator | None,
        Setting(DATASET, "Generator", "synthetic rows in place of the file's", is_option=False),
    ] = None
    formula: Annotated[
        str | None,
        Setting(DATASET, "Formula", "f(x) or f(x, y), in place of the table", is_option=False),
    ] = None
    improvement: Annotated[
        Improvement | None,
        Setting(PROBLEM, "Improvement", "how the terms were found", is_option=False),
    ] = None

    def changed(self, **changes: Any) -> "Settings":
        return msgspec.structs.replace(self, **changes)

    def key(self, stage: Stage) -> tuple[object, ...]:
        """Equal for settings that give the same results up to a stage."""
        declared = zip(msgspec.structs.astuple(self), SETTINGS.values(), strict=True)
        return tuple(
            [value if setting.stage_in(self) <= stage else None for value, setting in declared]
        )

    @property
    def checksum(self) -> int:
        """Of all that the optimum depends on, to tell whether a recorded error still holds."""
        bare = self.changed(improvement=None, positive=None)
        return zlib.crc32(msgspec.json.encode(bare.key(PROBLEM)))

    @property
    def nested_metrics(self) -> dict[str, float] | None:
        """The errors on new rows of the search that found these very settings."""
        found = self.improvement
        holds = found and found.cv_metrics and found.checksum == self.checksum
        if not (found and holds):
            return None
        # The search counted its mistakes at a probability of a half.
        halved = self.threshold in (None, 0.5)
        return {key: x for key, x in found.cv_metrics if halved or key != "accuracy"}

    def checked(self) -> "Settings":
        """These settings, unless one of them is out of range."""
        for alpha in (self.alpha, *(alpha for _, alpha in self.alpha_changes)):
            if alpha != "auto" and not 0 < alpha < LARGEST:
                raise GdvizError(f"α (alpha) must be a number above 0, or auto, not {alpha:g}.")
        for name, default in zip(SETTINGS, self.__struct_defaults__, strict=True):
            if (value := getattr(self, name)) is not default:
                SETTINGS[name].check(value)
        for step, _ in self.alpha_changes:
            SETTINGS["alpha_changes"].check(step)
        for end in (min, max):
            SETTINGS["exclude_rows"].check(end(self.exclude_rows, default=1))
        for term, weight in self.penalties:
            if not 0 <= weight < LARGEST:
                raise GdvizError(f"The penalty weight of {term} must be from 0 up, not {weight:g}.")
        if not all(map(math.isfinite, self.start or ())):
            raise GdvizError("The start must be finite numbers, one for each θ.")
        limits = (-LARGEST, *(self.limits or (0.0, 1.0)), LARGEST)
        if len(limits) != 4 or not limits[0] <= limits[1] < limits[2] <= limits[3]:
            raise GdvizError("The limits must be two finite numbers, the lower one first.")
        for part in (self.edits, self.generator):
            if part:
                part.check()
        return self


SETTINGS: dict[str, Setting] = {
    name: hint.__metadata__[0]
    for name, hint in get_type_hints(Settings, include_extras=True).items()
}
"""A field that is not declared as a `Setting` fails here, and so cannot be left out of a key."""
