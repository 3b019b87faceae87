"""Leaving out the rows that `where` does not pick, and those whose label is one to `ignore`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Bools, Ints
from reportgen.errors import InputError, suggest
from reportgen.inputs.columns.cells import as_lists, holding
from reportgen.inputs.columns.labels import identity
from reportgen.inputs.columns.numbers import holds_lists
from reportgen.inputs.roles.source import REORDERED, Source, Sources, id_codes
from reportgen.inputs.table import NoRows, Table, as_text
from reportgen.wording import listing, quoted

Masks = dict[Table, Bools]
"""Some rows of each file. Models that share a file share its rows."""


def some_rows(table: Table, rows: Ints, blank: Bools | None = None) -> Table:
    """Errors still name the file's own lines. `blank` marks rows that are to hold nothing."""
    picked = pa.array(rows, mask=blank)
    return replace(
        table,
        rows=len(rows),
        fetch=lambda at: table.column(at).take(picked),
        place=lambda row: table.place(int(rows[row])),
        gaps=list,
        labels={},
        held=[],
        _fetched={},
    )


def with_rows_where(sources: Sources) -> Sources:
    """A file that lacks a column of `where` loses the rows that the other files do."""
    where, files = sources.job.config.where or {}, _files(sources)
    validation = {name: _validation_rows(sources, source) for name, source in sources.validation.items()}
    failing: Masks = {}
    for name, values in where.items():
        sources.holding(name, "where", "to pick rows by")
        for table, source in files.items():
            if (at := source.look_up(name)) is not None:
                if not (meeting := _meeting(table, at, values)).any():
                    raise NoRows(_none_match(table, at, values))
                failing[table] = failing.get(table, False) | ~meeting
    if following := [table for table, source in files.items() if None in map(source.look_up, where)]:
        failing |= _followed(failing, following, _codes(sources))
    return replace(_without(sources, failing, "where"), validation=validation)


def _validation_rows(sources: Sources, source: Source) -> Source:
    """A top-level condition that none of its rows meet, such as being a test row, is about the test set alone."""
    config, table = sources.job.config, source.table
    file = config.models[str(source.model)].validation
    own = {source.require(name, "`where`"): values for name, values in ((file and file.where) or {}).items()}
    shared = {at: values for name, values in (config.where or {}).items() if (at := source.look_up(name)) is not None}
    failing = np.zeros(table.rows, bool)
    for at, values in (shared | own).items():
        if (meeting := _meeting(table, at, values)).any():
            failing |= ~meeting
        elif at in own:
            raise _none_match(table, at, values)
    return _leaving(replace(source, reserved=source.reserved.union(own)), failing, "where", {})


def _meeting(table: Table, at: int, values: Sequence[str]) -> Bools:
    if pa.types.is_nested(table.column(at).type):
        raise table.error(f"{table.title(at)} holds several values a row, which cannot pick rows. Check `where`.")
    meeting = holding(table.column(at), values)
    sought, others = {identity(value) for value in values}, as_text(pc.unique(table.column(at).filter(~meeting))[:1000])
    if missed := [other for other in others if identity(other) in sought]:
        raise table.error(
            f"{table.title(at)} also holds {quoted(missed[0])}, which differs from a value in `where` only in case. "
            "List both there or, if they mean different things, rename one."
        )
    return meeting


def _none_match(table: Table, at: int, values: Sequence[str]) -> InputError:
    present = as_text(pc.unique(table.column(at))[:1000])
    wanted = listing([quoted(value) for value in values], "or")
    return table.error(f"no row has {wanted} in {table.title(at)}, as `where` asks. {suggest(values[0], present)}")


def with_labelled_rows(sources: Sources) -> Sources:
    """The first file with labels says which rows have none. Other files with labels must agree, as on any label."""
    if not sources.job.config.ignore:
        return sources
    validation = {name: _leaving(each, _unlabelled(each), "ignore", {}) for name, each in sources.validation.items()}
    sources = _with_blank_lines(sources)
    first, codes = sources.labelled[0], _codes(sources)
    unlabelled = {first.table: _unlabelled(first)}
    others = [table for table in _files(sources) if table is not first.table]
    unlabelled |= _followed(unlabelled, others, codes)
    overruled = []
    for source in [source for source in sources.labelled if source.table is not first.table]:
        own, expected = _unlabelled(source), unlabelled[source.table]
        shared = np.isin(codes[source.table], codes[first.table]) if codes else len(own) == first.table.rows
        unlabelled[source.table] = np.where(shared, expected, own)
        if (own != unlabelled[source.table]).any():
            _refuse_other_gaps(sources, source, own, unlabelled[source.table])
            overruled.append(source)
    sources = sources.map(lambda source: source.setting_aside("label") if source in overruled else source)
    return replace(
        _without(sources, unlabelled, "ignore"),
        validation=validation,
        unlabelled=int(unlabelled[first.table].sum()),
        labels_overruled=bool(overruled),
    )


