"""Tables that hold the rows of several models or test sets. Each is read once, and split in one pass."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from threading import RLock
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from reportgen.arrays import Ints, split_rows
from reportgen.inputs.columns.labels import read_labels
from reportgen.inputs.formats.paths import Input
from reportgen.inputs.table import Column, Table, encode

Kept = TypeVar("Kept")
Parts = dict[tuple[str, ...], Ints]
"""The rows that hold each combination of some columns' values, in the order in which they first appear."""


class LongTable:
    """Several threads may use it."""

    def __init__(self, table: Table, opened: Input | None = None) -> None:
        self.opened = opened
        lock = self._lock = RLock()
        self._parts: dict[tuple[int, ...], Parts] = {}

        @cache
        def joined(at: int) -> Column:
            """Arrow would otherwise join the pieces again for each part that it takes."""
            column = pa.table([table.column(at)], ["values"]).combine_chunks().column(0)
            table.forget(at)
            return column

        def fetch(at: int) -> Column:
            with lock:
                return joined(at)

        self._table = replace(table, fetch=fetch, held=[])

    def whole(self) -> Table:
        """What is read from it is let go with it."""
        return replace(self._table, labels={}, _fetched={})

    def parts(self, columns: tuple[int, ...]) -> Parts:
        with self._lock:
            if columns not in self._parts:
                labels = [read_labels(self.whole(), at, "Fill it in, or remove the row.") for at in columns]
                combined = np.ravel_multi_index([each.codes for each in labels], [len(each.values) for each in labels])
                distinct, codes = encode(pa.chunked_array([combined]))
                self._parts[columns] = {
                    tuple(each.values[each.codes[rows[0]]] for each in labels): rows
                    for rows in split_rows(codes, len(distinct))
                }
            return self._parts[columns]


class SharedTables:
    """Those that outlast one test set's files."""

    def __init__(self) -> None:
        self.paths: set[str] = set()
        """As configured."""
        self.columns: list[str] = []
        """The names that any test set gives to columns."""
        self._kept: dict[object, Any] = {}
        self._lock = RLock()

    def get(self, key: object, make: Callable[[], Kept]) -> Kept:
        """A table, or what was worked out from some."""
        with self._lock:
            if key not in self._kept:
                self._kept[key] = make()
            kept: Kept = self._kept[key]
            return kept


def parts_by_id(parts: Parts, ids: Ints, others: Ints, kinds: int) -> Parts:
    """For each part of one table, the rows of another that have its ids, which are given as codes below `kinds`.

    Every part gets the rows whose id is in none, so that they are missed.

    >>> parts_by_id({("a",): np.array([0]), ("b",): np.array([1])}, np.array([2, 0]), np.array([0, 1, 2, 0]), 3)
    {('a',): array([1, 2]), ('b',): array([0, 1, 3])}
    """
    counts, order = np.bincount(others, minlength=kinds), np.argsort(others, kind="stable")
    ends, strays = counts.cumsum(), np.flatnonzero(np.bincount(ids, minlength=kinds)[others] == 0)

    def having(own: Ints) -> Ints:
        places = np.repeat(ends[own] - counts[own].cumsum(), counts[own]) + np.arange(counts[own].sum())
        return np.sort(np.append(order[places], strays))

    return {key: having(np.unique(ids[rows])) for key, rows in parts.items()}
