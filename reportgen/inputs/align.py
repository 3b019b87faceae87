"""Matching rows by their ids or, with none, by their position."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Ints
from reportgen.config.job import Job
from reportgen.inputs.by_position import Truths, check_lengths, check_order
from reportgen.inputs.columns.ids import comparable, first_repeat, read_key, shared_codes
from reportgen.inputs.roles.source import SAME_ORDER, Source
from reportgen.inputs.table import Column, NoRows, encode
from reportgen.wording import count, listing, quoted, when


@dataclass(frozen=True, eq=False)
class Alignment:
    rows: dict[Source, Ints | None]
    """Each file's rows in the order of the first file's. None where that is all of them, as they stand."""
    ids: Column | None
    method: str
    cases: Ints | None = None
    """Where ids recur, a code for each row's."""

    @property
    def length(self) -> int:
        source, rows = next(iter(self.rows.items()))
        return source.table.rows if rows is None else len(rows)


def align(job: Job, sources: list[Source], truths: Truths) -> Alignment:
    first = sources[0]
    with_id = [source for source in sources if "id" in source.roles]
    one_file = all(source.table is first.table for source in sources)
    if job.config.rows == "position" or not with_id:
        if job.config.rows == "common" and not one_file:
            raise job.error(
                "rows", "finding the common rows needs ids, and no file has any. Name them with `columns: {id: NAME}`."
            )
        check_lengths(sources)
        if job.config.rows != "position":
            check_order(sources, truths)
        return Alignment(
            dict.fromkeys(sources), None, "All rows are in one file." if one_file else "Rows are matched by position."
        )
    if without := [source for source in sources if source not in with_id]:
        raise without[0].table.error(
            f"it has no id column, but {with_id[0].table.name} has. {without[0].table.overview()} Name it with "
            f"{without[0].own_columns(id='NAME')}, or {SAME_ORDER}."
        )
    return _by_id(job, sources)


def _by_id(job: Job, sources: list[Source]) -> Alignment:
    """In repeated cross-validation an id recurs, and the repeat or the fold tells its rows apart.

    A file without that column, such as the truth, lists each id once, and serves for every repeat.
    """
    roles = _key_roles(job, sources)
    keyed = [source for source in sources if roles[-1] in source.roles]
    if not keyed:
        raise sources[-1].lacks("the fold, which `repeats` needs", "fold")
    first = keyed[0]
    for source in sources:
        if (width := len(source.roles["id"])) != len(first.roles["id"]):
            found = f"its id is of {count(width, 'column')}, unlike that of {first.table.name}"
            raise source.table.error(f"{found}. Name as many with {source.own_columns(id=['NAME', '...'])}.")
    differing = [first, *(source for source in keyed[1:] if not _same_keys(first, source, roles))]
    keys = dict(zip(differing, comparable([_keys(source, roles) for source in differing]), strict=True))
    joined = _join(job, keys) | {source: _look_up(job, first, source) for source in sources if source not in keyed}
    cases = _cases(job, first) if len(roles) > 1 else None
    method = f"Rows are matched by {listing(roles)}."
    if all(rows.min() >= 0 for rows in joined.values()):
        return Alignment({source: joined.get(source) for source in sources}, keys[first], method, cases)
    common = np.flatnonzero(np.logical_and.reduce([rows >= 0 for rows in joined.values()]))
    if not len(common):
        raise NoRows(job.error("rows", "no id is in every file. Check that the files are of one test set."))
    taken = {source: joined[source][common] if source in joined else common for source in sources}
    return Alignment(dict(taken), keys[first].take(common), method, None if cases is None else cases[common])


def _key_roles(job: Job, sources: list[Source]) -> tuple[str, ...]:
    """Ids need no second column if they never recur, as when each repeat has a file of its own."""
    with_repeat, repeats = any("repeat" in source.roles for source in sources), job.config.repeats
    if not with_repeat and repeats == 1:
        return ("id",)
    accounted_for = with_repeat or any(len(model.paths) == repeats for model in job.config.models.values())
    if accounted_for and not any(first_repeat(_keys(source)) for source in sources):
        return ("id",)
    return "id", "repeat" if with_repeat else "fold"


def _same_keys(one: Source, other: Source, roles: tuple[str, ...]) -> bool:
    mine, theirs = ([each.table.column(at) for role in roles for at in each.roles[role]] for each in (one, other))
    if mine == theirs and other.table is not one.table:
        for at in other.roles["id"]:
            other.table.forget(at)
    return mine == theirs


