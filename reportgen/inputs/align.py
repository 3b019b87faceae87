"""Matching the rows of several files."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.config.job import Job
from reportgen.inputs.ids import comparable, first_repeat, read_ids
from reportgen.inputs.numbers import first_where
from reportgen.inputs.position import check_lengths, check_order
from reportgen.inputs.source import Source
from reportgen.inputs.table import Column, encode
from reportgen.metrics.arrays import Ints
from reportgen.wording import count, listing, quoted, when


@dataclass(frozen=True, eq=False)
class Alignment:
    rows: dict[Source, Ints | None]
    """Each file's rows in the order of the first file's. None where that is all of them, as they stand."""
    ids: Column | None
    method: str


def align(job: Job, sources: list[Source]) -> Alignment:
    first = sources[0]
    as_they_stand: dict[Source, Ints | None] = dict.fromkeys(sources)
    with_id = [source for source in sources if "id" in source.roles]
    one_file = all(source.table is first.table for source in sources)
    if job.config.rows == "position" or not with_id:
        if job.config.rows == "common" and not one_file:
            raise job.error(
                "rows", "`rows: common` needs ids, and no file has any. Name them with `columns: {id: ...}`."
            )
        check_lengths(sources)
        if job.config.rows != "position":
            check_order(sources)
        return Alignment(
            as_they_stand, None, "All rows are in one file." if one_file else "Rows are matched by position."
        )
    if without := [source for source in sources if source not in with_id]:
        raise without[0].table.error(
            f"it has no id column, but {with_id[0].table.name} has. {without[0].table.overview()} Name it with "
            "`columns: {id: ...}`, or set `rows: position` if the files list the same cases in the same order."
        )
    repeated = job.config.repeats > 1
    differing = [first, *(source for source in sources[1:] if not _same_keys(first, source, repeated))]
    keys = dict(zip(differing, comparable([_keys(source, repeated) for source in differing]), strict=True))
    _check_unique(first, keys[first])
    if repeated:
        _check_repeats(first, job.config.repeats)
    joined = {source: _join(job, first, source, keys) for source in differing[1:]}
    method = "Rows are matched by id and fold." if repeated else "Rows are matched by id."
    if all(rows.null_count == 0 for rows in joined.values()):
        return Alignment(
            as_they_stand | {source: rows.to_numpy() for source, rows in joined.items()}, keys[first], method
        )
    common = np.flatnonzero(np.logical_and.reduce([pc.is_valid(rows).to_numpy() for rows in joined.values()]))
    if not len(common):
        raise job.error("rows", "no id is in every file. Check that the files are of one test set.")
    taken = {source: joined[source].take(common).to_numpy() if source in joined else common for source in sources}
    return Alignment(dict(taken), keys[first].take(common), method)


def _key_columns(source: Source, repeated: bool) -> list[int]:
    if repeated and "fold" not in source.roles:
        raise source.lacks("the fold, which `repeats` needs in every file", "fold")
    return source.roles["id"] + (source.roles["fold"] if repeated else [])


def _same_keys(one: Source, other: Source, repeated: bool) -> bool:
    pairs = zip(_key_columns(one, repeated), _key_columns(other, repeated), strict=True)
    same = all(one.table.column(mine).equals(other.table.column(theirs)) for mine, theirs in pairs)
    if same and other.table is not one.table:
        other.table.forget(other.roles["id"][0])
    return same


def _keys(source: Source, repeated: bool) -> Column:
    parts = [read_ids(source.table, at) for at in _key_columns(source, repeated)]
    if not repeated:
        return parts[0]
    texts = [part.cast(pa.large_string()) for part in parts]
    return pc.binary_join_element_wise(*texts, pa.scalar(" in ", pa.large_string()))


def _check_unique(source: Source, keys: Column) -> None:
    if repeat := first_repeat(keys):
        row, earlier = repeat
        raise source.table.error(
            f"the id {quoted(keys[row].as_py())} is already on {source.table.place(earlier)}. Keep one row for "
            "each id, or name another column with `columns: {id: ...}`. For repeated cross-validation, set "
            "`repeats` and "
            "`columns: {fold: ...}`.",
            row,
        )


def _check_repeats(source: Source, repeats: int) -> None:
    ids = read_ids(source.table, source.roles["id"][0])
    codes = encode(ids)[1]
    times = np.bincount(codes)[codes]
    if (times != repeats).any():
        row = int(np.argmax(times != repeats))
        found = f"the id {quoted(ids[row].as_py())} is on {count(times[row], 'row')}"
        raise source.table.error(f"{found}, but `repeats` is {repeats}. Each repeat must test every id once.", row)


def _join(job: Job, first: Source, source: Source, keys: dict[Source, Column]) -> Column:
    """Where each of the first file's ids is in another file: null where it is not."""
    rows = pc.index_in(keys[first], value_set=keys[source].combine_chunks())
    if not rows.null_count and len(rows) == len(keys[source]):
        return rows
    _check_unique(source, keys[source])
    if job.config.rows == "common":
        return rows
    advice = "Score every model on the same rows, or set `rows: common` to use only the ids that every file has."
    if rows.null_count:
        row = first_where(pc.is_null(rows))
        examples = listing([quoted(key) for key in keys[first].filter(pc.is_null(rows))[:3].to_pylist()])
        raise source.table.error(
            f"it lacks {count(rows.null_count, 'id')} of {first.table.name}: {examples}"
            f"{when(rows.null_count > 3, ' and more')} (the first is on {first.table.place(row)} there). {advice}"
        )
    row = first_where(pc.invert(pc.is_in(keys[source], value_set=keys[first].combine_chunks())))
    extra = len(keys[source]) - len(rows)
    others = when(extra > 1, f", nor are {extra - 1:,} more")
    raise source.table.error(
        f"the id {quoted(keys[source][row].as_py())} is not in {first.table.name}{others}. {advice}", row
    )
