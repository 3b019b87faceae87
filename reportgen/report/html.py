"""The page as one offline HTML file, which is also what the PDF is made from."""

import base64
import hashlib
import re
from types import SimpleNamespace
from typing import Any
from urllib.parse import quote

import jinja2
import numpy as np
from markupsafe import Markup

from reportgen import __version__
from reportgen.content import Chart
from reportgen.errors import InputError
from reportgen.evaluation import Evaluation
from reportgen.report.compose import compose, pens_of
from reportgen.report.figures.style import INCHES, NEUTRAL
from reportgen.report.folder import SIGNATURE
from reportgen.report.templating import BUILT_IN, check_blocks, environment_for
from reportgen.wording import named, when

_FIGURE = re.compile(r'src="figure:([\w-]+)"')


def _alt_text(chart: Chart) -> str:
    if chart.picture:
        return f"The anomaly map of {named(chart.model or '')}, with the defect outlined. {chart.caption}"
    owners = [chart.model, *(line.model for line in chart.lines), *(mark.model for mark in chart.marks)]
    models = ", ".join(map(named, dict.fromkeys(filter(None, owners))))
    across = "the date" if chart.dated else chart.x_label[:1].lower() + chart.x_label[1:]
    subject = f"{chart.y_label} against {across}{when(models, f' for {models}')}"
    return f"{subject}{when(chart.heading, f', {named(chart.heading)}')}. {chart.caption}".strip()


class Html:
    """A report's HTML, for the screen and for print. The figures are drawn last, so the PDF is laid out meanwhile."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation, self._job, self._pens = evaluation, evaluation.job, pens_of(evaluation)
        self._own = [self._job.locate(self._job.config.templates)] if self._job.config.templates else []
        if self._own and not any(path.suffix in (".css", ".j2") for path in self._own[0].iterdir()):
            raise self._job.error(
                "templates", "the folder holds no .css or .j2 file. The page's template is report.html.j2."
            )
        self._charts: dict[str, Chart] = {}
        self._svgs: dict[str, str] = {}
        self._environment = environment_for(self._own)
        pens = {model: self._plain(pen) for model, pen in self._pens.items()}
        results = evaluation.results.model_dump(mode="json")
        self._environment.globals.update(results=results, pens=pens, neutral=self._plain(NEUTRAL))

    def _plain(self, value: Any) -> Any:
        """Text, numbers, lists and namespaces. The methods of an array or a model would let a template run any code."""
        if value is None or type(value) in (str, Markup, int, float, bool):
            return value
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, list | tuple):
            return [self._plain(each) for each in value]
        names = [*vars(value), *(name for name, each in vars(type(value)).items() if isinstance(each, property))]
        shown = {"kind": type(value).__name__}
        if isinstance(value, Chart):
            self._charts[value.name] = value
            names, shown = (
                ["caption", "legend", "size", "model", "heading"],
                shown | {"src": f"figure:{value.name}", "alt": _alt_text(value)},
            )
        return SimpleNamespace(**shown, **{name: self._plain(getattr(value, name)) for name in names})

    def figures(self) -> dict[str, str]:
        """The SVG of each figure that a page has asked for."""
        from reportgen.report.figures.svg import as_svgs

        new = [key for key in self._charts if key not in self._svgs]
        self._svgs |= zip(new, as_svgs((self._charts[key] for key in new), self._pens), strict=True)
        return dict(self._svgs)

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
        """With a stand-in for each figure's address."""
        # A team's style sheets come last, so that a few lines of theirs override ours.
        sheets = [BUILT_IN / "report.css", *([] if printed else [BUILT_IN / "screen.css"])]
        sheets += [path for folder in self._own for path in sorted(folder.glob("*.css"))]
        script = "" if printed else (BUILT_IN / "report.js").read_text("utf-8")
        page = self._plain(compose(self._evaluation, printed=printed))
        try:
            for folder in self._own:
                check_blocks(self._environment, folder)
            return self._environment.get_template("report.html.j2").render(
                page=page,
                paper=self._job.config.paper,
                version=__version__,
                styles=Markup("\n".join(path.read_text("utf-8-sig") for path in sheets).replace("</", r"<\/")),
                script=Markup(script),
                script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            )
        except InputError as error:
            raise self._job.error("templates", str(error)) from None
        except Exception as error:  # A team's template can raise anything.
            if not self._own or isinstance(error, MemoryError):
                raise
            place = f"{error.name}, line {error.lineno}: " if isinstance(error, jinja2.TemplateSyntaxError) else ""
            raise self._job.error("templates", f"a template cannot be used ({place}{error}). Fix it.") from None


def _data_uri(svg: str) -> str:
    return "data:image/svg+xml," + quote(svg.replace("'", "&apos;").replace('"', "'"), safe=" '=/:;,()+")
