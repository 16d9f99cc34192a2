"""Seeded random use of the window: `python -m tests.ui.monkey [ACTIONS] [SEED]`."""

import ctypes
import gc
import random
import sys
import tempfile
import threading
import traceback
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, Qt, qInstallMessageHandler
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QSlider,
    QWidget,
)

from gdviz.core.expressions.table_formulas import quoted_name
from gdviz.support.errors import GdvizError
from gdviz.ui.panels.improvements import ImprovementsPanel
from gdviz.ui.panels.lesson.panel import LessonPanel
from gdviz.ui.panels.settings.surface_section import SurfaceSection
from gdviz.ui.panels.terms.box import TermBox
from gdviz.ui.plots.canvas import Canvas
from gdviz.ui.plots.fit import FitPlot
from gdviz.ui.plots.panel import Panel
from gdviz.ui.plots.plot import Plot
from gdviz.ui.view import View
from gdviz.ui.views.model.judged import Page
from gdviz.ui.widgets.lazy_table import LazyTable
from gdviz.ui.widgets.number_box import NumberBox
from tests.ui.driver import LEFT, Driver, isolate, pixel

# These wait for an answer in an event loop of their own.
_BLOCKING = ("About gdviz",)
_FORMULAS = [
    *("log({})", "sqrt({})", "spline({})", "spline({}, 3)*{}", "{}/{}", "{}*{}", "{}>0", "{}^9"),
    *("month({})", "{}-{}", "1/({}-1)", "log({}", "<b>", ""),
]
_TEXTS = [
    *("x^2+y^2", "sin(x)*cos(y)", "log(x)+y", "1/x", "abs(x)+abs(y)", "exp(x*y)", "x^4-x", "3"),
    *("x +", r"$\alpha$ **b**", r"$\frac{", "<b>", "x1>0", "area<100", "a", ""),
]
_SAVED = [
    *(("Export the Model…", ending) for ending in (".json", ".onnx", ".py", ".sql", ".xlsx")),
    *(("Save a Report…", ending) for ending in (".html", ".pdf")),
    *(("Save the View as a Figure…", ending) for ending in (".png", ".svg", ".pdf")),
    ("Save the Table as CSV…", ".csv"),
]
_ENDINGS = [ending for _, ending in _SAVED]
_PARTS = View, Page, Panel, QDialog, ImprovementsPanel, LessonPanel, SurfaceSection, TermBox
"""Every kind of these should come into sight."""
_MOST_GROWTH = 1.1
_TYPED = ["0", "-1", "1e-300", "1e90", "0.3", "1,5", "1000", "x", "", "nan", "category", "number"]


def write_tables(folder):
    numbers = np.random.default_rng(0).normal(size=(6000, 4))
    labels = numbers[:, :1] + numbers[:, 1:2] > 0
    tables = {
        "tall": np.column_stack([numbers, numbers @ [1, 2, 0, 3]]),
        "classes": np.column_stack([numbers[:, 1:], labels]),
        "separable": np.column_stack([numbers[:40, :2], labels[:40]]),
        "wide": numbers[:50].reshape(5, 40),
        "extreme": numbers[:30] * [1e-13, 1, 1e3, 1e9] + [0, 0, 1.7e12, 0],
        "twins": numbers[:30, [0, 0, 1]],
        "constant": np.column_stack([numbers[:9, 0], np.ones(9)]),
    }
    for name, rows in tables.items():
        np.savetxt(folder / f"{name}.csv", rows, delimiter=",")
    (folder / "messy.csv").write_text("<b>;k;y\n1,5;a;2\n;b;3\n4;;9\n5;a;8\n7;b;\n8;b;20\n9;a;17\n")
    species = "".join(
        f"{a:.2f},{b:.2f},{'xyz'[int(a + c > 0) + int(b > 0)]}\n" for a, b, c, _ in numbers[:90]
    )
    (folder / "species.csv").write_text(f"a,b,label\n{species}")
    days = np.datetime64("2023-01-01") + 5 * np.arange(120)
    sales = np.exp(3 + np.sin(np.arange(120) / 12) + numbers[:120, 0] / 9)
    dated = "".join(f"{day},{sale:.2f}\n" for day, sale in zip(days, sales, strict=True))
    (folder / "dated.csv").write_text(f"day,sales\n{dated}")
    towns = "".join(
        f"{abs(a):.2f},T&{int(3 * b)},{np.exp(abs(a) + c / 5):.3f}\n"
        for a, b, c, _ in numbers[:150]
    )
    (folder / "towns.csv").write_text(f"floor area,town,price\n{towns}")
    (folder / "empty.csv").touch()


def _in_reach(widget):
    return widget.isVisible() and widget.width() > 0


