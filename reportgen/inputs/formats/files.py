"""Choosing a file's reader."""

from pathlib import Path

from reportgen.inputs.formats.arrays import read_npy, read_npz
from reportgen.inputs.formats.columnar import read_columnar
from reportgen.inputs.formats.delimited import read_delimited
from reportgen.inputs.formats.json_text import read_json
from reportgen.inputs.formats.kinds import identify
from reportgen.inputs.formats.paths import open_input
from reportgen.inputs.formats.workbook import read_workbook
from reportgen.inputs.table import Table


def read_table(
    name: str, path: Path, *, encoding: str, sheet: str | None, known: frozenset[str], numbered: bool
) -> Table:
    """`known` holds the column names that mark a header. `numbered` says that columns are picked by number."""
    file = open_input(name, path)
    with file.reading():
        kind, file = ("Parquet", file) if path.is_dir() else identify(file)
        if kind in ("Parquet", "Feather"):
            table = read_columnar(name, file.path, kind)
        elif kind == "xlsx":
            table = read_workbook(name, file.path, sheet, known)
        elif kind == "npy":
            table = read_npy(name, file.path, known, numbered=numbered)
        elif kind == "npz":
            table = read_npz(name, file.path, known)
        elif kind == "JSON":
            table = read_json(name, file.path, encoding, known)
        else:
            table = read_delimited(name, file.path, encoding, known)
    # These may go back to the file, so they check it, and keep any temporary copy of it alive.
    watched = file.reading()
    table.fetch, table.place, table.gaps = watched(table.fetch), watched(table.place), watched(table.gaps)
    return table
