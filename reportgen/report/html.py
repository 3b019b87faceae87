"""The page as one offline HTML file, which is also what the PDF is made from."""

import base64
import hashlib
import re
from types import SimpleNamespace
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from reportgen import __version__
from reportgen.errors import InputError
from reportgen.evaluation import Evaluation
from reportgen.report import assets
from reportgen.report.compose import compose, pens_of
from reportgen.report.figures.style import INCHES, NEUTRAL, screen_pens
from reportgen.report.first_page import Page
from reportgen.report.lighter import MOST_BYTES, MOST_MODELS, ever_lighter
from reportgen.report.plain import ForPaper, ForScreen
from reportgen.report.printer import Figures
from reportgen.report.templating import check_blocks, environment_for
from reportgen.signatures import SIGNATURE
from reportgen.wording import when

_FIGURE = re.compile(r'src="figure:([\w-]+)"')


class Html:
    """A report's HTML, for the screen and for print. The figures are drawn last, so the PDF is laid out meanwhile."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation, self._job, self._pens = evaluation, evaluation.job, pens_of(evaluation)
        self._own = [self._job.locate(self._job.config.templates)] if self._job.config.templates else []
        if self._own and not any(path.suffix in (".css", ".j2") for path in self._own[0].iterdir()):
            raise self._job.error(
                "templates", "the folder holds no .css or .j2 file. The page's template is report.html.j2."
            )
        self._paper, self._screen = ForPaper(), ForScreen(self._pens)
        self._environment = environment_for(self._own)
        # Imported macros keep the globals that they first saw, so these two are changed in place for each medium.
        self._medium = SimpleNamespace(screen=False)
        self._shown_pens: dict[str, SimpleNamespace] = {}
        self._environment.globals.update(
            results=evaluation.results.model_dump(mode="json"),
            medium=self._medium,
            pens=self._shown_pens,
            neutral=self._paper.plain(NEUTRAL),
        )

    def figures(self) -> Figures:
        """Those that the printed page has asked for."""
        if not (charts := self._paper.images):
            return Figures([], b"")
        from reportgen.report.figures.in_report import as_pdf

        return Figures(list(charts), as_pdf(charts.values(), self._pens))

    def for_screen(self) -> str:
        results = self._evaluation.results
        for page in ever_lighter(compose(self._evaluation)):
            html = _FIGURE.sub(self._picture, f"{self._render(page, printed=False)}\n{SIGNATURE}\n")
            if len(html.encode()) < MOST_BYTES or len(results.models) > MOST_MODELS or results.datasets:
                break
        return html

    def _picture(self, found: re.Match[str]) -> str:
        from reportgen.report.figures.in_report import as_svg

        return f'src="{_data_uri(as_svg(self._screen.images[found[1]], self._pens))}"'

    def for_print(self) -> str:
        """Each figure is a blank image, whose id lets the printer find where to lay the figure over it."""

        def blank(found: re.Match[str]) -> str:
            width, height = INCHES[self._paper.images[found[1]].size]
            svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"/>'
            return f'src="{_data_uri(svg)}" id="figure:{found[1]}:{found.start()}"'

        return _FIGURE.sub(blank, self.render(printed=True))

    def render(self, *, printed: bool) -> str:
        """With a stand-in for each figure's address."""
        return self._render(compose(self._evaluation, printed=printed), printed=printed)

    def _render(self, content: Page, *, printed: bool) -> str:
        page = (self._paper if printed else self._screen).plain(content)
        pens = self._pens if printed else screen_pens(self._pens | self._screen.others)
        self._medium.screen = not printed
        self._shown_pens.clear()
        for number, (model, pen) in enumerate(pens.items(), 1):
            self._shown_pens[model] = SimpleNamespace(colour=pen.colour, dashes=list(pen.dashes), number=number)
        # A team's style sheets come last, so that a few lines of theirs override ours.
        theirs = [path.read_text("utf-8-sig") for folder in self._own for path in sorted(folder.glob("*.css"))]
        # Their colours may not suit a dark page, so it is for them to ask for one.
        light = when(self._own and not printed, ":root { color-scheme: light; }")
        styles, script = "\n".join([assets.styles(printed=printed), light, *theirs]), "" if printed else assets.script()
        try:
            for folder in self._own:
                check_blocks(self._environment, folder)
            return self._environment.get_template("report.html.j2").render(
                page=page,
                paper=self._job.config.paper,
                version=__version__,
                styles=Markup(styles.replace("</", r"<\/")),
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
