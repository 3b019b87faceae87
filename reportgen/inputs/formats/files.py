"""Choosing a file's reader."""

from functools import partial
from pathlib import Path

from reportgen.errors import InputError
from reportgen.inputs.formats.arrays import read_npy, read_npz
from reportgen.inputs.formats.columnar import read_feather, read_parquet
from reportgen.inputs.formats.delimited import read_delimited
from reportgen.inputs.formats.json_text import read_json
from reportgen.inputs.formats.paths import UNPACKERS, decode, read_bytes, require_file
from reportgen.inputs.formats.workbook import read_workbook
from reportgen.inputs.table import Table

_PICKLES = (".pkl", ".pickle", ".joblib", ".pt", ".pth")
_UNREAD = (".xls", ".xlsb", ".ods", ".numbers", ".rds", ".rdata", ".h5", ".hdf5", ".mat", ".tar", ".tgz")


def read_table(
    name: str, path: Path, *, encoding: str, sheet: str | None, known: frozenset[str], numbered: bool
) -> Table:
    """`known` holds the column names that mark a header. `numbered` says that columns are picked by number."""
    packed = path.suffix.lower() in UNPACKERS
    kind = (path.with_suffix("") if packed else path).suffix.lower()
    if kind in _PICKLES:
        raise InputError(f"{name}: pickles can run code and are never loaded. Save it as CSV, Parquet or npy.")
    if kind in _UNREAD:
        raise InputError(f"{name}: {kind} files are not read. Save it as CSV, xlsx, Parquet or npy.")
    require_file(name, path)
    try:
        if path.is_dir() or kind in (".parquet", ".pq"):
            return read_parquet(name, path)
        if kind in (".feather", ".arrow", ".ipc"):
            return read_feather(name, path)
        if kind in (".xlsx", ".xlsm"):
            return read_workbook(name, path, sheet, known)
        if kind == ".npy":
            return read_npy(name, path, numbered=numbered)
        if kind == ".npz":
            return read_npz(name, path)
        if kind in (".json", ".jsonl", ".ndjson"):
            return read_json(name, decode(name, read_bytes(name, path), encoding), known)
        return read_delimited(name, partial(read_bytes, name, path), encoding, known)
    except OSError as error:
        raise InputError(f"{name}: it cannot be read ({error.strerror}). Check its permissions.") from None
