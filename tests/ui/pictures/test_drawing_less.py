"""What is drawn stays true where work is saved, and the work saved is real."""

import numpy as np
from PySide6.QtGui import QImage, QPainter

from gdviz.core.geometry.planes import Plane
from gdviz.core.training.trace import Steps
from gdviz.modelling.display.maps.cost_map import compose
from gdviz.modelling.projects.project import KeptRun, Views
from gdviz.modelling.table_settings import Generator
from gdviz.ui.plots import chart
from gdviz.ui.plots.exploring import grid
from tests.ui.driver import until
from tests.ui.pages import coefficients, page, turn


def open_numbers(app, path, rows):
    np.savetxt(path, rows, delimiter=",")
    return app.open(path)


def test_a_growing_run_is_projected_once_and_again_when_it_is_thinned(trained, monkeypatch):
    whole, rows, project = trained.run.steps.table, [], Plane.project
    run = trained.run.with_steps(Steps(whole[:5]), None)
    cost_map = compose(run, [KeptRun(run, 0)], Views())
    monkeypatch.setattr(Plane, "project", lambda *of: rows.append(len(of[1])) or project(*of))
    for table in (whole[:5], whole[:9], whole[:9], whole, whole[::3]):
        run.trace.steps = Steps(table)
        np.testing.assert_allclose(
            cost_map.points(run)[1], project(cost_map.plane, table[:, 5:]), atol=1e-9
        )
    assert sum(rows) == len(whole) + len(whole[::3])


def test_a_slice_is_chosen_again_only_for_other_runs_or_another_plane(trained):
    plot, show = trained.tab("Descent").contour, trained.workspace.display.show
    first = plot.cost_map.slice
    show(log_y=False)
    assert trained.settle() and plot.cost_map.slice is first
    show(plane="path")
    second = trained.settle() and plot.cost_map.slice
    assert second.kind == "path" and trained.menu("α Ladder") and plot.cost_map.slice is not second


def test_a_chart_of_many_rows_draws_those_in_sight(app, tmp_path, monkeypatch):
    open_numbers(app, tmp_path / "wide.csv", np.random.default_rng(0).normal(size=(200, 120)))
    plot, drawn, polygon = page(app, "Effects").importance, [], chart.polygon
    monkeypatch.setattr(chart, "polygon", lambda points: drawn.append(points) or polygon(points))
    for top in (0, 60):
        plot.scroll_bar.setValue(top)
        drawn.clear()
        plot.canvas.grab()
        assert 0 <= len(drawn) - plot.scroll_bar.pageStep() <= 2


def test_a_grid_that_is_slow_to_paint_is_finished_on_later_turns(trained, monkeypatch):
    cells = turn(trained, "Explore", "Correlations").matrix.canvas
    whole, clock = cells.grab().toImage(), iter(range(10**6))
    monkeypatch.setattr(grid, "thread_time", lambda: 0.01 * next(clock))
    cells.show_cells(9)
    assert cells.grab().toImage() != whole
    until(lambda: len(cells._pictures) == 9)
    assert cells.grab().toImage() == whole


def test_contours_with_no_room_paint_nothing(trained, qtlog):
    plot, image = trained.tab("Descent").contour, QImage(9, 9, QImage.Format.Format_RGB32)
    plot.view.resize(0, 0)
    with QPainter(image) as painter:
        plot.bands.paint(painter)
    assert not [record for record in qtlog.records if "QPainter" in record.message]


def test_large_coefficients_and_their_errors_all_have_separators(app, tmp_path):
    x, noise = np.random.default_rng(0).normal(size=(2, 30))
    open_numbers(app, tmp_path / "dear.csv", np.column_stack([x, 5e4 * x + 1e5 * noise]))
    table = coefficients(app)
    assert [table.text(1, title)[2] for title in ("Coefficient", "Std. error")] == [",", ","]


def test_a_kept_run_stays_on_the_map_after_many_other_samples(app):
    change = app.menu("Generate Data").menu("Keep the Run").workspace.editor.change
    for seed in (*range(1, 20), 0):
        change(generator=Generator(seed=seed))
        app.settle()
    (kept,) = app.workspace.document.kept
    assert kept.run.problem.dataset.table is app.run.problem.dataset.table


def test_a_growing_error_curve_stays_in_its_frame_which_seldom_moves(trained):
    trained.workspace.editor.change(solver="gd", alpha=0.3)
    plot, whole, frames = trained.tab("Descent").error, trained.run.steps.table, set()
    run = trained.run.with_steps(Steps(whole[:2]), None)
    plot.show_runs(run, [KeptRun(run, 0)], Views())
    for count in range(3, len(whole)):
        run.trace.steps = Steps(whole[:count])
        plot.show_iteration(np.inf)
        low, high = plot.view.viewRange()[1]
        assert low < np.log10(run.steps.gaps[-1]) < high
        frames.add(low)
    assert len(frames) < len(whole) / 3


def test_one_change_draws_the_paths_and_the_curves_once(trained, monkeypatch):
    view, calls = trained.tab("Descent"), []
    for pool in (view.contour.paths, view.error.curves):
        monkeypatch.setattr(pool, "take", lambda n, take=pool.take: calls.append(take) or take(n))
    for change in (
        lambda: trained.playback.seek(3),
        lambda: view.workspace.display.show(fit=False),
    ):
        calls.clear()
        change()
        assert trained.settle() and len(calls) == len(set(calls)) == 2
