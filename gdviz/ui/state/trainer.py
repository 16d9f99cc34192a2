"""Keeps the current run in step with the settings."""

import time
from dataclasses import replace
from enum import Enum, auto
from functools import partial
from itertools import islice

from PySide6.QtCore import QObject, QTimer, Signal

from gdviz.modelling.advice.judging import Judgement, judgements
from gdviz.modelling.data.edited import TooFewPoints
from gdviz.modelling.edits import generic
from gdviz.modelling.runs.run import Run
from gdviz.modelling.runs.step import cut_short
from gdviz.modelling.setting import Stage
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support.errors import GdvizError
from gdviz.ui.state.jobs.worker import Job, Worker
from gdviz.ui.state.playback import END, Playback

# A run that ends this soon is shown whole. A longer one is shown while it grows.
_SECONDS_BEFORE_STREAMING = 0.015
_SECONDS_BEFORE_STREAMING_A_DRAG = 0.1
# Rather than lag, a drag goes on with the beginning of a run that is past both of these.
_STEPS_OF_A_LONG_RUN, _SECONDS_OF_A_LONG_RUN = 1001, 0.01
_MILLISECONDS_BETWEEN_RUNS = 30
_MILLISECONDS_UNTIL_LATE = 200


class State(Enum):
    PREPARING = auto()
    """There is no run yet, or that of the settings is so late that the last one is disowned."""
    UNTRAINED = auto()
    """The run holds only its start, as the user has not asked for more."""
    TRAINING = auto()
    ENDED = auto()
    WAITING = auto()
    """A drawing has too few points for a run."""
    FAILED = auto()
    """The settings give no run. The one on show is that of the last settings that did."""


def ready_to_draw(run: Run) -> Run:
    """With the slow facts that plots ask for worked out here, and not on the GUI thread."""
    with run.problem.blas():
        _ = run.reference.curvature.axes, run.reference.steepest, run.problem.parameter_names
    return run


def _same_training(first: Settings, second: Settings) -> bool:
    return first.key(Stage.RUN) == second.key(Stage.RUN)


