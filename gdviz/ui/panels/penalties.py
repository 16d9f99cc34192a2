"""The editable column of penalty weights, for any table with a row per parameter."""

import math

from gdviz.modelling.runs.run import FitRun
from gdviz.support.errors import GdvizError
from gdviz.support.words import figure
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import clipped
from gdviz.ui.widgets.lazy_table import Field
from gdviz.ui.widgets.number_box import typed_number


def penalty_field(workspace: Workspace, run: FitRun) -> Field:
    first, terms = int(run.problem.dataset.design.intercept), run.problem.dataset.term_names

    def term(row: int) -> int:
        """−1 for an intercept. A term has one weight, in the scores of all the classes."""
        return row % (first + len(terms)) - first

    def edit(row: int, text: str) -> None:
        if term(row) < 0:
            return
        problem, settings = run.problem, workspace.document.settings
        # An added penalty becomes the user's own, so that only the edited cell changes.
        shown = (
            zip(terms, problem.factors.tolist(), strict=True)
            if problem.added
            else settings.penalties
        )
        if math.isnan(typed_number(text)):
            message = f"A penalty weight cannot be “{clipped(text)}”. Type a number, such as 2."
            workspace.messages.complain(GdvizError(message))
            return
        name, weights, groups = terms[term(row)], dict(shown), problem.dataset.term_groups
        # A term's own weight comes after its group's, which even a 1 must then override.
        weights.pop(name, None)
        weights[name] = typed_number(text)
        grouped = {terms[at] for x in weights for at in groups.get(x, ()) if terms[at] != x}
        penalties = tuple(pair for pair in weights.items() if pair[1] != 1 or pair[0] in grouped)
        # A weight multiplies λ, so at λ = 0 nothing would happen.
        workspace.editor.change(penalties=penalties, lam=settings.lam or problem.lam or 1.0)

    def text(row: int) -> str:
        return "none" if term(row) < 0 else figure(run.problem.factors[term(row)], 6)

    return Field("Penalty × ✎", text, letters=8, numeric=True, edit=edit)
