"""Results and curves by class, kept short however many classes there are."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import chain, islice

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Bar, Block, Cell, Chart, Panels, Section
from reportgen.kernels.confusion import Confusion
from reportgen.results import Comparison
from reportgen.sections.bars import bar_column, intervals
from reportgen.sections.cells import across_models, compared_cells, model_keys, span_of, words
from reportgen.sections.curves import pr_chart, read_at, roc_chart, with_areas
from reportgen.tasks.by_class.metrics import ClassCurves, CurvesByClass
from reportgen.wording import count, level, named, score, when

_ALL_LISTED = 24
_NOTABLE = 10
ALL_DRAWN = 12


def _key(board: Leaderboard) -> str:
    """The ranking metric, or what stands for it in one class."""
    own = next(iter(board.models[board.order[0]].classes.values())).metrics
    return board.ranked_by if board.ranked_by in own else "recall" if "accuracy" in board.ranked_by else "f1"


def class_keys(board: Leaderboard) -> list[str]:
    """The metrics that are shown by class."""
    return list(dict.fromkeys([_key(board), *(["f1"] if board.values("f1") else [])]))


def listed_classes(board: Leaderboard) -> list[str]:
    classes = list(board.models[board.order[0]].classes)
    return classes if len(classes) <= _ALL_LISTED else list(chain(*_notable(board, _NOTABLE)))


def _label(board: Leaderboard, key: str) -> str:
    label = board.metrics[key].label.removeprefix("Mean ")
    return label[0].upper() + label[1:]


def _notable(board: Leaderboard, most: int) -> tuple[list[str], list[str]]:
    """The classes that the leader does worst on, and then the others on which the models differ most."""
    key, leader = _key(board), board.models[board.order[0]]
    found = {
        name: [board.models[model].classes[name].metrics[key].value for model in board.drawn] for name in leader.classes
    }
    values = {name: [each for each in own if each is not None] for name, own in found.items() if own[0] is not None}
    worst = sorted(values, key=lambda name: board.metrics[key].merit(values[name][0]))[:most]
    differing = sorted(
        (name for name in values if name not in worst), key=lambda name: min(values[name]) - max(values[name])
    )
    return worst, differing[:most] if len(board.drawn) > 1 else []


def classes_to_draw(board: Leaderboard, classes: list[str]) -> dict[int, str]:
    chosen = classes if len(classes) <= ALL_DRAWN else list(chain(*_notable(board, 4)))
    return {classes.index(name): name for name in chosen}


def by_class(board: Leaderboard, rows: Mapping[str, int], unit: str, units: str) -> Section:
    key = _key(board)
    label = _label(board, key)

    def tables(names: list[str], key: str, title: str) -> list[Block]:
        def row(name: str) -> tuple[list[Cell], dict[str, Cell]]:
            values = {model: board.models[model].classes[name].metrics[key] for model in board.drawn}
            return [words(name), Cell(f"{rows[name]:,}", order=rows[name])], compared_cells(board, key, values)

        return across_models(board.drawn, [words(unit.title()), Cell("Rows")], list(map(row, names)), title=title)

    if len(rows) <= _ALL_LISTED:
        blocks = [
            f"Each {unit} is taken on its own, with its interval. The best value is in bold.",
            *tables(list(rows), key, label),
        ]
        if key != "f1" and board.values("f1"):
            blocks += tables(list(rows), "f1", "F1")
    else:
        worst, differing = _notable(board, _NOTABLE)
        blocks = [
            f"Of the {len(rows):,} {units}, these stand out. They are picked from the results, so their figures are "
            "more extreme than they would be on new rows. results.json holds every one.",
            *tables(worst, key, f"{label} of the {units} that {named(board.order[0])} does worst on"),
            *tables(differing, key, f"{label} of the other {units} on which the models differ most"),
        ]
    return Section(f"Results by {unit}", [*blocks, *_differences(board, rows, unit, units)])


def _differences(board: Leaderboard, rows: Mapping[str, int], unit: str, units: str) -> list[Block]:
    def pairs(key: str, name: str) -> list[Comparison]:
        return [own for model in board.drawn if (own := board.models[model].classes[name].differences.get(key))]

    def bar(pair: Comparison) -> Bar:
        key, clear = pair.metric, board.significant(pair.p_holm)
        cell = Cell(board.show(key, pair.difference, signed=True), when(pair.p is not None, board.show_span(key, pair)))
        if clear:
            cell = replace(cell, tone="good" if board.metrics[key].merit(pair.difference or 0) > 0 else "bad")
        return Bar(pair.a, pair.difference, None if pair.p is None else span_of(pair), cell, hollow=not clear)

    listed, keys = listed_classes(board), class_keys(board)
    names = [name for name in listed if any(pairs(key, name) for key in keys)]
    columns = [
        bar_column(
            board,
            key,
            f"differences-by-{unit}-{key}",
            f"{_label(board, key)} minus that of {named(board.reference(key) or '')}",
            bars,
            line=0,
        )
        for key in keys
        if any(bars := [list(map(bar, pairs(key, name))) for name in names])
    ]
    caption = (
        f"Bars are paired {level(board.confidence)} intervals, and a filled dot is a difference that stays clear "
        f"after allowing for all the {units} and models."
    )
    if len(columns) < len(keys) and len(board.values(keys[0])) > 1 and not any(pairs(keys[0], name) for name in names):
        caption += f" On a test set this large, {_label(board, keys[0])} is compared only if the config names it."
    labels = [words(name, count(rows[name], "row")) for name in names]
    return intervals(f"Differences by {unit}", labels, columns, board.drawn, caption)


def label_thresholds(board: Leaderboard) -> Section:
    having = [
        model for model in board.drawn if len({own.threshold for own in board.models[model].classes.values()}) > 1
    ]
    labels = list(islice(board.models[board.order[0]].classes, _ALL_LISTED))

    def cell(model: str, name: str) -> Cell:
        threshold = board.models[model].classes[name].threshold
        return Cell("—" if threshold is None else score(threshold, 9 if abs(threshold) > 0.999 else 6))

    rows = [([words(name)], {model: cell(model, name) for model in having}) for name in labels]
    caption = "The score from which a label is given. results.json holds every label’s."
    return Section("Thresholds", across_models(having, [words("Label")], rows, caption=caption, style="dense"))


def _charts(by_model: Mapping[str, ClassCurves]) -> tuple[Chart, Chart]:
    chance = next(iter(by_model.values())).share
    return (
        roc_chart({model: own.roc for model, own in by_model.items()}),
        pr_chart({model: own.precision_recall for model, own in by_model.items()}, chance),
    )


def mean_curves(board: Leaderboard, summaries: Mapping[str, CurvesByClass], recommended: str) -> Section:
    means = {model: ClassCurves.mean(summaries[model].values()) for model in board.drawn if summaries[model]}
    if not means:
        return Section("Curves", [])
    roc, pr = _charts(means)
    charts = [
        with_areas(replace(roc, caption="Mean ROC. Up and to the left is better."), board, "auroc"),
        with_areas(replace(pr, caption="Mean precision–recall. Up and to the right is better."), board, "aupr"),
    ]
    return Section("Curves", [Panels(charts if recommended == "auroc" else charts[::-1])])


def curves_by_class(
    board: Leaderboard,
    summaries: Mapping[str, CurvesByClass],
    places: Mapping[int, str],
    lower: Collection[str],
    unit: str,
) -> Section:
    """`places` are the classes to draw, and `lower` the models whose low scores mean a class."""
    models = [model for model in board.drawn if summaries[model]]

    def small(chart: Chart, place: int) -> Chart:
        name, guides = f"{chart.name}-{unit}-{place + 1}", [replace(guide, label="") for guide in chart.guides]
        return replace(chart, name=name, caption="", size="quarter", heading=places[place], guides=guides)

    rocs, precisions = [], []
    for place in places:
        if by_model := {model: summaries[model][place] for model in models if place in summaries[model]}:
            roc, pr = _charts(by_model)
            stops = {model: own.stops for model, own in by_model.items() if own.stops}
            rocs.append(small(read_at(roc, stops, lower, Confusion.fpr, Confusion.recall), place))
            precisions.append(small(read_at(pr, stops, lower, Confusion.recall, Confusion.precision), place))
    blocks = [
        Panels(charts, f"{curve} for each {unit}. Up and to the {side} is better; grey is chance.", model_keys(models))
        for charts, curve, side in ((precisions, "Precision–recall", "right"), (rocs, "ROC", "left"))
    ]
    return Section(f"Curves by {unit}", blocks if rocs else [])
