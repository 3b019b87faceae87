"""A few thousand rows that stand for the test set, from which its task, classes and columns are inferred."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.arrays import Ints, pick
from reportgen.config.job import Job
from reportgen.inputs.align import align
from reportgen.inputs.table import Column, NoRows, encode
from reportgen.large.cluster import Cluster
from reportgen.large.partitions import Layout, Partition, Picked, stacked
from reportgen.large.reading import files_of
from reportgen.large.survey import MOST_LABELS

_ROWS = 500
_DOING = "Looking at the columns"

Chosen = dict[str, tuple[Ints, Ints]]
"""By path, some rows of a partition and their positions."""
Fetched = dict[str, dict[int, Column]]


def specimen(
    cluster: Cluster, job: Job, layouts: Mapping[str, Layout], partitions: Sequence[Any], numbers: Sequence[int]
) -> tuple[Partition, Fetched]:
    """From the partitions of some `numbers`. Tables may be wide, so a column is fetched when it is first needed."""
    choose = partial(_chosen, job, layouts)
    chosen = dict(cluster.total(_DOING, choose, [partitions[at] for at in numbers])) if numbers else {}
    if not chosen:  # `rows: common` may leave rows in only a few partitions.
        chosen = dict(cluster.total(_DOING, choose, partitions)[:MOST_LABELS])
    if not chosen:  # This says why.
        cluster.total(_DOING, partial(_rows, job, layouts), partitions[:1])

    fetched: Fetched = {path: {} for path in layouts}

    def column(path: str, at: int) -> Column:
        def take(partition: Partition) -> Column:
            return partition.blocks[path].column(at).take(chosen[partition.number][path][0])

        if at not in fetched[path]:
            fetched[path][at] = stacked(cluster.each(_DOING, take, [partitions[number] for number in chosen]))
        return fetched[path][at]

    positions = {path: np.concatenate([own[path][1] for own in chosen.values()]) for path in layouts}
    return Partition(0, {path: Picked(partial(column, path), own) for path, own in positions.items()}), fetched


def _chosen(job: Job, layouts: Mapping[str, Layout], partition: Partition) -> list[tuple[int, Chosen]]:
    with suppress(NoRows):
        return [(partition.number, _rows(job, layouts, partition))]
    return []


def _rows(job: Job, layouts: Mapping[str, Layout], partition: Partition) -> Chosen:
    """Evenly spaced ones, and the first of each label."""
    files = files_of(job, layouts, partition)
    with files.blaming_training_rows():
        alignment = align(job, files.sources.test_set, {})
    wanted = np.linspace(0, alignment.length - 1, _ROWS).astype(np.intp)
    for source, rows in [each for each in alignment.rows.items() if "label" in each[0].roles][:1]:
        if not pa.types.is_nested((labels := source.table.column(source.roles["label"][0])).type):
            codes = pick(encode(labels)[1], rows)
            wanted = np.append(wanted, [np.argmax(codes == code) for code in range(min(codes.max() + 1, MOST_LABELS))])
    found = {}
    for source, rows in alignment.rows.items():
        own = np.unique(wanted) if rows is None else rows[np.unique(wanted)]
        own = own if source.places is None else source.places[own]
        found[source.file] = own, partition.blocks[source.file].positions(own)
    return found


def one_row(specimen: Partition, row: int, fetched: Fetched) -> Partition:
    """With the columns that reading the specimen took."""
    rows, blocks = np.array([row]), {}
    for path, block in specimen.blocks.items():
        columns = {at: each.take(rows) for at, each in fetched[path].items()}
        blocks[path] = Picked(columns.__getitem__, block.positions(rows))
    return Partition(0, blocks)
