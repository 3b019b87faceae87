import io
import re
from dataclasses import replace

import numpy as np
import pytest
from pypdf import PdfReader

from reportgen.content import Chart, Guide, Line, Mark
from reportgen.report.figures.in_report import as_pdf
from reportgen.report.figures.standalone import standalone
from reportgen.report.figures.style import pens_for


def test_a_chart_is_the_same_whatever_was_drawn_before_it():
    x, pens = np.linspace(0, 1, 9), pens_for("a")
    marks, guides = [Mark(5, 5, "a")], [Guide((0, 0), (9, 9), "chance")]
    band = Line(900 * x, 50 * x, "a", band=(40 * x, 60 * x))
    before = Chart("before", "", "p", "q", [band], marks, guides=guides, x_limits=None, y_limits=None, size="full")
    chart = Chart("chart", "", "x", "y", [Line(x - 3, x**2, "a")], x_limits=None, y_limits=None, size="third")
    log = replace(before, x_limits=(0.1, 1000), y_limits=(0.1, 100), log_x=True, log_y=True)

    def drawn(*charts):
        return [page.get_contents().get_data() for page in PdfReader(io.BytesIO(as_pdf(charts, pens))).pages]

    def unnamed(content):
        return re.sub(rb"/\w+", b"", content)

    assert list(map(unnamed, drawn(before, chart, log, chart)[1::2])) == [unnamed(drawn(chart)[0])] * 2
    assert unnamed(drawn(before, log)[1]) == unnamed(drawn(log)[0])


def test_a_band_stops_at_a_gap():
    x, y = np.arange(5.0), np.array([0.2, 0.3, np.nan, 0.5, 0.4])
    figure = standalone(Chart("gap", "", "x", "y", [Line(x, y, "a", band=(y - 0.1, y + 0.1))]), [], pens_for("a"), 3.3)
    assert [set(patch.get_xy()[:, 0]) for patch in figure.axes[0].patches] == [{0, 1}, {3, 4}]


def test_each_figure_lies_above_its_own_caption_in_the_pdf(built):
    page = PdfReader(built("imbalanced").folder / "report.pdf").pages[0]
    placed = re.findall(rb"([\d.]+) 0 0 [\d.]+ ([\d.]+) ([\d.]+) cm\s+(/Figure\d+) Do", page.get_contents().get_data())
    captions = {}

    def note(text, transform, position, *_):
        if found := re.match("(ROC|Precision–recall).* is best", text):
            captions[found[1]] = np.array([*position[4:], 1]) @ np.reshape(transform, (3, 2))

    page.extract_text(visitor_text=note)
    assert len(placed) == len(captions) == 2
    for scale, x, y, name in placed:
        is_roc = "False positive rate" in page.extract_xform_text(page["/Resources"]["/XObject"][name.decode()])
        left, below = captions["ROC" if is_roc else "Precision–recall"]
        assert (float(scale), float(x)) == pytest.approx((1, left), rel=0.02)
        assert 5 < float(y) - below < 45
