"""The tables of metrics: page one's, and the full one."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Cell, Section, TableBlock
from reportgen.sections.cells import (
    across_models,
    compared_cells,
    even_batches,
    metric_label,
    model_cell,
    widening,
    words,
)
from reportgen.wording import level, listing, names, when

_MOST_FURTHER = 7
_MOST_INTERVALS = 3


def leaderboard(board: Leaderboard, models: Sequence[str], *, others: int = 5, intervals: int = 1) -> TableBlock:
    """The ranking metric and the gap to the reference, then so many other columns, the first of them with intervals."""
    key, reference = board.ranked_by, board.reference(board.ranked_by)
    lesser = board.columns[:others]
    ranked = compared_cells(board, key)
    rest = [compared_cells(board, other, interval=at < intervals) for at, other in enumerate(lesser)]
    contest = reference is not None and len(board.values(key)) > 1
    role = "baseline" if reference == board.baseline else "leader"

    pooled = {model: own for model in board.values(key) if (own := board.value(model, key).pooled) is not None}

    def gap(model: str) -> Cell:
        if model == reference or reference is None:
            return Cell(role, order=0)
        pair = board.pair(key, model, reference)
        span = "untested" if pair.p is None and pair.difference is not None else board.show_span(key, pair)
        return Cell(board.show(key, pair.difference, signed=True), span, order=pair.difference)

    def row(model: str) -> list[Cell]:
        shaded = [replace(cell, shaded=True) for cell in (ranked[model], *([gap(model)] if contest else []))]
        on_all_rows = [Cell(board.show(key, pooled.get(model)), order=pooled.get(model))] if pooled else []
        standing = when(len(board.contenders) > 1 and model in board.contenders, "contender")
        standing = "choice" if model == board.choice else standing
        return [model_cell(model, standing), *shaded, *on_all_rows, *(column[model] for column in rest)]

    header = [words("Model"), Cell(metric_label(board, key), shaded=True)]
    header += [Cell(f"vs {role}", shaded=True)] if contest else []
    header += [Cell("Pooled")] if pooled else []
    header += [Cell(metric_label(board, other)) for other in lesser]
    caption = f"Small figures are {level(board.confidence)} intervals." + widening(
        board, key, f"Those against the {role}"
    )
    caption += when(pooled, f" “Pooled” is {board.metrics[key].term} on the rows of all folds together.")
    return TableBlock(header, [row(model) for model in models], caption)


def further_metrics(board: Leaderboard, models: Sequence[str], keys: Sequence[str]) -> list[TableBlock]:
    tables = []
    for batch in even_batches(keys, _MOST_FURTHER):
        columns = [compared_cells(board, key, interval=len(batch) <= _MOST_INTERVALS) for key in batch]
        rows = [[model_cell(model), *(column[model] for column in columns)] for model in models]
        header = [words("Model"), *(Cell(metric_label(board, key)) for key in batch)]
        tables.append(TableBlock(header, rows, style="dense"))
    return tables


def shown_metrics(board: Leaderboard) -> list[str]:
    """The metrics that some model has, less F-beta where it is F1."""
    labels: dict[str, str] = {}
    for key, metric in board.metrics.items():
        if board.values(key):
            labels.setdefault(metric.label, key)
    return list(labels.values())


def every_metric(board: Leaderboard, listed: list[str]) -> Section:
    rows = [([words(metric_label(board, key))], compared_cells(board, key)) for key in shown_metrics(board)]
    blocks = across_models(listed, [words("Metric")], rows)
    summary = f"Small figures are {level(board.confidence)} intervals, and the best value of each metric is in bold."
    if len(listed) < len(board.order):
        summary += f" These are the leading models. The attached results.json holds all {len(board.order)}."
    return Section("Every metric", [summary, *blocks, *_gaps(board)])


def _gaps(board: Leaderboard) -> list[str]:
    """Why values are missing: one sentence for each reason and set of models."""
    lacking: dict[tuple[str, str], list[str]] = {}
    for model in board.order:
        for key, value in board.models[model].metrics.items():
            if value.undefined and (key != "cost" or board.values(key)):
                lacking.setdefault((board.metrics[key].label, value.undefined), []).append(model)
    labels: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for (label, reason), models in lacking.items():
        labels.setdefault((reason, tuple(dict.fromkeys(models))), []).append(label)
    return [
        f"No {listing(missing, 'or', most=20)} for "
        f"{'any model' if len(models) == len(board.models) > 1 else names(models)}: {reason}."
        for (reason, models), missing in labels.items()
    ]
