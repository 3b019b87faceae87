"""The kinds of array that the core passes around, and quick ways to sum, split and order them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def dot(left: NDArray[Any], right: NDArray[Any]) -> float:
    """The sum of products. BLAS would fight the models' threads, and its last digits vary with the core count."""
    return float(np.einsum("i,i", left, right))


def totals(codes: Ints, weights: Floats | None, length: int) -> Floats:
    """The weight of the rows with each code, or their count."""
    return np.bincount(codes, weights, length).astype(np.float64, copy=False)


def split_rows(codes: Ints, length: int = 0) -> list[Ints]:
    """The rows that hold each code."""
    counts = np.bincount(codes, minlength=length)
    # NumPy sorts 16-bit integers in linear time.
    order = np.argsort(codes.astype(np.uint16) if len(counts) <= 1 << 16 else codes, kind="stable")
    return np.split(order, np.cumsum(counts)[:-1])


def sorting_order(scores: Floats) -> Ints:
    """What np.argsort gives, in a third of the time.

    Each score's bits are made to sort as an integer, and the last of them give way to its row number. One sort of
    plain integers then orders the rows, but for scores that differ only in the bits that were given up.
    """
    rows = len(scores)
    if not 10_000 <= rows < 2**31:
        return np.argsort(scores)
    row_bits = (rows - 1).bit_length()
    signed = scores.astype(np.float64).view(np.int64)
    if signed.min() < 0:
        signed ^= (signed >> 63) & np.iinfo(np.int64).max
    signed -= signed.min()
    keys = signed.view(np.uint64)
    # Leading bits that no score uses make room at the other end.
    keys <<= 64 - int(keys.max()).bit_length()
    keys &= 2**64 - 2**row_bits
    keys |= np.arange(rows, dtype=np.uint32)
    keys.sort()
    order = keys.astype(np.int32)
    order &= 2**row_bits - 1
    keys >>= row_bits
    clash = np.append(keys[1:] == keys[:-1], False)
    clash[1:] |= clash[:-1]
    unsure = order[clash]
    values = scores[unsure]
    if (values[1:] < values[:-1]).any():
        order[clash] = unsure[np.argsort(values)]
    return order
