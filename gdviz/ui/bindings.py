"""Controls that are bound to the workspace."""

from PySide6.QtCore import QObject

from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.bound import Bound


def bound_settings(workspace: Workspace, owner: QObject) -> Bound:
    return Bound(lambda: workspace.settings, workspace.change, workspace.settings_changed, owner)


def bound_views(workspace: Workspace, owner: QObject) -> Bound:
    return Bound(lambda: workspace.views, workspace.show, workspace.views_changed, owner)
