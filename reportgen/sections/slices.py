"""Results by slice."""

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Block, Cell, Section
from reportgen.results import Results, Slice
from reportgen.sections.cells import across_models, compared_cells, words
from reportgen.wording import level, named, names, when


def by_slice(board: Leaderboard, results: Results) -> Section:
    if not results.slices:
        return Section("Slices", [])
    first = next(iter(next(iter(results.slices.values())).values()))
    key = next(iter(first.models[board.order[0]].metrics))
    of_regions = results.data.regions is not None

    def row(name: str, each: Slice) -> tuple[list[Cell], dict[str, Cell]]:
        cells = compared_cells(board, key, {model: each.models[model].metrics[key] for model in board.drawn})
        behind = f"{names(each.ahead_of_leader, 2)} ahead of the leader" if each.ahead_of_leader else ""
        label = Cell(name, behind, words=True, tone="bad" if behind else None)
        return [label, Cell(f"{each.rows:,}", order=each.rows)], cells

    introduction = f"{board.metrics[key].label} within each slice, with its {level(board.confidence)} interval. "
    if of_regions:
        introduction += (
            "Every slice shares the false positive rate of all the images, which these intervals take as known."
        )
    else:
        introduction += "A dash means that it is undefined there, as when a slice has one class."
        introduction += when("aupr" in key, " Compare AUPR along a row, since its chance level differs between slices.")
        introduction += when(
            len(board.models) > 1,
            " A slice is marked where another model beats the overall leader, allowing for the number of tests.",
        )
    blocks: list[Block] = [introduction]
    for column, own in results.slices.items():
        header = [words("Slice"), Cell("Regions" if of_regions else "Rows")]
        blocks += across_models(board.drawn, header, [row(*each) for each in own.items()], title=f"By {named(column)}")
    return Section("Slices", blocks)
