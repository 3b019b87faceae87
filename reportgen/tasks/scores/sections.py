"""How the scores are spread, and how the models compare row by row."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Block, Cell, Chart, Guide, Line, Panels, Section, TableBlock
from reportgen.sections.cells import across_models, model_cell, model_keys, words
from reportgen.tasks.regression.residuals import bulk
from reportgen.tasks.scores.metrics import ScoresCase, wins_ties_losses
from reportgen.wording import named, number, percent, when

Cases = Mapping[str, ScoresCase]

_MOST_MARKS = 21
_MOST_BARS = 40
_EXAMPLES_EACH_WAY = 5
_SHARES = np.linspace(0, 1, 201)


def distributions(cases: Cases, reference: str) -> Section:
    charts = [_histogram(cases), *([_differences(cases, reference)] if len(cases) > 1 else [])]
    return Section("Scores", [Panels(charts)])


def _histogram(cases: Cases) -> Chart:
    """A few distinct scores, such as a judge's marks, each get a point of their own."""
    sample, every = next(iter(cases.values())).sample, [case.scores for case in cases.values()]
    marks = np.unique(np.concatenate(sample.whole(lambda: [np.unique(own)[: _MOST_MARKS + 1].copy() for own in every])))
    limits = bulk(sample.spaced(*every), 0.005 if len(marks) > _MOST_MARKS else 0)
    if few := len(marks) <= _MOST_MARKS:
        places, edges = marks, np.append(marks, np.inf)
    else:
        low, high = max(limits[0], marks[0]), min(limits[1], sample.span(*every)[1])
        bars = min(_MOST_BARS, max(8, round(1.5 * math.cbrt(sample.all_rows))))
        places = np.linspace(low, high, bars + 1)
        edges = np.concatenate([[-np.inf], places[1:-1], [np.inf]])
    lines = []
    masses = sample.whole(lambda: np.array([np.histogram(own, edges, weights=sample.weights)[0] for own in every]))
    for name, shares in zip(cases, masses / sample.weight, strict=True):
        lines.append(
            Line(places, shares, name, dotted=True)
            if few
            else Line(places, np.append(shares, shares[-1]), name, "post")
        )
    return Chart(
        "score-distribution",
        "How the scores are spread.",
        "Score",
        "Share of rows",
        lines,
        legend=model_keys(cases),
        x_limits=limits,
        y_limits=(0, 1.08 * max(float(line.y.max()) for line in lines)),
    )


def _differences(cases: Cases, reference: str) -> Chart:
    sample = cases[reference].sample
    weights, *spaced = sample.spaced(sample.by_row, *(case.scores for case in cases.values()))
    scores = dict(zip(cases, spaced, strict=True))
    base = scores.pop(reference)
    lines = [
        Line(_SHARES, np.quantile(own - base, _SHARES, method="inverted_cdf", weights=weights), name)
        for name, own in scores.items()
    ]
    return Chart(
        "score-differences",
        f"Each row’s score minus that of {named(reference)}, in rising order.",
        "Share of rows",
        "Difference",
        lines,
        guides=[Guide((0, 0), (1, 0))],
        legend=model_keys(str(line.model) for line in lines),
        y_limits=bulk([np.zeros(1), *(line.y for line in lines)], 0.005),
    )


def row_by_row(cases: Cases, reference: str, *, lower: bool) -> Section:
    base = cases[reference]
    rivals = {name: case.scores for name, case in cases.items() if name != reference}
    counts = base.sample.whole(
        lambda: {name: wins_ties_losses(own, base.scores, lower=lower) for name, own in rivals.items()}
    )
    rows = [
        [model_cell(name), *(Cell(f"{each:,}", percent(each / base.sample.all_rows), order=each) for each in own)]
        for name, own in counts.items()
    ]
    caption = f"The rows on which each model scores better than {named(reference)}, the same, and worse"
    caption += when(base.sample.weights is not None, ", without their weights") + "."
    header = [words("Model"), *map(Cell, ["Wins", "Ties", "Losses"])]
    table = TableBlock(header, rows, caption, "dense" if len(rows) > 4 else "plain")
    return Section("Row by row", [table] if rows else [])


def examples(
    board: Leaderboard,
    cases: Cases,
    reference: str,
    title: Callable[[int], tuple[int, str]],
    footnote: str,
    decimals: int,
) -> Section:
    """Where the reference lies furthest from the other models' mean. `title` gives a row's place and name."""
    others = [case.scores for name, case in cases.items() if name != reference]
    gaps = np.zeros(len(cases[reference].scores))
    for scores in others:
        gaps += cases[reference].scores - scores
    gaps *= board.metrics["mean"].merit(1)

    def furthest(gaps: Floats) -> list[tuple[float, int, str, dict[str, float]]]:
        return [
            (-float(gaps[row]), *title(row), {name: float(case.scores[row]) for name, case in cases.items()})
            for row in _largest(gaps).tolist()
        ]

    found = cases[reference].sample.whole(lambda: {"ahead": furthest(gaps), "behind": furthest(-gaps)})
    rows = [
        ([words(row), words(standing)], {name: Cell(number(score, decimals)) for name, score in scores.items()})
        for standing, own in found.items()
        for *_, row, scores in sorted(own)[:_EXAMPLES_EACH_WAY]
    ]
    rivals = "the other models’ mean" if len(others) > 1 else "the other model"
    caption = f"The rows on which {named(reference)} is furthest ahead of {rivals}, and furthest behind. {footnote}"
    header = [words("Row"), words("Baseline is" if reference == board.baseline else "Leader is")]
    blocks: list[Block] = across_models(list(cases), header, rows, caption=caption.strip())
    return Section("The examples that differ most", blocks)


def _largest(gaps: Floats) -> Ints:
    """Of equal ones, the first."""
    most = min(_EXAMPLES_EACH_WAY, len(gaps))
    rows = np.flatnonzero((gaps >= np.partition(gaps, -most)[-most]) & (gaps > 0))
    return rows[np.argsort(-gaps[rows], kind="stable")[:most]]
