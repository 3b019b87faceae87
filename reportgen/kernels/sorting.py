"""Sorting rows by score, in a third of the time that np.argsort and looking the rows up would take.

Each score's bits are made to sort as an integer, and the last of them give way to its row number and its label. One
sort of plain integers then orders the rows, but for scores that differ only in the bits that were given up.
"""

import numpy as np

from reportgen.arrays import Bools, Floats, Ints, each_piece, pieces
from reportgen.parallel import side_by_side


def descending(scores: Floats, positive: Bools) -> tuple[Floats, Ints, Bools]:
    """The finite scores from the highest down, the row of each, and whether it is positive."""
    rows = len(scores)
    spare_bits = (rows - 1).bit_length() + 1
    keys, ascending = _keys(scores, positive, spare_bits), scores.copy()
    side_by_side(np.ndarray.sort, [keys, ascending], rows)
    _settle_clashes(keys, scores, ascending[::-1], spare_bits)
    order: Ints = np.empty(rows, np.int32 if rows < 2**31 else np.int64)
    labels = np.empty(rows, dtype=bool)

    def unpack(piece: slice) -> None:
        order[piece], labels[piece] = _rows(keys[piece], spare_bits), keys[piece] & 1

    each_piece(unpack, rows)
    return ascending[::-1], order, labels


def _keys(scores: Floats, positive: Bools, spare_bits: int) -> Ints:
    extremes = np.array([scores.max(), scores.min()])
    signed = bool(extremes[1] < 0)
    highest, lowest = _as_integers(extremes, signed).tolist()
    keys = np.empty(len(scores), np.uint64)

    def pack(piece: slice) -> None:
        key = np.subtract(highest, _as_integers(scores[piece], signed), out=keys[piece].view(np.int64)).view(np.uint64)
        # Leading bits that no score uses make room at the other end.
        key <<= 64 - (highest - lowest or 1).bit_length()
        key &= 2**64 - 2**spare_bits
        key |= np.arange(2 * piece.start, 2 * piece.stop, 2, dtype=np.uint64)
        key |= positive[piece]

    each_piece(pack, len(scores))
    return keys


def _as_integers(scores: Floats, signed: bool) -> Ints:
    """Integers in the same order. Adding 0 makes one score of 0 and −0."""
    bits: Ints = np.add(scores, 0.0, dtype=np.float64).view(np.int64)
    if signed:
        bits ^= (bits >> 63) & np.iinfo(np.int64).max
    return bits


def _rows(keys: Ints, spare_bits: int) -> Ints:
    rows: Ints = (keys & (2**spare_bits - 1)).view(np.int64) >> 1
    return rows


def _settle_clashes(keys: Ints, scores: Floats, ranked: Floats, spare_bits: int) -> None:
    """Sort again, by the scores themselves, each run of keys that are alike though their scores are not."""
    clashes = []
    for piece in pieces(len(keys) - 1):
        following = slice(piece.start + 1, piece.stop + 1)
        alike = keys[piece] ^ keys[following] < 2**spare_bits
        clashes.append(keys[piece][alike & (ranked[piece] != ranked[following])] >> spare_bits)
    if any(map(len, clashes)):
        least = np.unique(np.concatenate(clashes)) << spare_bits
        starts, ends = np.searchsorted(keys, least), np.searchsorted(keys, least | (2**spare_bits - 1), "right")
        sizes = ends - starts
        places = np.repeat(ends - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
        unsure = keys[places]
        keys[places] = unsure[np.argsort(-scores[_rows(unsure, spare_bits)], kind="stable")]
