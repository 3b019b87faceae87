"""Columns as finite numbers."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Floats, first_not_finite
from reportgen.errors import InputError
from reportgen.inputs.table import NUMBER, PRINTED, Column, Table, first_where, is_text, nested_fault
from reportgen.wording import quoted

LARGEST = 1e50
GAPS = ["", " ", "NA", "N/A", "NaN", "nan", "null", "None"]
_NUMBER = rf"(?i)^({NUMBER}|[+-]?(nan|inf|infinity))$"


def _all(column: Column, pattern: str) -> bool:
    return pc.all(pc.match_substring_regex(column, pattern)).as_py() is not False


def holds_lists(column: Column) -> bool:
    """Whether each cell is a list, or the text that pandas writes for one."""
    if is_text(column):
        return (column[0].as_py() or "").lstrip().startswith("[")
    kind = column.type
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def looks_numeric(column: Column) -> bool:
    """A quick look at the first cells, to choose between roles. It validates nothing."""
    if not is_text(column):
        return bool(pa.types.is_integer(column.type) or pa.types.is_floating(column.type))
    cells = pc.replace_substring_regex(pc.utf8_normalize(column[:100], "NFKC"), r"[\s,.−%]", "")
    return bool((pc.mean(pc.match_substring_regex(cells, _NUMBER)).as_py() or 0) > 0.5)


def with_round_thousands_joined(table: Table, column: Column) -> Column:
    """Beside whole numbers written bare, 1,000 is a thousand. Elsewhere it is 1 with three decimals."""
    marks = ".," if table.decimal_commas else ","
    if not (is_text(column) and any(pc.any(pc.ends_with(column, f"{mark}000")).as_py() for mark in marks)):
        return column
    bare, zero = (pc.any(pc.match_substring_regex(column, each)).as_py() for each in (r"^\d+$", f"^0[{marks}]000$"))
    return (
        pc.replace_substring_regex(column, rf"^(-?[1-9]\d?\d?)[{marks}]000$", r"\1000") if bare and not zero else column
    )


def numbers(table: Table, at: int) -> Floats:
    if holds_lists(table.column(at)) and (single := matrix(table, at)).shape[1] == 1:
        return single[:, 0]
    values = _finite(table, at, table.column(at), 1)
    table.forget(at)
    return values


def refuse_huge(table: Table, values: Floats) -> Floats:
    """Of amounts whose powers are added up."""
    if max(-float(values.min()), float(values.max())) > LARGEST:
        row = int(np.argmax(np.abs(values) > LARGEST))
        raise table.error(f"{values[row]:g} is beyond ±{LARGEST:g}, which is the limit. Fix or rescale it.", row)
    return values


def numbers_or_gaps(table: Table, at: int) -> Floats | None:
    """NaN where a cell is empty or NA. None if the column holds anything else but numbers."""
    column = table.column(at)
    if is_text(column):
        column = pc.if_else(pc.is_in(column, pa.array(GAPS, column.type)), None, column)
    known = pc.invert(pc.is_null(column, nan_is_null=True))
    present = column.filter(known)
    values = np.full(len(column), np.nan)
    if not (len(present) and looks_numeric(present)):
        return values if table.partial and not len(present) else None
    try:
        values[known.to_numpy()] = _finite(replace(table, place=str, partial=False), at, present, 1)
    except InputError:
        return None
    return values


def matrix(table: Table, at: int) -> Floats:
    """A column of equally long lists."""
    column = table.column(at)
    if is_text(column):
        column = pc.split_pattern_regex(pc.utf8_trim(column, "[] \r\n"), r"\s*,\s*|\s+")
    lengths = pc.list_value_length(column).fill_null(0)
    width = lengths[0].as_py()
    if (row := first_where(pc.not_equal(lengths, width))) >= 0 or not width:
        found = f"{lengths[max(row, 0)].as_py()} entries, where the first row has {width}" if width else "no entries"
        raise table.error(f"{table.title(at)} has {found}. Give each row one entry a class.", max(row, 0))
    return _finite(table, at, pc.list_flatten(column), width).reshape(-1, width)


def _finite(table: Table, at: int, column: Column, per_row: int) -> Floats:
    """Single precision is kept, so that large arrays are not doubled."""
    if is_text(column):
        if table.decimal_commas:
            _refuse_ambiguous_points(table, at, column, per_row)
        try:
            parsed = column.cast(pa.float64())
        except pa.ArrowInvalid:
            parsed = _typed_numbers(table, at, column, per_row)
            if table.partial:  # What a comma or a percent sign means depends on the whole column.
                raise table.error(
                    f"{table.title(at)} holds formatted text, which `cluster` does not read. Save it as numbers."
                ) from None
    elif pa.types.is_struct(column.type):
        raise table.error(f"{table.title(at)} {nested_fault(column)}")
    elif pa.types.is_nested(column.type) or pa.types.is_temporal(column.type) or pa.types.is_binary(column.type):
        raise table.error(f"{table.title(at)} holds {column.type}, not numbers. Name another in `columns`.")
    else:
        parsed = column if column.type == pa.float32() else column.cast(pa.float64(), safe=False)
    values: Floats = parsed.to_numpy()
    if (cell := first_not_finite(values)) is not None:
        raise _not_a_number(table, at, column, cell, per_row)
    if not pa.types.is_floating(column.type) and len(values) and max(-values.min(), values.max()) >= 2**53:
        _refuse_false_ties(table, at, column, values)
    return values


def _refuse_false_ties(table: Table, at: int, column: Column, values: Floats) -> None:
    """Past 2^53, whole numbers that differ can round to one float."""
    text = column.cast(pa.large_string())
    whole = pc.match_substring_regex(text, r"^-?[1-9]\d*$")
    if pc.count_distinct(text.filter(whole)).as_py() > len(np.unique(values[whole.to_numpy()])):
        raise table.error(
            f"{table.title(at)} holds whole numbers beyond 2^53 that are too close to tell apart. "
            "Subtract the smallest from them all."
        )


def _refuse_ambiguous_points(table: Table, at: int, column: Column, per_row: int) -> None:
    with_point = pc.match_substring(column, ".")
    points, thousands = column.filter(with_point), r"^\s*[+-]?[1-9]\d{0,2}\.\d{3}\s*$"
    if len(points) and _all(points[:100], thousands) and _all(points, thousands):
        raise table.error(
            f"{quoted(points[0].as_py())} in {table.title(at)} could have a decimal or a thousands point. "
            "Save the file with commas between fields, and no thousands separator.",
            first_where(with_point) // per_row,
        )


def _not_a_number(table: Table, at: int, column: Column, cell: int, per_row: int) -> Exception:
    value = column[cell].as_py()
    found = "is empty" if value is None or not str(value).strip() else f"holds {quoted(value)}"
    return table.error(
        f"{table.title(at)} {found}, where a finite number is needed. Fix the value, or remove the row from "
        "every file.",
        cell // per_row,
    )


def _typed_numbers(table: Table, at: int, column: Column, per_row: int) -> Column:
    """Numbers as people and spreadsheets write them: padded, as percentages, or with the marks of a locale."""
    text = pc.utf8_trim_whitespace(column)
    if pc.any(pc.ends_with(text, ")")).as_py():
        text = pc.replace_substring_regex(text, PRINTED, r"\1")
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "−", "-")
        text = pc.replace_substring_regex(text, r"\b (\d{3})", r"\1")
    signed = pc.ends_with(text, "%")
    if percentages := pc.any(signed).as_py():
        if (bare := first_where(pc.and_not(pc.match_substring_regex(text, "[1-9]"), signed))) >= 0:
            raise table.error(
                f"{quoted(column[bare].as_py())} in {table.title(at)} has no percent sign, while others have. "
                "Write them all one way.",
                bare // per_row,
            )
        text = pc.replace_substring_regex(text, r"\s*%$", "")
    with_comma = pc.match_substring(text, ",")
    commas = text.filter(with_comma)
    if len(commas):
        grouped = _all(commas, r"^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$")
        points = text.filter(pc.match_substring(text, "."))
        if grouped and not len(points) and _all(commas, "^[^,]*,[^,]*$"):
            raise table.error(
                f"{quoted(commas[0].as_py())} in {table.title(at)} could have a decimal or a thousands comma. "
                "Save the numbers with a decimal point and no thousands separator.",
                first_where(with_comma) // per_row,
            )
        if grouped:
            text = pc.replace_substring(text, ",", "")
        elif not len(points):
            text = pc.replace_substring(text, ",", ".")
        elif _all(points, r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$") and not _all(points, r"^[^,]*$"):
            text = pc.replace_substring(pc.replace_substring(text, ".", ""), ",", ".")
    try:
        parsed = text.cast(pa.float64())
    except pa.ArrowInvalid:
        faulty = first_where(pc.or_(pc.invert(pc.match_substring_regex(text, _NUMBER)), pc.match_substring(text, ",")))
        raise _not_a_number(table, at, column, max(faulty, 0), per_row) from None
    if not percentages:
        return parsed
    # Moving the point gives 0.129 for 12.9%. Dividing gives a neighbour, which could fall across a threshold.
    moved = pc.replace_substring_regex(text, r"^([^a-zA-Z]+)$", r"\1e-2").cast(pa.float64())
    return pc.if_else(pc.equal(moved, parsed), pc.divide(parsed, 100), moved)
