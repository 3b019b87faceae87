"""Tables for a paper. Each caption states its method, since the table will stand without the report."""

from dataclasses import replace

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Cell, Forest, Outline, TableBlock
from reportgen.results import Results
from reportgen.sections import about
from reportgen.sections.cells import compared_cells, metric_label, model_cell, widening, words
from reportgen.sections.differences import paired_differences
from reportgen.sections.leaderboard import shown_metrics
from reportgen.sections.methods import comparison_method, interval_method, rows_tested
from reportgen.sections.set_tables import Boards, sets_by_models
from reportgen.wording import level, listing, named, when

NOT_WORSE = "†"
_USUAL_COLUMNS = 4
"""So many fit across a page beside the ranking metric."""


def paper_tables(board: Leaderboard, results: Results, outline: Outline, sets: Boards) -> dict[str, TableBlock]:
    """By label."""
    tables = {"test-sets": _test_sets(board, results, sets)} if sets else {}
    tables |= {"results": _results(board, results, outline), "differences": _differences(board, results)}
    return tables | {"every-metric": _every_metric(board, results), "about": _about(board)}


def not_clearly_worse(board: Leaderboard, key: str) -> list[str]:
    """The best model on a metric, and those that no test parts from it. Nobody, if the metric is not tested."""
    if key not in board.differences or not board.metrics[key].ranks or len(ranking := board.ranking(key)) < 2:
        return []
    if key == board.ranked_by:
        return board.contenders
    return [model for model in ranking if model == ranking[0] or not board.differ(key, ranking[0], model)]


def marked_cells(board: Leaderboard, key: str, *, interval: bool = True) -> dict[str, Cell]:
    marked = not_clearly_worse(board, key)
    return {
        model: replace(cell, text=cell.text + when(model in marked and not cell.strong, NOT_WORSE))
        for model, cell in compared_cells(board, key, interval=interval).items()
    }


def _marks(board: Leaderboard, keys: list[str]) -> str:
    tested = [board.metrics[key].term for key in keys if not_clearly_worse(board, key)]
    scope = when(len(tested) < len(keys), f" in {listing(tested, 'or', most=21)}; the other metrics are not tested")
    return when(len(board.models) > 1, "The best value of each metric is in bold.") + when(
        tested, f" {NOT_WORSE} marks a model that is not clearly worse than the best{scope}."
    )


def _caption(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _results(board: Leaderboard, results: Results, outline: Outline) -> TableBlock:
    facts = about.leading_facts(board)
    room = None if "metrics" in results.provenance.config else max(_USUAL_COLUMNS - len(facts), 0)
    keys = [board.ranked_by, *board.columns[:room]]
    columns = [marked_cells(board, key, interval=key == board.ranked_by) for key in keys]
    table = TableBlock(
        [words("Model"), *(Cell(metric_label(board, key)) for key in keys)],
        [[model_cell(model), *(column[model] for column in columns)] for model in board.order],
        _caption(
            f"Results on {rows_tested(results)}.",
            _marks(board, keys),
            interval_method(board, results),
            comparison_method(board, results),
            outline.footnotes.full,
        ),
    )
    return about.with_facts(table, board, facts)


def _test_sets(board: Leaderboard, results: Results, sets: Boards) -> TableBlock:
    """On page one every contender is bold. Here only the best is, as in the other tables."""
    table, key = sets_by_models(board, sets, board.order), board.ranked_by

    def marked(own: Leaderboard, model: str, cell: Cell) -> Cell:
        best = cell.strong and not own.is_better(key, own.order[0], model)
        return replace(cell, text=cell.text + when(cell.strong and not best, NOT_WORSE), strong=best)

    rows = [
        [name, *(marked(own, model, cell) for model, cell in zip(board.order, cells, strict=True))]
        for own, (name, *cells) in zip([*sets.values(), board, board], table.rows, strict=False)
    ]
    caption = _caption(
        f"{board.metrics[key].label} on each test set.",
        when(len(board.models) > 1, f"Each row’s best is in bold, and {NOT_WORSE} marks a model not clearly worse."),
        comparison_method(board, results),
    )
    return replace(table, rows=rows, caption=caption)


def _differences(board: Leaderboard, results: Results) -> TableBlock:
    key = board.ranked_by
    forests = [block for block in paired_differences(board).blocks if isinstance(block, Forest)]
    if len(board.values(key)) < 2:
        return TableBlock([], [])
    caption = _caption(
        f"{board.metrics[key].label} of each model minus that of {named(board.reference(key) or '')}, with its "
        f"{level(board.confidence)} confidence interval." + widening(board, key, "Intervals and p-values"),
        comparison_method(board, results),
    )
    rows = [[model_cell(row.model), *row.cells] for row in forests[0].rows]
    return TableBlock([words("Model"), *forests[0].header], rows, caption)


def _every_metric(board: Leaderboard, results: Results) -> TableBlock:
    keys = shown_metrics(board)
    cells = {key: marked_cells(board, key) for key in keys}
    scope = when(len(board.drawn) < len(board.order), f" of {len(board.drawn)} of the {len(board.order)} models")
    return TableBlock(
        [words("Metric"), *(Cell(model, model=model) for model in board.drawn)],
        [[words(metric_label(board, key)), *(cells[key][model] for model in board.drawn)] for key in keys],
        _caption(f"Every metric{scope}.", _marks(board, keys), interval_method(board, results)),
    )


def _about(board: Leaderboard) -> TableBlock:
    facts = about.varying_facts(board)
    if set(facts) <= set(about.leading_facts(board)):
        return TableBlock([], [])
    caption = _caption("The models, best first.", about.shared_facts(board))
    table = TableBlock([words("Model")], [[model_cell(model)] for model in board.order], caption)
    return about.with_facts(table, board, facts)
