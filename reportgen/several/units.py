"""Which rows or groups several test sets have in common."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from reportgen.arrays import Ints, in_order_of_appearance, pick
from reportgen.inputs.dataset import Dataset
from reportgen.inputs.table import Column
from reportgen.stats.over_sets import Overlap


@dataclass(frozen=True, eq=False)
class UnitNames:
    """Units of one kind and name are taken to be the same.

    Where that is wrong, as when each set counts its rows from 0, their influences are unrelated and it does no harm.
    """

    kind: str
    names: Column
    truth: bytes = b""
    """A digest of the labels, where the units have no better names than their places in a file."""


def unit_names(dataset: Dataset) -> UnitNames:
    if dataset.groups is not None:
        return UnitNames("group", dataset.groups)
    rows = dataset.each_once()
    if dataset.ids is not None:
        return UnitNames("id", dataset.ids if rows is None else dataset.ids.take(rows))
    places = np.arange(dataset.sample.rows) if dataset.positions is None else dataset.positions
    truth = np.ascontiguousarray(pick(dataset.truth, rows))
    digest = hashlib.sha256(truth.data).digest() if truth.any() else b""
    return UnitNames(f"row of {dataset.inputs[0].path}", pa.chunked_array([pick(places, rows)]), digest)


def overlap_of(sets: Sequence[UnitNames], orders: Sequence[Ints | None]) -> Overlap:
    """Test sets with the very same labels are taken to be the same rows. Units are numbered as `orders` meet them."""
    alike: dict[bytes, UnitNames] = {}
    sets = [alike.setdefault(own.truth, own) if own.truth else own for own in sets]
    places: dict[int, Ints] = {}
    units = 0
    for kind in dict.fromkeys(own.kind for own in sets):
        members = {at: own.names for at, own in enumerate(sets) if own.kind == kind}
        codes = _codes(list(members.values()))
        places |= zip(members, np.split(codes + units, np.cumsum(list(map(len, members.values())))[:-1]), strict=True)
        units += int(codes.max()) + 1
    found = [places[at] for at in range(len(sets))]
    if any(order is not None for order in orders):
        met = in_order_of_appearance(np.concatenate([pick(*each) for each in zip(found, orders, strict=True)]))[0]
        found = list(map(np.argsort(met).__getitem__, found))
    return Overlap(found, units)


def _codes(columns: Sequence[Column]) -> Ints:
    if len({column.type for column in columns}) > 1:
        columns = [column.cast(pa.large_string()) for column in columns]
    joined = pa.chunked_array([chunk for column in columns for chunk in column.chunks]).dictionary_encode()
    return np.concatenate([chunk.indices.to_numpy() for chunk in joined.chunks], dtype=np.int64)
