"""Bringing each id's rows into one partition, where the usual checks see every repeated or missing one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import split_rows
from reportgen.inputs.columns.ids import comparable, first_repeat, read_key
from reportgen.inputs.table import Column, is_text
from reportgen.large.cluster import Cluster
from reportgen.large.partitions import Block, Layout, Partition, Picked
from reportgen.nightly.sketches import buckets_of

_POSITION = "position"


@dataclass(frozen=True, eq=False)
class Keys:
    layouts: Mapping[str, Layout]
    columns: Mapping[str, Sequence[int]]
    """Each table's id columns."""
    as_text: bool = False
    """Some ids are text, so 7 must go where "7" does."""

    def of(self, path: str, block: Block) -> Column:
        ids = read_key(self.layouts[path].table(block), self.columns[path])
        return ids.cast(pa.large_string()) if self.as_text else ids

    def survey(self, partition: Partition) -> tuple[bool, bool, tuple[Any, Any]]:
        """Whether any ids are text, whether every table has the same ones in one order, and the least and greatest."""
        first, *others = comparable([self.of(*each) for each in partition.blocks.items()])
        least, most = (end.as_py() for end in pc.min_max(first).values())
        return is_text(first), all(map(first.equals, others)), (least, most)


def matched(
    cluster: Cluster, keys: Keys, partitions: list[Partition], carried: Mapping[str, Sequence[int]]
) -> Sequence[Any]:
    """The partitions as they are, if they will do, or else joined ones that the workers hold.

    `carried` are the columns that a join keeps.
    """
    textual, alike, spans = zip(*cluster.each("Checking the ids", keys.survey, partitions), strict=True)
    keys, first = replace(keys, as_text=any(textual)), next(iter(carried))
    if all(alike) and all(len(each.blocks) == len(carried) for each in partitions):
        if len(set(textual)) == 1 and all(one[1] < other[0] for one, other in pairwise(sorted(spans))):
            return partitions
        ids = _shuffled(cluster, keys, partitions, {first: keys.columns[first]})
        if not cluster.total("Looking for repeated ids", partial(_repeats, keys, first), ids):
            return partitions
    return _shuffled(cluster, keys, partitions, carried)


def _repeats(keys: Keys, path: str, partition: Partition) -> int:
    block = partition.blocks[path]
    return int(block.rows > 1 and first_repeat(keys.of(path, block)) is not None)


def _shuffled(
    cluster: Cluster, keys: Keys, partitions: list[Partition], carried: Mapping[str, Sequence[int]]
) -> list[Any]:
    """Dask moves the rows through the workers' disks. They go as packed Arrow tables, which keep their types."""
    import dask
    import dask.dataframe as dd

    count = max(sum(path in each.blocks for each in partitions) for path in carried)
    with dask.config.set({"dataframe.convert-string": False, "dataframe.shuffle.method": "p2p"}):
        split = dask.delayed(partial(_split, keys, carried, count), pure=False)
        frames = [split(dask.delayed(partial(tuple, [each]), pure=False)()) for each in partitions]
        packed = dd.from_delayed(frames, meta=_frame([], [], []), verify_meta=False)
        buckets = packed.set_index("bucket", divisions=list(range(count + 1))).to_delayed()
        gather = dask.delayed(partial(_gathered, keys, carried), pure=False)
        futures: list[Any] = cluster.client.compute([gather(*each) for each in enumerate(buckets)])
    cluster.total("Joining by id", lambda _: None, futures)
    return futures


def _frame(buckets: list[int], paths: list[str], packed: list[bytes]) -> Any:
    import pandas as pd

    columns = {"bucket": (buckets, pa.int64()), "path": (paths, pa.large_string()), "rows": (packed, pa.large_binary())}
    return pd.DataFrame({name: pd.arrays.ArrowExtensionArray(pa.array(*own)) for name, own in columns.items()}).astype(
        {"bucket": "int64"}
    )


def _split(keys: Keys, carried: Mapping[str, Sequence[int]], count: int, held: tuple[Partition]) -> Any:
    buckets, paths, packed = [], [], []
    for path, block in (each for each in held[0].blocks.items() if each[0] in carried):
        table = pa.table({_POSITION: block.positions()} | {str(at): block.column(at) for at in carried[path]})
        for bucket, rows in enumerate(split_rows(buckets_of(keys.of(path, _block(table)), count), count)):
            with pa.ipc.new_stream(sink := pa.BufferOutputStream(), table.schema) as stream:
                stream.write_table(table.take(rows))
            buckets.append(bucket)
            paths.append(path)
            packed.append(sink.getvalue().to_pybytes())
    return _frame(buckets, paths, packed)


def _gathered(keys: Keys, carried: Mapping[str, Sequence[int]], number: int, frame: Any) -> Partition:
    """In the order of the ids, so that the tables line up, and no sum depends on when a row arrived."""
    tables = {}
    for path in carried:
        parts = [pa.ipc.open_stream(each).read_all() for each in frame["rows"][frame["path"] == path]]
        table = pa.concat_tables(parts, promote_options="permissive")
        if len(table):
            order = pa.table({"id": keys.of(path, _block(table)), _POSITION: table[_POSITION]})
            table = table.take(pc.sort_indices(order, [(name, "ascending") for name in order.column_names]))
        tables[path] = table
    return Partition(
        number, {path: _block(own) for path, own in tables.items()}, sum(own.nbytes for own in tables.values())
    )


def _block(table: Any) -> Picked:
    return Picked(partial(_carried, table), np.asarray(table[_POSITION]))


def _carried(table: Any, at: int) -> Column:
    return table[str(at)]