class Monkey:
    def __init__(self, folder, seed, launch, closes=True):
        self.folder, self.random, self._launch = folder, random.Random(seed), launch
        write_tables(folder)
        self._tables = sorted(folder.glob("*.csv"))
        self.app, self._saved = launch(), 0
        self._skipped = _BLOCKING if closes else (*_BLOCKING, "Quit")
        self.seen = set()
        """The names of the parts that have been in sight."""

    def act(self):
        actions = {
            **{self._open: 3, self._train: 4, self._menu: 12, self._button: 14, self._combo: 8},
            **{self._spin: 4, self._type: 3, self._drag: 7, self._plot: 5, self._cell: 4},
            **{
                self._key: 4,
                self._tab: 6,
                self._close: 0.3,
                self._check: 6,
                self._touch: 5,
                self._scene: 4,
                self._feature_menu: 5,
                self._term: 4,
                self._improve: 3,
                self._step: 4,
                self._write: 5,
                self._picture: 4,
                self._author: 2,
                self._take_away: 4,
                self._threshold: 3,
            },
        }
        pick, self._saved = self.random.choice, self._saved + 1
        ending = pick(["", "", "", *_ENDINGS])
        files = (
            self._tables + sorted(self.folder.glob("*.gdviz")) + sorted(self.folder.glob("*.json"))
        )
        self.app.answer_with(pick(files), self.folder / f"{self._saved}{ending}")
        (action,) = self.random.choices(list(actions), list(actions.values()))
        action()
        QApplication.processEvents()
        # A window that has just closed lets garbage be collected, even amid `allWidgets`.
        shown = (x for x in self.app.window.findChildren(QWidget) if isinstance(x, _PARTS))
        self.seen |= {type(widget).__name__ for widget in shown if widget.isVisible()}
        for index, dialog in enumerate(self._visible(QDialog)):
            # A name that is taken would bring up a question that blocks.
            self.app.answer_with(pick(files), self.folder / f"{self._saved}-{index}")
            pick(dialog.findChildren(QAbstractButton)).click()
        # A running event loop would do this.
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if not self.app.window.isVisible():
            self.app.close()
            self.app = self._launch()

    def go_home(self):
        """To one small table, so that memory is always measured in the same state."""
        app = self.app
        app.playback.seek(np.inf)
        app.trainer.stop()
        app.workspace.cancelling.by_user()
        for dialog in self._visible(QDialog):
            dialog.reject()
        # A lesson that has no table takes the first as its own.
        for _ in range(2):
            app.settle().window.opener.example("houses")
            if app.settle() and self._visible(QDialog):
                app.discard()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def _visible(self, kind):
        return [w for w in self.app.window.findChildren(kind) if _in_reach(w) and w.isEnabled()]

    def _some(self, kind):
        found = self._visible(kind)
        return self.random.sample(found, min(len(found), 1))

    def _spot(self, widget):
        return QPoint(*(self.random.randrange(max(side, 1)) for side in widget.size().toTuple()))

    def _open(self):
        self.app.window.opener.ask()

    def _train(self):
        self.app.sidebar.train.click()

    def _close(self):
        if "Quit" not in self._skipped:
            self.app.window.close()

    def _tab(self):
        if self.app.workspace.document.study:
            self.app.window.tabs.setCurrentIndex(self.random.choice([0, 1, 1, 2, 2, 3, 4, 5, 5, 6]))
            pages = ["effects", "coefficients", "errors", "classes"]
            self.app.workspace.display.show(page=self.random.choice(pages))
            self.app.workspace.display.show(
                explore=self.random.choice(["plot", "gallery", "correlations"])
            )

    def _menu(self):
        menus = [m for m in self.app.window.findChildren(QMenu) if _in_reach(m.parentWidget())]
        action = self.random.choice(
            [a for m in menus for a in m.actions() if a.isEnabled() and a.text()]
        )
        if action.text().replace("&", "") not in self._skipped:
            action.trigger()

    def _button(self):
        for button in self._some(QAbstractButton):
            if not (hasattr(button, "menu") and button.menu()):
                button.click()

    def _combo(self):
        for box in self._some(QComboBox):
            # A view that has just appeared has yet to fill its lists.
            box.setCurrentIndex(self.random.randrange(box.count() or 1))

    def _spin(self):
        for box in self._some(NumberBox):
            box.stepBy(self.random.randint(-2, 2))

    def _type(self):
        for box in self._some(NumberBox):
            box.selectAll()
            QTest.keyClicks(box, self.random.choice(_TYPED))
            QTest.keyClick(box, Qt.Key.Key_Return)

    def _drag(self):
        for slider in self._some(QSlider):
            for _ in range(3):
                slider.setValue(self.random.randint(0, slider.maximum()))
                QApplication.processEvents()

    def _plot(self):
        for plot in self._some(Plot):
            QTest.mouseClick(plot.canvas.viewport(), LEFT, pos=self._spot(plot.canvas))
            QTest.mousePress(plot.canvas.viewport(), LEFT, pos=self._spot(plot.canvas))
            QTest.mouseMove(plot.canvas.viewport(), end := self._spot(plot.canvas))
            QTest.mouseRelease(plot.canvas.viewport(), LEFT, pos=end)
            plot.hovered.emit(*(self.random.uniform(*ends) for ends in plot.view.viewRange()))
            plot.view.scaleBy([self.random.choice([1e-3, 0.5, 2, 50])] * 2)

    def _picture(self):
        """Those that are no plots too: the gallery, the correlations and the surface in 3-D."""
        for panel in self._some(Panel):
            canvas = getattr(panel.canvas, "viewport", lambda panel=panel: panel.canvas)()
            QTest.mousePress(canvas, LEFT, pos=self._spot(canvas))
            QTest.mouseMove(canvas, end := self._spot(canvas))
            QTest.mouseRelease(canvas, LEFT, pos=end)
            if actions := [a for a in panel.menu.actions() if a.isVisible() and a.text()]:
                self.random.choice(actions).trigger()

    def _write(self):
        for box in self._some(self.random.choice([QPlainTextEdit, QLineEdit])):
            box.selectAll()
            QTest.keyClicks(box, self.random.choice(_TEXTS))
            QTest.keyClick(box, Qt.Key.Key_Return)

    def _author(self):
        self._choose("Add This as a Scene", "Edit the Lesson…", "New Surface", "Generate Data")

    def _take_away(self):
        text, ending = self.random.choice(_SAVED)
        self.app.answer_with(saved=self.folder / f"{self._saved}{ending}")
        self._choose(text)
        # It is slow to draw.
        if self.random.random() < 0.05:
            self._choose("Save the Run as a GIF…")
            self._check()

    def _threshold(self):
        run = self.app.workspace.runs.fit
        if run and run.problem.dataset.family.has_threshold:
            self.app.workspace.display.show(tab="Model", page="classes")
            self._check()
        elif self.random.random() < 0.2:
            self._choose("Two classes")

    def _choose(self, *texts):
        text, actions = self.random.choice(texts), self.app.window.findChildren(QAction)
        (action,) = [action for action in actions if action.text().replace("&", "") == text]
        action.trigger()

    def _touch(self):
        for plot in self._some(FitPlot):
            self.app.workspace.display.show(editing=self.random.random() < 0.8)
            canvas, places = plot.canvas.viewport(), list(zip(*plot.rows.places, strict=True))
            at = pixel(plot, *self.random.choice(places)) if places else self._spot(canvas)
            button = self.random.choice([LEFT, LEFT, Qt.MouseButton.RightButton])
            if canvas.rect().contains(at):
                QTest.mousePress(canvas, button, pos=at)
                for _ in range(3):
                    QTest.mouseMove(canvas, at := self._spot(canvas))
                    QApplication.processEvents()
                QTest.mouseRelease(canvas, button, pos=at)

    def _cell(self):
        for grid in self._some(LazyTable):
            if grid.cells.rows:
                row, field = (
                    self.random.randrange(grid.cells.rows),
                    self.random.choice(grid.cells.fields),
                )
                grid.selectRow(row)
                if field.check:
                    field.check(row, self.random.random() < 0.6)
                elif field.press:
                    field.press(row)
                elif field.edit:
                    field.edit(
                        row, self.random.choice((field.options and field.options(row)) or _TYPED)
                    )

    def _feature_menu(self):
        data = self.app.sidebar.data
        if data.features.isVisible() and (rows := data.features.cells.rows):
            data.features.cells.fields[1].press(self.random.randrange(rows))
            menu = data.menu
            actions = [a for m in (menu, *menu.findChildren(QMenu)) for a in m.actions()]
            menu.close()
            self.random.choice([a for a in actions if a.text() and not a.menu()]).trigger()

    def _term(self):
        terms = self.app.sidebar.data.terms
        if terms.add.isVisible():
            terms.add.click()
        if (box := terms.typing.box).isVisible():
            names = [quoted_name(self.random.choice(box.columns or ["x"])) for _ in range(2)]
            box.selectAll()
            text = self.random.choice(_FORMULAS).format(*names)
            QTest.keyClicks(box, text.encode("ascii", "ignore").decode())
            for _ in range(2):
                QTest.keyClick(box, Qt.Key.Key_Return)

    def _improve(self):
        if self.app.sidebar.improve.isVisible():
            self.app.sidebar.improve.click()
            if self.random.random() < 0.5:
                self._check()

    def _step(self):
        steps = self.app.window.improvements.steps
        if steps.isVisible() and steps.count():
            steps.setCurrentRow(self.random.randrange(steps.count()))
            QTest.keyClick(steps, Qt.Key.Key_Space)

    def _key(self):
        QTest.keyClick(
            self.app.window, Qt.Key(self.random.choice(list(self.app.window.menus.plain_keys)))
        )

    def _scene(self):
        keys = [Qt.Key.Key_PageDown, Qt.Key.Key_PageDown, Qt.Key.Key_PageUp]
        QTest.keyClick(self.app.window, self.random.choice(keys))

    def _check(self):
        """Once the work is done, what is drawn is the result of the settings on show."""
        app = self.app
        app.playback.seek(np.inf)
        workspace, run = app.settle().workspace, app.run
        # A window that was waiting for a save has closed by now.
        if run is None or app.trainer.error or not app.window.isVisible():
            return
        if not run.settings.formula:
            table = workspace.document.study.fitted_table(run.settings)
            assert run.problem.dataset.table is table, run.settings
        assert (
            run.settings.changed(solver=workspace.document.settings.solver)
            == workspace.document.settings
        )
        view = app.window.tabs.view("Descent") if workspace.display.views.tab == "Descent" else None
        if view and view.contour.isVisible():
            assert view.contour.cost_map.run is run
        if view and view.error.isVisible():
            assert len(view.error.curves.used) == len(workspace.runs.shown())


