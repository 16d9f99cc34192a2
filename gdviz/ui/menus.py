"""The menu bar, and the keys that work wherever no control wants them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox

import gdviz
from gdviz.export.reproduce import fit_command, python_call
from gdviz.modelling.data.examples import EXAMPLES
from gdviz.modelling.models.text.equations import coefficient_table, equation_latex, equation_text
from gdviz.modelling.surfaces.gallery import GALLERY
from gdviz.ui.actions.comparing import climb_ladder, race_solvers
from gdviz.ui.actions.exporting import Exporter
from gdviz.ui.actions.opening import Opener
from gdviz.ui.actions.projects import Projects
from gdviz.ui.panels.guide.manual import show_manual
from gdviz.ui.panels.lesson.menu import LessonMenu
from gdviz.ui.state.playback import END, SPEEDS
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import SCHEMES, theme
from gdviz.ui.widgets.basics import clipped, literal
from gdviz.ui.widgets.bound import Bound
from gdviz.ui.widgets.file_dialogs import recent_files

Keys = QKeySequence.StandardKey

_ABOUT = """<b>gdviz {version}</b><p>Watch gradient descent on your own data, and take the model
anywhere. MIT licence.<p>Drag the start ○ or the α slider, and the run follows. Scroll on a plot to
zoom, double-click to reset, and right-click for its options. The Run menu lists the keys.
<p>Penguins: {credit}"""


class Commands(NamedTuple):
    """What the menus do, besides changing the workspace."""

    opener: Opener
    projects: Projects
    exporter: Exporter
    train: Callable[[], None]
    animate: Callable[[], None]
    save_figure: Callable[[], None]
    toggle_sidebar: Callable[[], None]
    toggle_stage: Callable[[], None]


class Menus:
    def __init__(
        self, window: QMainWindow, workspace: Workspace, commands: Commands, tabs: Sequence[str]
    ) -> None:
        self._window, self._workspace, self._commands = window, workspace, commands
        self._needing_a_table: list[QAction] = []
        self._absent_on_a_surface: list[QAction] = []
        self._tabs: list[tuple[str, QAction]] = []
        self._comparing: list[QAction] = []
        self._of_the_project: list[QAction] = []
        """Their keys work in the lesson's editor too."""
        self.plain_keys: dict[int, QAction] = {}
        """As shortcuts, these would be taken from the sliders, lists and boxes that use them."""
        self.comparisons = QMenu("&Compare", window)
        bar = window.menuBar()
        self._file(bar.addMenu("&File"))
        self._edit(bar.addMenu("&Edit"))
        self._run(bar.addMenu("&Run"))
        self._view(bar.addMenu("&View"), tabs)
        self._examples(bar.addMenu("E&xamples"))
        bar.addMenu(LessonMenu(window, workspace, commands.opener.lesson, self._of_the_project))
        self._help(bar.addMenu("&Help"))
        self._workspace.document.table_changed.connect(self._enable)
        self._workspace.throttled.settings_changed.connect(self._enable)
        self._workspace.lesson.changed.connect(self._enable)
        self._workspace.improver.changed.connect(self._offer_improving)
        self._workspace.display.changed.connect(self._offer_improving)
        self._enable()

    def _file(self, menu: QMenu) -> None:
        commands = self._commands
        self._always(menu, "&Open…", commands.opener.ask, Keys.Open)
        recent = menu.addMenu("Open &Recent")
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        self._always(menu, "Open a &Model…", commands.opener.ask_for_model)
        new = menu.addMenu("&New Table")
        for text, make, _ in commands.opener.new_tables:
            self._always(new, text, make)
        self._always(menu, "New S&urface", commands.opener.surface)
        menu.addSeparator()
        self._add(menu, "&Save the Project", commands.projects.save, Keys.Save)
        self._add(menu, "Save the Project &As…", commands.projects.save_as, "Ctrl+Shift+S")
        self._of_the_project += menu.actions()[-2:]
        menu.addSeparator()
        self._always(menu, "&Export the Model…", commands.exporter.export, "Ctrl+E")
        self._add(menu, "Save a Re&port…", commands.exporter.save_report)
        self._add(menu, "Save the Ta&ble as CSV…", commands.exporter.save_table)
        self._absent_on_a_surface += menu.actions()[-3:]
        self._add(menu, "Save the &Trace as CSV…", commands.exporter.save_trace)
        self._add(menu, "Save the View as a &Figure…", commands.save_figure)
        self._add(menu, "Save the Run as a &GIF…", commands.animate)
        menu.addSeparator()
        self._always(menu, "&Quit", self._window.close, "Ctrl+Q")

    def _edit(self, menu: QMenu) -> None:
        history, exporter = self._workspace.document.history, self._commands.exporter
        undo, redo = (self._always(menu, "", act) for act in (history.undo, history.redo))
        undo.setShortcuts(Keys.Undo)
        redo.setShortcuts(Keys.Redo)
        self._of_the_project += [undo, redo]

        def name_the_steps() -> None:
            for action, verb, step in (
                (undo, "&Undo", history.undo_text),
                (redo, "&Redo", history.redo_text),
            ):
                action.setText(f"{verb} {step}".strip())
                action.setEnabled(bool(step))

        history.changed.connect(name_the_steps)
        name_the_steps()
        menu.addSeparator()
        self._always(menu, "&Paste a Table", self._commands.opener.paste, Keys.Paste)
        menu.addSeparator()
        for text, what, write in (
            ("Copy the &Equation", "equation", equation_text),
            ("Copy the Equation as &LaTeX", "equation", equation_latex),
            ("Copy the Coefficient &Table", "coefficients", coefficient_table),
        ):
            self._always(menu, text, partial(exporter.copy, what, write))
        self._add(menu, "Copy the &Command", partial(exporter.copy_recipe, "command", fit_command))
        self._add(menu, "Copy the P&ython Call", partial(exporter.copy_recipe, "call", python_call))
        self._absent_on_a_surface += menu.actions()[-5:]

    def _run(self, menu: QMenu) -> None:
        workspace, playback, key = self._workspace, self._workspace.playback, Qt.Key
        self._add(menu, "&Train", self._commands.train, "Ctrl+R")
        self._improve = self._always(menu, "&Improve", workspace.improver.toggle, "Ctrl+I")
        self._add(menu, "&Stop", workspace.controls.stop, "Ctrl+.")
        self._add(menu, "&Keep the Run", workspace.runs.keep, "Ctrl+K")
        menu.addMenu(self.comparisons)
        self._add(self.comparisons, "α &Ladder", partial(climb_ladder, workspace), "Ctrl+L")
        self._add(self.comparisons, "&Scalings", partial(workspace.display.show, tab="Scalings"))
        self._absent_on_a_surface += self.comparisons.actions()[-1:]
        self._add(
            self.comparisons, "Solver &Race", partial(race_solvers, workspace), "Ctrl+Shift+R"
        )
        ladder, scalings, race = self.comparisons.actions()
        self._comparing += [ladder, race]
        self._tabs.append(("Scalings", scalings))
        menu.addSeparator()
        for text, code, action in (
            ("&Play or Pause\tSpace", key.Key_Space, workspace.controls.play_or_pause),
            ("Step &Forward\tRight", key.Key_Right, partial(playback.step, 1)),
            ("Step &Back\tLeft", key.Key_Left, partial(playback.step, -1)),
            ("Go to the St&art\tHome", key.Key_Home, partial(playback.seek, 0)),
            ("Go to the &End\tEnd", key.Key_End, partial(playback.seek, END)),
            ("Faste&r\t]", key.Key_BracketRight, partial(self._change_speed, 1)),
            ("Slo&wer\t[", key.Key_BracketLeft, partial(self._change_speed, -1)),
            ("Ca&ncel What Is Running\tEsc", key.Key_Escape, workspace.cancelling.by_user),
        ):
            self.plain_keys[code] = self._always(menu, text, action)

    def _view(self, menu: QMenu, tabs: Sequence[str]) -> None:
        commands, workspace = self._commands, self._workspace
        for number, tab in enumerate(tabs, 1):
            self._add(menu, tab, partial(workspace.display.show, tab=tab), f"Ctrl+{number}")
        self._tabs += zip(tabs, menu.actions(), strict=True)
        self._absent_on_a_surface += menu.actions()
        menu.addSeparator()
        self._add(
            menu, "Table of &Runs", partial(workspace.display.toggle_drawer, "runs"), "Ctrl+8"
        )
        self._add(
            menu, "Step in &Numbers", partial(workspace.display.toggle_drawer, "numbers"), "Ctrl+9"
        )
        self._improvements = self._always(
            menu, "&Improvements", self._toggle_improvements, "Ctrl+0"
        )
        self._add(menu, "Show or Hide the &Settings", commands.toggle_sidebar, "Ctrl+B")
        menu.addSeparator()
        looks = Bound(theme, theme().choose, theme().changed, self._window)
        looks.radios(menu, "scheme", SCHEMES)
        looks.toggle(menu, "presenting", "&Large Type").setShortcut("Shift+F5")
        self._always(menu, "Sta&ge Mode", commands.toggle_stage, "F5")

    def _examples(self, menu: QMenu) -> None:
        for name, example in EXAMPLES.items():
            self._always(menu, example.title, partial(self._commands.opener.example, name))
        surfaces = menu.addMenu("&Surfaces")
        for name, exhibit in GALLERY.items():
            self._always(surfaces, exhibit.label, partial(self._commands.opener.surface, name))

    def _help(self, menu: QMenu) -> None:
        self._always(menu, "&Manual", partial(show_manual, self._window), "F1")
        self._always(menu, "&About gdviz", self._about)

    def _always(
        self, menu: QMenu, text: str, act: Callable[[], Any], keys: str | Keys = ""
    ) -> QAction:
        action = menu.addAction(text)
        action.setShortcut(QKeySequence(keys))
        action.triggered.connect(lambda: act())
        return action

    def _add(self, menu: QMenu, text: str, act: Callable[[], Any], keys: str | Keys = "") -> None:
        self._needing_a_table.append(self._always(menu, text, act, keys))

    def _enable(self) -> None:
        for action in self._needing_a_table:
            action.setEnabled(self._workspace.document.study is not None)
        lesson = self._workspace.lesson
        withheld = [action for tab, action in self._tabs if not lesson.offers_tab(tab)]
        if (
            lesson.keeps_back
            and lesson.scene
            and "compare" not in (lesson.scene.views.controls or ())
        ):
            withheld += self._comparing
        for action in withheld:
            action.setEnabled(False)
        for action in self._absent_on_a_surface:
            action.setVisible(self._workspace.document.settings.formula is None)
        self._offer_improving()

    def _offer_improving(self) -> None:
        improver, settings = self._workspace.improver, self._workspace.document.settings
        self._improve.setText("Stop &Improving" if improver.job else "&Improve")
        self._improve.setVisible(settings.formula is None)
        self._improve.setEnabled(improver.applies)
        self._improvements.setVisible(bool(improver.job or settings.improvement))

    def _toggle_improvements(self) -> None:
        display = self._workspace.display
        display.show(improvements=not display.views.improvements)

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in recent_files():
            text = literal(f"{clipped(path.name, 60)}   ({clipped(path.parent.name)})")
            self._always(menu, text, partial(self._commands.opener.open, path))
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    def _change_speed(self, change: int) -> None:
        speed = self._workspace.display.views.speed
        index = SPEEDS.index(speed if speed and speed in SPEEDS else 10) + change
        self._workspace.display.show(speed=SPEEDS[min(max(index, 1), len(SPEEDS) - 1)])

    def _about(self) -> None:
        text = _ABOUT.format(version=gdviz.__version__, credit=EXAMPLES["penguins"].credit)
        QMessageBox.about(self._window, "About gdviz", text)
