import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageSequence
from PySide6.QtWidgets import QApplication

from gdviz.ui.theme import DARK, theme
from tests.ui.driver import says, until

SAVE_VIEW, SAVE_GIF = "Save the View as a Figure…", "Save the Run as a GIF…"


def words(path):
    return " ".join(" ".join(ElementTree.parse(path).getroot().itertext()).split())


def test_plots_that_are_squeezed_to_nothing_give_no_empty_figure(trained, tmp_path):
    trained.tab("Scalings").setFixedWidth(1)
    trained.settle().answer_with(saved=tmp_path / "view.png").menu(SAVE_VIEW)
    assert "shows no plots" in says(trained.window.notice) and not (tmp_path / "view.png").exists()


def test_a_saved_plot_says_what_it_shows(trained, tmp_path):
    trained.workspace.editor.change(solver="momentum", alpha=0.25, momentum=0.5, lam=3.0)
    plot = trained.settle().tab("Descent").contour
    trained.playback.seek(7)
    trained.answer_with(saved=tmp_path / "plot.svg")
    plot.menu.actions()[-1].trigger()
    trained.settle()
    text = words(tmp_path / "plot.svg")
    for part in (
        *("Contours", "start", "optimum", *plot.cost_map.labels, "flats.csv", "target price"),
        *("Momentum", "α 0.25", "β 0.5", "λ 3", "standardization", "degree 1"),
        f"step 7 of {trained.run.steps.last_iteration}",
    ):
        assert part in text
    assert "Options" not in text and "<image" not in (tmp_path / "plot.svg").read_text("utf-8")
    plot.menu.actions()[-2].trigger()
    copied = QApplication.clipboard().image()
    assert copied.width() == 2 * plot.width() and copied.height() > 2 * plot.height()


def test_a_figure_of_the_scalings_names_no_one_scaling(trained, tmp_path):
    trained.tab("Scalings")
    trained.answer_with(saved=tmp_path / "a.svg").menu(SAVE_VIEW)
    footer = words(tmp_path / "a.svg").partition("flats.csv")[2]
    assert "target price" in footer and not re.search("α|standardization", footer)


@pytest.mark.parametrize("tab", ["Descent", "Overfitting", "Model"])
@pytest.mark.parametrize("ending", ["svg", "pdf"])
def test_other_programs_draw_what_the_png_shows(trained, tmp_path, tab, ending):
    out, drawn = tmp_path / f"a.{ending}", tmp_path / "drawn"
    command = {
        "svg": ["rsvg-convert", out, "-o", f"{drawn}.png"],
        "pdf": ["pdftoppm", "-png", "-singlefile", out, drawn],
    }[ending]
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    trained.tab(tab)
    for path in (out, tmp_path / "a.png"):
        trained.answer_with(saved=path).menu(SAVE_VIEW)
    subprocess.run(command, check=True)
    theirs, ours = (
        np.asarray(Image.open(path).convert("RGB").resize((60, 40), Image.Resampling.BOX), float)
        for path in (f"{drawn}.png", tmp_path / "a.png")
    )
    assert np.abs(theirs - ours).max() < 50 < np.ptp(ours)


def test_a_view_without_plots_says_so(trained):
    trained.tab("Data")
    assert "no plots" in says(trained.menu(SAVE_VIEW).window.notice)


def test_a_figure_never_replaces_the_table(app, flats, tmp_path):
    table = flats[0].rename(tmp_path / "flats.svg")
    before = table.read_bytes()
    app.open(table).train().answer_with(saved=table).menu(SAVE_VIEW)
    assert "also the input" in says(app.window.notice) and table.read_bytes() == before


def test_a_gif_is_the_same_whatever_is_done_meanwhile(trained, tmp_path):
    trained.workspace.editor.change(max_iter=8)
    trained.settle().playback.seek(3)
    trained.answer_with(saved=tmp_path / "calm.gif").menu(SAVE_GIF)
    assert trained.playback.position == 3
    trained.answer_with(saved=tmp_path / "busy.gif").window.animate()
    until(lambda: any(job.share > 0.2 for job in trained.workspace.worker.jobs.values()))
    trained.workspace.editor.change(lam=50.0)
    trained.playback.seek(1)
    trained.workspace.display.show(tab="Model", log_y=False)
    trained.window.resize(1000, 650)
    theme().choose("dark")
    trained.menu("A noisy curve").discard()
    assert (tmp_path / "calm.gif").read_bytes() == (tmp_path / "busy.gif").read_bytes()
    with Image.open(tmp_path / "calm.gif") as animation:
        feet = {
            frame.convert("L").crop((0, frame.height - 60, 200, frame.height)).tobytes()
            for frame in ImageSequence.Iterator(animation)
        }
    assert len(feet) == 9 and theme().colours is DARK


def test_a_cancelled_gif_leaves_nothing(trained, tmp_path):
    trained.answer_with(saved=tmp_path / "a.gif").window.animate()
    trained.workspace.cancelling.by_user()
    assert trained.menu("Dark") and theme().colours is DARK
    assert not (tmp_path / "a.gif").exists()
