"""Tables that hold the rows of several models or test sets. Each is read once, and split in one pass."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache
from threading import RLock

import numpy as np
import pyarrow as pa

from reportgen.arrays import Ints, split_rows
from reportgen.inputs.columns.labels import read_labels
from reportgen.inputs.formats.paths import Input
from reportgen.inputs.table import Column, Table, encode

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

    def __init__(self, columns: Collection[str] = ()) -> None:
        self.paths: set[str] = set()
        """As configured."""
        self.columns = list(columns)
        """The names that any test set gives to columns."""
        self._tables: dict[object, LongTable] = {}
        self._lock = RLock()

    def get(self, key: object, read: Callable[[], LongTable]) -> LongTable:
        with self._lock:
            if key not in self._tables:
                self._tables[key] = read()
            return self._tables[key]
