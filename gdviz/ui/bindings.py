"""Controls that are bound to the workspace."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QCheckBox, QWidget

from gdviz.modelling.settings import SETTINGS, Settings
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import named, rich
from gdviz.ui.widgets.bound import Bound


def bound_settings(workspace: Workspace, owner: QObject) -> Bound:
    return Bound(
        lambda: workspace.document.settings,
        workspace.editor.change,
        workspace.throttled.settings_changed,
        owner,
    )


def controls_for(place: str, bound: Bound, besides: str = "") -> dict[str, QWidget]:
    """By name, a control for each setting that is declared for this place."""
    return {
        name: control(name, bound)
        for name, setting in SETTINGS.items()
        if setting.place == place and name != besides
    }


def control(name: str, bound: Bound) -> QWidget:
    setting, default = SETTINGS[name], getattr(Settings(), name)
    if isinstance(default, bool):
        # Its help is for the flag, which switches it off.
        tip = f"{'Untick' if default else 'Tick'} it to {setting.help}."
        return named(bound.check(name, setting.label), setting.label, rich(tip))
    widget: QWidget
    if setting.choices:
        automatic = {None: "Automatic"} if default is None else {}
        widget = bound.choice(name, setting.label, {**automatic, **setting.choices})
    else:
        high = setting.high if isinstance(setting.step, int) else setting.high - setting.step**2
        widget = bound.number(name, setting.label, setting.low, high, setting.step)
    widget.setToolTip(rich(f"{setting.help[0].upper()}{setting.help[1:]}."))
    return widget


def captioned(controls: dict[str, QWidget]) -> list[tuple[str, QWidget]]:
    """As the rows of a form. A check box has its own caption."""
    return [
        ("" if isinstance(widget, QCheckBox) else SETTINGS[name].label, widget)
        for name, widget in controls.items()
    ]


def bound_views(workspace: Workspace, owner: QObject) -> Bound:
    return Bound(
        lambda: workspace.display.views, workspace.display.show, workspace.display.changed, owner
    )
