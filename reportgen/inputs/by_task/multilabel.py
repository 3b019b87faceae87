"""Reading the labels and outputs of a multilabel task."""

import numpy as np

from reportgen.config.schema import MAX_CLASSES
from reportgen.inputs.assemble import assemble, hold_out
from reportgen.inputs.by_task.scales import scored
from reportgen.inputs.columns.labels import Classes, distinct, read_labels, stated_classes, usual_pair
from reportgen.inputs.columns.numbers import holds_lists, matrix
from reportgen.inputs.dataset import Dataset, HeldOut, Output
from reportgen.inputs.roles.class_scores import find_class_scores, prefixed_names
from reportgen.inputs.roles.source import Source
from reportgen.inputs.roles.sources import Sources
from reportgen.metrics.arrays import Bools
from reportgen.wording import count, listing, quoted


def read_multilabel(sources: Sources) -> tuple[Dataset, Classes, dict[str, HeldOut]]:
    job = sources.job
    everything = [*sources.test_set, *sources.validation.values()]
    for source in everything:  # A label may well be called "target" or "class".
        if (at := source.at("label")) is not None and not holds_lists(source.table.column(at)):
            del source.roles["label"]
    first = sources.test_set[0]
    classes = stated_classes(job) or Classes(_label_names(first))
    truths = {source: truth for source in everything if (truth := _truth(source, classes)) is not None}
    for source in (first, *sources.validation.values()):
        if source not in truths:
            raise source.table.error(
                "it needs a column of 0 and 1 for each label, and a score column such as prob_LABEL beside it unless "
                f"it is the `truth`. {source.table.overview()} List the labels with `classes`."
            )
    outputs = {source: _output(source, classes) for source in everything if source is not sources.truth}
    held_out = {
        name: hold_out(source, truths.pop(source), outputs[source]) for name, source in sources.validation.items()
    }
    return assemble(sources, truths, outputs), classes, held_out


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


def _truth(source: Source, classes: Classes) -> Bools | None:
    table = source.table
    if (at := source.at("label")) is not None:
        values = matrix(table, at)
        if values.shape[1] != len(classes) or (stray := (values != 0) & (values != 1)).any():
            row = 0 if values.shape[1] != len(classes) else int(stray.any(axis=1).argmax())
            raise table.error(f"the truth must be a 0 or a 1 for each of {count(len(classes), 'label')}.", row)
        return np.asarray(values == 1)
    spare = source.spare()
    by_class = {classes.find(table.names[at]): at for at in spare}
    if source.part == "truth" and not any(table.names):
        by_class = dict(enumerate(spare)) if len(spare) == len(classes) else {}
    # Columns named after the labels are a model's scores, unless it has other columns for those.
    scored_names = Classes(prefixed_names(source))
    has_other_scores = "score" in source.roles or all(scored_names.find(name) is not None for name in classes.names)
    columns = [by_class[place] for place in range(len(classes)) if place in by_class]
    if not columns or len(columns) < len(classes) or not (source.part == "truth" or has_other_scores):
        return None
    source.take("label", *columns)
    return np.stack([_marks(source, at) for at in columns]).T


def _marks(source: Source, at: int) -> Bools:
    labels = read_labels(source.table, at)
    pair = usual_pair(distinct(labels))
    advice = "Mend it. If this column is not a label, list the labels with `classes`."
    return np.asarray(Classes(pair or ["0", "1"]).encode(labels, advice) == 1)


def _output(source: Source, classes: Classes) -> Output:
    source.expects_class_scores = True  # A row's labels need not add up to 1.
    found = find_class_scores(source, classes)
    if found is None:
        raise source.lacks("a score for each label", "score")
    places = {classes.find(name): at for at, name in enumerate(found.classes(classes, classes.names))}
    if lacking := [quoted(name) for place, name in enumerate(classes.names) if place not in places]:
        raise source.table.error(
            f"there is no score for the label {listing(lacking)}. Add its column, or list the labels with `classes`."
        )
    scores = found.read()
    if (order := [places[place] for place in range(len(classes))]) != list(range(scores.shape[1])):
        scores = scores[:, order]
    if ((scores == 0) | (scores == 1)).all() and source.scale is None:
        source.roles["prediction"] = source.roles.pop("score")
        return Output(None, scores == 1)
    return scored(source, scores)
