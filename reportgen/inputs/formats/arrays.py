"""NumPy's npy and npz. Nothing is ever unpickled."""

import math
import tokenize
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy
from numpy.typing import NDArray

from reportgen.errors import InputError
from reportgen.inputs.formats.packing import DAMAGE, check_archive, files_in
from reportgen.inputs.table import Column, Table, plain, unread
from reportgen.wording import quoted, when

_FAULTS = (ValueError, SyntaxError, TypeError, tokenize.TokenError, *DAMAGE)
_PICKLED = (
    "holds pickled Python objects, which could run code and are never loaded. "
    "Save plain numbers or text, with .astype(float) or .astype(str)."
)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except _FAULTS as error:
        raise InputError(f"{name}: this cannot be read as a NumPy array ({error}). Save it again.") from None


@dataclass(frozen=True)
class Header:
    shape: tuple[int, ...]
    fortran_order: bool
    dtype: np.dtype[Any]
    start: int
    """Where the values begin."""


def _header(file: IO[bytes], size: int) -> Header:
    read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    header = Header(*read(file), start=file.tell())
    if not header.dtype.hasobject and math.prod(header.shape) * max(header.dtype.itemsize, 1) > size - header.start:
        raise ValueError("it is cut short")
    return header


def read_header(name: str, path: Path) -> Header:
    with _reading(name), path.open("rb") as file:
        header = _header(file, path.stat().st_size)
    if header.dtype.hasobject:
        raise InputError(f"{name}: it {_PICKLED}")
    return header


def load_array(name: str, path: Path) -> NDArray[Any]:
    read_header(name, path)
    with _reading(name), path.open("rb") as file:
        return npy.read_array(file, allow_pickle=False)


def read_npy(name: str, path: Path, known: frozenset[str], *, numbered: bool) -> Table:
    """`numbered` says that the config picks columns by number, so a 2-D array is a table and not one of scores."""
    array = load_array(name, path)
    if array.dtype.names:
        return _table(name, {field: array[field] for field in array.dtype.names}, known)
    if numbered and array.ndim == 2:
        return Table(name, [""] * array.shape[1], len(array), lambda at: array_column(name, array[:, at]))
    return _table(name, {"": array}, known)


def read_npz(name: str, path: Path, known: frozenset[str]) -> Table:
    arrays: dict[str, NDArray[Any] | None] = {}
    with _reading(name), zipfile.ZipFile(path) as archive:
        check_archive(name, path, archive)
        for member in files_in(archive):
            with archive.open(member) as file:
                pickled = _header(file, member.file_size).dtype.hasobject
                file.seek(0)
                array = None if pickled else npy.read_array(file, allow_pickle=False)
            if array is None or array.ndim:
                arrays[member.filename.removesuffix(".npy")] = array
    return _table(name, arrays, known)


def _table(name: str, arrays: dict[str, NDArray[Any] | None], known: frozenset[str]) -> Table:
    """None stands for pickled objects. An array that is no column, such as class names, is refused only if used."""
    keys = list(arrays)
    rows = max((len(array) for array in arrays.values() if array is not None and array.ndim), default=0)
    if keys and all(array is None for array in arrays.values()):
        raise InputError(f"{name}: it {_PICKLED}")

    def fetch(at: int) -> Column:
        if (array := arrays[keys[at]]) is None:
            fault = _PICKLED
        elif len(array) != rows:
            fault = f"has {len(array):,} rows, not {rows:,}. Save equal lengths."
        elif not (fault := _fault(array)):
            return array_column(name, array)
        if len(keys) == 1 or plain(keys[at]) in known:
            raise InputError(f"{name}: {quoted(keys[at]) if keys[at] else 'it'} {fault}")
        return unread(rows, fault)

    return Table(name, keys, rows, fetch)


def _fault(array: NDArray[Any]) -> str:
    """Why an array is no column, if it is none."""
    if array.ndim <= 2 and array.size and array.dtype.kind in "biufUSM":
        return ""
    images = when(array.ndim > 2, " If they are anomaly maps or masks, set `task: segmentation`.")
    return f"holds {array.dtype} values of shape {array.shape}. Save numbers or text, one row a case.{images}"


def array_column(name: str, array: NDArray[Any]) -> Column:
    if fault := _fault(array):
        raise InputError(f"{name}: it {fault}")
    if array.dtype.kind == "f" and array.dtype.itemsize not in (4, 8):
        array = array.astype(np.float32 if array.dtype.itemsize < 4 else np.float64)
    elif array.dtype.kind in "SM":
        array = np.strings.decode(array, errors="replace") if array.dtype.kind == "S" else array.astype(str)
    flat = pa.array(np.ravel(array.astype(array.dtype.newbyteorder("="), copy=False)))
    flat = flat.combine_chunks() if isinstance(flat, pa.ChunkedArray) else flat
    return flat if len(flat) == len(array) else pa.FixedSizeListArray.from_arrays(flat, array.shape[1])
