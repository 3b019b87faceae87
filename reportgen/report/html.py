"""The page as one offline HTML file, which is also what the PDF is made from."""

import base64
import hashlib
import re
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from reportgen import __version__
from reportgen.content import Cell, Chart
from reportgen.evaluation import Evaluation
from reportgen.report.compose import compose, pens_of
from reportgen.report.figures.style import INCHES, NEUTRAL
from reportgen.report.folder import SIGNATURE
from reportgen.wording import named, printable, when

_BUILT_IN = Path(str(files("reportgen.templates")))
_FIGURE = re.compile(r'src="figure:([\w-]+)"')
_OURS = "built-in"


class _Environment(SandboxedEnvironment):
    """Sandboxed, since a config and its templates may come from anyone's pull request."""

    def join_path(self, template: str, parent: str) -> str:
        """A team's template that extends its own name means the built-in one."""
        return f"{_OURS}/{template}" if template == parent else template


def _shown(value: Any) -> Any:
    return printable(value) if type(value) is str else value


def _longest_word(text: str) -> int:
    return max(map(len, text.split()), default=0)


def _interval_widths(rows: Iterable[Sequence[Cell]], on_the_line: bool = True) -> list[float]:
    """For each column, the room in ems that its longest interval needs."""
    longest = (max(len(cell.small) * (not cell.words) for cell in column) for column in zip(*rows, strict=True))
    return [0.57 * length + 0.3 if length and on_the_line else 0 for length in longest]


def _alt_text(chart: Chart) -> str:
    if chart.picture:
        return f"The anomaly map of {named(chart.model or '')}, with the defect outlined. {chart.caption}"
    owners = [chart.model, *(line.model for line in chart.lines), *(mark.model for mark in chart.marks)]
    models = ", ".join(map(named, dict.fromkeys(filter(None, owners))))
    subject = f"{chart.y_label} against {chart.x_label[:1].lower()}{chart.x_label[1:]}{when(models, f' for {models}')}"
    return f"{subject}{when(chart.heading, f', {named(chart.heading)}')}. {chart.caption}".strip()


class Html:
    """A report's HTML, for the screen and for print. The figures are drawn last, so the PDF is laid out meanwhile."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation, self._job = evaluation, evaluation.job
        self._own = [self._job.locate(self._job.config.templates)] if self._job.config.templates else []
        if self._own and not any(path.suffix in (".css", ".j2") for path in self._own[0].iterdir()):
            raise self._job.error(
                "templates", "the folder holds no .css or .j2 file. The page's template is report.html.j2."
            )
        self._charts: dict[str, Chart] = {}
        self._svgs: dict[str, str] = {}
        self._environment = _environment(self._own)
        self._environment.filters["image"] = self._image
        self._environment.globals.update(pens=pens_of(evaluation), neutral=NEUTRAL)

    def _image(self, chart: Chart) -> str:
        self._charts[chart.name] = chart
        return f"figure:{chart.name}"

    def figures(self) -> dict[str, str]:
        """The SVG of each figure that a page has asked for."""
        from reportgen.report.figures.svg import as_svgs

        new = [chart for name, chart in self._charts.items() if name not in self._svgs]
        self._svgs |= as_svgs(new, pens_of(self._evaluation))
        return self._svgs

    def for_screen(self) -> str:
        html, figures = self.render(printed=False), self.figures()
        return _FIGURE.sub(lambda found: f'src="{_data_uri(figures[found[1]])}"', f"{html}\n{SIGNATURE}\n")

    def for_print(self) -> str:
        """Each figure is the background of a blank image, since backgrounds are fetched only after layout."""

        def blank(found: re.Match[str]) -> str:
            width, height = INCHES[self._charts[found[1]].size]
            svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"/>'
            return f'src="{_data_uri(svg)}" style="background: url(figure:{found[1]}) 0 0 / 100% 100% no-repeat"'

        return _FIGURE.sub(blank, self.render(printed=True))

    def render(self, *, printed: bool) -> str:
        """The page, with a stand-in for each figure's address."""
        # A team's style sheets come last, so that a few lines of theirs override ours.
        sheets = [_BUILT_IN / "report.css", *([] if printed else [_BUILT_IN / "screen.css"])]
        sheets += [path for folder in self._own for path in sorted(folder.glob("*.css"))]
        script = "" if printed else (_BUILT_IN / "report.js").read_text("utf-8")
        page = compose(self._evaluation, printed=printed)
        try:
            template = self._environment.get_template("report.html.j2")
            return template.render(
                page=page,
                results=page.results,
                paper=self._job.config.paper,
                version=__version__,
                styles=Markup("\n".join(path.read_text("utf-8-sig") for path in sheets).replace("</", r"<\/")),
                script=Markup(script),
                script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            )
        except Exception as error:  # A team's template can raise anything.
            if not self._own:
                raise
            place = f"{error.name}, line {error.lineno}: " if isinstance(error, jinja2.TemplateSyntaxError) else ""
            raise self._job.error("templates", f"a template cannot be used ({place}{error}). Fix it.") from None


def _environment(own: list[Path]) -> jinja2.Environment:
    built_in = jinja2.FileSystemLoader(_BUILT_IN)
    environment = _Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PrefixLoader({_OURS: built_in}), jinja2.FileSystemLoader(own, "utf-8-sig"), built_in]
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        alt_text=_alt_text,
        longest_word=_longest_word,
        interval_widths=_interval_widths,
        kind=lambda block: type(block).__name__,
    )
    return environment


def _data_uri(svg: str) -> str:
    return "data:image/svg+xml," + quote(svg.replace("'", "&apos;").replace('"', "'"), safe=" '=/:;,()+")
