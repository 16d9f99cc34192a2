import os
import shutil
import subprocess
import sys
import unicodedata
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from pytest import approx

import gdviz
from gdviz.export.report.drawing import svg_of
from gdviz.modelling.display.explaining.chart import Chart, Shape, path
from gdviz.support.words import figure
from tests.modelling.explaining.homes import MODELS, homes

HOSTILE = '<script>alert("x")</script><img src=x> & $a$'
TAGS = "html head meta title style body h1 h2 p ul li table thead tbody tr th td div figure"


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(file.read_text("utf-8"))
        self.text = "\n".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= dict(attributes).keys()

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.parametrize("name", MODELS)
def test_it_has_every_part_with_the_models_own_numbers(tmp_path, name):
    options = MODELS[name] | {"where": "area > 50", "exclude_rows": [3]}
    model = gdviz.report(homes(), tmp_path / "a.html", **options)
    page, error = Page(tmp_path / "a.html"), next(iter(model.family.metrics))
    assert model == gdviz.fit(homes(), validate=True, **options)
    assert {figure(x[error]) for x in (model.cv_metrics, model.baseline_metrics)} <= {*page.texts}
    assert {"The equation", "Which columns matter", "Effect of town", "Diagnostics"} <= {
        *page.texts
    }
    assert f"which leaves out {(homes().area <= 50).sum()}." in page.text
    assert f"learnt from {model.rows_used} of the rows" in page.text
    assert "Excluded 1 row by number: 3." in page.text


def test_users_text_stays_text_and_nothing_is_fetched(tmp_path):
    data = homes().rename(columns={"area": HOSTILE, "dear": f"y{HOSTILE}"})
    data["town"] = data.town.replace("Bay", HOSTILE + "\x00\x1b")
    gdviz.report(data, tmp_path / "a.html", f"y{HOSTILE}", features=[HOSTILE, "town"])
    page = Page(tmp_path / "a.html")
    assert page.tags <= {*TAGS.split(), "figcaption", "svg", "path", "g", "circle", "text"}
    assert not page.attributes & {"src", "href"} and f"A model of y{HOSTILE}" in page.texts


def test_a_shape_is_drawn_where_the_ticks_say():
    chart = Chart("a<b", ("x", "y"), [Shape("dots", path([20], [0.4]))], (-5, 105), (-0.1, 1.1))
    drawing = ElementTree.fromstring(svg_of(chart).text)
    texts, dot = {x.text: x.attrib for x in drawing.iter("text")}, next(drawing.iter("circle"))
    places = [dot.get("cx"), dot.get("cy"), texts["20"]["x"], texts["0.4"]["y"]]
    x, y, tick_x, baseline = map(float, places)
    assert (x, y) == approx((tick_x, baseline - 4), abs=0.1) and "a<b" in texts


def test_many_rows_are_drawn_as_a_density_in_a_small_file(tmp_path):
    gdviz.report(homes(60_000), tmp_path / "a.html", **MODELS["linear"])
    assert (tmp_path / "a.html").stat().st_size < 1_500_000
    assert "60,000 training rows" in Page(tmp_path / "a.html").texts


def test_a_pdf_needs_no_display_and_holds_the_text_and_the_plots(tmp_path):
    reader = shutil.which("pdftotext") or pytest.skip("needs pdftotext")
    homes().rename(columns={"area": "<b>area"}).to_csv(tmp_path / "homes.csv", index=False)
    fit = ["fit", "homes.csv", "--target", "dear", "--features", "<b>area", "--threshold", "0.3"]
    command = [sys.executable, "-m", "gdviz", *fit, "--report", "a.pdf"]
    kept = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and k != "QT_QPA_PLATFORM"}
    subprocess.run(command, cwd=tmp_path, env=kept, check=True, capture_output=True)
    text = subprocess.check_output([reader, tmp_path / "a.pdf", "-"], text=True)
    text = unicodedata.normalize("NFKC", text)
    assert all(x in text for x in ("Effect of <b>area", "ROC curve", "Recall", "--threshold 0.3"))
    assert str(tmp_path) not in text


def test_it_refuses_other_endings_and_a_run_that_diverged(tmp_path):
    with pytest.raises(gdviz.GdvizError, match=r"\.html, \.pdf"):
        gdviz.report(homes(), tmp_path / "a.csv", **MODELS["linear"])
    with pytest.raises(gdviz.GdvizError, match="diverged"), np.errstate(all="ignore"):
        gdviz.report(homes(), tmp_path / "a.html", solver="gd", alpha=9, **MODELS["linear"])
    assert not list(tmp_path.iterdir())


def test_many_zero_coefficients_are_counted_and_not_listed(tmp_path):
    random = np.random.default_rng(0)
    data = {f"g{i}": random.normal(size=60) for i in range(50)}
    data["y"] = 3 * data["g7"] + random.normal(size=60)
    model = gdviz.report(data, tmp_path / "a.html", "y", l1_ratio=1, lam=20)
    texts = Page(tmp_path / "a.html").texts
    texts = texts[texts.index("Coefficients") :]
    kept = {term.name for term in model.terms if term.coefficient}
    assert "g7" in kept and {*texts} & {*data} == kept
    assert f"{50 - len(kept)} coefficients are exactly 0" in "".join(texts)


@pytest.mark.parametrize(("shift", "ticks"), [(0, 3), (0.5, 5)])
def test_only_a_column_of_whole_numbers_has_only_whole_ticks(tmp_path, shift, ticks):
    year = 2007 + shift + np.arange(60) % 3
    gdviz.report({"year": year, "y": year % 7 + np.arange(60) % 5}, tmp_path / "a.html", "y")
    shown = [x for x in Page(tmp_path / "a.html").texts if x[:3] == "200" and len(x) in (4, 6)]
    assert shown == [f"{x:g}" for x in np.linspace(year.min(), year.max(), ticks)]
