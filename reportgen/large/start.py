"""From a job's paths to rows on a cluster."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from reportgen.config.job import Job
from reportgen.config.schema import NO_COLUMN
from reportgen.errors import InputError
from reportgen.inputs.align import align
from reportgen.inputs.by_position import check_lengths
from reportgen.inputs.columns.labels import Classes
from reportgen.inputs.dataset import Dataset
from reportgen.inputs.formats.columnar import Piece, parquet_pieces
from reportgen.inputs.formats.kinds import is_parquet
from reportgen.inputs.formats.paths import Input, open_input
from reportgen.inputs.omissions import CODES
from reportgen.inputs.roles.opening import with_common_roles
from reportgen.inputs.roles.source import OUTPUT_ROLES, SAME_ORDER, Source, Sources
from reportgen.inputs.roles.unused import Values, review_unused, telling_columns, telling_values
from reportgen.inputs.table import NoRows
from reportgen.large.checking import check
from reportgen.large.cluster import Cluster, connected
from reportgen.large.joining import Keys, matched
from reportgen.large.partitions import Layout, Partition, Stretch, cut
from reportgen.large.reading import Reading, files_of, rows_of
from reportgen.large.rows import ClusterRows
from reportgen.large.scope import TASKS, other_task, refuse_settings
from reportgen.large.slices import slicers
from reportgen.large.specimen import one_row, specimen
from reportgen.parallel import Progress
from reportgen.results import Note
from reportgen.tasks.binary.read import read_binary
from reportgen.tasks.binary.task import Binary
from reportgen.tasks.regression.read import read_regression
from reportgen.tasks.scores.read import EXAMPLE_IDS, read_scores
from reportgen.tasks.start import infer_task, start_task
from reportgen.tasks.task import Task
from reportgen.wording import printable


@contextmanager
def rows_on_cluster(job: Job, progress: Progress) -> Iterator[tuple[str, ClusterRows]]:
    refuse_settings(job)
    files = {path: open_input(printable(path), job.locate(path)) for path in job.input_paths}
    try:
        pieces = {path: _pieces(file) for path, file in files.items()}
        layouts = {path: Layout.of(files[path].name, own) for path, own in pieces.items()}
        named = _named(job, layouts)
        with connected(job, progress) as cluster:
            started = _started(cluster, job, layouts, named, _partitions(cluster, named, layouts, pieces))
            for file in files.values():
                file.digest_with(partial(cluster.each, f"Hashing {file.name}"))
            yield started
    except Exception:
        for file in files.values():  # A change is blamed before any fault that it may have caused.
            file.check()
        raise


def _pieces(file: Input) -> list[Piece]:
    if not is_parquet(file):
        raise InputError(f"{file.name}: `cluster` reads only Parquet. Save it as that, or run without `cluster`.")
    return parquet_pieces(file.name, file.path.absolute())


def _named(job: Job, layouts: Mapping[str, Layout]) -> Sources:
    """The whole tables, with the roles that their columns' names settle. No row is read."""
    whole = {path: Stretch(own.name, own.fields, [], 0, 0, own.rows) for path, own in layouts.items()}
    sources = files_of(job.with_config(where=None, ignore=None), layouts, Partition(0, whole)).sources
    sources = with_common_roles(replace(sources, job=job))
    with_id = [source for source in sources.test_set if "id" in source.roles]
    if job.config.rows == "position":
        check_lengths(sources.test_set)
    elif with_id and len(with_id) < len(sources.test_set):
        align(job, sources.test_set, {})
    elif not with_id and len(layouts) > 1:
        raise job.error(
            "cluster",
            "the files have no id column, and no partition could tell whether their rows are in one order. Name the "
            f"ids with `columns: {{id: NAME}}`, or {SAME_ORDER}.",
        )
    elif not with_id and job.config.task == "scores":
        for source, at in ((run, at) for run in sources.runs for at in run.called(*EXAMPLE_IDS)):
            raise source.table.error(
                f"{source.table.title(at)} may name one example twice, which a cluster finds only in an id. Set "
                f"{source.naming(id=source.table.names[at])}."
            )
    return sources


