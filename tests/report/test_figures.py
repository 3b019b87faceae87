import numpy as np

from reportgen.content import Chart, Guide, Line, Mark
from reportgen.report.figures.style import pens_for
from reportgen.report.figures.svg import as_svgs


def test_a_chart_is_the_same_whatever_was_drawn_before_it():
    x, pens = np.linspace(0, 1, 9), pens_for("a")
    marks, guides = [Mark(5, 5, "a")], [Guide((0, 0), (9, 9), "chance")]
    band = Line(900 * x, 50 * x, "a", band=(40 * x, 60 * x))
    before = Chart("before", "", "p", "q", [band], marks, guides=guides, x_limits=None, y_limits=None, size="full")
    chart = Chart("chart", "", "x", "y", [Line(x - 3, x**2, "a")], x_limits=None, y_limits=None, size="third")
    assert as_svgs([before, chart], pens)[1] == as_svgs([chart], pens)[0]
