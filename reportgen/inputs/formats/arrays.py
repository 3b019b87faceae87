"""NumPy's npy and npz. Nothing is ever unpickled."""

import math
import tokenize
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy
from numpy.typing import NDArray

from reportgen.errors import InputError
from reportgen.inputs.formats.paths import DAMAGE, check_archive
from reportgen.inputs.table import Column, Table
from reportgen.wording import quoted, when

_FAULTS = (ValueError, SyntaxError, TypeError, tokenize.TokenError, *DAMAGE)


def _unreadable(name: str, error: Exception) -> InputError:
    if "objects" in str(error).lower() or "pickle" in str(error).lower():
        return InputError(
            f"{name}: it holds pickled Python objects, which could run code and are never loaded. "
            "Save plain numbers or text, with .astype(float) or .astype(str)."
        )
    return InputError(f"{name}: this cannot be read as a NumPy array ({error}). Save it again.")


def load_array(name: str, path: Path) -> NDArray[Any]:
    try:
        return np.asarray(npy.open_memmap(path, mode="r"))
    except _FAULTS as error:
        raise _unreadable(name, error) from None


def read_npy(name: str, path: Path, *, numbered: bool) -> Table:
    """`numbered` says that the config picks columns by number, so a 2-D array is a table and not one of scores."""
    array = load_array(name, path)
    if array.dtype.names:
        return table_of_arrays(name, {field: array[field] for field in array.dtype.names})
    if numbered and array.ndim == 2:
        return Table(name, [""] * array.shape[1], len(array), lambda at: array_column(name, array[:, at]))
    return table_of_arrays(name, {"": array})


def read_npz(name: str, path: Path) -> Table:
    try:
        with zipfile.ZipFile(path) as archive:
            check_archive(name, path, archive)
            arrays = {}
            for member in archive.infolist():
                with archive.open(member) as file:
                    arrays[member.filename.removesuffix(".npy")] = _member(file, member.file_size)
    except _FAULTS as error:
        raise _unreadable(name, error) from None
    return table_of_arrays(name, {key: array for key, array in arrays.items() if array.ndim})


def _member(file: IO[bytes], size: int) -> NDArray[Any]:
    header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = header(file)
    if not dtype.hasobject and math.prod(shape) * max(dtype.itemsize, 1) > size:
        raise ValueError("it is cut short")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def table_of_arrays(name: str, arrays: dict[str, NDArray[Any]]) -> Table:
    """Arrays as columns. Shorter ones, such as a list of class names, are refused only if they are used."""
    keys = list(arrays)
    rows = max((len(array) for array in arrays.values() if array.ndim), default=0)

    def fetch(at: int) -> Column:
        if len(array := arrays[keys[at]]) != rows:
            raise InputError(f"{name}: {quoted(keys[at])} has {len(array):,} rows, not {rows:,}. Save equal lengths.")
        return array_column(name, array)

    return Table(name, keys, rows, fetch)


def array_column(name: str, array: NDArray[Any]) -> Column:
    if array.ndim > 2 or not array.size or array.dtype.kind not in "biufUSM":
        raise InputError(
            f"{name}: it holds {array.dtype} values of shape {array.shape}. Save numbers or text, one row a case."
            + when(array.ndim > 2, " If they are anomaly maps or masks, set `task: segmentation`.")
        )
    if array.dtype.kind == "f" and array.dtype.itemsize not in (4, 8):
        array = array.astype(np.float32 if array.dtype.itemsize < 4 else np.float64)
    elif array.dtype.kind in "SM":
        array = np.strings.decode(array, errors="replace") if array.dtype.kind == "S" else array.astype(str)
    flat = pa.array(np.ravel(array.astype(array.dtype.newbyteorder("="), copy=False)))
    flat = flat.combine_chunks() if isinstance(flat, pa.ChunkedArray) else flat
    return flat if len(flat) == len(array) else pa.FixedSizeListArray.from_arrays(flat, array.shape[1])
