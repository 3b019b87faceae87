"""Parquet and Feather, read one column at a time, when it is asked for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Ints
from reportgen.config.stores import reaching, store_of
from reportgen.errors import CLUSTER_ADVICE, InputError
from reportgen.inputs.formats.packing import start_of
from reportgen.inputs.table import Column, Table, is_vector
from reportgen.parallel import side_by_side
from reportgen.wording import printable, quoted, when

MAX_ROWS = 1_000_000_000

Field = tuple[str, ...]
"""A column's name, and the names that lead into it."""

_LOGS = {"a Delta": "_delta_log", "a Hudi": ".hoodie", "an Iceberg": "metadata/*.metadata.json*"}


@dataclass(frozen=True, eq=False)
class Piece:
    """Some of a table's rows: a file, or a row group of one."""

    fields: dict[Field, Any]
    """With their Arrow types."""
    rows: int
    read: Callable[[Field], Column]
    """The outermost column that holds a field."""
    implied: dict[str, str | range | None]
    """Columns that are not stored: a folder's partition, or an evenly spaced index."""
    start: int = 0
    """The rows before it in its file."""
    file: str = ""
    """Its path within a folder of parts."""

    def type_of(self, field: Field) -> Any:
        value = self.implied.get(field[0])
        return self.fields[field] if field in self.fields else pa.scalar(0 if isinstance(value, range) else value).type

    def column(self, field: Field) -> Column:
        if field in self.fields:
            column = self.read(field)
            return pc.struct_field(column, list(field[1:])) if field[1:] else column
        value = self.implied.get(field[0])
        if isinstance(value, range):
            return pa.array(np.arange(value.start, value.stop, value.step))
        return pa.repeat(value, self.rows)


@contextmanager
def _reading(name: str, kind: str) -> Iterator[None]:
    try:
        with reaching(name):
            yield
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{name}: this cannot be read as {kind} ({error}). Export it again.") from None


def _opened(path: Path) -> Any:
    return store_of(path).open_for_arrow(path)


def read_columnar(name: str, path: Path, kind: str) -> Table:
    with _reading(name, kind):
        pieces = _feather(path) if kind == "Feather" else parquet_pieces(name, path)
    if (rows := sum(piece.rows for piece in pieces)) > MAX_ROWS:
        raise InputError(f"{name}: it has {rows:,} rows, and the limit is {MAX_ROWS:,}. {CLUSTER_ADVICE}")
    return table_of(name, kind, pieces, fields_of(pieces))


def parquet_pieces(name: str, path: Path) -> list[Piece]:
    """The row groups of a file, or of a folder's files. They can be sent to another machine and read there."""
    store = store_of(path)
    with _reading(name, "Parquet"):
        if not store.is_dir(path):
            return _parquet(path)
        parts = _parts(name, path)
        return [
            replace(piece, implied=piece.implied | _partition(within), file=printable(within.as_posix()))
            for part, pieces in zip(parts, store.map(_parquet, parts), strict=True)
            for within in [part.relative_to(path)]
            for piece in pieces
        ]


def _parts(name: str, folder: Path) -> list[Path]:
    found = store_of(folder).parts(folder)
    # Spark's marks start with an underscore.
    paths = [part for part in found if not any(step[0] == "_" for step in part.relative_to(folder).parts)]
    _refuse_a_versioned_table(name, folder, paths)
    if any(".csv" in part.suffixes or ".json" in part.suffixes for part in paths):
        raise InputError(
            f"{name}: a folder is read as the parts of one Parquet table. Name a file in it, or a glob of models."
        )
    if not paths:
        raise InputError(f"{name}: the folder is empty. Name a file, or a folder of Parquet parts.")
    if any(part.suffix.lower() in (".png", ".tif", ".tiff", ".npy") for part in paths):
        raise InputError(
            f"{name}: the folder holds images or arrays. If they are maps or masks, set `task: segmentation`."
        )
    return paths


def _refuse_a_versioned_table(name: str, folder: Path, paths: list[Path]) -> None:
    """The folder may be such a table, hold one, or be the data or a partition of one."""
    store, real = store_of(folder), folder.resolve()
    above = [each.parent for each in takewhile(lambda at: "=" in at.name or at.name == "data", [real, *real.parents])]
    within = {folder / parent for path in paths for parent in path.relative_to(folder).parents}
    folders = [each for each in {folder, *above, *within} if store_of(each) is store]  # A bucket may be called data.
    for kind, log in _LOGS.items():
        if any(store.map(partial(store.holds, pattern=log), folders)):
            raise InputError(
                f"{name}: these are the files of {kind} table, which also hold its deleted and overwritten rows. "
                "Load the table with its own library, and save its rows as one Parquet file."
            )


def _partition(path: Path) -> dict[str, str | None]:
    """A partitioned folder keeps some columns in its subfolders' names, as key=value."""
    pairs = (map(unquote, step.split("=", 1)) for step in path.parent.parts if "=" in step)
    return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}


