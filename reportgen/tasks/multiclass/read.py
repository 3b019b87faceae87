"""Reading the labels and outputs of a multiclass task."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from reportgen.config.job import Job
from reportgen.config.schema import MAX_CLASSES
from reportgen.inputs.assemble import assemble, scored
from reportgen.inputs.columns.labels import (
    Classes,
    Labels,
    identity,
    natural_order,
    read_labels,
    read_one_hot,
    stated_classes,
)
from reportgen.inputs.columns.numbers import holds_lists
from reportgen.inputs.dataset import Dataset, Output
from reportgen.inputs.roles.class_scores import sums_to_one, with_class_scores
from reportgen.inputs.roles.source import Source, Sources
from reportgen.kernels.scale import Scale
from reportgen.wording import listing, quoted


def read_multiclass(sources: Sources) -> tuple[Dataset, Classes]:
    job = sources.job
    classes = stated_classes(job) or _classes_of(_labels(job, sources.labelled[0]))
    sources = sources.map(lambda source: with_class_scores(source, classes).with_prediction(), truth=False)
    truths = sources.read_truths(lambda source: classes.encode(_labels(job, source)))
    with_rows = Classes([classes.names[place] for place in np.unique(next(iter(truths.values()))).tolist()])
    read = {source: _read(job, source, classes, with_rows) for source in sources.runs}
    # Only now are all the classes known, since any model may bring one that has no rows.
    outputs = {source: _in_class_order(source, *own, len(classes)) for source, own in read.items()}
    return assemble(sources, truths, outputs), classes


def _labels(job: Job, source: Source) -> Labels:
    table, at = source.table, source.roles["label"][0]
    return read_one_hot(table, at, job.config.classes) if holds_lists(table.column(at)) else read_labels(table, at)


def _classes_of(labels: Labels) -> Classes:
    seen: dict[str, int] = {}
    for place, value in enumerate(labels.values):
        earlier = seen.setdefault(identity(value) if len(value) > 1 else value, place)
        if earlier != place:
            usual, odd = sorted((earlier, place), key=lambda each: -labels.counts[each])
            raise labels.error(
                odd,
                f"{quoted(labels.values[odd])} and {quoted(labels.values[usual])} may be one class or two. "
                "Spell them alike, or list the classes with `classes`.",
            )
    return Classes(natural_order(labels.values))


def _place(job: Job, source: Source, classes: Classes, name: str) -> int:
    """A class's place. One that has no rows is added, unless `classes` lists them all."""
    if (place := classes.find(name)) is not None:
        return place
    if job.config.classes:
        raise source.table.error(f"it has the class {quoted(name)}, which `classes` does not list. Add it there.")
    if len(classes) >= MAX_CLASSES:
        raise source.table.error(f"there are over {MAX_CLASSES:,} classes, which is the limit. Check `task`.")
    return classes.add(name)


def _read(job: Job, source: Source, classes: Classes, with_rows: Classes) -> tuple[Output, list[int]]:
    """A model's output in the file's own order, and the class of each score."""
    output, places = Output(), []
    if found := source.class_scores:
        names = found.classes(with_rows, job.config.classes)
        given = Classes(names)
        if lacking := [quoted(name) for name in with_rows.names if given.find(name) is None]:
            raise source.table.error(
                f"there is no score for the class {listing(lacking)}. Add its column, fix the label, or map classes "
                "to columns with `columns: {score: {CLASS: COLUMN, ...}}`."
            )
        places = [_place(job, source, classes, name) for name in names]
        if len(set(places)) < len(places):
            raise source.table.error("two of its score columns are for one class. Check `columns` and `classes`.")
        output = scored(source, found.values)
    elif "score" in source.roles:
        raise source.table.error(
            f"{source.table.title(source.roles['score'][0])} holds one score a row, and each class needs its own. "
            "Map classes to columns with `columns: {score: {CLASS: COLUMN, ...}}`, or name a column of lists."
        )
    if (at := source.at("prediction")) is None:
        if not found:
            raise source.lacks("predicted labels or a score for each class", "prediction", " or `{score: ...}`")
        return output, places
    predicted = read_labels(source.table, at)
    strays = [value for value in predicted.values if classes.find(value) is None]
    # With scores, their columns say what a model can predict. Without, strays must at least be the minority.
    if not found and not job.config.classes and 2 * len(strays) < len(predicted.values):
        for name in strays:
            _place(job, source, classes, name)
    advice = "Use the same names for both, or list every class with `classes`."
    return replace(output, predictions=classes.encode(predicted, advice)), places


def _in_class_order(source: Source, output: Output, places: list[int], classes: int) -> Output:
    scores, kind = output.scores, output.scale.kind
    if scores is None:
        return output
    if kind == "logit":
        scores = softmax(scores.astype(np.float64), axis=1)
    elif kind == "probability" and source.lower:
        if source.scale:
            raise source.table.error(
                "the lowest of a row's probabilities cannot mark its class. Remove `direction`, or set `scale: raw`."
            )
        kind = "raw"
    elif kind == "probability" and not sums_to_one(scores):
        if source.scale:
            row = int(np.abs(scores.sum(axis=1) - 1).argmax())
            message = f"the probabilities add up to {scores[row].sum():.3g}, not 1. Fix them, or set `scale: raw`."
            raise source.table.error(message, row)
        kind = "raw"
    if places != list(range(classes)):
        ordered = np.full((len(scores), classes), scores.min() if kind == "raw" else 0, scores.dtype, order="F")
        ordered[:, places] = scores
        scores = ordered
    predicted = scores.argmax(axis=1) if output.predictions is None else output.predictions
    return Output(scores, predicted, Scale("raw", output.scale.lower) if kind == "raw" else Scale("probability"))
