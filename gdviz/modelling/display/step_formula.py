"""A run's formula as it holds for its own cost and schedule: in LaTeX, and in plain text."""

from gdviz.core.solvers.schedules import SCHEDULES
from gdviz.modelling.display.labels import in_symbols_of
from gdviz.modelling.runs.run import FitRun, Run
from gdviz.support.words import figure

_MOST_ROWS = 3


def step_formula(run: Run) -> tuple[str, str]:
    if run.solver_name == "normal" and isinstance(run, FitRun):
        return _normal_equation(run)
    latex = r";\quad ".join(filter(None, [run.solver.definitions, run.solver.latex]))
    schedule = SCHEDULES[run.options.schedule]
    if latex and run.options.schedule != "constant":
        rule = latex.replace(r"\alpha", r"\alpha_t")
        latex = rf"\alpha_t = {schedule.latex};\quad {rule}" if schedule.latex else ""
    return in_symbols_of(run, latex), in_symbols_of(run, run.formula)


def _normal_equation(run: FitRun) -> tuple[str, str]:
    problem, left, plain = run.problem, r"X^\top X", "XᵀX"
    weights = [figure(weight, 3) for weight in problem.factors.tolist()]
    if problem.dataset.design.intercept:
        weights.insert(0, "0")
    if problem.lam:
        latex, text = _diagonal(weights)
        left, plain = rf"{left} + \lambda {latex}", f"{plain} + λ·{text}"
    if run.reference.nullity:
        # There is no inverse.
        return rf"\left({left}\right)\theta = X^\top y", f"({plain})θ = Xᵀy"
    return rf"\theta = \left({left}\right)^{{-1}} X^\top y", f"θ = ({plain})⁻¹Xᵀy"


def _diagonal(weights: list[str]) -> tuple[str, str]:
    if set(weights) == {"1"}:
        return "I", "I"
    if len(weights) > _MOST_ROWS:
        alike = len(set(weights[1:])) == 1
        weights = [weights[0], weights[1] if alike else "wⱼ", "…"]
    cells = [{"wⱼ": "w_j", "…": r"\ddots"}.get(weight, weight) for weight in weights]
    rows = (" & ".join(x if i == j else "" for j in range(len(cells))) for i, x in enumerate(cells))
    matrix = r" \\ ".join(rows)
    return rf"\begin{{bmatrix}} {matrix} \end{{bmatrix}}", f"diag({', '.join(weights)})"
