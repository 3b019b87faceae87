"""The figures that matplotlib draws for the report: all of them for the PDF, and the pictures for a browser."""

import io
from collections.abc import Iterable, Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reportgen.content import Chart
from reportgen.report.figures.draw import draw, house_style
from reportgen.report.figures.style import Pen


def as_pdf(charts: Iterable[Chart], pens: Mapping[str, Pen]) -> bytes:
    """A page for each. Making axes and their ticks takes longer than drawing on them, so charts take turns on one."""
    from matplotlib.backends.backend_pdf import PdfPages

    content = io.BytesIO()
    with house_style(), PdfPages(content, metadata={"CreationDate": None}) as pages:
        shared = _new_axes()
        for chart in charts:
            pages.savefig(draw(chart, pens, _new_axes() if chart.picture else _wiped(shared)))
    return content.getvalue()


def as_svg(chart: Chart, pens: Mapping[str, Pen]) -> str:
    text = io.StringIO()
    with house_style():
        draw(chart, pens, _new_axes()).savefig(
            text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    svg = text.getvalue()
    return " ".join(svg[svg.index("<svg") :].split())


def _new_axes() -> Axes:
    return Figure(dpi=72, frameon=False).add_axes((0, 0, 1, 1), facecolor="none")


def _wiped(axes: Axes) -> Axes:
    for artist in [*axes.lines, *axes.patches, *axes.collections, *axes.texts]:
        artist.remove()
    axes.relim()
    axes.autoscale()
    return axes
