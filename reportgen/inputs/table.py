"""A file's columns, whatever its format."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Ints
from reportgen.errors import InputError
from reportgen.wording import count, listing, quoted, when

Column = Any
"""A pyarrow ChunkedArray. pyarrow ships no types."""

NUMBER = r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?"
"""With a decimal point or comma. Python and Arrow read this pattern alike."""

PRINTED = (
    r"\b(?:tensor|tf\.Tensor|[aA]rray|np\.[a-z]+\d*)"
    r"\((\[[^()=]*\]|[-+.\de]+|True|False)(?:,\s*\w+=(?:[^()]|\([^()]*\))*)?\)"
)
"""A number or a list as PyTorch, TensorFlow, JAX and NumPy print it, such as tensor(0.3, device='cuda:0')."""

_UNNAMED = re.compile(r"|unnamed_0|index_level_0")


class NoRows(InputError):
    """Nothing is left to compare. That is no fault in one partition of many."""


def plain(name: str) -> str:
    """A column name without regard to case, spacing or punctuation.

    >>> plain(" Y True"), plain(".pred_good"), plain("probability(1)")
    ('y_true', 'pred_good', 'probability_1')
    """
    return re.sub(r"[\W_]+", "_", folded(name)).strip("_")


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()


@dataclass(eq=False)
class Table:
    name: str
    """The path as configured."""
    names: list[str]
    """Empty text where a column has no name."""
    rows: int
    fetch: Callable[[int], Column]
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    """Where a row is, in the file's own terms. It may be slow, and is called only for errors."""
    decimal_commas: bool = False
    """Whether the file may come from a locale in which 1.200 is twelve hundred."""
    gaps: Callable[[], list[int]] = list
    """In a file of one column, the rows that follow an empty value, which looks just like an empty line."""
    labels: dict[int, Any] = field(default_factory=dict)
    """The columns that have been read as labels."""
    held: list[Column] = field(default_factory=list)
    """Every column, if the file had to be read whole."""
    blank: frozenset[int] = frozenset()
    """Columns with no name and no values, which are there so that the others keep their numbers."""
    outer: int | None = None
    """How many columns come before those that are fields of nested objects."""
    partial: bool = False
    """Whether it is one partition of the file, so that a count of faults in it may fall short."""
    _fetched: dict[int, Column] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.rows or not self.names:
            raise NoRows(self.error("there are no rows of data. Check that the export finished."))

    @classmethod
    def of(cls, name: str, names: Sequence[str], columns: Sequence[Column], **options: Any) -> "Table":
        held = list(columns)
        return cls(name, list(names), len(held[0]) if held else 0, held.__getitem__, held=held, **options)

    def share_columns(self, other: "Table") -> None:
        """Free the columns that another table holds too, as files of one test set do their ids and labels."""
        for at, (mine, theirs) in enumerate(zip(self.held, other.held, strict=False)):
            if type(mine) is type(theirs) and not pa.types.is_floating(mine.type) and mine.equals(theirs):
                self.held[at] = theirs

    def column(self, number: int) -> Column:
        if number in self._fetched:
            return self._fetched[number]
        column = self.fetch(number)
        column = _simplified(column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column]))
        if column.null_count < 0.99 * self.rows:  # JSON can have a key for each row, and they would fill the memory.
            self._fetched[number] = column
        return column

    def forget(self, number: int) -> None:
        """Free a column that can be fetched again, and probably will not be."""
        self._fetched.pop(number, None)

    @cached_property
    def plain_names(self) -> list[str]:
        """A nested field keeps its dots, so that y.score is not taken for y_score."""
        outer, nested = self.names[: self.outer], self.names[self.outer :] if self.outer else []
        return [*map(plain, outer), *(".".join(map(plain, name.split("."))) for name in nested)]

    def is_index(self, number: int) -> bool:
        """Whether a column is the row index that pandas or R wrote beside named columns."""
        if not (any(self.names) and _UNNAMED.fullmatch(self.plain_names[number])) or number in self.blank:
            return False
        return bool(self.names[number]) or self.blank.issuperset(range(number))

    def title(self, number: int) -> str:
        return f"column {quoted(self.names[number]) if self.names[number] else number + 1}"

    def overview(self) -> str:
        if not any(self.names):
            return f"It has no header and {len(self.names)} column{when(len(self.names) > 1, 's')}, numbered from 1."
        return f"Its columns are {listing([quoted(name) for name in self.names if name], most=12)}."

    def in_all(self, rows: int) -> str:
        return f"at least {count(rows, 'row')}" if self.partial else f"{count(rows, 'row')} in all"

    def error(self, message: str, row: int | None = None) -> InputError:
        return InputError(f"{self.name}{'' if row is None else ', ' + self.place(row)}: {message}")


