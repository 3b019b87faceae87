"""Reading the labels and outputs of a multilabel task."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.config.schema import MAX_CLASSES
from reportgen.inputs.assemble import assemble, hold_out, scored
from reportgen.inputs.columns.labels import Classes, distinct, read_labels, stated_classes, usual_pair
from reportgen.inputs.columns.numbers import holds_lists, matrix
from reportgen.inputs.dataset import Dataset, HeldOut, Output
from reportgen.inputs.roles.class_scores import ClassScores, prefixed_names, with_class_scores
from reportgen.inputs.roles.source import Source, Sources
from reportgen.wording import count, listing, quoted


def read_multilabel(sources: Sources) -> tuple[Dataset, Classes, dict[str, HeldOut]]:
    sources = sources.map(_without_a_single_label)
    classes = stated_classes(sources.job) or Classes(_label_names(sources.test_set[0]))
    sources = sources.map(lambda source: _with_label_columns(source, classes))
    for source in (sources.test_set[0], *sources.validation.values()):
        if "label" not in source.roles:
            raise source.table.error(
                "it needs a column of 0 and 1 for each label, and a score column such as prob_LABEL beside it unless "
                f"it is the `truth`. {source.table.overview()} List the labels with `classes`."
            )
    sources = sources.map(lambda source: _with_output_roles(source, classes), truth=False)
    truths = {source: _truth(source, classes) for source in sources.labelled}
    held_out = {
        name: hold_out(source, _truth(source, classes), _output(source, classes))
        for name, source in sources.validation.items()
    }
    return assemble(sources, truths, {source: _output(source, classes) for source in sources.runs}), classes, held_out


def _without_a_single_label(source: Source) -> Source:
    """One of the labels may well be called "target" or "class"."""
    at = source.at("label")
    return source if at is None or holds_lists(source.table.column(at)) else source.with_role("label")


def _label_names(source: Source) -> list[str]:
    table = source.table
    if (at := source.at("label")) is not None:
        names = [str(number) for number in range(matrix(table, at).shape[1])]
    else:
        names = [table.names[at] or str(number) for number, at in enumerate(source.spare())]
        if source.part != "truth":
            scored_names = Classes(prefixed_names(source))
            names = [name for name in names if scored_names.find(name) is not None]
    if len(set(names)) < len(names) or len(names) > MAX_CLASSES:
        raise table.error(f"each label needs a name of its own, and the limit is {MAX_CLASSES:,} labels.")
    return names


def _with_label_columns(source: Source, classes: Classes) -> Source:
    table, spare = source.table, source.spare()
    by_class = {classes.find(table.names[at]): at for at in spare}
    if source.part == "truth" and not any(table.names):
        by_class = dict(enumerate(spare)) if len(spare) == len(classes) else {}
    # Columns named after the labels are a model's scores, unless it has other columns for those.
    scored_names = Classes(prefixed_names(source))
    has_other_scores = "score" in source.roles or all(scored_names.find(name) is not None for name in classes.names)
    columns = [by_class[place] for place in range(len(classes)) if place in by_class]
    if "label" in source.roles or len(columns) < len(classes) or not (source.part == "truth" or has_other_scores):
        return source
    return source.with_role("label", *columns)


def _with_output_roles(source: Source, classes: Classes) -> Source:
    source = with_class_scores(replace(source, expects_class_scores=True), classes)  # They need not add up to 1.
    if (found := source.class_scores) is None:
        raise source.lacks("a score for each label", "score")
    scores = _in_label_order(found, classes)
    hard = source.scale is None and ((scores == 0) | (scores == 1)).all()
    return source.with_role("prediction", *found.columns, in_place_of="score") if hard else source


def _truth(source: Source, classes: Classes) -> Bools:
    table, columns = source.table, source.roles["label"]
    if not holds_lists(table.column(columns[0])):
        return np.stack([_marks(source, at) for at in columns]).T
    values = matrix(table, columns[0])
    if values.shape[1] != len(classes) or (stray := (values != 0) & (values != 1)).any():
        row = 0 if values.shape[1] != len(classes) else int(stray.any(axis=1).argmax())
        raise table.error(f"the truth must be a 0 or a 1 for each of {count(len(classes), 'label')}.", row)
    return np.asarray(values == 1)


def _marks(source: Source, at: int) -> Bools:
    labels = read_labels(source.table, at)
    pair = usual_pair(distinct(labels))
    advice = "Fix it. If this column is not a label, list the labels with `classes`."
    return np.asarray(Classes(pair or ["0", "1"]).encode(labels, advice) == 1)


def _in_label_order(found: ClassScores, classes: Classes) -> Floats:
    places = {classes.find(name): at for at, name in enumerate(found.classes(classes, classes.names))}
    if lacking := [quoted(name) for place, name in enumerate(classes.names) if place not in places]:
        raise found.table.error(
            f"there is no score for the label {listing(lacking)}. Add its column, or list the labels with `classes`."
        )
    order = [places[place] for place in range(len(classes))]
    return found.values if order == list(range(found.values.shape[1])) else found.values[:, order]


def _output(source: Source, classes: Classes) -> Output:
    assert source.class_scores is not None
    scores = _in_label_order(source.class_scores, classes)
    return scored(source, scores) if "score" in source.roles else Output(None, scores == 1)
