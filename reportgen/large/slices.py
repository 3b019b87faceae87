"""Settling each column's slices for the whole test set, so that partitions agree on them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Floats, Ints, totals
from reportgen.config.job import Job
from reportgen.config.slices import Cut, cut_of
from reportgen.inputs.columns.dates import holds_dates, whole_days
from reportgen.inputs.columns.numbers import numbers_or_gaps
from reportgen.inputs.columns.slices import QUANTILES, Slicer, Slicing, by_quantiles, read_slicing
from reportgen.inputs.roles.source import Sources
from reportgen.inputs.table import Column, NoRows, Table, encode
from reportgen.large.cluster import Cluster
from reportgen.large.partitions import Layout, Partition, stacked
from reportgen.large.reading import files_of

MAX_VALUES = 100_000
_MARKS = 1000
_DOING = "Finding the slices"

Total = Callable[[Callable[[Table, int, Ints], Any]], Any]
"""Adds up a function of each partition's table, a column's place in it, and its rows' positions."""


def slicers(
    cluster: Cluster, job: Job, layouts: Mapping[str, Layout], partitions: Sequence[Any], specimen: Sources
) -> dict[str, Slicer]:
    def slicer(name: str) -> Slicer:
        def total(work: Callable[[Table, int, Ints], Any]) -> Any:
            return cluster.total(_DOING, partial(_on_column, job, layouts, name, work), partitions)

        cut, (source, at) = cut_of(job.config.slices, name), specimen.holding(name)
        by_numbers = isinstance(cut, list) and not isinstance(cut[0], date)
        if by_numbers or pa.types.is_nested(source.table.column(at).type):
            return partial(read_slicing, cut=cut)
        dated = holds_dates(source.table.column(at)) if cut == "auto" else cut != "each"
        return _slicer(total, source.table.names[at], layouts[source.file], cut, dated=dated)

    return {name: slicer(name) for name in job.config.slices}


def _on_column(
    job: Job, layouts: Mapping[str, Layout], name: str, work: Callable[[Table, int, Ints], Any], partition: Partition
) -> Any:
    with suppress(NoRows):
        source, at = files_of(job, layouts, partition).sources.holding(name)
        return work(source.table, at, partition.blocks[source.file].positions(source.places))
    return None


def _slicer(total: Total, title: str, layout: Layout, cut: Cut, *, dated: bool) -> Slicer:
    """The usual rules are applied to a table of the column's distinct values."""

    def distinct(table: Table, at: int, positions: Ints) -> tuple[list[Column], list[Floats], list[Ints]]:
        values, counts, firsts = _distinct(whole_days(table.column(at)) if dated else table.column(at), None, positions)
        return (
            [values.take(np.arange(len(values))[: MAX_VALUES + 1])],
            [counts[: MAX_VALUES + 1].copy()],
            [firsts[: MAX_VALUES + 1].copy()],
        )

    columns, counts, firsts = total(distinct)
    # Equally common values keep the order in which they first appear.
    order = np.argsort(positions := np.concatenate(firsts), kind="stable")
    values, rows, places = _distinct(stacked(columns).take(order), np.concatenate(counts)[order], positions[order])
    table = Table.of(layout.name, [title], [values], place=lambda row: layout.places(int(places[row])))
    slicing = read_slicing(table, 0, cut, rows)
    if slicing.by_rank:
        return partial(_by_quantiles, _quantiles(total))
    if len(values) > MAX_VALUES:
        raise table.error(
            f"{table.title(0)} has over {MAX_VALUES:,} different values, which is the limit for slices on a cluster. "
            "Slice by a coarser column."
        )
    return _ByValue(values, slicing, dated)


def _distinct(column: Column, counts: Floats | None, positions: Ints) -> tuple[Column, Floats, Ints]:
    """Each value, its rows and its first position."""
    values, codes = encode(column)
    firsts = np.full(len(values), positions.max())
    np.minimum.at(firsts, codes, positions)
    return values, totals(codes, counts, len(values)), firsts


@dataclass(frozen=True, eq=False)
class _ByValue:
    values: Column
    slicing: Slicing
    """Of those values."""
    dated: bool

    def __call__(self, table: Table, at: int) -> Slicing:
        own, codes = encode(whole_days(table.column(at)) if self.dated else table.column(at))
        places = pc.index_in(own, value_set=self.values).to_numpy()
        return replace(self.slicing, codes=self.slicing.codes[places][codes])


def _numbers(table: Table, at: int) -> Floats:
    if (values := numbers_or_gaps(table, at)) is None:
        raise table.error(f"{table.title(at)} holds both numbers and other text. Under `slices`, map it to `each`.")
    return values


def _by_quantiles(quantiles: Floats, table: Table, at: int) -> Slicing:
    return by_quantiles(_numbers(table, at), quantiles)


def _quantiles(total: Total) -> Floats:
    """Evenly spaced values of each partition narrow each one down. The few values that are left are then fetched."""

    def known(table: Table, at: int) -> Floats:
        values = _numbers(table, at)
        return values[~np.isnan(values)]

    def marks(table: Table, at: int, _: Ints) -> tuple[list[Floats], list[Ints], int, int]:
        ranked = np.sort(known(table, at))
        places = np.arange(0, len(ranked), step := len(ranked) // _MARKS + 1)
        return [ranked[places]], [np.diff(places, append=len(ranked))], len(ranked), step

    found, stretches, rows, slack = total(marks)
    order = np.argsort(every := np.concatenate(found))
    bounds, passed = np.concatenate([[-np.inf], every[order], [np.inf]]), np.cumsum(np.concatenate(stretches)[order])
    ranks = np.floor(QUANTILES * (rows - 1)).astype(np.int64)
    lows, highs = (
        bounds[np.searchsorted(passed, ranks, "right")],
        bounds[np.searchsorted(passed, ranks + slack, "right") + 1],
    )

    def between(table: Table, at: int, _: Ints) -> tuple[Any, ...]:
        values = known(table, at)
        return tuple(
            (
                int(np.count_nonzero(values < low)),
                [np.unique(values[(values >= low) & (values <= high)], return_counts=True)],
            )
            for low, high in zip(lows, highs, strict=True)
        )

    quantiles = []
    for rank, (below, inside) in zip(ranks, total(between), strict=True):
        values, counts = map(np.concatenate, zip(*inside, strict=True))
        order = np.argsort(values)
        quantiles.append(values[order][np.searchsorted(np.cumsum(counts[order]), rank - below, "right")])
    return np.array(quantiles)