def _unlabelled(source: Source) -> Bools:
    """The rows in which every label is one to ignore."""
    rows = np.full(source.table.rows, "label" in source.roles)
    for column in map(source.table.column, source.roles.get("label", ())):
        if holds_lists(column):
            lists = as_lists(column)
            lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
            known = np.repeat(np.arange(len(rows)), lengths)[~holding(pc.list_flatten(lists), source.ignore)]
            rows &= (np.bincount(known, minlength=len(rows)) == 0) & ((lengths > 0) | ("" in source.ignore))
        else:
            rows &= not pa.types.is_nested(column.type) and holding(column, source.ignore)
    return rows


def _refuse_other_gaps(sources: Sources, source: Source, own: Bools, expected: Bools) -> None:
    config, differs = sources.job.config, own != expected
    reordered = config.rows != "position" and "id" not in source.roles and own.sum() == expected.sum()
    if reordered or config.labels == "agree":
        advice = REORDERED if reordered else "If the first file is right, set `labels: first`."
        raise source.table.error(
            f"only one of this file and {sources.labelled[0].table.name} has a label for this row "
            f"({source.table.in_all(int(differs.sum()))}). {advice}",
            int(differs.argmax()),
        )


def _with_blank_lines(sources: Sources) -> Sources:
    """In a truth file of one column a blank label is an empty line, which the reader passes over."""
    truth = sources.truth
    if truth is None or "" not in truth.ignore or not (gaps := truth.table.gaps()):
        return sources
    rows = np.insert(np.arange(truth.table.rows), gaps, -1)
    if any(run.table.rows != len(rows) for run in sources.runs):
        return sources
    return replace(sources, truth=replace(truth, table=some_rows(truth.table, rows.clip(0), rows < 0)))


def _files(sources: Sources) -> dict[Table, Source]:
    return {source.table: source for source in reversed(sources.test_set)}


def _codes(sources: Sources) -> dict[Table, Ints]:
    """Empty where rows are not matched by id."""
    files = _files(sources)
    if len(files) == 1 or sources.job.config.rows == "position" or any("id" not in f.roles for f in files.values()):
        return {}
    return dict(zip(files, id_codes(list(files.values()))[0], strict=True))


def _followed(left_out: Masks, following: Sequence[Table], codes: Mapping[Table, Ints]) -> Masks:
    """The same rows in other files: by id, or else by position in a file of the same length."""
    followed = {table: left_out.get(table, np.zeros(table.rows, bool)) for table in following}
    if not codes:
        return {
            table: np.logical_or.reduce([own, *(rows for rows in left_out.values() if len(rows) == len(own))])
            for table, own in followed.items()
        }
    gone = np.zeros(max(int(own.max()) for own in codes.values()) + 1, bool)
    for table, rows in left_out.items():
        lost = np.zeros_like(gone)
        lost[codes[table][rows]] = True
        # Where ids start again in each split, an id does not say which split another file's row is from.
        gone |= lost & ~lost[codes[table][~rows]].any()
    return {table: own | gone[codes[table]] for table, own in followed.items()}


def _without(sources: Sources, left_out: Masks, key: str) -> Sources:
    made: dict[Table, Table] = {}
    return sources.map(
        lambda each: (
            _leaving(each, left_out[each.table], key, made)
            if each.table in left_out and each.part != "validation"
            else each
        )
    )


def _leaving(source: Source, left_out: Bools, key: str, made: dict[Table, Table]) -> Source:
    if not left_out.any():
        return source
    if left_out.all():
        raise NoRows(source.table.error(f"`{key}` leaves none of its rows. Check its values."))
    table, kept = source.table, np.flatnonzero(~left_out)
    if table not in made:
        made[table] = some_rows(table, kept)
    return replace(
        source,
        table=made[table],
        longer=(*source.longer, table),
        places=kept if source.places is None else source.places[kept],
    )
