"""Bringing each id's rows into one partition, where the usual checks see every repeated or missing one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import split_rows
from reportgen.errors import InputError
from reportgen.inputs.columns.ids import first_repeat
from reportgen.inputs.table import Column, unread
from reportgen.large.cluster import Cluster
from reportgen.large.ids import Ids
from reportgen.large.partitions import Block, Partition, Picked
from reportgen.nightly.sketches import buckets_of

_POSITION = "position"


def matched(
    cluster: Cluster, ids: Ids, partitions: list[Partition], carried: Mapping[str, Sequence[int]]
) -> tuple[list[Any], bool]:
    """The partitions as they are, if they will do, or else joined ones that the workers hold.

    With them comes whether the ids need no further check. `carried` are the columns that a join keeps.
    """
    textual, alike, sound, spans = zip(*cluster.each("Checking the ids", ids.survey, partitions), strict=True)
    ids, first = replace(ids, as_text=any(textual)), next(iter(carried))
    if all(alike) and all(len(each.blocks) == len(carried) for each in partitions):
        known = [span for span in spans if span[0] is not None]
        if len({type(span[0]) for span in known}) < 2 and all(a[1] < b[0] for a, b in pairwise(sorted(known))):
            return partitions, all(sound)
        alone = _shuffled(cluster, ids, partitions, {first: ids.columns[first]})
        if not cluster.total("Looking for repeated ids", partial(_repeats, ids, first), alone):
            return partitions, all(sound)
    return _shuffled(cluster, ids, partitions, carried), False


def _repeats(ids: Ids, path: str, partition: Partition) -> int:
    block = partition.blocks[path]
    return int(block.rows > 1 and len(own := ids.of(path, block).drop_null()) > 1 and first_repeat(own) is not None)


def _shuffled(
    cluster: Cluster, ids: Ids, partitions: list[Partition], carried: Mapping[str, Sequence[int]]
) -> list[Any]:
    """Dask moves the rows through the workers' disks. They go as packed Arrow tables, which keep their types."""
    import dask
    import dask.dataframe as dd

    count = max(sum(path in each.blocks for each in partitions) for path in carried)
    with dask.config.set({"dataframe.convert-string": False, "dataframe.shuffle.method": "p2p"}):
        split = dask.delayed(partial(_split, ids, carried, count), pure=False)
        frames = [split(dask.delayed(partial(tuple, [each]), pure=False)()) for each in partitions]
        packed = dd.from_delayed(frames, meta=_frame([], [], []), verify_meta=False)
        buckets = packed.set_index("bucket", divisions=list(range(count + 1))).to_delayed()
        gather = dask.delayed(partial(_gathered, ids, carried), pure=False)
        futures: list[Any] = cluster.client.compute([gather(*each) for each in enumerate(buckets)])
    cluster.total("Joining by id", lambda _: None, futures)
    return futures


def _frame(buckets: list[int], paths: list[str], packed: list[bytes]) -> Any:
    import pandas as pd

    columns = {"bucket": (buckets, pa.int64()), "path": (paths, pa.large_string()), "rows": (packed, pa.large_binary())}
    return pd.DataFrame({name: pd.arrays.ArrowExtensionArray(pa.array(*own)) for name, own in columns.items()}).astype(
        {"bucket": "int64"}
    )


def _split(ids: Ids, carried: Mapping[str, Sequence[int]], count: int, held: tuple[Partition]) -> Any:
    buckets, paths, packed = [], [], []
    for path, block in (each for each in held[0].blocks.items() if each[0] in carried):
        table = pa.table({_POSITION: block.positions()} | {str(at): _readable(block, at) for at in carried[path]})
        own = ids.of(path, _block(table))
        own = pc.coalesce(own, table[_POSITION].cast(own.type)) if own.null_count else own
        for bucket, rows in enumerate(split_rows(buckets_of(own, count), count)):
            with pa.ipc.new_stream(sink := pa.BufferOutputStream(), table.schema) as stream:
                stream.write_table(table.take(rows))
            buckets.append(bucket)
            paths.append(path)
            packed.append(sink.getvalue().to_pybytes())
    return _frame(buckets, paths, packed)


def _readable(block: Block, at: int) -> Column:
    try:
        return block.column(at)
    except InputError as error:
        return unread(block.rows, f"is faulty. {error}")


def _gathered(ids: Ids, carried: Mapping[str, Sequence[int]], number: int, frame: Any) -> Partition:
    """In the order of the ids, so that the tables line up, and no sum depends on when a row arrived."""
    tables = {}
    for path in carried:
        parts = [pa.ipc.open_stream(each).read_all() for each in frame["rows"][frame["path"] == path]]
        table = pa.concat_tables(parts)
        if len(table):
            order = pa.table({"id": ids.of(path, _block(table)), _POSITION: table[_POSITION]})
            table = table.take(pc.sort_indices(order, [(name, "ascending") for name in order.column_names]))
        tables[path] = table
    return Partition(
        number, {path: _block(own) for path, own in tables.items()}, sum(own.nbytes for own in tables.values())
    )


def _block(table: Any) -> Picked:
    return Picked(partial(_carried, table), np.asarray(table[_POSITION]))


def _carried(table: Any, at: int) -> Column:
    return table[str(at)]
