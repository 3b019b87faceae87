"""Every figure of a report, on its own."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, count

from matplotlib.figure import Figure

from reportgen.config.authoring import inches
from reportgen.content import Block, Chart, Forest, Intervals, Key, Panels, Ranks
from reportgen.evaluation import Evaluation
from reportgen.report.compose import compose, pens_of
from reportgen.report.figures.standalone import (
    save,
    save_pdfs,
    standalone,
    standalone_bars,
    standalone_forest,
    standalone_matrix,
    standalone_ranks,
)
from reportgen.report.figures.style import Pen
from reportgen.sections.cells import model_keys
from reportgen.signatures import FIGURE_KINDS, figure_signature

_LONGEST_STEM = 100


def file_stem(name: str, taken: Collection[str]) -> str:
    """A name may hold a metric's or a column's, which is any text. Some file systems ignore case.

    >>> file_stem("differences-recall@top=0.5%", []), file_stem("../Profit", ["profit"])
    ('differences-recall-at-top-0_5pct', 'profit-2')
    """
    spelt = name.lower().replace("@", "-at-").replace("%", "pct")
    stem = "-".join(re.findall(r"[a-z0-9_]+", re.sub(r"(?<=\d)\.(?=\d)", "_", spelt)))[:_LONGEST_STEM]
    return next(each for each in chain([stem], (f"{stem}-{number}" for number in count(2))) if each not in taken)


def _shared_legend(chart: Chart, panels: Panels) -> Sequence[Key]:
    if panels.mixed:
        return model_keys(dict.fromkeys(line.model for line in chart.lines if line.model))
    return () if chart.size == "strip" else panels.legend


def _figures(block: Block, pens: Mapping[str, Pen], width: float) -> Iterator[tuple[str, Figure]]:
    if isinstance(block, Forest):
        yield block.name, standalone_forest(block, pens, width)
    elif isinstance(block, Intervals):
        yield from ((column.name, standalone_bars(block, column, pens, width)) for column in block.columns)
    elif isinstance(block, Ranks):
        yield block.name, standalone_ranks(block, pens, width)
    elif isinstance(block, Panels):
        for item in block.items:
            if isinstance(item, Chart):
                yield item.name, standalone(item, _shared_legend(item, block), pens, width)
            elif item.style == "matrix":
                yield f"confusion-{item.model}", standalone_matrix(item, width)


def figures_of(evaluation: Evaluation) -> dict[str, Figure]:
    page, pens = compose(evaluation), pens_of(evaluation)
    # The outline's own overview, since page one's may have been shrunk to fit. It may be among the sections too.
    overview = evaluation.outline.overview
    sections = [page.trend, overview, *(section for section in page.sections if section is not overview)]
    figures: dict[str, Figure] = {}
    for block in (block for section in sections for block in section.blocks):
        for name, figure in _figures(block, pens, inches(evaluation.job.config.figure_width)):
            figures[file_stem(name, figures)] = figure
    return figures


def figure_files(evaluation: Evaluation) -> tuple[dict[str, bytes], set[str]]:
    """The files by name, and the characters that no font has."""
    figures, files = figures_of(evaluation), {}
    pdfs, missing = save_pdfs(list(figures.values()), [figure_signature(f"figures/{name}.pdf") for name in figures])
    for (name, figure), pdf in zip(figures.items(), pdfs, strict=True):
        for kind in FIGURE_KINDS:
            path = f"figures/{name}.{kind}"
            files[path], lacking = (pdf, set()) if kind == "pdf" else save(figure, kind, figure_signature(path))
            missing |= lacking
    return files, missing
