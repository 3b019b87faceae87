"""A file's columns, whatever its format."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Ints
from reportgen.errors import InputError
from reportgen.wording import listing, quoted, when

Column = Any
"""A pyarrow ChunkedArray. pyarrow ships no types."""

NUMBER = r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?"
"""With a decimal point or comma. Python and Arrow read this pattern alike."""

_UNNAMED = re.compile(r"|unnamed_0|index_level_0")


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
    _fetched: dict[int, Column] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.rows or not self.names:
            raise self.error("there are no rows of data. Check that the export finished.")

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
        if number not in self._fetched:
            column = self.fetch(number)
            column = column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
            self._fetched[number] = _simplified(column)
        return self._fetched[number]

    def forget(self, number: int) -> None:
        """Free a column that can be fetched again, and probably will not be."""
        self._fetched.pop(number, None)

    @cached_property
    def plain_names(self) -> list[str]:
        return [plain(name) for name in self.names]

    def is_index(self, number: int) -> bool:
        """Whether a column is the row index that pandas or R wrote beside named columns."""
        named = any(self.names)
        return (
            named and bool(_UNNAMED.fullmatch(self.plain_names[number])) and (number == 0 or bool(self.names[number]))
        )

    def title(self, number: int) -> str:
        return f"column {quoted(self.names[number]) if self.names[number] else number + 1}"

    def overview(self) -> str:
        if not any(self.names):
            return f"It has no header and {len(self.names)} column{when(len(self.names) > 1, 's')}, numbered from 1."
        return f"Its columns are {listing([quoted(name) for name in self.names if name], most=12)}."

    def error(self, message: str, row: int | None = None) -> InputError:
        return InputError(f"{self.name}{'' if row is None else ', ' + self.place(row)}: {message}")


def _simplified(column: Column) -> Column:
    """The same values in the few Arrow types that the rest of the code handles."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        chunks = [_simplified(pa.chunked_array([each.dictionary])).take(each.indices) for each in column.chunks]
        return pa.chunked_array([chunk for each in chunks for chunk in each.chunks])
    if pa.types.is_struct(kind) and {"type", "values"} <= set(kind.names):  # A Spark ML vector.
        return pc.struct_field(column, "values")
    if pa.types.is_string_view(kind) or pa.types.is_null(kind):
        return column.cast(pa.large_string())
    if pa.types.is_float16(kind):
        return column.cast(pa.float32())
    return (
        pa.chunked_array([each.storage for each in column.chunks]) if isinstance(kind, pa.BaseExtensionType) else column
    )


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
