"""The cost along the step at the playhead, which is what a line search looks at."""

from functools import partial

import numpy as np

from gdviz.modelling.display.anatomy import Profile, profile_at
from gdviz.modelling.display.labels import in_symbols_of
from gdviz.modelling.surfaces.surface import as_surface
from gdviz.ui.plots.legend import Key
from gdviz.ui.plots.plot import Plot
from gdviz.ui.state.jobs.at_playhead import AtPlayhead
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme

_CLOSE = 1e-3
"""Costs that differ by a smaller share would need long ticks to tell them apart."""
_ACROSS = {
    "s": ("s, in θ + s·d", "How far along the direction d. The line search chooses it."),
    "α": ("α, in θ − α·∇J", "Where each α would land this step."),
    "": ("share of the step", "0 is θ at the playhead, and 1 is the next θ."),
}


class LinePlot(Plot):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Cost along the step")
        self._workspace = workspace
        self._profile = AtPlayhead(workspace, profile_at, self.redraw)
        self._drawn: object = None
        self.line, self.marks, self.lowest = self.curve(), self.markers(2), self.markers(1)
        self.finish()

    def follow(self) -> None:
        if self._drawn != self._workspace.playback.iteration:
            self.redraw()

    def redraw(self) -> None:
        self._drawn = self._workspace.playback.iteration if self.isVisible() else None
        profile = self._profile.get(self._workspace.runs.current if self.isVisible() else None)
        self.view.childGroup.setVisible(profile is not None)
        if profile is None:
            self.title.setText(self._profile.placeholder or "There is no step yet")
        else:
            self._show(profile)

    def _show(self, profile: Profile) -> None:
        workspace, lengths, step = self._workspace, profile.lengths, profile.step
        colour = theme().run_colour(workspace.runs.current_colour())
        ink, size = theme().colours.text, theme().scale
        own, good = partial(in_symbols_of, step.run), theme().colours.good
        above = workspace.display.views.above_optimum and not as_surface(step.run)
        gaps = np.where(np.abs(profile.gaps) < 1e250, profile.gaps, np.nan)
        ends = np.abs(lengths[:, None] - [0, profile.taken]).argmin(axis=0)
        heights, up = (gaps, "J − J*") if above else (gaps + step.run.reference.optimum.value, "J")
        if np.nanmax(gaps) - np.nanmin(gaps) < _CLOSE * abs(heights[ends[0]]):
            heights, up = gaps - gaps[ends[0]], "change in J"
        # A lowest point at an edge is only where the picture stops.
        low = int(np.nanargmin(heights))
        inside = [low] if 0 < low < len(lengths) - 1 and not profile.is_noise else []
        self.line.setData(lengths, heights, pen=theme().pen(ink, 1.8), connect="finite")
        points = np.column_stack([lengths, heights])
        self.marks.show_marks(points[ends], 11 * size, [ink, colour])
        self.lowest.show_marks(points[inside], 19 * size, None, pen=theme().pen(good, 1.8))
        keys = [Key(own("θ"), ink, "o")]
        keys += [Key(own("next θ"), colour, "o")] if np.isfinite(heights[ends[1]]) else []
        keys += [Key("lowest on the line", good, "ring")] if inside else []
        self.legend.show_keys(keys)
        across, tip = map(own, _ACROSS[profile.measure])
        tips = tip, own("The cost on the line through θ and the next θ.")
        self.name_axes(across, own(up), tips)
        noise = ": only rounding" if profile.is_noise else ""
        last = step.run.steps.last_iteration
        if step.iteration + 1 < last <= workspace.playback.iteration and not noise:
            noise = ": the rest is rounding"
        self.title.setText(f"Cost along step {step.iteration:,}{noise}")
        self.frame(lengths, heights, margin=0.1)
