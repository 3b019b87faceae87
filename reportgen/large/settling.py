"""What reading a small file decides from its values, decided once for all partitions.

- The survey judges the unused columns, and the spellings that `where` and `ignore` match.
- The specimen gives the task, the classes, and the columns that hold each model's output.
- The check of every row gives each model's scale.
- A pass for each slice column gives its slices.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from reportgen.config.job import Job
from reportgen.config.schema import NO_COLUMN
from reportgen.inputs.columns.labels import Classes
from reportgen.inputs.dataset import Dataset
from reportgen.inputs.roles.source import OUTPUT_ROLES, Sources
from reportgen.large.checking import check
from reportgen.large.cluster import Cluster
from reportgen.large.partitions import Layout, Partition
from reportgen.large.reading import Reading, files_of, rows_of
from reportgen.large.rows import ClusterRows
from reportgen.large.scope import TASKS, other_task
from reportgen.large.slices import slicers
from reportgen.large.specimen import one_row, specimen
from reportgen.large.survey import survey
from reportgen.tasks.binary.read import read_binary
from reportgen.tasks.binary.task import Binary
from reportgen.tasks.regression.read import read_regression
from reportgen.tasks.scores.read import read_scores
from reportgen.tasks.start import infer_task, start_task
from reportgen.tasks.task import Task


def settled(
    cluster: Cluster, named: Sources, layouts: Mapping[str, Layout], partitions: list[Any], ids_checked: bool
) -> tuple[str, ClusterRows]:
    notes, telling = survey(cluster, named, layouts, partitions)
    # The survey has judged these columns, and one partition's values would mislead.
    unused = named.job.config.columns.model_copy(update={"model": NO_COLUMN, "dataset": NO_COLUMN})
    job = named.job.with_config(columns=unused)
    some, fetched = specimen(cluster, job, layouts, partitions, telling)
    name, task, sources = _inferred(job, layouts, some)
    found = task.dataset
    pinned = _with_outputs_named(job, found, sources)
    reading = Reading(_without_ids(pinned, len(layouts)) if ids_checked else pinned, layouts, _reader(name, task))
    sound = one_row(some, 0 if found.positions is None else int(found.positions[0]), fetched)
    checked = check(cluster, reading, partitions, sound, found)
    reading = replace(
        reading,
        job=_with_scales(_without_ids(pinned, len(layouts)), checked.scales if name == "binary" else {}),
        slicers=slicers(cluster, job, layouts, partitions, sources),
        checked=True,
    )
    trusted = next((each for each in sources.test_set if "label" in each.roles), sources.test_set[0]).table.name
    lengths = (layouts[source.file].rows for source in sources.test_set)
    task.job, task.config = named.job, named.job.config
    task.dataset = replace(
        rows_of(reading.dataset(some, job.config.slices), np.zeros(1, np.intp)),
        matching=found.matching,
        inputs=[file.model_copy(update={"rows": rows}) for file, rows in zip(found.inputs, lengths, strict=True)],
        notes=[*checked.omissions.notes(trusted), *notes, *found.notes[len(found.omissions.notes(trusted)) :]],
        omissions=checked.omissions,
    )
    return name, ClusterRows(task, cluster, reading, checked.partitions, checked.sums[0])


def _inferred(job: Job, layouts: Mapping[str, Layout], some: Partition) -> tuple[str, Task[Any, Any], Sources]:
    files = files_of(job, layouts, some)
    sources = files.sources = replace(files.sources, given_slicers={})
    if (name := job.config.task or infer_task(sources)) not in TASKS:
        raise other_task(job, name)
    return name, start_task(files)[1], sources


def _with_outputs_named(job: Job, found: Dataset, sources: Sources) -> Job:
    """A column for each class is found by its name alone, and naming one of them would lose the other."""
    models = dict(job.config.models)
    for file, source in zip(found.inputs, sources.test_set, strict=True):
        if file.model is not None:
            own = {
                role: name for role, name in file.columns.items() if role in OUTPUT_ROLES and name in source.table.names
            }
            named = {"confidence": NO_COLUMN} | ({} if "other class" in file.columns else own)
            model = models[file.model]
            models[file.model] = model.model_copy(update={"columns": model.columns.model_copy(update=named)})
    return job.with_config(models=models)


def _without_ids(job: Job, tables: int) -> Job:
    """Rows that are known to line up need no ids read again."""
    config = job.config
    lined_up = tables == 1 or not (config.where or config.ignore or config.rows == "common")
    return job.with_config(rows="position") if lined_up else job


def _with_scales(job: Job, scales: Mapping[str, str]) -> Job:
    models = {name: own.model_copy(update={"scale": scales.get(name)}) for name, own in job.config.models.items()}
    return job.with_config(models=models)


def _reader(name: str, task: Task[Any, Any]) -> Callable[[Sources], Dataset]:
    if isinstance(task, Binary):
        return partial(_read_binary, Classes(task.classes))
    return read_regression if name == "regression" else read_scores


def _read_binary(classes: Classes, sources: Sources) -> Dataset:
    return read_binary(sources, classes)[0]
