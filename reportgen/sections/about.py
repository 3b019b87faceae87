"""What the author says of each model, such as its size, beside its results."""

import re
from collections.abc import Sequence
from dataclasses import replace

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Block, Cell, Chart, Key, Mark, Panels, Section, Shape, TableBlock
from reportgen.results import Verdict
from reportgen.sections.cells import compared_cells, metric_label, model_cell, span_of, words
from reportgen.wording import amount, count, level, listing, named, when

_TITLE = "About the models"
_BESIDE_RESULTS = 2
_BRIEF = 16
_CHARACTERS_ACROSS = 70
_LOG_RATIO, _LARGEST = 30, 1e50
_AXIS_LABEL = re.compile(r"[\w .%/()-]{1,30}", re.ASCII)
"""What is sure to fit an axis and its font. Any other name is set above the chart."""


def _text(board: Leaderboard, model: str, fact: str) -> str:
    value = board.models[model].about.get(fact, "—")
    return value if isinstance(value, str) else amount(value)


def _numbers(board: Leaderboard, fact: str) -> dict[str, float]:
    values = {model: board.models[model].about.get(fact) for model in board.order}
    return {model: value for model, value in values.items() if isinstance(value, int | float)}


def _facts(board: Leaderboard) -> list[str]:
    """The preferred one first."""
    given = dict.fromkeys(fact for own in board.models.values() for fact in own.about)
    return sorted(given, key=lambda fact: fact != board.prefer)


def varying_facts(board: Leaderboard) -> list[str]:
    """All but those that several models share without exception."""
    models = board.models.values()
    return [fact for fact in _facts(board) if len(models) == 1 or len({own.about.get(fact) for own in models}) > 1]


def _width(board: Leaderboard, fact: str) -> int:
    return max(len(fact), *(len(_text(board, model, fact)) for model in board.models))


def leading_facts(board: Leaderboard) -> list[str]:
    """Those for the leaderboard: the preferred one, or else the first brief ones."""
    brief = [fact for fact in varying_facts(board) if _width(board, fact) <= _BRIEF]
    return [board.prefer] if board.prefer else brief[:_BESIDE_RESULTS]


def with_facts(table: TableBlock, board: Leaderboard, facts: Sequence[str]) -> TableBlock:
    """A table with a row for each model, and now a column for each fact after the names."""
    header, columns = [], []
    for fact in facts:
        numbers = _numbers(board, fact)
        header.append(Cell(fact, words=not numbers))
        columns.append(
            {
                model: Cell(_text(board, model, fact), words=not numbers, order=numbers.get(model))
                for model in board.models
            }
        )
    rows = [[name, *(column[name.text] for column in columns), *rest] for name, *rest in table.rows]
    return replace(table, header=[table.header[0], *header, *table.header[1:]], rows=rows)


def facts_table(board: Leaderboard, verdict: Verdict, facts: Sequence[str]) -> TableBlock:
    key, ranked = board.ranked_by, compared_cells(board, board.ranked_by)
    as_good = (verdict.as_good or [])[1:]

    def standing(model: str) -> str:
        return "choice" if model == board.choice else when(model in as_good, "as good")

    rows = [[model_cell(model, standing(model)), replace(ranked[model], shaded=True)] for model in board.order]
    table = TableBlock([words("Model"), Cell(metric_label(board, key), shaded=True)], rows, style="dense")
    return with_facts(table, board, facts)


def shared_facts(board: Leaderboard) -> str:
    varying = varying_facts(board)
    said = [
        f"{named(fact)} = {named(_text(board, board.order[0], fact))}" for fact in _facts(board) if fact not in varying
    ]
    return when(said, f"The same for every model: {listing(said, most=len(said))}.")


def _batches(board: Leaderboard, facts: Sequence[str]) -> list[list[str]]:
    """As many facts to a table as fit across a page."""
    batches: list[list[str]] = []
    room = 0
    for fact in facts:
        width = min(_width(board, fact), 30) + 2
        if width > room:
            batches.append([])
            room = _CHARACTERS_ACROSS - min(max(map(len, board.models)), 30)
        batches[-1].append(fact)
        room -= width
    return batches


def _chart(board: Leaderboard, verdict: Verdict, fact: str, number: int) -> Chart | None:
    key, values = board.ranked_by, board.values(board.ranked_by)
    places = {model: float(x) for model, x in _numbers(board, fact).items() if model in values and abs(x) <= _LARGEST}
    if len(set(places.values())) < 2:
        return None
    low, high = min(places.values()), max(places.values())
    log = low > 0 and _LOG_RATIO <= high / low <= _LARGEST
    room = 0.04 * high - 0.04 * low
    marks = [
        Mark(x, values[model], model, _shape(board, verdict, model), span_of(board.value(model, key)))
        for model, x in reversed(places.items())  # The best are drawn last, on top.
    ]
    on_axis, lacking = bool(_AXIS_LABEL.fullmatch(fact)), len(values) - len(places)
    return Chart(
        f"about-{fact if re.fullmatch('[a-z][a-z0-9_]*', fact) else number}",
        when(lacking, f"Without {count(lacking, 'model')} that cannot be placed on this axis."),
        (fact if on_axis else "Value") + when(log, " (log scale)"),
        board.metrics[key].label,
        marks=marks,
        x_limits=(low / (high / low) ** 0.04, high * (high / low) ** 0.04) if log else (low - room, high + room),
        y_limits=None,
        whole_x=all(x.is_integer() for x in places.values()),
        log_x=log,
        heading=when(not on_axis, fact),
    )


def _shape(board: Leaderboard, verdict: Verdict, model: str) -> Shape:
    if model == board.choice:
        return "star"
    return "diamond" if model in (verdict.as_good or ()) else "circle" if model in board.drawn else "dot"


def _plots(board: Leaderboard, verdict: Verdict, facts: Sequence[str]) -> list[Block]:
    charts = [chart for number, fact in enumerate(facts, 1) if (chart := _chart(board, verdict, fact, number))]
    if not charts:
        return []
    shapes = {mark.model: mark.shape for chart in charts for mark in chart.marks}
    legend = [Key(model, model, shapes[model]) for model in board.drawn if model in shapes]
    others = {shape for model, shape in shapes.items() if model not in board.drawn}
    legend += [Key("Others as good", shape="diamond")] if "diamond" in others else []
    legend += [Key("The rest", shape="circle")] if "dot" in others else []
    caption = f"A point for each model, with its {level(board.confidence)} interval."
    caption += when("diamond" in shapes.values(), " Diamonds are as good as the best, within the margin.")
    caption += when("star" in shapes.values(), f" The star is the choice by {named(board.prefer or '')}.")
    return [Panels([replace(chart, size="half" if len(charts) <= 2 else "low") for chart in charts], caption, legend)]


def about_the_models(board: Leaderboard, verdict: Verdict) -> Section:
    facts = varying_facts(board)
    tables = [facts_table(board, verdict, batch) for batch in _batches(board, facts)]
    return Section(_TITLE, [*filter(None, [shared_facts(board)]), *_plots(board, verdict, facts), *tables])