def _keys(source: Source, roles: tuple[str, ...] = ("id",)) -> Column:
    parts = [read_key(source.table, source.roles[role]) for role in roles]
    if len(parts) == 1:
        return parts[0]
    texts = [part.cast(pa.large_string()) for part in parts]
    return pc.binary_join_element_wise(*texts, pa.scalar(" in ", pa.large_string()))


def _check_unique(source: Source, keys: Column) -> None:
    if repeat := first_repeat(keys):
        row, earlier = repeat
        columns = listing([source.table.title(at) for at in source.roles["id"]])
        raise source.table.error(
            f"the id {quoted(keys[row].as_py())} is already on {source.table.place(earlier)}. Keep one row for each "
            f"id in {columns}, or name the columns that tell the rows apart with {source.naming(id=['NAME', '...'])}, "
            "or pick some rows with `where: {NAME: VALUE}`. For several models or test sets in one file, set "
            "`columns: {model: NAME}` or `columns: {dataset: NAME}`. For repeated cross-validation, set "
            "`columns: {repeat: NAME, fold: NAME}`, or `repeats: NUMBER` if each repeat's folds have their own names.",
            row,
        )


def _cases(job: Job, source: Source) -> Ints:
    """A code for each row's id, once every id is seen to be in every repeat."""
    ids = _keys(source)
    repeats = len(encode(_keys(source, ("repeat",)))[0]) if "repeat" in source.roles else job.config.repeats
    codes = encode(ids)[1]
    times = np.bincount(codes)[codes]
    if (times != repeats).any():
        row = int(np.argmax(times != repeats))
        found = f"the id {quoted(ids[row].as_py())} is on {count(times[row], 'row')}"
        raise source.table.error(f"{found}, but there are {repeats} repeats. Each must test every id once.", row)
    return codes


def _look_up(job: Job, first: Source, source: Source) -> Ints:
    """Where the id of each of the first file's rows is, in a file that lists each once: -1 where it is not."""
    keys = dict(zip((first, source), comparable([_keys(first), _keys(source)]), strict=True))
    _check_unique(source, keys[source])
    rows: Ints = pc.index_in(keys[first], value_set=keys[source].combine_chunks()).fill_null(-1).to_numpy()
    if job.config.rows == "same":
        _check_same_ids(first, source, keys, rows)
    return rows


def _join(job: Job, keys: dict[Source, Column]) -> dict[Source, Ints]:
    """Where each of the first file's ids is in each other file: -1 where it is not."""
    first, *others = keys
    if not others:
        _check_unique(first, keys[first])
        return {}
    codes, kinds = shared_codes(list(keys.values()))
    joined: dict[Source, Ints] = {}
    for source, own in zip(keys, codes, strict=True):
        row_of = np.full(kinds, -1, np.intp)
        row_of[own] = np.arange(len(own))
        if np.count_nonzero(row_of >= 0) < len(own):
            _check_unique(source, keys[source])
        if source is not first:
            joined[source] = row_of[codes[0]]
            if job.config.rows == "same":
                _check_same_ids(first, source, keys, joined[source])
    return joined


def _check_same_ids(first: Source, source: Source, keys: dict[Source, Column], rows: Ints) -> None:
    advice = "Score every model on the same rows, or set `rows: common` to use only the ids that every file has."
    at_least = when(source.table.partial, "at least ")
    if len(lacking := np.flatnonzero(rows < 0)) == len(rows):
        advice = f"They share no id. If another column holds the ids, name it with {source.own_columns(id='NAME')}."
    if len(lacking):
        examples = listing([quoted(key) for key in keys[first].take(lacking[:3]).to_pylist()])
        raise source.table.error(
            f"it lacks {at_least}{count(len(lacking), 'id')} of {first.table.name}: {examples}"
            f"{when(len(lacking) > 3, ' and more')} (the first is on {first.table.place(int(lacking[0]))} there). "
            + advice
        )
    unmatched = np.ones(len(keys[source]), bool)
    unmatched[rows] = False
    if extra := int(np.count_nonzero(unmatched)):
        row = int(unmatched.argmax())
        others = when(extra > 1, f", nor are {at_least}{extra - 1:,} more")
        raise source.table.error(
            f"the id {quoted(keys[source][row].as_py())} is not in {first.table.name}{others}. {advice}", row
        )