def _simplified(column: Column) -> Column:
    """The same values in the few Arrow types that the rest of the code handles."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        chunks = [_simplified(pa.chunked_array([each.dictionary])).take(each.indices) for each in column.chunks]
        return pa.chunked_array([chunk for each in chunks for chunk in each.chunks])
    if pa.types.is_struct(kind) and is_vector(kind.names):
        return _dense(column)
    if pa.types.is_string_view(kind) or pa.types.is_null(kind):
        return _simplified(column.cast(pa.large_string()))
    if is_text(column) and pc.any(pc.match_substring_regex(column[:100], rf"^\s*\[?{PRINTED}")).as_py():
        return pc.replace_substring_regex(column, PRINTED, r"\1")
    if pa.types.is_decimal(kind):
        return _without_decimals(column)
    if pa.types.is_float16(kind):
        return column.cast(pa.float32())
    return (
        pa.chunked_array([each.storage for each in column.chunks]) if isinstance(kind, pa.BaseExtensionType) else column
    )


def _without_decimals(column: Column) -> Column:
    """Warehouses give ids and labels nine decimals too. Whole numbers keep every digit."""
    try:
        whole = column.cast(pa.decimal256(76, 0))
    except pa.ArrowInvalid:
        return column.cast(pa.string()).cast(pa.float64())  # The direct cast is not correctly rounded.
    try:
        return whole.cast(pa.int64())
    except pa.ArrowInvalid:
        return whole.cast(pa.string())


def is_vector(fields: Iterable[str]) -> bool:
    """Whether an object's fields are those of a Spark ML vector."""
    return {"type", "values"} <= set(fields) <= {"type", "size", "indices", "values"}


def _dense(vectors: Column) -> Column:
    """Spark's vectors as lists. A sparse one holds only the entries that are not 0, and their indices."""
    values = pc.struct_field(vectors, "values")
    if not {"size", "indices"} <= set(vectors.type.names) or pc.struct_field(vectors, "size").null_count == len(values):
        return values
    try:
        sparse = pc.equal(pc.struct_field(vectors, "type"), 0).fill_null(False).to_numpy()
        stored = pc.list_value_length(values).fill_null(0).to_numpy()
        sizes = np.where(sparse, pc.struct_field(vectors, "size").fill_null(0).to_numpy(), stored)
        if sizes.sum() > max(10_000_000, 20 * stored.sum()):  # Features, which could fill the memory.
            return pa.chunked_array([unread(len(values), "holds long sparse vectors. Save them as dense arrays.")])
        rows = np.repeat(np.arange(len(stored)), stored)
        within = np.arange(len(rows)) - (np.cumsum(stored) - stored)[rows]
        within[sparse[rows]] = pc.list_flatten(pc.struct_field(vectors, "indices").filter(sparse)).to_numpy()
        if ((within < 0) | (within >= sizes[rows])).any():
            raise ValueError("an index is outside its vector")
        offsets, dense = np.append(0, np.cumsum(sizes)), np.zeros(sizes.sum())
        dense[offsets[rows] + within] = pc.list_flatten(values).to_numpy()
    except (pa.ArrowException, ValueError, TypeError) as error:
        return pa.chunked_array([unread(len(values), f"holds faulty sparse vectors ({error}). Export them again.")])
    return pa.chunked_array([pa.LargeListArray.from_arrays(offsets, dense)])


def unread(rows: int, fault: str) -> Column:
    """Stands for a column that is a fault only if it is used. Its type is nested, so that no role takes it."""
    return pa.nulls(rows, pa.struct([pa.field("", pa.null(), metadata={"fault": fault})]))


def nested_fault(column: Column) -> str:
    """Why a nested column holds no single values, as a sentence that lacks its subject."""
    if not pa.types.is_struct(column.type):
        return "holds lists, where one value a row is needed. Name another column in `columns`."
    stated = (column.type.num_fields and column.type.field(0).metadata) or {}
    return str(stated.get(b"fault", b"").decode()) or "holds objects. Name a field in them, after a dot, in `columns`."


def column_of(values: list[Any]) -> Column:
    """A column from Python values. Mixed kinds become text, which is parsed once the column's role is known."""
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return pa.array(
            [None if value is None else str(value).encode(errors="replace") for value in values], pa.string()
        )


def encode(column: Column) -> tuple[Column, Ints]:
    """A column's distinct values as they first appear, and each row's place among them."""
    encoded = pc.dictionary_encode(column, null_encoding="encode").combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def as_text(values: Column) -> list[str]:
    """A few values, with empty text for nulls and NaN."""
    if getattr(values.type, "unit", "") == "ns":  # Only pandas holds nanoseconds, and the command does not load it.
        values = pc.replace_substring_regex(values.cast(pa.string()), r"\.0{9}|(\.\d{6})000", r"\1")
    return ["" if value is None or value != value else str(value) for value in values.to_pylist()]


def is_text(column: Column) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def first_where(mask: Column) -> int:
    """The first true entry, or -1."""
    return int(pc.index(mask, True).as_py())
