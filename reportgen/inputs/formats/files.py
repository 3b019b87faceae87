"""Choosing a file's reader."""

import hashlib
from functools import partial
from pathlib import Path

from reportgen.errors import InputError
from reportgen.inputs.formats.arrays import read_npy, read_npz
from reportgen.inputs.formats.columnar import parts_of, read_feather, read_parquet
from reportgen.inputs.formats.delimited import read_delimited
from reportgen.inputs.formats.json_text import read_json
from reportgen.inputs.formats.unpack import UNPACKERS, decode, read_bytes
from reportgen.inputs.formats.workbook import read_workbook
from reportgen.inputs.table import Table
from reportgen.wording import printable, when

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


def require_file(name: str, path: Path) -> None:
    try:
        found = path.is_file() or path.is_dir()
    except OSError as error:
        raise InputError(f"{name}: it cannot be opened ({error.strerror}). Check the path.") from None
    if not found:
        elsewhere = when(Path(name) != path, f" ({printable(str(path))}, since paths are relative to the config)")
        raise InputError(f"{name}: there is no such file{elsewhere}. Check the path.")


def fingerprint(path: Path) -> str:
    """A file's SHA-256. A folder's is that of a list of its files' digests and names, as sha256sum prints it."""
    if path.is_dir():
        lines = (
            f"{fingerprint(part)}  {part.relative_to(path).as_posix()}\n" for part in parts_of(path) if part.is_file()
        )
        return hashlib.sha256("".join(lines).encode(errors="replace")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
