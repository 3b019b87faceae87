"""Columns as row identifiers."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Ints
from reportgen.inputs.columns.numbers import with_round_thousands_joined
from reportgen.inputs.table import Column, Table, as_text, encode, first_where, is_text
from reportgen.parallel import side_by_side

_PIECE = 1 << 20


def read_ids(table: Table, at: int) -> Column:
    """Integers where that loses nothing, or else text. 7 and 7.0 are one id, while 007 is another."""
    column = table.column(at)
    if pa.types.is_nested(column.type):
        raise table.error(f"{table.title(at)} holds lists, which cannot identify rows. Name another in `columns`.")
    if not column.null_count and (whole := _as_integers(column)) is not None:
        return whole
    if pa.types.is_floating(column.type):
        # Spelt as Python writes them to a text file, which Arrow's cast does not do for large and small ones.
        column = pa.chunked_array([as_text(column.cast(pa.string()).cast(pa.float64()))], pa.string())
    try:
        text = pc.utf8_trim_whitespace(column.cast(pa.large_string()).fill_null(""))
    except pa.ArrowException:  # Raw bytes, such as UUIDs.
        text = pa.chunked_array([[str(value or "") for value in column.to_pylist()]], pa.large_string())
    if (row := first_where(pc.equal(text, ""))) >= 0:
        raise table.error(f"{table.title(at)} is empty. Fill it in, or remove the row from every file.", row)
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.utf8_normalize(text, "NFC")
    if re.match(r"\d{4}-\d\d-\d\d[ T]\d\d:", text[0].as_py()):  # A timestamp, whose zeros depend on the format.
        text = pc.replace_substring_regex(text, r"^(.{10})[ T](\d\d:\d\d:\d\d)(\.0+)?$", r"\1 \2")
        text = pc.replace_substring_regex(text, " 00:00:00$", "")
    if any(pc.any(pc.match_substring(text, zero)).as_py() for zero in (".0", ",0")):
        text = pc.replace_substring_regex(with_round_thousands_joined(table, text), r"^(-?\d+)[.,]0+$", r"\1")
    return text


def read_key(table: Table, columns: Sequence[int]) -> Column:
    """The ids in one column, or in several together."""
    parts = [read_ids(table, at) for at in columns]
    if len(parts) == 1:
        return parts[0]
    # With their own commas doubled, no two rows' parts join to the same text.
    texts = [
        (pc.replace_substring(part, ",", ",,") if is_text(part) else part).cast(pa.large_string()) for part in parts
    ]
    return pc.binary_join_element_wise(*texts, pa.scalar(", ", pa.large_string()))


def _as_integers(column: Column) -> Column | None:
    if not (is_text(column) or pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        return None
    if _whole(column[:100]) is None:  # A failing cast is slow, so try a few first.
        return None
    pieces = side_by_side(
        _whole, [column[start : start + _PIECE] for start in range(0, len(column), _PIECE)], len(column)
    )
    whole = [piece for piece in pieces if piece is not None]
    return pa.chunked_array([chunk for piece in whole for chunk in piece.chunks]) if len(whole) == len(pieces) else None


def _whole(column: Column) -> Column | None:
    """None if a value is not a whole number, or is one written with leading zeros."""
    try:
        whole = column.cast(pa.int64())
    except pa.ArrowInvalid:
        return None
    if pa.types.is_floating(column.type) and pc.max(pc.abs(column)).as_py() > 2**53:
        return None  # Its last digits are not the id's.
    if is_text(column):
        for prefix in ("0", "-0") if pc.min(whole).as_py() <= 0 else ("0",):
            padded = pc.starts_with(column, prefix)
            if pc.any(padded).as_py() and pc.any(pc.not_equal(column.filter(padded), "0")).as_py():
                return None
    return whole


def comparable(columns: list[Column]) -> list[Column]:
    if len({column.type for column in columns}) == 1:
        return columns
    return [column.cast(pa.large_string()) for column in columns]


def shared_codes(columns: list[Column]) -> tuple[list[Ints], int]:
    """Comparable columns as small numbers that are equal where the values are, and a number above them all."""
    together = pa.chunked_array([chunk for column in columns for chunk in column.chunks])
    if together.type == pa.int64():
        least, most = (end.as_py() for end in pc.min_max(together).values())
        if most - least < 4 * len(columns[0]):  # Close enough together to need no hashing.
            return [column.to_numpy() - least for column in columns], most - least + 1
    values, codes = encode(together)
    return np.split(codes, np.cumsum([len(column) for column in columns[:-1]], dtype=int)), len(values)


def narrowed(ids: Column) -> Column:
    """In half the memory, if they are integers that allow it."""
    try:
        return ids.cast(pa.int32()) if ids.type == pa.int64() else ids
    except pa.ArrowInvalid:
        return ids


def ascends(ids: Column) -> bool:
    parts = ids[:100], ids  # The first few usually settle it.
    return not ids.null_count and all(pc.all(pc.less(part[:-1], part[1:])).as_py() for part in parts)


def _all_differ(values: Ints) -> bool:
    ranked = np.sort(values)
    return bool((ranked[1:] != ranked[:-1]).all())


def first_repeat(ids: Column) -> tuple[int, int] | None:
    """The first row whose id came before, and that earlier row."""
    if pa.types.is_integer(ids.type) and (ascends(ids) or _all_differ(narrowed(ids).to_numpy())):
        return None
    codes = encode(ids)[1]
    if codes[-1] == len(codes) - 1:
        return None
    row = int(np.argmax(codes != np.arange(len(codes))))
    return row, int(codes[row])
