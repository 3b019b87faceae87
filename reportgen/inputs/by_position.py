"""Whether files with no ids can be trusted to list the same cases in the same order."""

from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import InputError
from reportgen.inputs.columns.ids import comparable, first_repeat, read_ids
from reportgen.inputs.roles.source import OUTPUT_ROLES, Source
from reportgen.inputs.table import Column, first_where
from reportgen.wording import count, when

Held = tuple[Source, int]
"""A file and one of its columns."""

_TRUST = "set `rows: position` if the files are in the same order"


def check_lengths(sources: list[Source]) -> None:
    first = sources[0].table
    for source in sources:
        if source.table.rows != first.rows:
            hint = " If a first row was taken for a header, or a header for a row, add a header such as y_score."
            raise source.table.error(
                f"it has {count(source.table.rows, 'row')}, but {first.name} has {first.rows:,}. With no id column, "
                "every file must list the same cases in the same order."
                + when(abs(source.table.rows - first.rows) == 1, hint)
            )
    gaps = {table: own for table in dict.fromkeys(source.table for source in sources) if (own := table.gaps())}
    for (one, mine), (other, theirs) in combinations(gaps.items(), 2):
        if mine != theirs:
            raise other.error(
                f"it has an empty value by this row, and {one.name} has one elsewhere, so the rows would slip. "
                "Fill them in, or remove both rows from every file.",
                min(max(theirs[0], 0), other.rows - 1),
            )


def check_order(sources: list[Source]) -> None:
    """Refuse when a column that the files share, or a shuffled index, shows that the order differs."""
    holders: dict[str, list[Held]] = {}
    for source in sources:
        outputs = {at for role in ("label", "other class", *OUTPUT_ROLES) for at in source.roles.get(role, [])}
        for at, name in enumerate(source.table.plain_names):
            index = source.table.is_index(at)
            if at not in outputs and (name or index):
                holders.setdefault("" if index else name.replace("_", ""), []).append((source, at))
    for (one, mine), *others in holders.values():
        for other, theirs in others:
            differs = one.table is not other.table and not one.table.column(mine).equals(other.table.column(theirs))
            if differs and (row := _first_moved((one, mine), (other, theirs))) is not None:
                name = other.table.names[theirs]
                raise other.table.error(
                    f"{other.table.title(theirs) if name else 'the unnamed index'} does not follow that of "
                    f"{one.table.name}, so rows cannot be matched by position. Match by it with "
                    f"`columns: {{id: {name or theirs + 1}}}` or by another id, or {_TRUST}.",
                    row,
                )
    indexed = dict(holders.get("", []))
    unindexed = [source for source in sources if source not in indexed]
    for source, at in indexed.items():
        for other in [other for other in unindexed if not _both_labelled(source, other)][:1]:
            if _is_shuffled(source, at):
                raise source.table.error(
                    f"its unnamed index is shuffled, and {other.table.name} has none to show that it was shuffled "
                    f"alike. Save both with an id, or {_TRUST}."
                )


def _both_labelled(one: Source, other: Source) -> bool:
    """Labels in both files must agree row by row, which tests the order by itself."""
    return "label" in one.roles and "label" in other.roles


def _values(source: Source, at: int) -> Column | None:
    try:
        return read_ids(source.table, at)
    except (InputError, pa.ArrowNotImplementedError):
        return None


def _is_shuffled(source: Source, at: int) -> bool:
    values = _values(source, at)
    if values is None or not pa.types.is_integer(values.type):
        return False
    index = values.to_numpy()
    return bool((np.diff(index) < 0).any() and (np.diff(np.sort(index)) == 1).all())


def _first_moved(one: Held, other: Held) -> int | None:
    """The first row of the other file at which a shared column shows a different case."""
    unchecked, start = not _both_labelled(one[0], other[0]), one[0].table.column(one[1])[:1000]
    if pa.types.is_nested(start.type) or not (unchecked or pc.count_distinct(start).as_py() == len(start)):
        return None
    if (mine := _values(*one)) is None or (theirs := _values(*other)) is None:
        return None
    mine, theirs = comparable([mine, theirs])
    if (row := first_where(pc.not_equal(mine, theirs))) < 0:
        return None
    if first_repeat(mine) or first_repeat(theirs):  # It may be part of a key, such as a store or a week.
        return row if unchecked and mine.sort().equals(theirs.sort()) else None
    rows = pc.index_in(theirs, value_set=mine.combine_chunks()).fill_null(-1).to_numpy()
    moved = (rows >= 0) & (rows != np.arange(len(rows)))
    if moved.any() and (rows >= 0).mean() > 0.5:
        return int(np.argmax(moved))
    return row if unchecked and other[0].table.plain_names[other[1]].endswith("_id") else None
