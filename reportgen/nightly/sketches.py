"""Short vectors that stand in for long ones. Terms are added up with random signs, which keeps products unbiased."""

import zlib
from collections.abc import Iterable, Mapping
from functools import lru_cache
from hashlib import shake_128
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from reportgen.arrays import Floats, Ints, dot, pieces, totals
from reportgen.inputs.dataset import Dataset
from reportgen.inputs.table import Column

MOST_INFLUENCES = 1 << 13
"""With so many sums, a paired standard error is right to about 1%."""
_ROW_SUMS = 256
_CONTEXT = (1, 2, 4, 8, 16)
"""Doublings that take in 32 neighbours, enough to tell places apart even in a sequence of coin flips."""

Hashes = NDArray[np.uint64]


def _mixed(keys: NDArray[Any]) -> Hashes:
    """SplitMix64's hash. Stored sketches depend on it, so it must never change."""
    mixed: Hashes = keys.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    return mixed


def _cells(keys: NDArray[Any], length: int) -> Ints:
    """Which sum each key goes to. Those past the length are taken from a sum, and not added to it."""
    cells = np.empty(len(keys), np.uint16)
    for piece in pieces(len(keys)):
        cells[piece] = _mixed(keys[piece]) & np.uint64(2 * length - 1)
    return cells


def _summed(cells: Ints, terms: Floats, length: int) -> Floats:
    sums = np.zeros(2 * length)
    for piece in pieces(len(cells)):
        sums += totals(cells[piece], terms[piece], 2 * length)
    return sums[:length] - sums[length:]


@lru_cache(maxsize=1)
def _cells_of_units(units: int) -> Ints:
    return _cells(np.arange(units), MOST_INFLUENCES)


def influence_sketch(influence: Floats) -> Floats:
    """A short vector is its own sketch."""
    if len(influence) <= MOST_INFLUENCES:
        return influence
    return _summed(_cells_of_units(len(influence)), influence, MOST_INFLUENCES)


def partition_sketches(dataset: Dataset, influences: Iterable[Floats]) -> Floats:
    """They add up over partitions, since a row's sum follows from its id."""
    cells = _cells(_row_keys(dataset), MOST_INFLUENCES)
    return np.array([_summed(cells, each, MOST_INFLUENCES) for each in influences])


def checksum(dataset: Dataset) -> int:
    """Of a partition's ids, truth and weights. Those of partitions add up, whatever the rows' order."""
    return int(_hashed(_mixed(_row_keys(dataset)), [dataset.truth, dataset.sample.by_row]).sum())


def _row_keys(dataset: Dataset) -> NDArray[Any]:
    return np.asarray(dataset.positions) if dataset.ids is None else id_keys(dataset.ids)


def _hashed(hashes: Hashes, columns: Iterable[NDArray[Any]]) -> Hashes:
    for column in columns:
        for piece in pieces(len(hashes)):
            hashes[piece] = _mixed(hashes[piece] ^ column[piece].astype(np.float64).view(np.uint64))
    return hashes


def row_sketch(dataset: Dataset) -> str:
    """Two runs' sketches point the same way as far as they share rows. Rare labels count most, as in the metrics.

    A row is known by its id and its label. Without ids, a stretch of equal labels is known by those that follow it,
    which finds a window that moves over rows in a fixed order.
    """
    sample = dataset.sample
    labels = _hashed(np.zeros(sample.rows, np.uint64), dataset.truth.reshape(sample.rows, -1).T)
    if dataset.ids is None:
        starts = np.flatnonzero(np.append(True, labels[1:] != labels[:-1]))
        keys = labels[starts] + np.diff(starts, append=len(labels)).astype(np.uint64)
        for reach in _CONTEXT:
            keys = _mixed(keys) + np.roll(keys, -reach)
        terms = np.ones(len(keys))
    else:
        # Centred, so that row numbers which are used again for other rows do not look shared.
        keys, terms = id_keys(dataset.ids), labels.astype(np.float64)
        terms -= sample.whole(terms.sum) / sample.all_rows
    return _as_text(sample.whole(lambda: _summed(_cells(keys, _ROW_SUMS), terms, _ROW_SUMS)))


def joined_sketch(sketches: Mapping[str, str]) -> str:
    """Of several test sets, by name. Each counts alike, and is shuffled its own way, since their ids may recur."""
    sums = np.zeros(_ROW_SUMS)
    for name, vector in zip(sketches, directions(list(sketches.values()), list(sketches)), strict=True):
        sums += vector[np.argsort(_mixed(np.arange(_ROW_SUMS) + (zlib.crc32(name.encode()) << 8)))]
    return _as_text(sums)


def _as_text(sums: Floats) -> str:
    return bytes(np.rint(sums * (127 / (np.abs(sums).max() or 1))).astype(np.int8)).hex()


def id_keys(ids: Column) -> NDArray[Any]:
    if pa.types.is_integer(ids.type):
        return np.asarray(ids.to_numpy())
    texts = (ids[piece].cast(pa.large_string()).cast(pa.large_binary()).to_numpy() for piece in pieces(len(ids)))
    return np.concatenate([np.fromiter(map(zlib.crc32, piece), np.uint32) for piece in texts])


def directions(sketches: list[str], test_sets: list[str]) -> Floats:
    """A unit vector for each run. With no sketch, it shares all of its rows or none, by its test set's digest."""
    known = {test_set: sketch for sketch, test_set in zip(sketches, test_sets, strict=True) if sketch.strip("0")}
    vectors = np.empty((len(sketches), _ROW_SUMS), np.float32)
    for vector, test_set in zip(vectors, test_sets, strict=True):
        sketch = bytes.fromhex(known[test_set]) if test_set in known else shake_128(test_set.encode()).digest(_ROW_SUMS)
        vector[:] = np.frombuffer(sketch, np.int8)
        vector /= dot(vector, vector) ** 0.5
    return vectors


def buckets_of(ids: Column, count: int) -> Ints:
    """Equal ids share a bucket, and the buckets are about equally full."""
    # By the high bits, since the sketches take the low ones.
    return ((_mixed(id_keys(ids)) >> np.uint64(32)) % np.uint64(count)).astype(np.intp)
