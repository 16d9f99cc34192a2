"""How the run ended, in plain words, beside its remedies."""

from collections.abc import Sequence
from functools import partial

from gdviz.modelling.advice.remedies import Remedy, shortcuts
from gdviz.modelling.display.labels import in_symbols_of, run_name
from gdviz.modelling.settings import Settings
from gdviz.ui.state.messages.notice import Choice, Notice, Tone
from gdviz.ui.state.trainer import State
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.banner import Banner

_TONES: dict[str | None, Tone] = {"converged": "good", "diverged": "bad"}
_INVITATION = (
    "Press Train. Each step moves θ downhill on the map of the cost, from the start ○ toward "
    "the optimum ★, and the error falls as it goes."
)
_SLOW = "Steps are slow on a problem of this size. The optimum is already known."
_QUESTION = "What do the plots say?"


class VerdictBar(Banner):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Verdict", closable=False)
        self._workspace = workspace
        workspace.trainer.judged.connect(self._show)
        workspace.playback.toggled.connect(self._show)
        workspace.display.changed.connect(self._show)
        workspace.runs.unlisted_changed.connect(self._show)
        workspace.document.kept_changed.connect(self._show)

    def _show(self) -> None:
        workspace = self._workspace
        trainer, run, playback = workspace.trainer, workspace.runs.current, workspace.playback
        state, judgement, display = trainer.state, trainer.judgement, workspace.display
        comparing = any(workspace.runs.belongs(kept.run) for kept in workspace.document.kept)
        if state is State.FAILED:
            kept = " The plots show the last settings that worked." if run else ""
            history = workspace.document.history
            undo = [("Undo", history.undo)] if history.can_undo else []
            self.post(Notice(trainer.error + kept, "bad", undo))
        elif state is State.WAITING:
            self.post(Notice(trainer.error))
        elif run is None or state is State.PREPARING:
            self.post(Notice("Preparing… The last run is still on show." if run else "Preparing…"))
        elif workspace.display.views.tab == "Scalings":
            withheld = "verdict" in display.views.hidden
            self.post(Notice(_QUESTION if withheld else workspace.runs.unlisted_summary))
        elif state is State.UNTRAINED:
            self.post(Notice(in_symbols_of(run, _INVITATION)))
        elif playback.paused and playback.iteration < run.steps.last_iteration:
            forks = run.alpha and display.shows("alpha")
            fork = ", or change α to go on from here with it" if forks else ""
            self.post(Notice(f"Paused. Step with ← and →{fork}."))
        elif state is State.TRAINING or (playback.playing and not comparing):
            fit, text = workspace.runs.fit, f"Training: {run_name(run)}."
            is_free = state is State.TRAINING and display.views.controls is None
            if quicker := shortcuts(fit) if fit and is_free else []:
                self.post(Notice(f"{text} {_SLOW}", choices=self._choices(quicker)))
            else:
                self.post(Notice(f"{text}    {in_symbols_of(run, run.formula)}"))
        elif "verdict" in display.views.hidden:
            self.post(Notice(f"The run has ended. {_QUESTION}"))
        elif judgement.text:
            if display.views.controls is not None:
                # Advice would be on controls that the scene leaves out, or answer a later scene.
                of_the_model = run.solver.is_exact or judgement.poor_model
                # On a surface, the second sentence says what kind of place the run is in.
                first = judgement.text.split(". ")[: 1 if workspace.runs.fit else 2]
                ending = judgement.text if of_the_model else ". ".join(first)
                judgement = judgement._replace(text=f"{ending.rstrip('.')}.", remedies=())
            tone = "warning" if judgement.poor_model else _TONES.get(run.outcome, "warning")
            whose = f"{run_name(run)}. " if len(workspace.runs.played()) > 1 else ""
            self.post(Notice(whose + judgement.text, tone, self._choices(judgement.remedies)))

    def _choices(self, remedies: Sequence[Remedy]) -> list[Choice]:
        return [(label, partial(self._cure, cure)) for label, cure in remedies]

    def _cure(self, settings: Settings) -> None:
        self._workspace.editor.apply(settings, "remedy")
        self._workspace.controls.train()
