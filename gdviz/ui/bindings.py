"""Controls that are bound to the workspace."""

from PySide6.QtCore import QObject

from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.bound import Bound


def bound_settings(workspace: Workspace, owner: QObject) -> Bound:
    return Bound(
        lambda: workspace.document.settings,
        workspace.editor.change,
        workspace.document.settings_changed,
        owner,
    )


def bound_views(workspace: Workspace, owner: QObject) -> Bound:
    return Bound(
        lambda: workspace.display.views, workspace.display.show, workspace.display.changed, owner
    )
