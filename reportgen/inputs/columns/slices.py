"""Columns to break the results down by."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Floats, Ints
from reportgen.config.slices import MAX_SLICES, Cut, Period
from reportgen.inputs.columns.dates import days_or_gaps, holds_dates, period_name
from reportgen.inputs.columns.labels import natural_order, spelling
from reportgen.inputs.columns.numbers import GAPS, numbers_or_gaps, with_round_thousands_joined
from reportgen.inputs.table import Table, as_text, encode, is_text
from reportgen.wording import printable, score, when

MOST_VALUES = 20
QUANTILES = np.arange(6) / 5

_MOST_NUMBERS = 12
_MISSING = "(missing)"
_MOST_PERIODS: dict[Period, int] = {"day": MOST_VALUES, "week": 10, "month": 36}
"""Dates go by the first of these that gives no more slices, or else by year."""


@dataclass(frozen=True, eq=False)
class Slicing:
    names: list[str]
    codes: Ints
    by_rank: bool = False
    """Whether it is cut at quantiles, so that its names depend on the rows."""
    chosen_period: Period | None = None
    """The period of dates for which the config names none. It depends on the rows too."""

    def lasting_name(self, name: str) -> str:
        return f"fifth {self.names.index(name) + 1}" if self.by_rank and name != _MISSING else name

    def take(self, rows: Ints | None) -> "Slicing":
        return self if rows is None else replace(self, codes=self.codes[rows])


Slicer = Callable[[Table, int], Slicing]


def read_slicing(table: Table, at: int, cut: Cut = "auto", counts: Floats | None = None) -> Slicing:
    """`counts` says how many rows each of the table's stands for."""
    column = table.column(at)
    if pa.types.is_nested(column.type):
        raise table.error(f"{table.title(at)} holds lists or objects. In `slices`, remove it or name a field in it.")
    if isinstance(cut, list):
        return _by_edges(table, at, cut)
    if cut == "each":
        return _by_value(table, at, counts, every=True)
    if cut != "auto" or holds_dates(column):
        return _by_period(table, at, None if cut == "auto" else cut)
    varied = pc.count_distinct(column[:1000]).as_py() > _MOST_NUMBERS + 1
    if varied or pc.count_distinct(column).as_py() > _MOST_NUMBERS + 1:
        # Codes such as 01234 are names, however numeric they look.
        padded = is_text(column) and pc.any(pc.match_substring_regex(column[:1000], r"^0\d")).as_py()
        if not padded and (values := numbers_or_gaps(table, at)) is not None:
            return by_quantiles(values, np.quantile(values[~np.isnan(values)], QUANTILES, method="lower"))
    return _by_value(table, at, counts, every=False)


def _check_count(table: Table, at: int, slices: int, advice: str) -> None:
    if slices > MAX_SLICES:
        found = f"{table.title(at)} would give {slices:,} slices, and the limit is {MAX_SLICES:,}"
        raise table.error(f"{found}. Under `slices`, {advice}.")


def _by_value(table: Table, at: int, counts: Floats | None, *, every: bool) -> Slicing:
    distinct, codes = encode(table.column(at))
    if every:
        _check_count(table, at, len(distinct), "give it edges or a period, or `auto`")
    distinct = with_round_thousands_joined(table, distinct)
    commonest = np.argsort(-np.bincount(codes, counts), kind="stable")[:MAX_SLICES]
    spelt = [printable(spelling(text))[:200] or _MISSING for text in as_text(distinct.take(commonest))]
    kept = list(dict.fromkeys(spelt))[: None if every else MOST_VALUES]
    # Apart, since one gap among numbers would have them all sorted as text.
    gaps = [name for name in (*GAPS, _MISSING) if name in kept]
    names = [*natural_order([name for name in kept if name not in gaps]), *gaps]
    places = {name: place for place, name in enumerate(names)}
    lookup = np.full(len(distinct), len(names), np.int16)
    lookup[commonest] = [places.get(name, len(names)) for name in spelt]
    return Slicing([*names, "(all others)"], lookup[codes])


def _by_period(table: Table, at: int, period: Period | None) -> Slicing:
    days = days_or_gaps(table, at)
    distinct = np.unique(days[~np.isnan(days)])
    dates = [date.fromordinal(int(day)) for day in distinct]
    fitting = (each for each, most in _MOST_PERIODS.items() if len({period_name(own, each) for own in dates}) <= most)
    chosen = period or next(fitting, "year")
    names, lookup = np.unique([period_name(own, chosen) for own in dates], return_inverse=True)
    _check_count(table, at, len(names), "give it a longer period")
    codes = np.append(lookup, len(names)).astype(np.int16)[np.searchsorted(distinct, days)]  # NaN sorts last.
    return Slicing([*names.tolist(), _MISSING], codes, chosen_period=None if period else chosen)


def _by_edges(table: Table, at: int, edges: Sequence[float | date]) -> Slicing:
    """Each edge starts a slice."""
    if dates := [edge for edge in edges if isinstance(edge, date)]:
        values, places = days_or_gaps(table, at), np.array([edge.toordinal() for edge in dates])
        inner = [f"{start} to {end - timedelta(1)}" for start, end in pairwise(dates)]
        names = [f"before {dates[0]}", *inner, f"from {dates[-1]}"]
    elif (numbers := numbers_or_gaps(table, at)) is not None:
        # In the column's own precision, in which 0.7 may lie just under the edge 0.7.
        single = pa.types.is_float32(table.column(at).type)
        values, places = numbers, np.array(edges, np.float32 if single else np.float64)
        shown = [score(edge, 15) for edge in np.array(edges).tolist()]
        inner = [f"{start} to under {end}" for start, end in pairwise(shown)]
        names = [f"under {shown[0]}", *inner, f"{shown[-1]} and over"]
    else:
        raise table.error(f"{table.title(at)} holds more than numbers, so numbers cannot cut it. Change its `slices`.")
    codes = np.where(np.isnan(values), len(names), np.searchsorted(places, values, "right"))
    return Slicing([*names, _MISSING], codes.astype(np.int16))


def by_quantiles(values: Floats, quantiles: Floats) -> Slicing:
    edges = np.unique(quantiles[1:-1])
    ends = [quantiles[0], *edges, quantiles[-1]]
    shown = [score(end) for end in ends]
    if len(set(shown)) < len(set(ends)):
        shown = [repr(float(end)) for end in ends]
    names = [f"{when(place > 0, 'over ')}{shown[place]} to {shown[place + 1]}" for place in range(len(edges) + 1)]
    names[0] = shown[0] if ends[0] == ends[1] else names[0]
    codes = np.zeros(len(values), np.int16)
    for edge in edges:
        codes += values > edge
    codes[np.isnan(values)] = len(names)
    return Slicing([*names, _MISSING], codes, by_rank=True)
