"""The rows of a job's tables, cut so that each partition holds the same cases of every table."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from reportgen.arrays import Ints
from reportgen.errors import InputError
from reportgen.inputs.formats.columnar import Field, Piece, Places, fields_of, table_of, with_fields
from reportgen.inputs.table import Column, Table

MAX_GROUP_ROWS = 70_000_000
_PARTITIONS = 100
_MOST_ROWS = 4_000_000
"""An array of any more is too large for the allocator to reuse, and fresh memory is slow."""


class Block(Protocol):
    """Some rows of one table."""

    @property
    def rows(self) -> int: ...

    def column(self, at: int) -> Column: ...

    def positions(self, rows: Ints | None = None) -> Ints:
        """Where some of its rows, or all, are in the whole table."""


@dataclass(frozen=True, eq=False)
class Layout:
    """What the blocks of one table share."""

    name: str
    fields: list[Field]
    types: list[list[Any]]
    """Those that each field has in any part. Every block takes the one that holds them all."""
    places: Places

    @classmethod
    def of(cls, name: str, pieces: Sequence[Piece]) -> "Layout":
        fields = fields_of(pieces)
        types = [list(dict.fromkeys(piece.type_of(field) for piece in pieces)) for field in fields]
        return cls(name, fields, types, Places.of(pieces))

    @property
    def rows(self) -> int:
        return int(self.places.starts[-1])

    def table(self, block: Block) -> Table:
        def place(row: int) -> str:
            return self.places(int(block.positions(np.array([row]))[0]))

        return replace(with_fields(self.name, self.fields, block.rows, block.column, place), partial=True)


@dataclass(frozen=True, eq=False)
class Stretch:
    """Rows that follow each other. They are read from their row groups whenever they are needed."""

    layout: Layout
    pieces: Sequence[Piece]
    skipped: int
    """Of the first piece."""
    start: int
    rows: int

    def column(self, at: int) -> Column:
        table = table_of(self.layout.name, "Parquet", self.pieces, self.layout.fields, self.layout.types)
        return table.fetch(at).slice(self.skipped, self.rows)

    def positions(self, rows: Ints | None = None) -> Ints:
        return np.arange(self.start, self.start + self.rows) if rows is None else rows + np.int64(self.start)


@dataclass(frozen=True, eq=False)
class Picked:
    """Rows from anywhere in a table."""

    column: Callable[[int], Column]
    places: Ints

    @property
    def rows(self) -> int:
        return len(self.places)

    def positions(self, rows: Ints | None = None) -> Ints:
        return self.places if rows is None else self.places[rows]


def stacked(columns: Iterable[Column]) -> Column:
    return pa.concat_tables(pa.table({"": each}) for each in columns).column(0)


@dataclass(frozen=True, eq=False)
class Partition:
    number: int
    blocks: Mapping[str, Block]
    """By path."""
    held: int = 0
    """Its bytes in memory."""

    def __sizeof__(self) -> int:
        """Dask decides by this what to spill to disk."""
        return self.held


def cut(layouts: Mapping[str, Layout], pieces: Mapping[str, Sequence[Piece]]) -> list[Partition]:
    """Of tables that are equally long. The longest row groups stay whole, so that few are read twice."""
    for path, own in pieces.items():
        if (rows := max(piece.rows for piece in own)) > MAX_GROUP_ROWS:
            raise InputError(
                f"{layouts[path].name}: one row group has {rows:,} rows, and the limit on a cluster is "
                f"{MAX_GROUP_ROWS:,}. Save it in smaller row groups."
            )
    starts = min((layout.places.starts for layout in layouts.values()), key=len).tolist()
    wanted, ends = min(starts[-1] // _PARTITIONS, _MOST_ROWS) or 1, [0]
    for end in starts:
        if end - ends[-1] >= wanted or ends[-1] < end == starts[-1]:
            ends.append(end)

    def stretch(path: str, start: int, end: int) -> Stretch:
        layout, own = layouts[path], layouts[path].places.starts
        first, last = int(np.searchsorted(own, start, "right")) - 1, int(np.searchsorted(own, end))
        return Stretch(layout, pieces[path][first:last], start - int(own[first]), start, end - start)

    return [
        Partition(number, {path: stretch(path, *span) for path in layouts})
        for number, span in enumerate(pairwise(ends))
    ]
