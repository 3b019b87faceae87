"""Where the models' decisions differ from the baseline's."""

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Block, Cell, Section, TableBlock
from reportgen.results import Disagreement, Mistake, Results
from reportgen.sections.cells import model_cell, words
from reportgen.wording import named, number, score, when

_MISTAKES_SHOWN = 10


def fixed_and_broken(board: Leaderboard, results: Results) -> Section:
    shown = {name: results.disagreements[name] for name in board.drawn if name in results.disagreements}
    if not shown:
        return Section("Disagreements", [])
    first_shown = next(iter(shown.values()))
    baseline = named(first_shown.against)
    if first_shown.positives:
        # Apart, since a sum would count a miss and a false alarm alike, and favour whichever model flags least.
        titles = ["Misses fixed", "New misses", "Change in misses"]
        titles += ["False alarms fixed", "New false alarms", "Change in false alarms"]
        caption = f"Each model against {baseline}, where a change below 0 means fewer mistakes of that kind."
    else:
        titles = ["Fixes", "Breaks", "Net"]
        caption = f"A model fixes a row that {baseline} gets wrong, and breaks one that {baseline} gets right."
    caption += when(results.data.weighted, " These are counts of rows, without their weights.")
    counts = [[model_cell(name), *_counts(each)] for name, each in shown.items()]
    blocks: list[Block] = [TableBlock([words("Model"), *map(Cell, titles)], counts, caption, "dense")]
    mistakes = [
        [Cell() if place else model_cell(name), *_cells(mistake)]
        for name, each in shown.items()
        for place, mistake in enumerate(each.mistakes[: max(2, _MISTAKES_SHOWN // len(shown))])
    ]
    if mistakes:
        header = [*map(words, ["Model", "Row", "Label", "Taken for"]), Cell("Score")]
        first = results.provenance.inputs[0]
        numbered = any(mistake.id is None for each in shown.values() for mistake in each.mistakes)
        counted = f"Rows are counted from 1 in {named(first.path)}." if first.sha256 else "Rows are counted from 0."
        blocks.append(
            TableBlock(header, mistakes, when(numbered, counted), "dense", title="The most confident new mistakes")
        )
    return Section("Disagreements", blocks)


def _counts(found: Disagreement) -> list[Cell]:
    kinds = [(own.fixes, own.breaks, own.breaks - own.fixes) for own in (found.positives, found.negatives) if own]
    return [
        cell
        for *amounts, net in kinds or [(found.fixes, found.breaks, found.fixes - found.breaks)]
        for cell in (
            *(Cell(f"{amount:,}", order=amount) for amount in amounts),
            Cell(number(net, 0, signed=True), shaded=True, order=net),
        )
    ]


def _cells(mistake: Mistake) -> list[Cell]:
    return [
        *map(words, [mistake.id or str(mistake.row), mistake.label, mistake.predicted]),
        Cell("—" if mistake.score is None else score(mistake.score, 3)),
    ]
