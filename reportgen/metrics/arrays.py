"""The kinds of array that the core passes around, and quick ways to sum and split them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Limits = tuple[float, float]

PIECE = 1 << 16


def pick(array: NDArray[Any], rows: Ints | None) -> NDArray[Any]:
    return array if rows is None else array[rows]


def dot(left: NDArray[Any], right: NDArray[Any]) -> float:
    """The sum of products. BLAS would fight the models' threads, and its last digits vary with the core count."""
    return float(np.einsum("i,i", left, right))


def totals(codes: Ints, weights: Floats | None, length: int) -> Floats:
    """The weight of the rows with each code, or their count."""
    return np.bincount(codes, weights, length).astype(np.float64, copy=False)


def renumbered(codes: Ints) -> Ints:
    """Codes with no gaps between them, in the same order."""
    if codes.max(initial=0) > 8 * len(codes):
        return np.unique(codes, return_inverse=True)[1]
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]


def split_rows(codes: Ints, length: int = 0) -> list[Ints]:
    """The rows that hold each code."""
    counts = np.bincount(codes, minlength=length)
    # NumPy sorts 16-bit integers in linear time.
    order = np.argsort(codes.astype(np.uint16) if len(counts) <= 1 << 16 else codes, kind="stable")
    return np.split(order, np.cumsum(counts)[:-1])


def pieces(rows: int) -> list[slice]:
    """Runs of rows so short that the arrays made along the way stay in the processor's cache."""
    return [slice(start, min(start + PIECE, rows)) for start in range(0, rows, PIECE)]


def look_up(table: Floats, index: Ints) -> Floats:
    """table[index], in two thirds of the time."""
    found = np.empty(len(index), table.dtype)
    for piece in pieces(len(index)):
        table.take(index[piece], out=found[piece], mode="clip")
    return found
