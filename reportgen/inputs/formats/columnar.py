"""Parquet and Feather, read one column at a time, when it is asked for."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from reportgen.errors import InputError
from reportgen.inputs.formats.paths import parts_of
from reportgen.inputs.table import Column, Table
from reportgen.parallel import side_by_side
from reportgen.wording import quoted

MAX_ROWS = 1_000_000_000


@contextmanager
def _reading(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{name}: this cannot be read as {kind} ({error}). Export it again.") from None


def _opened(path: Path) -> Any:
    """By its bytes, since Arrow takes a name given as text for UTF-8."""
    return pa.OSFile(os.fsencode(path))


def _table(name: str, kind: str, names: list[str], rows: int, read: Callable[[str], Any]) -> Table:
    if rows > MAX_ROWS:
        raise InputError(f"{name}: it has {rows:,} rows, and the limit is {MAX_ROWS:,}. Use a sample.")

    def fetch(at: int) -> Column:
        with _reading(name, kind):
            column = read(names[at])
            if len(column) != rows:
                raise pa.ArrowInvalid(f"column {quoted(names[at])} is cut short")
            column.validate(full=True)
            return column

    return Table(name, names, rows, fetch)


def read_parquet(name: str, path: Path) -> Table:
    import pyarrow.parquet as parquet

    # Spark's marks start with an underscore.
    parts = parts_of(path) if path.is_dir() else [path]
    paths = [part for part in parts if not any(step[0] == "_" for step in part.relative_to(path).parts)]
    if path.is_dir() and any(".csv" in part.suffixes or ".json" in part.suffixes for part in paths):
        raise InputError(
            f"{name}: a folder is read as the parts of one Parquet table. Name a file in it, or a glob of models."
        )
    if not paths:
        raise InputError(f"{name}: the folder is empty. Name a file, or a folder of Parquet parts.")
    if any(part.suffix.lower() in (".png", ".tif", ".tiff", ".npy") for part in paths):
        raise InputError(
            f"{name}: the folder holds images or arrays. If they are maps or masks, set `task: segmentation`."
        )
    # A partitioned folder keeps some columns in its subfolders' names, as key=value.
    partitions = [
        dict(unquote(step).split("=", 1) for step in part.relative_to(path).parent.parts if "=" in step)
        for part in paths
    ]
    with _reading(name, "Parquet"):
        footers = [parquet.read_metadata(_opened(part)) for part in paths]
        schema = footers[0].schema.to_arrow_schema()
        # pandas keeps an evenly spaced index in the metadata alone.
        indexes = (schema.pandas_metadata or {}).get("index_columns", []) if len(paths) == 1 else []
        ranges = {str(each["name"]): each for each in indexes if isinstance(each, dict) and each.get("name")}
        names = list(dict.fromkeys([*schema.names, *partitions[0], *ranges]))

    rows = sum(footer.num_rows for footer in footers)

    def read(column: str) -> Column:
        if column in ranges and column not in schema.names:
            return pa.array(ranges[column]["start"] + ranges[column]["step"] * np.arange(footers[0].num_rows))

        def piece(where: tuple[int, int]) -> Any:
            part, group = where
            if column in partitions[part]:
                return pa.table({column: pa.repeat(partitions[part][column], footers[part].row_group(group).num_rows)})
            with parquet.ParquetFile(_opened(paths[part]), metadata=footers[part]) as file:
                return file.read_row_group(group, [column])

        groups = [(part, group) for part, footer in enumerate(footers) for group in range(footer.num_row_groups)]
        pieces = side_by_side(piece, groups, rows)
        joined = pa.concat_tables(pieces, promote_options="permissive")
        return joined.column(0) if joined.num_columns else pa.nulls(0)

    return _table(name, "Parquet", names, rows, read)


def read_feather(name: str, path: Path) -> Table:
    def read(at: int) -> Column:
        with pa.ipc.open_file(_opened(path), options=pa.ipc.IpcReadOptions(included_fields=[at])) as file:
            return file.read_all().column(0)

    with _reading(name, "Feather"):
        with pa.ipc.open_file(_opened(path)) as file:
            names: list[str] = file.schema.names
        rows = len(read(0)) if names else 0
    return _table(name, "Feather", names, rows, lambda column: read(names.index(column)))