def _partitions(
    cluster: Cluster, named: Sources, layouts: Mapping[str, Layout], pieces: Mapping[str, Sequence[Piece]]
) -> list[Any]:
    if len({layout.rows for layout in layouts.values()}) == 1:
        partitions = cut(layouts, pieces)
    else:
        partitions = [each for path in layouts for each in cut({path: layouts[path]}, {path: pieces[path]})]
    if named.job.config.rows == "position" or "id" not in named.test_set[0].roles:
        return partitions
    keys = Keys(layouts, {source.file: source.roles["id"] for source in named.test_set})
    return list(matched(cluster, keys, partitions, {source.file: _needed(source, named) for source in named.test_set}))


def _needed(source: Source, named: Sources) -> list[int]:
    """A truth may hold every feature too. Which columns of a model's table count is not yet known."""
    if source.part == "model":
        return list(range(len(source.table.names)))
    config = named.job.config
    given = (source.look_up(name) for name in (*config.slices, *(config.where or ())))
    roles = (at for columns in source.roles.values() for at in columns)
    return sorted({*roles, *telling_columns(source), *(at for at in given if at is not None)})


def _started(
    cluster: Cluster, job: Job, layouts: Mapping[str, Layout], named: Sources, partitions: list[Any]
) -> tuple[str, ClusterRows]:
    notes = _review_unused(cluster, job, layouts, named, partitions)
    # Their values have been judged over all partitions, and one partition's would mislead.
    plain = job.with_config(columns=job.config.columns.model_copy(update={"model": NO_COLUMN, "dataset": NO_COLUMN}))
    some, fetched = specimen(cluster, plain, layouts, partitions)
    files = files_of(plain, layouts, some)
    sources = files.sources = replace(files.sources, given_slicers={})
    if (name := job.config.task or infer_task(sources)) not in TASKS:
        raise other_task(job, name)
    task = start_task(files)[1]
    task.job, task.config = job, job.config
    reading = Reading(_with_columns_named(plain, task.dataset), layouts, _reader(name, task))
    first = 0 if task.dataset.positions is None else int(task.dataset.positions[0])
    sound = one_row(some, first, fetched)
    checked = check(cluster, reading, partitions, sound, task.dataset)
    reading = replace(
        reading, forms=checked.forms, slicers=slicers(cluster, plain, layouts, checked.partitions, sources)
    )
    config = job.config
    if len(layouts) == 1 or not (config.where or config.ignore or config.rows == "common"):
        # The rows are now known to line up, so later passes need not read the ids.
        reading = replace(reading, job=reading.job.with_config(rows="position"))
    trusted = next((each for each in sources.test_set if "label" in each.roles), sources.test_set[0]).table.name
    task.dataset = replace(
        rows_of(reading.dataset(some, config.slices), np.zeros(1, np.intp)),
        matching=task.dataset.matching,
        inputs=[
            file.model_copy(update={"rows": layouts[source.file].rows})
            for file, source in zip(task.dataset.inputs, sources.test_set, strict=True)
        ],
        notes=[
            *checked.omissions.notes(trusted),
            *notes,
            *(own for own in task.dataset.notes if own.code not in CODES),
        ],
        omissions=checked.omissions,
    )
    return name, ClusterRows(task, cluster, reading, checked.partitions, checked.sums[0])


def _review_unused(
    cluster: Cluster, job: Job, layouts: Mapping[str, Layout], named: Sources, partitions: Sequence[Any]
) -> list[Note]:
    """Training and test rows are often in partitions of their own."""

    def values(partition: Partition) -> tuple[Values, ...] | None:
        with suppress(NoRows):
            return tuple(map(telling_values, files_of(job, layouts, partition).sources.test_set))
        return None

    if not any(map(telling_columns, named.test_set)):
        return []
    found = cluster.total("Checking the unused columns", values, partitions) or ()
    return review_unused(dict(zip(named.test_set, found, strict=False)), job.config.slices)


def _with_columns_named(job: Job, found: Dataset) -> Job:
    """As they were inferred, since one partition's values may suggest others."""
    models = dict(job.config.models)
    for file in found.inputs:
        if file.model is not None:
            own = {role: name for role, name in file.settings.items() if role in OUTPUT_ROLES}
            model = models[file.model]
            models[file.model] = model.model_copy(update={"columns": model.columns.model_copy(update=own)})
    return job.with_config(models=models)


def _reader(name: str, task: Task[Any, Any]) -> Callable[[Sources], Dataset]:
    if isinstance(task, Binary):
        return partial(_read_binary, Classes(task.classes))
    return read_regression if name == "regression" else read_scores


def _read_binary(classes: Classes, sources: Sources) -> Dataset:
    return read_binary(sources, classes)[0]
