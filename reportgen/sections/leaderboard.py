"""The tables of metrics: page one's, and the full one."""

from collections.abc import Sequence

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Block, Cell, Section, TableBlock
from reportgen.sections.cells import across, best_values, metric_label, model_cell, model_header, value_cell, words
from reportgen.wording import level, listing, names


def leaderboard(
    board: Leaderboard, columns: Sequence[str], models: Sequence[str], *, others: int = 5, roomy: bool = True
) -> TableBlock:
    """The ranking metric and the gap to the reference, then the other columns. `roomy` gives two metrics intervals."""
    key, reference = board.ranked_by, board.reference(board.ranked_by)
    lesser = [other for other in dict.fromkeys(columns) if other != key and board.values(other)][:others]
    best = {column: best_values(board, column) for column in (key, *lesser)}
    contest = reference is not None and len(board.values(key)) > 1
    role = "baseline" if reference == board.baseline else "leader"

    def row(model: str) -> list[Cell]:
        cells = [
            model_cell(model),
            value_cell(board, key, board.value(model, key), best=model in best[key], shaded=True),
        ]
        if contest and reference is not None:
            if model == reference:
                cells.append(Cell(role, shaded=True, order=0))
            else:
                pair = board.pair(key, model, reference)
                gap = board.show(key, pair.difference, signed=True)
                cells.append(Cell(gap, board.show_span(key, pair), shaded=True, order=pair.difference))
        return cells + [
            value_cell(board, other, board.value(model, other), interval=roomy and at == 0, best=model in best[other])
            for at, other in enumerate(lesser)
        ]

    header = [words("Model"), Cell(metric_label(board, key), shaded=True)]
    header += [Cell(f"vs {role}", shaded=True)] if contest else []
    header += [Cell(metric_label(board, other)) for other in lesser]
    return TableBlock(
        header, [row(model) for model in models], f"Small figures are {level(board.confidence)} intervals."
    )


def shown_metrics(board: Leaderboard) -> list[str]:
    """The metrics that some model has, less F-beta where it is F1."""
    labels: dict[str, str] = {}
    for key, metric in board.metrics.items():
        if board.values(key):
            labels.setdefault(metric.label, key)
    return list(labels.values())


def every_metric(board: Leaderboard, listed: list[str]) -> Section:
    keys = shown_metrics(board)
    best = {key: best_values(board, key) for key in keys}
    blocks: list[Block] = []
    for models in across(listed if keys else []):
        rows = [
            [
                words(metric_label(board, key)),
                *(value_cell(board, key, board.value(model, key), best=model in best[key]) for model in models),
            ]
            for key in keys
        ]
        header = [words("Metric"), *model_header(models)]
        blocks.append(TableBlock(header, rows, style="dense" if len(models) <= 3 else "plain", one_metric_a_row=True))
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
