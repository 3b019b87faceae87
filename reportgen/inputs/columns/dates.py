"""Columns as days of the calendar. A time keeps the date that it is written with, or has in its column's zone."""

import datetime
import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Floats
from reportgen.config.slices import Period
from reportgen.inputs.columns.numbers import GAPS
from reportgen.inputs.table import Column, Table, as_text, encode, is_text
from reportgen.wording import quoted

_TIME = r"[T ]\d\d?:\d\d.*"
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
_SHORT_YEAR = re.compile(r"\d\d?/\d\d?/\d\d")
_DIGITS_ALONE = re.compile(r"(\d{4})(\d\d)(\d\d)")
_GAPS = {*GAPS, "NaT"}
_EPOCH = datetime.date(1970, 1, 1).toordinal()
_SEEN = 1000
_ENOUGH = 20
_ADVICE = "Write dates as 2027-01-31, or map the column to `each` under `slices` to take its values as names."


def _is_typed(column: Column) -> bool:
    return bool(pa.types.is_date(column.type) or pa.types.is_timestamp(column.type))


def _without_times(texts: Column) -> Column:
    return pc.utf8_trim_whitespace(pc.replace_substring_regex(texts, _TIME, ""))


def _local_dates(column: Column) -> Column:
    local = pc.local_timestamp(column) if getattr(column.type, "tz", None) else column
    return local.cast(pa.date32(), safe=False)


def whole_days(column: Column) -> Column:
    """With few distinct values, and the same days."""
    if is_text(column):
        return _without_times(column)
    if not pa.types.is_timestamp(column.type):
        return column
    with suppress(pa.ArrowInvalid):  # An unknown zone is refused when the days are read.
        return _local_dates(column)
    return column


def holds_dates(column: Column) -> bool:
    """By its first values: all of them, or so many that the rest are faults."""
    if not is_text(column):
        return _is_typed(column)
    first = pc.unique(column.filter(pc.invert(pc.is_in(column, pa.array(_GAPS, column.type)))).drop_null()[:_SEEN])
    forms = (_YEAR_FIRST, _YEAR_LAST, _SHORT_YEAR)
    dated = sum(any(form.fullmatch(text) for form in forms) for text in as_text(_without_times(first)))
    return dated > _ENOUGH or 0 < dated == len(first)


def days_or_gaps(table: Table, at: int) -> Floats:
    """Each row's date as an ordinal, or NaN where it has none."""
    column = table.column(at)
    if _is_typed(column):
        return _typed_days(table, at)
    distinct, codes = encode(column.cast(pa.large_string()))
    dates, date_codes = encode(pa.chunked_array([_without_times(distinct)]))
    texts, codes = as_text(dates), date_codes[codes]

    def fault(place: int, message: str) -> Exception:
        found = f"{table.title(at)} holds {quoted(texts[place])}, {message}. {_ADVICE}"
        return table.error(found, int(np.argmax(codes == place)))

    year_last = [found for text in texts if (found := _YEAR_LAST.fullmatch(text))]
    day_first, month_first = (any(int(found[part]) > 12 for found in year_last) for part in (1, 2))
    days = np.full(len(texts), np.nan)
    for place, text in enumerate(texts):
        if text in _GAPS:
            continue
        if found := _YEAR_FIRST.fullmatch(text) or _DIGITS_ALONE.fullmatch(text):
            parts = found.groups()
        elif (found := _YEAR_LAST.fullmatch(text)) and day_first != month_first:
            parts = found.group(3, 2, 1) if day_first else found.group(3, 1, 2)
        elif found or _SHORT_YEAR.fullmatch(text):
            raise fault(place, "and it is ambiguous which part is the day and which the month")
        else:
            raise fault(place, "which is not a date")
        try:
            days[place] = datetime.date(*map(int, parts)).toordinal()
        except ValueError:
            raise fault(place, "which is no day of the calendar") from None
    return days[codes]


def _typed_days(table: Table, at: int) -> Floats:
    column = table.column(at)
    try:
        dates = _local_dates(column)
    except pa.ArrowInvalid:
        raise table.error(f"{table.title(at)} has the unknown time zone {quoted(column.type.tz)}. Use UTC.") from None
    days: Floats = dates.cast(pa.int32()).cast(pa.float64()).to_numpy() + _EPOCH
    if (outside := (days < 1) | (days > datetime.date.max.toordinal())).any():
        raise table.error(f"{table.title(at)} holds a date outside the years 1 to 9999. Fix it.", int(outside.argmax()))
    return days


def period_name(day: datetime.date, period: Period) -> str:
    """As in ISO 8601, so that names sort in time.

    >>> [period_name(datetime.date(2027, 1, 3), period) for period in ("day", "week", "month", "year")]
    ['2027-01-03', '2026-W53', '2027-01', '2027']
    """
    if period == "week":
        return "{:04}-W{:02}".format(*day.isocalendar())
    return day.isoformat()[: {"day": 10, "month": 7, "year": 4}[period]]


def period_start(name: str) -> datetime.date | None:
    """The first day of the day, week or month that has this name."""
    try:
        dated = re.fullmatch(r"\d{4}-(W\d\d|\d\d|\d\d-\d\d)", name)
        return datetime.date.fromisoformat(name + "-01" * (len(name) == len("2027-01"))) if dated else None
    except ValueError:
        return None
