"""Keeps the current run in step with the settings."""

import time
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from gdviz.modelling.appraisal import appraise
from gdviz.modelling.edits import generic
from gdviz.modelling.errors import errors_of_optimum
from gdviz.modelling.remedies import Remedy, model_remedies, remedies
from gdviz.modelling.run import Run
from gdviz.modelling.settings import Settings
from gdviz.modelling.step import cut_short
from gdviz.modelling.study import Study
from gdviz.modelling.verdict import explain
from gdviz.support.errors import Cancelled, GdvizError
from gdviz.support.progress import Progress
from gdviz.ui.state.playback import END, Playback
from gdviz.ui.state.worker import Job, Worker

# A run that ends this soon is shown whole. A longer one is shown while it grows.
_SECONDS_BEFORE_STREAMING = 0.015
_MILLISECONDS_BETWEEN_RUNS = 30
_MILLISECONDS_OF_PATIENCE = 200


def planned(study: Study, settings: Settings, progress: Progress) -> Run:
    return warmed(study.plan(settings, progress))


def warmed(run: Run) -> Run:
    """The run, made so that the GUI thread can draw it without working anything slow out."""
    _ = run.objective.curvature, run.objective.steepest, run.problem.dataset.term_names
    return run


def at_start(run: Run) -> Run:
    """The run with only its start recorded."""

    def stop(stage: str, share: float) -> None:
        if stage == "Training":
            raise Cancelled

    return run.train(stop)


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
        """Why the settings give no run. `run` is then that of the last ones that did."""
        self.verdict = ""
        self.doubtful = False
        """Whether the verdict finds fault with the model that the run converged to."""
        self.remedies: list[Remedy] = []
        self._waiting = self._replay = False
        # Without this pause, a steady drag would cancel every run before it was seen.
        self._pause = QTimer(self, singleShot=True, interval=_MILLISECONDS_BETWEEN_RUNS)
        self._pause.timeout.connect(self._catch_up)
        self.behind = False
        """Whether the run of the settings is so late that the last one's verdict is withdrawn."""
        self._patience = QTimer(self, singleShot=True, interval=_MILLISECONDS_OF_PATIENCE)
        self._patience.timeout.connect(self._fall_behind)
        playback.toggled.connect(self._hold)

    @property
    def busy(self) -> bool:
        return self._waiting or "train" in self._worker.jobs

    @property
    def recording(self) -> bool:
        return self.trained and self.busy

    @property
    def stoppable(self) -> bool:
        return self.busy or self._playback.position != END

    @property
    def result(self) -> Run | None:
        """The current run, once it has ended and if it is that of the settings."""
        return self._fresh if self.trained and not self.busy and not self.error else None

    @property
    def _fresh(self) -> Run | None:
        """The current run, if it is that of the settings."""
        return self.run if self.run and generic(self.run.settings) == self._settings else None

    @property
    def so_far(self) -> Run | None:
        """The result or, in mid-run, as much of it as there is."""
        run = self._fresh if self.trained and not self.error else None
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
        before, self._settings = self._settings, settings
        self.trained |= settings.dataset_key == before.dataset_key
        forks = bool(settings.alpha_changes) and settings.alpha_changes != before.alpha_changes
        self._request()
        if not forks:
            self._playback.seek(END)

    def train(self) -> None:
        """Train afresh, and play the run from its start."""
        if self._study:
            self.trained = self._replay = True
            self._request()

    def begin(self) -> None:
        """Train, unless that has been asked for before."""
        if self._study and not self.trained:
            self.trained = True
            self._request()

    def stop(self) -> None:
        """End the run where the playhead is, since that is as far as it seems to have come."""
        run, at, busy = self._fresh, self._playback.iteration, self.busy
        self._abandon()
        if run:
            self._finished(cut_short(run, at))
        elif busy:
            self._failed(GdvizError("Stopped before training began."))
        self._playback.seek(END)

    def close(self) -> None:
        self._abandon()

    def _abandon(self) -> None:
        self._waiting = self._replay = False
        self._pause.stop()
        self._caught_up()
        self._worker.cancel("train", "verdict")

    def _request(self) -> None:
        self._waiting, self.remedies = True, []
        self._worker.cancel("verdict")
        if not self._patience.isActive():
            self._patience.start()
        if not self._pause.isActive():
            self._catch_up()
        self.judged.emit()

    def _fall_behind(self) -> None:
        self.behind, self.verdict, self.error = True, "", ""
        self.judged.emit()

    def _caught_up(self) -> None:
        self.behind = False
        self._patience.stop()

    def _catch_up(self) -> None:
        if not (self._waiting and self._study):
            return
        self._waiting = False
        self._pause.start()
        work = partial(self._work, self._study, self._settings, self.trained)
        # A large factorisation cannot be interrupted, and the next run must not wait for it.
        self._worker.submit("train", "Preparing", work, self._finished, self._failed, threads=3)

    def _work(self, study: Study, settings: Settings, trained: bool, job: Job) -> Run:
        run = planned(study, settings, job.progress)
        show_at = time.perf_counter() + _SECONDS_BEFORE_STREAMING

        def progress(stage: str, share: float) -> None:
            nonlocal show_at
            if len(run.steps) and time.perf_counter() > show_at:
                show_at = END
                job.post(partial(self._show, run))
            job.progress(stage, share)

        return run.train(progress) if trained else at_start(run)

    def _show(self, run: Run) -> None:
        self.run, self.error, self.verdict, self.remedies = run, "", "", []
        self._caught_up()
        self.run_changed.emit()
        self.judged.emit()
        if self._replay and not self._waiting:
            self._replay = False
            self._playback.play(0)
        self._playback.watch()

    def _finished(self, run: Run) -> None:
        self._show(run)
        self._judge()

    def _failed(self, error: GdvizError) -> None:
        self.error, self._replay = str(error), False
        self._caught_up()
        if self.run and self.run.outcome is None:
            self.run = self.run.with_steps(self.run.steps, "stopped")
        self.run_changed.emit()
        self.judged.emit()

    def _judge(self) -> None:
        run, study = self.run, self._study
        self.verdict, self.remedies = "", []
        self.judged.emit()
        if not (run and study and self.trained) or self._waiting:
            return

        def say(verdict: str, found: list[Remedy], doubtful: bool = False) -> None:
            self.verdict, self.remedies, self.doubtful = verdict, found, doubtful
            self.judged.emit()

        def work(job: Job) -> tuple[str, list[Remedy], bool]:
            verdict = explain(run)
            job.post(partial(say, verdict, []))
            found = remedies(study, run, job.progress)
            if run.outcome != "converged":
                return verdict, found, False
            job.post(partial(say, verdict, found))
            appraisal = appraise(run.problem, run.problem.derived(errors_of_optimum, job.progress))
            verdict = f"{verdict} {appraisal.warning or appraisal.summary}"
            return verdict, [*model_remedies(run, appraisal), *found], bool(appraisal.warning)

        self._worker.submit("verdict", "Looking for remedies", work, lambda found: say(*found))

    def _hold(self) -> None:
        # A job that has shown nothing yet goes on, so that a change made while paused appears.
        shown = self._fresh is not None and self._fresh.outcome is None
        self._worker.hold("train", self._playback.paused and shown)
