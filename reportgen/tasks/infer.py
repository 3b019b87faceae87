"""Telling the task from the labels and the columns."""

import difflib

import pyarrow.compute as pc

from reportgen.config.schema import MAX_CLASSES, TaskName
from reportgen.inputs.columns.labels import USUAL_PAIRS, Classes, Labels, as_number, distinct, identity, read_labels
from reportgen.inputs.columns.numbers import holds_lists, looks_numeric, numbers
from reportgen.inputs.roles.class_scores import find_class_scores
from reportgen.inputs.roles.source import USUAL_NAMES, Source, Sources
from reportgen.wording import quoted


def infer_task(sources: Sources) -> TaskName:
    config, first = sources.job.config, sources.labelled[0]
    table, at = first.table, first.roles["label"][0]
    column = table.column(at)
    if holds_lists(column):
        raise table.error(
            f"{table.title(at)} holds several values a row. Set `task` to multilabel, or to multiclass if one of "
            "them is 1."
        )
    if config.positive is not None:
        return "binary"
    if config.classes:
        return "binary" if len(config.classes) == 2 else "multiclass"
    if looks_numeric(column) and pc.count_distinct(column[: 4 * MAX_CLASSES]).as_py() > MAX_CLASSES:
        return "regression"
    labels = read_labels(table, at)
    present = distinct(labels)
    classes = Classes(present)
    found = [find_class_scores(source, classes) for source in sources.runs]
    for each in filter(None, found):
        complete = each.width > 2 and (each.names is None or len(each.names) >= len(present))
        # With two labels, pred_0, pred_1 and pred_2 could as well be three models.
        if complete and (len(present) > 2 or each.add_up() or config.scale == "logit"):
            return "multiclass"
    if len(present) <= 2:
        return "binary"
    for source, by_class in zip(sources.runs, found, strict=True):
        if not (
            by_class
            or source.likely_predictions()
            or source.at("score") is not None
            or source.called(*USUAL_NAMES["score"])
        ):
            raise source.lacks("predictions or scores", "prediction", " or `{score: ...}`")
    predictions = [(source, at) for source in sources.runs for at in source.likely_predictions()]
    values = [as_number(label) for label in present]
    if None not in values:
        if any(value is not None and not value.is_integer() for value in values):
            return "regression"
        if len(present) > 10 and any(_is_fractional(source, at) for source, at in predictions):
            return "regression"
    elif len(present) > 10 and looks_numeric(column):
        return "regression"  # Reading the labels as numbers then names the ones that are not.
    elif predictions and not any(looks_numeric(source.table.column(at)) for source, at in predictions):
        predicted = {identity(value) for source, at in predictions for value in read_labels(source.table, at).values}
        if not _has_a_stray(labels, predicted):
            return "multiclass"
    unclear = f"the labels are {labels.summary()}, which does not say what the task is."
    rarest = labels.likeliest_slip()
    if labels.counts[rarest] > max(1, table.rows / 20):
        raise table.error(f"{unclear} Set `task` to multiclass or regression.")
    slip = f"If {quoted(labels.values[rarest])} is a slip, fix it. Otherwise set `task` to multiclass or regression."
    raise labels.error(rarest, f"{unclear} {slip}")


def _is_fractional(source: Source, at: int) -> bool:
    return looks_numeric(source.table.column(at)) and bool((numbers(source.table, at) % 1).any())


def _has_a_stray(labels: Labels, predicted: set[str]) -> bool:
    """Whether a label that no model predicts spoils a usual pair, or is a lone misspelling of another."""
    unpredicted = [at for at, value in enumerate(labels.values) if identity(value) not in predicted]
    if any(predicted == set(pair) for pair in USUAL_PAIRS):
        return bool(unpredicted)
    lone = [identity(labels.values[at]) for at in unpredicted if labels.counts[at] == 1]
    return len(predicted) == 2 and any(difflib.get_close_matches(label, predicted) for label in lone)
