"""The key `slices`: the columns to break the results down by, and how each is cut."""

import datetime
import math
from contextlib import suppress
from itertools import pairwise
from typing import Annotated, Any, Literal, get_args

from pydantic import PlainSerializer, PlainValidator

from reportgen.errors import suggest
from reportgen.wording import quoted

MAX_COLUMNS = 20
MAX_SLICES = 1000
"""Of one column."""

Period = Literal["day", "week", "month", "year"]
Way = Literal["auto", "each", Period]
Cut = Way | list[float] | list[datetime.date]


def _edge(value: Any) -> float | datetime.date:
    with suppress(TypeError, ValueError, OverflowError):
        if math.isfinite(number := float(value)):
            return number
    with suppress(ValueError):
        return datetime.date.fromisoformat(str(value).removesuffix(" 00:00:00"))
    raise ValueError(f"the edge {quoted(value)} is not a finite number, or a date such as 2027-01-31.")


def _cut(column: str, value: Any) -> Any:
    if value in ("", None):
        return "auto"
    if not isinstance(value, list):
        if value in get_args(Way):
            return value
        advice = suggest(str(value), get_args(Way))
        raise ValueError(f"{quoted(value)} is no way to cut {quoted(column)}. {advice} Edges go in a list: [18, 65].")
    if not 0 < len(value) < MAX_SLICES:
        raise ValueError(f"{quoted(column)} has {len(value):,} edges. Give 1 to {MAX_SLICES - 1}.")
    edges: list[Any] = list(map(_edge, value))
    if len(set(map(type, edges))) > 1 or any(low >= high for low, high in pairwise(edges)):
        raise ValueError(f"the edges of {quoted(column)} must be all numbers or all dates, and rise: [18, 40, 65].")
    return edges


def _name(value: Any) -> str:
    if not (isinstance(value, str | int | float) and 0 < len(str(value)) <= 4096):
        raise ValueError(f"{quoted(value)} is not a column's name.")
    return str(value)


def _slices(value: Any) -> list[str] | dict[str, Cut]:
    """Names alone stay a list.

    >>> _slices("sex, site"), _slices(["sex", {"day": "month", "age": ["18", "65"]}])
    (['sex', 'site'], {'sex': 'auto', 'day': 'month', 'age': [18.0, 65.0]})
    """
    if isinstance(value, str):
        value = [part.strip() for part in value.split(",") if part.strip()]
    entries = value if isinstance(value, list) else [value]
    cuts: dict[str, Cut] = {}
    for entry in entries:
        for column, given in entry.items() if isinstance(entry, dict) else [(entry, None)]:
            cut = _cut(name := _name(column), given)
            if cuts.setdefault(name, cut) != cut:
                raise ValueError(f"{quoted(name)} is cut in two ways. Keep one.")
    if len(cuts) > MAX_COLUMNS:
        raise ValueError(f"it has {len(cuts):,} entries, and the limit is {MAX_COLUMNS}. List fewer.")
    return cuts if any(isinstance(entry, dict) for entry in entries) else list(cuts)


_Cuts = dict[str, Cut | None]
Slices = Annotated[
    list[str] | dict[str, Cut],
    PlainValidator(_slices, json_schema_input_type=list[str | float | _Cuts] | _Cuts | str),
    PlainSerializer(lambda slices: slices),
]


def cut_of(slices: Slices, column: str) -> Cut:
    return slices[column] if isinstance(slices, dict) else "auto"
