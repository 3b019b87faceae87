"""Which rows or groups several test sets have in common."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from reportgen.arrays import Floats, Ints, in_order_of_appearance, pick
from reportgen.inputs.dataset import Dataset
from reportgen.inputs.table import Column
from reportgen.stats.estimate import Estimate
from reportgen.stats.over_sets import Overlap

_BEYOND_CHANCE = 2.5
"""Standard errors."""


@dataclass(frozen=True, eq=False)
class UnitNames:
    """Units of one kind and name are taken to be the same.

    Where that is wrong, as when each set counts its rows from 0, the tests still hold, but on fewer units.
    """

    kind: str
    names: Column
    by_place: bool = False
    """They have no better names than their places in a file."""


def unit_names(dataset: Dataset) -> UnitNames:
    if dataset.group_values is not None:
        return UnitNames("group", dataset.group_values)
    rows = dataset.each_once()
    if dataset.ids is not None:
        return UnitNames("id", dataset.ids if rows is None else dataset.ids.take(rows))
    places = np.arange(dataset.sample.rows) if dataset.positions is None else dataset.positions
    return UnitNames(f"row of {dataset.inputs[0].path}", pa.chunked_array([pick(places, rows)]), by_place=True)


def matched_by_place(sets: Sequence[UnitNames], estimates: Sequence[Sequence[Estimate]]) -> list[UnitNames]:
    """Sets of one length with no ids may be the same rows in order, as with several targets. Their errors tell."""
    by_length: dict[int, list[int]] = {}
    for at, own in enumerate(sets):
        if own.by_place:
            by_length.setdefault(len(own.names), []).append(at)
    same = [alike for alike in by_length.values() if len(alike) > 1 and _err_together([estimates[at] for at in alike])]
    first = {at: alike[0] for alike in same for at in alike}
    return [sets[first.get(at, at)] for at in range(len(sets))]


def _err_together(sets: Sequence[Sequence[Estimate]]) -> bool:
    """Whether each model's influences are correlated between the sets. Those of folds or resamples cannot deny it."""
    products: Floats | float = 0.0
    for own in (own for own in zip(*sets, strict=True) if all(each.influence is not None for each in own)):
        if any(each.basis is None for each in own):
            return True
        scaled = [np.asarray(each.influence) / (math.sqrt(each.variance or 0) or 1) for each in own]
        products = products + sum(scaled) ** 2 - sum(each * each for each in scaled)
    return bool(np.sum(products) > _BEYOND_CHANCE * np.linalg.norm(products))


def overlap_of(sets: Sequence[UnitNames], orders: Sequence[Ints | None]) -> Overlap:
    """Units are numbered as `orders` meet them, so that the order of the files' rows changes nothing."""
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