def fields_of(pieces: Sequence[Piece]) -> list[Field]:
    found = {field: None for piece in pieces for field in (*piece.fields, *zip(piece.implied))}
    # Nested fields come last and yield their names, so that the others keep their numbers and theirs.
    return sorted((field for field in found if len(field) == 1 or (".".join(field),) not in found), key=len)


@dataclass(frozen=True, eq=False)
class Places:
    """Where each row of some pieces is, in the terms of the file that holds it."""

    files: list[tuple[str, int]]
    """Each piece's `file` and `start`."""
    starts: Ints

    @classmethod
    def of(cls, pieces: Sequence[Piece]) -> "Places":
        return cls([(each.file, each.start) for each in pieces], np.cumsum([0, *(each.rows for each in pieces)]))

    def __call__(self, row: int) -> str:
        at = min(int(np.searchsorted(self.starts, row, "right")), len(self.files)) - 1
        file, start = self.files[at]
        return f"row {start + row - int(self.starts[at]) + 1}{when(file, f' of {file}')}"


def table_of(
    name: str, kind: str, pieces: Sequence[Piece], fields: list[Field], types: Sequence[Sequence[Any]] = ()
) -> Table:
    """`types` are those that each field has anywhere, where the pieces are not the whole table."""
    rows = sum(piece.rows for piece in pieces)

    def fetch(at: int) -> Column:
        with _reading(name, kind):
            parts = side_by_side(lambda piece: pa.table({"": piece.column(fields[at])}), pieces, rows)
            parts += [pa.table({"": pa.nulls(0, each)}) for each in (types[at] if types else ())]
            column = pa.concat_tables(parts, promote_options="permissive").column(0)
            if len(column) != rows:
                raise pa.ArrowInvalid(f"column {quoted('.'.join(fields[at]))} is cut short")
            column.validate(full=True)
            return column

    return with_fields(name, fields, rows, fetch, Places.of(pieces))


def with_fields(
    name: str, fields: list[Field], rows: int, fetch: Callable[[int], Column], place: Callable[[int], str]
) -> Table:
    names, outer = [".".join(field) for field in fields], sum(len(field) == 1 for field in fields)
    return Table(name, names, rows, fetch, place, outer=outer)


def _fields(members: Any, outer: Field = ()) -> dict[Field, Any]:
    found: dict[Field, Any] = {}
    for member in members:
        if (field := (*outer, member.name)) in found:
            raise ValueError(f"two columns are called {quoted(member.name)}")
        found[field] = member.type
        if pa.types.is_struct(member.type) and not is_vector(member.type.names):
            found |= _fields(member.type, field)
    return found


def _indexes(schema: Any, rows: int) -> dict[str, range]:
    """pandas keeps an evenly spaced index in the metadata alone. One with no name that counts from 0 says nothing."""
    described = [each for each in (schema.pandas_metadata or {}).get("index_columns", []) if isinstance(each, dict)]
    ranges = {each["name"]: range(each["start"], each["stop"], each["step"]) for each in described}
    return {
        "__index_level_0__" if name is None else str(name): index
        for name, index in ranges.items()
        # Arrow keeps the metadata of a table that has since lost rows.
        if len(index) == rows and (name is not None or index != range(rows))
    }


def _parquet(path: Path) -> list[Piece]:
    import pyarrow.parquet as parquet

    with _opened(path) as source:
        footer = parquet.read_metadata(source)
    schema = footer.schema.to_arrow_schema()
    fields, indexes = _fields(schema), _indexes(schema, footer.num_rows)

    def piece(group: int, start: int, rows: int) -> Piece:
        def read(field: Field) -> Column:
            with _opened(path) as source, parquet.ParquetFile(source, metadata=footer) as file:
                return file.read_row_group(group, [".".join(field)]).column(field[0])

        return Piece(fields, rows, read, {name: index[start : start + rows] for name, index in indexes.items()}, start)

    sizes = [footer.row_group(group).num_rows for group in range(footer.num_row_groups)]
    return list(map(piece, range(len(sizes)), np.cumsum([0, *sizes]).tolist(), sizes))


def _feather(path: Path) -> list[Piece]:
    """An Arrow file, or an Arrow stream, as Hugging Face's datasets saves."""
    reader = pa.ipc.open_file if start_of(path, 6) == b"ARROW1" else pa.ipc.open_stream
    with reader(_opened(path)) as file:
        schema = file.schema

    def read(field: Field) -> Column:
        options = pa.ipc.IpcReadOptions(included_fields=[schema.names.index(field[0])])
        with reader(_opened(path), options=options) as file:
            return file.read_all().column(0)

    rows = len(read((schema.names[0],))) if schema.names else 0
    return [Piece(_fields(schema), rows, read, dict(_indexes(schema, rows)))]
