"""The page as one offline HTML file, which is also what the PDF is made from."""

import base64
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from reportgen import __version__
from reportgen.content import Chart
from reportgen.figures.draw import as_svg
from reportgen.figures.style import NEUTRAL
from reportgen.report.page import Page
from reportgen.wording import named, printable

BUILT_IN = Path(str(files("reportgen.templates")))


def _shown(value: Any) -> Any:
    return printable(value) if type(value) is str else value


def _alt_text(chart: Chart) -> str:
    models = dict.fromkeys(filter(None, [line.model for line in chart.lines] + [mark.model for mark in chart.marks]))
    subject = f" for {', '.join(map(named, models))}" if models else ""
    return f"{chart.y_label} against {chart.x_label[:1].lower()}{chart.x_label[1:]}{subject}. {chart.caption}".strip()


def render_html(page: Page, paper: str) -> str:
    def image(chart: Chart) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(as_svg(chart, page.pens).encode()).decode()

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(BUILT_IN),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(image=image, alt_text=_alt_text, kind=lambda block: type(block).__name__)
    environment.globals.update(pens=page.pens, neutral=NEUTRAL)
    return environment.get_template("report.html.j2").render(
        page=page, results=page.results, paper=paper, version=__version__
    )
