"""What tells tonight's test set from another night's."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Ints, in_order_of_appearance, pick
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.inputs.dataset import Dataset
from reportgen.nightly.record import Run
from reportgen.nightly.sketches import checksum, joined_sketch, row_sketch
from reportgen.rows import Rows

OF_PARTITIONS = "partitions:"
"""Starts a digest that was made on a cluster, which equals none that was made in memory."""


@dataclass(frozen=True, eq=False)
class Identity:
    """Its fields are described in `Run`."""

    test_set: str
    row_sketch: str
    units: Ints | None = None
    """An order for the units that does not depend on the files'."""
    measures: str = ""
    test_sets: dict[str, str] = field(default_factory=dict)


def identify(rows: Rows, board: Leaderboard, pinned: Run | None) -> Identity:
    task = rows.task
    name, data = type(task).__name__.lower(), task.data
    digest, kind = (
        _digest_of_partitions if task.config.cluster else _digest,
        (name, data.positive, list(data.classes or [])),
    )
    test_set, units = rows.ask(lambda task: digest(task.dataset, kind))
    known = pinned and pinned.test_set == test_set and pinned.row_sketch
    sketch = known or rows.ask(lambda task: row_sketch(task.dataset))
    return Identity(test_set, sketch, units, repr((name, data.positive, board.metrics[task.compared[0]].better)))


def of_several(sets: Mapping[str, Identity], counted: Collection[str]) -> Identity:
    digest = hashlib.sha256(repr([(name, own.test_set) for name, own in sets.items()]).encode())
    sketch = joined_sketch({name: own.row_sketch for name, own in sets.items()})
    return Identity(digest.hexdigest(), sketch, test_sets={name: sets[name].measures for name in counted})


def _digest_of_partitions(dataset: Dataset, kind: object) -> tuple[str, None]:
    """The rows cannot be put in order there, so their hashes are added."""
    total = dataset.sample.whole(lambda: checksum(dataset)) % 2**64
    return OF_PARTITIONS + hashlib.sha256(repr((kind, total)).encode()).hexdigest(), None


def _digest(dataset: Dataset, kind: object) -> tuple[str, Ints | None]:
    """A digest of the test set, and an order for its units. Neither depends on the order of rows that have ids."""
    digest = hashlib.sha256(repr(kind).encode())
    order = units = dataset.in_id_order(None)
    if dataset.ids is not None:
        ids = dataset.ids.cast(pa.large_string())
        joined = pc.binary_join(
            pa.LargeListArray.from_arrays([0, len(ids)], ids.take(order).combine_chunks()), pa.scalar("\n", ids.type)
        )
        digest.update(joined[0].as_buffer())
    if (distinct := dataset.each_once()) is not None:
        units = np.searchsorted(distinct, np.asarray(dataset.in_id_order(distinct)))
    for values in (dataset.truth, dataset.sample.weights):
        digest.update(b"-" if values is None else np.ascontiguousarray(pick(values, order), "<f8").data)
    for codes in (dataset.sample.groups, dataset.folds):
        digest.update(b"-")
        if codes is not None:
            units, renumbered = in_order_of_appearance(pick(codes, order))
            digest.update(renumbered.astype("<i8").data)
    return digest.hexdigest(), units