class _Heap(ctypes.Structure):
    """glibc's mallinfo2."""

    _fields_ = [(f"field{index}", ctypes.c_size_t) for index in range(10)]


def live_memory():
    """What is allocated and not yet freed, which a process's size only hints at. It needs glibc."""
    gc.collect()
    survey = ctypes.CDLL(None).mallinfo2
    survey.restype = _Heap
    heap, tops = survey(), QApplication.topLevelWidgets()
    owners = [QApplication.instance(), *(widget for widget in tops if widget.parent() is None)]
    return {
        "MB of heap": (heap.field4 + heap.field7) >> 20,
        "Python objects": sys.getallocatedblocks(),
        "Qt objects": sum(len(owner.findChildren(QObject)) for owner in owners),
        "plot items": sum(len(x.items()) for x in QApplication.allWidgets() if type(x) is Canvas),
        "threads": threading.active_count(),
    }


def _kinds(base):
    """The classes that are built on it, and that no other is built on."""
    below = [kind for each in base.__subclasses__() for kind in _kinds(each)]
    return below or [base.__name__] * base.__module__.startswith("gdviz")


def main(actions=5000, seed=0):
    _, errors, readings, said = QApplication([]), [], [], set()

    def record(kind, error, trace):
        if not isinstance(error, GdvizError):
            errors.append(repr(error))
            sys.__excepthook__(kind, error, trace)

    def warn(kind, context, message):
        # The offscreen platform lists what it cannot do.
        if not (message in said or message.startswith("This plugin does not")):
            said.add(message)
            print("Qt:", message, "".join(traceback.format_stack(limit=5)[:-1]), file=sys.stderr)

    sys.excepthook = record
    qInstallMessageHandler(warn)
    with tempfile.TemporaryDirectory() as folder:
        isolate(folder)
        # A new window would hide what the last one had piled up.
        monkey = Monkey(Path(folder), seed, Driver, closes=False)
        for done in range(1, actions + 1):
            try:
                monkey.act()
            except AssertionError:
                record(*sys.exc_info())
            if done % max(actions // 10, 1) == 0:
                monkey.go_home()
                readings.append(live_memory())
                counts = ", ".join(f"{count:,} {name}" for name, count in readings[-1].items())
                print(f"{done} actions: {counts}", flush=True)
        monkey.app.close()
        reached = monkey.seen | {file.suffix for file in Path(folder).glob("[0-9]*")}
    wanted = {kind for base in _PARTS for kind in _kinds(base)} | {*_ENDINGS, ".gdviz", ".gif"}
    # Views and caches fill at first. A leak goes on, and shows in the last third too.
    # Threads come and go with the work, so they are only reported.
    early, late = readings[2 * len(readings) // 3], readings[-1]
    growing = [
        name for name in late.keys() - {"threads"} if late[name] > _MOST_GROWTH * early[name]
    ]
    left = [thread.name for thread in threading.enumerate() if "window" in thread.name]
    print(f"Not reached: {', '.join(sorted(wanted - reached)) or 'nothing'}")
    print(f"Still growing: {', '.join(growing) or 'nothing'}")
    print(f"{len(errors)} exceptions, {len(left)} threads left")
    return bool(errors or left or growing)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
