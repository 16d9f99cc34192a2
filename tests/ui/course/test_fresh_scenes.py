"""Nothing of one scene, or of a lesson, is left over in what comes next."""

import numpy as np
from PySide6.QtCore import Qt

from gdviz.ui.plots.solid.camera import Camera


def take(app, title):
    app.window.opener.lesson(title)
    return app.settle().tab("Descent")


def zoom(plot):
    plot.view.scaleBy((0.1, 0.1))
    plot.view.sigRangeChangedManually.emit([True, True])


def test_reset_and_the_next_scene_undo_every_zoom(app):
    view = take(app, "Choosing α")
    plots, before = (view.contour, view.error, view.fit), view.contour.view.viewRange()
    for plot in plots:
        zoom(plot)
    app.workspace.lesson.reset()
    assert app.settle() and not any(plot.zoomed for plot in plots)
    np.testing.assert_allclose(view.contour.view.viewRange(), before, rtol=0.05)
    zoom(view.contour)
    app.click(view.solid)
    view.surface.set_outlook(Camera().moved(40, 10))
    app.key(Qt.Key.Key_PageDown)
    assert app.workspace.document.scene == 1
    assert not view.contour.zoomed and view.surface.outlook() is None


def test_a_new_surface_ends_a_lesson_that_is_only_being_taken(app):
    take(app, "Non-convex surfaces")
    app.menu("New Surface")
    assert app.workspace.document.lesson is None and app.sidebar.surface.isVisible()


def test_a_drawing_after_a_surface_has_none_of_its_axes(app):
    contour = app.menu("New Surface").tab("Descent").contour
    assert contour.across.effectiveOpacity() == 1
    app.menu("Draw a Line").discard()
    assert contour.cost_map is None and contour.across.effectiveOpacity() == 0
