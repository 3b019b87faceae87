from dataclasses import replace

import numpy as np

from reportgen.content import Chart, Guide, Line, Mark
from reportgen.report.figures.standalone import standalone
from reportgen.report.figures.style import pens_for
from reportgen.report.figures.svg import as_svgs


def test_a_chart_is_the_same_whatever_was_drawn_before_it():
    x, pens = np.linspace(0, 1, 9), pens_for("a")
    marks, guides = [Mark(5, 5, "a")], [Guide((0, 0), (9, 9), "chance")]
    band = Line(900 * x, 50 * x, "a", band=(40 * x, 60 * x))
    before = Chart("before", "", "p", "q", [band], marks, guides=guides, x_limits=None, y_limits=None, size="full")
    chart = Chart("chart", "", "x", "y", [Line(x - 3, x**2, "a")], x_limits=None, y_limits=None, size="third")
    log = replace(before, x_limits=(0.1, 1000), y_limits=(0.1, 100), log_x=True, log_y=True)
    assert as_svgs([before, chart, log, chart], pens)[1::2] == as_svgs([chart], pens) * 2
    assert as_svgs([before, log], pens)[1] == as_svgs([log], pens)[0]


def test_a_band_stops_at_a_gap():
    x, y = np.arange(5.0), np.array([0.2, 0.3, np.nan, 0.5, 0.4])
    figure = standalone(Chart("gap", "", "x", "y", [Line(x, y, "a", band=(y - 0.1, y + 0.1))]), [], pens_for("a"), 3.3)
    assert [set(patch.get_xy()[:, 0]) for patch in figure.axes[0].patches] == [{0, 1}, {3, 4}]
