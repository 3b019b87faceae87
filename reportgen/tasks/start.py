"""Starting the task that a job names, or that its labels and columns imply."""

import difflib
from importlib import import_module
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.config.document import Keys
from reportgen.config.job import Job
from reportgen.config.schema import COMMON_KEYS, MAX_CLASSES, Settings, TaskName
from reportgen.errors import blaming_no_file_for_memory
from reportgen.inputs.columns.labels import (
    USUAL_PAIRS,
    Classes,
    Labels,
    as_number,
    distinct,
    identity,
    marks_no_label,
    read_labels,
)
from reportgen.inputs.columns.numbers import holds_lists, looks_numeric, numbers
from reportgen.inputs.roles.class_scores import find_class_scores
from reportgen.inputs.roles.opening import Files
from reportgen.inputs.roles.source import LESSER_NAMES, SEVERAL_TARGETS, USUAL_NAMES, Source, Sources
from reportgen.tasks.task import Task
from reportgen.wording import quoted


def task_class(name: str) -> type[Task[Any, Any]]:
    """The task `name` is the class `Name` in tasks/name/task.py."""
    found: type[Task[Any, Any]] = getattr(import_module(f"reportgen.tasks.{name}.task"), name.title())
    return found


def start_task(files: Files) -> tuple[str, Task[Any, Any]]:
    """The caller should keep no reference to the files, so that their tables are let go."""
    job = files.job
    with files.blaming_training_rows(), blaming_no_file_for_memory():
        name = job.config.task or infer_task(files.sources)
        _refuse_other_keys(job, name)
        task = task_class(name)(files)
    # Arrow would otherwise sit on the memory of the files' columns all through the measuring.
    del files
    pa.default_memory_pool().release_unused()
    return name, task


def _refuse_other_keys(job: Job, name: str) -> None:
    """A setting that would do nothing is an error, since whoever wrote it expects it to count."""
    places: dict[Keys, Settings] = {(): job.config} | {
        ("models", model): own for model, own in job.config.models.items()
    }
    # From Python, weights, groups and slices arrive in the truth's table, even in a task that has no truth.
    taken = {*COMMON_KEYS, *task_class(name).options, *(["truth"] if job.in_memory else [])}
    for place, settings in places.items():
        for key in settings.model_dump(exclude_defaults=True, exclude=taken):
            raise job.error((*place, key), f"`{key}` does not apply to a {name} task. Remove it, or set `task: NAME`.")


def infer_task(sources: Sources) -> TaskName:
    config, first = sources.job.config, sources.labelled[0]
    table, at = first.table, first.roles["label"][0]
    column = table.column(at)
    if holds_lists(column):
        raise table.error(
            f"{table.title(at)} holds several values a row. Set `task: multilabel`, or `task: multiclass` if one "
            f"of them is 1. {SEVERAL_TARGETS}."
        )
    if config.positive is not None:
        return "binary"
    if config.classes:
        return "binary" if len(config.classes) == 2 else "multiclass"
    if looks_numeric(column) and pc.count_distinct(column[: 4 * MAX_CLASSES]).as_py() > MAX_CLASSES:
        return "regression"
    labels = first.labels()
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
        scored = by_class or "score" in source.roles or source.called(*USUAL_NAMES["score"], *LESSER_NAMES["score"])
        scored = scored or source.named_for_model("score")
        if not (scored or source.likely_predictions()):
            raise source.lacks("predictions or scores", "prediction", "score")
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
    rarest, choice = labels.likeliest_slip(), "`task: multiclass` or `task: regression`"
    if gaps := [label for label in labels.values if marks_no_label(label)]:
        raise table.error(f"{unclear} {first.how_to_ignore(*gaps)} Otherwise set {choice}.")
    if labels.counts[rarest] > max(1, table.rows / 20):
        raise table.error(f"{unclear} Set {choice}.")
    raise labels.error(
        rarest, f"{unclear} If {quoted(labels.values[rarest])} is a slip, fix it. Otherwise set {choice}."
    )


def _is_fractional(source: Source, at: int) -> bool:
    return looks_numeric(source.table.column(at)) and bool((numbers(source.table, at) % 1).any())


def _has_a_stray(labels: Labels, predicted: set[str]) -> bool:
    """Whether a label that no model predicts spoils a usual pair, or is a lone misspelling of another."""
    unpredicted = [at for at, value in enumerate(labels.values) if identity(value) not in predicted]
    if any(predicted == set(pair) for pair in USUAL_PAIRS):
        return bool(unpredicted)
    lone = [identity(labels.values[at]) for at in unpredicted if labels.counts[at] == 1]
    return len(predicted) == 2 and any(difflib.get_close_matches(label, predicted) for label in lone)