class Trainer(QObject):
    run_changed = Signal()
    judged = Signal()

    def __init__(self, parent: QObject, worker: Worker, playback: Playback) -> None:
        super().__init__(parent)
        self._worker, self._playback = worker, playback
        self._study: Study | None = None
        self._settings = Settings()
        self.run: Run | None = None
        self.trained = False
        """False until the user first asks. Until then `run` holds only its start."""
        self.error = ""
        """Why the settings give no run."""
        self.judgement = Judgement()
        self._pending = self._replay = self._dragging = False
        # Without this pause, a steady drag would cancel every run before it was seen.
        self._pause = QTimer(self, singleShot=True, interval=_MILLISECONDS_BETWEEN_RUNS)
        self._pause.timeout.connect(self._submit)
        self._late = self._waiting = False
        self._deadline = QTimer(self, singleShot=True, interval=_MILLISECONDS_UNTIL_LATE)
        self._deadline.timeout.connect(self._mark_late)
        playback.toggled.connect(self._hold)

    @property
    def state(self) -> State:
        if self.error:
            return State.WAITING if self._waiting else State.FAILED
        if self.run is None or self._late:
            return State.PREPARING
        if not self.trained:
            return State.UNTRAINED
        return State.TRAINING if self.run.outcome is None else State.ENDED

    @property
    def busy(self) -> bool:
        return self._pending or "train" in self._worker.jobs

    @property
    def recording(self) -> bool:
        return self.trained and self.busy

    @property
    def stoppable(self) -> bool:
        return self.busy or self._playback.position != END

    @property
    def result(self) -> Run | None:
        """The current run, once it has ended and if it is that of the settings."""
        return self._of_the_settings if self.trained and not self.busy and not self.error else None

    @property
    def _of_the_settings(self) -> Run | None:
        """The current run, if it is that of the settings."""
        return self.run if self.run and generic(self.run.settings) == self._settings else None

    @property
    def so_far(self) -> Run | None:
        """The result or, in mid-run, as much of it as there is."""
        run = self._of_the_settings if self.trained and not self.error else None
        return self.result or (cut_short(run, END) if run and run.outcome is None else None)

    def reset(self, study: Study, settings: Settings, run: Run | None, preview: Run | None) -> None:
        self._study, self._settings, self.trained = study, settings, run is not None
        self._abandon()
        self.run, self.error = run or preview, ""
        self._judge()
        if self.run is None:
            self._request()

    def take(self, settings: Settings, run: Run) -> None:
        """Make a run that has already ended the current one."""
        self._abandon()
        self._settings, self.trained = settings, True
        self._finished(run)
        self._playback.seek(END)

    def follow(self, settings: Settings) -> None:
        run, before, self._settings = self._of_the_settings, self._settings, settings
        if run and run.outcome and not self.busy and _same_training(before, settings):
            self.run = replace(run, settings=settings.changed(solver=run.settings.solver))
            self.run_changed.emit()
            self._judge(self.judgement._replace(remedies=()))
            return
        self.trained |= settings.key(Stage.DATASET) == before.key(Stage.DATASET)
        forks = bool(settings.alpha_changes) and settings.alpha_changes != before.alpha_changes
        self._request()
        if not (forks or self._dragging):
            self._playback.seek(END)

    def set_dragging(self, dragging: bool) -> None:
        """For a drag that waits for each run before it asks for the next, and sets the playhead.

        Runs then begin at once, and get only their shortest verdict until it ends.
        """
        self._dragging = dragging
        if dragging:
            self._playback.seek(END)
        elif not self.busy and not self.error:
            self._judge()

    def train(self, replay: bool = True) -> None:
        """Train afresh and, with `replay`, play the run from its start."""
        if self._study:
            # A change of settings has just begun the same run, as on the way to a scene.
            begun = self.recording and self._of_the_settings is None
            self.trained, self._replay = True, replay
            if not begun:
                self._request()

    def begin(self) -> None:
        """Train, unless that has been asked for before."""
        if self._study and not self.trained:
            self.trained = True
            self._request()

    def stop(self) -> None:
        """End the run where the playhead is, since that is as far as it seems to have come."""
        run, at, busy = self._of_the_settings, self._playback.iteration, self.busy
        self._abandon()
        if run:
            self._finished(cut_short(run, at))
        elif busy:
            self._failed(GdvizError("Stopped before training began."))
        self._playback.seek(END)

    def close(self) -> None:
        self._abandon()

    def _abandon(self) -> None:
        self._pending = self._replay = False
        self._pause.stop()
        self._mark_on_time()
        self._worker.cancel("train", "verdict")

    def _request(self) -> None:
        self._pending, self.judgement = True, self.judgement._replace(remedies=())
        self._worker.cancel("verdict")
        if not self._deadline.isActive():
            self._deadline.start()
        if self._dragging or not self._pause.isActive():
            self._submit()
        self.judged.emit()

    def _mark_late(self) -> None:
        self._late, self.judgement, self.error = True, Judgement(), ""
        self.judged.emit()

    def _mark_on_time(self) -> None:
        self._late = False
        self._deadline.stop()

    def _submit(self) -> None:
        if not (self._pending and self._study):
            return
        self._pending = False
        self._pause.start()
        work = partial(self._work, self._study, self._settings, self.trained)
        # A large factorisation cannot be interrupted, and the next run must not wait for it.
        self._worker.submit("train", "Preparing", work, self._finished, self._failed, threads=3)

    def _work(self, study: Study, settings: Settings, trained: bool, job: Job) -> Run:
        run = ready_to_draw(study.plan(settings, job.progress))
        wait = _SECONDS_BEFORE_STREAMING_A_DRAG if self._dragging else _SECONDS_BEFORE_STREAMING
        show_at = time.perf_counter() + wait

        def progress(stage: str, share: float) -> None:
            nonlocal show_at
            steps = run.steps
            long = len(steps) > _STEPS_OF_A_LONG_RUN and steps.seconds[-1] > _SECONDS_OF_A_LONG_RUN
            if len(steps) and show_at < END and (long or time.perf_counter() > show_at):
                show_at = END
                job.post(partial(self._show, run))
            job.progress(stage, share)

        return run.train(progress) if trained else run.at_start(job.progress)

    def _show(self, run: Run) -> None:
        self.run, self.error, self.judgement = run, "", Judgement()
        self._mark_on_time()
        self.run_changed.emit()
        self.judged.emit()
        if self._replay and not self._pending:
            self._replay = False
            self._playback.play(0)
        self._playback.watch()

    def _finished(self, run: Run) -> None:
        self._show(run)
        self._judge()

    def _failed(self, error: GdvizError) -> None:
        self.error, self._replay = str(error), False
        self._mark_on_time()
        self._waiting = isinstance(error, TooFewPoints)
        if self._waiting:
            self.run = None
        elif self.run and self.run.outcome is None:
            self.run = self.run.with_steps(self.run.steps, "stopped")
        self.run_changed.emit()
        self.judged.emit()

    def _judge(self, meanwhile: Judgement | None = None) -> None:
        run, study = self.run, self._study

        def say(judgement: Judgement) -> None:
            self.judgement = judgement
            self.judged.emit()

        say(meanwhile or Judgement())
        if not (run and study and self.trained) or self._pending:
            return

        most = 1 if self._dragging else None

        def work(job: Job) -> None:
            for judgement in islice(judgements(study, run, job.progress), most):
                job.post(partial(say, judgement))

        self._worker.submit("verdict", "Looking for remedies", work, lambda _: None)

    def _hold(self) -> None:
        # A job that has shown nothing yet goes on, so that a change made while paused appears.
        shown = self._of_the_settings is not None and self._of_the_settings.outcome is None
        self._worker.hold("train", self._playback.paused and shown)
