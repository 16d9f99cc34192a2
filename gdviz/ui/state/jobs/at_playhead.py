"""Something about the step at the playhead: at once where that is quick, else in the background."""

from collections.abc import Callable
from typing import Generic, TypeVar

from gdviz.modelling.runs import replay
from gdviz.modelling.runs.run import Run
from gdviz.support.progress import Progress, silent
from gdviz.ui.state.jobs.derived import Derived
from gdviz.ui.state.workspace import Workspace

Value = TypeVar("Value")


class AtPlayhead(Generic[Value]):
    def __init__(
        self,
        workspace: Workspace,
        work: Callable[[Run, int, Progress], Value],
        arrived: Callable[[], None],
    ) -> None:
        self._workspace, self._work = workspace, work
        self._slow = Derived[tuple[Run, Value]](workspace.worker, "Working out the step", arrived)
        self._asked: object = None
        workspace.document.table_changed.connect(self.clear)
        workspace.cancelling.requested.connect(self._slow.cancel)

    @property
    def placeholder(self) -> str:
        return self._slow.placeholder

    def get(self, run: Run | None) -> Value | None:
        """While the playhead moves faster than the work, it is of a step a little before."""
        if run is None:
            self.clear()
            return None
        at, work = run.steps.until(self._workspace.playback.iteration).last_iteration, self._work
        if replay.is_quick(run, at):
            self.clear()
            return work(run, at, silent)
        if not (self._slow.busy and self._asked is run):
            self._asked = run
            self._slow.want((run, at, run.outcome), lambda p: (run, work(run, at, p)), keep=True)
        found = self._slow.value
        return found[1] if found and found[0] is run else None

    def clear(self) -> None:
        self._asked = None
        self._slow.clear()
