"""How much a file holds at least, found without reading its rows."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from reportgen.config.stores import reaching, store_of
from reportgen.errors import InputError
from reportgen.inputs.formats.columnar import parquet_pieces
from reportgen.inputs.formats.kinds import by_start
from reportgen.inputs.formats.packing import UNPACKERS, start_of
from reportgen.inputs.table import plain

_SAMPLE = 1 << 16
_WORTH_SAMPLING = 16 * _SAMPLE
_DECIMAL = r"-?\d*\.\d"


@dataclass(frozen=True)
class Extent:
    rows: int = 0
    floats: dict[str, int] = field(default_factory=dict)
    """By a column's plain name, the bytes of a value if it is a float, and otherwise 0."""
    held: int = 0
    """The bytes that it takes whichever of its columns are used."""


def extent_of(name: str, path: Path) -> Extent:
    """Empty for a pipe, short text, a format that does not say, and a faulty file, which is left to its reader."""
    store = store_of(path)
    with reaching(name), suppress(OSError, InputError):
        if not (is_file := store.is_file(path)) and not store.is_dir(path):
            return Extent()
        start = start_of(path, _SAMPLE) if is_file else b""
        kind = by_start(start) if is_file else "Parquet"
        if kind == "Parquet":
            return _of_parquet(name, path)
        if kind in (None, "JSON") and not any(re.match(mark, start) for mark in UNPACKERS):
            return _of_text(path, start, is_json=kind == "JSON")
    return Extent()


def _of_parquet(name: str, path: Path) -> Extent:
    pieces = parquet_pieces(name, path)
    kinds = {plain(".".join(at)): kind for piece in pieces[:1] for at, kind in piece.fields.items()}
    floats = {column: kind.byte_width if pa.types.is_floating(kind) else 0 for column, kind in kinds.items()}
    implied = {plain(column): 0 for piece in pieces[:1] for column in piece.implied}
    return Extent(sum(piece.rows for piece in pieces), implied | floats)


def _of_text(path: Path, start: bytes, *, is_json: bool) -> Extent:
    store, samples = store_of(path), [start]
    if (size := store.size(path)) <= _WORTH_SAMPLING:
        return Extent()
    with store.open(path) as file:  # Ids that count up make the first lines the shortest.
        for at in (size // 4, size // 2, size * 3 // 4, size - _SAMPLE):
            file.seek(at)
            samples.append(file.read(_SAMPLE))
    rows = min(size * _rows_in(sample, is_json=is_json) // _SAMPLE for sample in samples)
    first, second, *_ = [*start.decode(errors="replace").split("\n", 2), ""]
    if is_json:  # Its long text is kept on disk.
        return Extent(rows, {plain(key): 8 for key in re.findall(rf'"(\w+)":\s*{_DECIMAL}', first)})
    cells = zip(re.split("[,;\t|]", first), re.split("[,;\t|]", second), strict=False)
    # Every column is parsed, and the longest decimals shrink to a third.
    return Extent(rows, {plain(column): 8 * bool(re.match(_DECIMAL, cell)) for column, cell in cells}, size // 4)


def _rows_in(sample: bytes, *, is_json: bool) -> int:
    """0 unless each line is a row: a quoted field or a JSON record may span many."""
    lines = [line for line in map(bytes.strip, sample.split(b"\n")[1:-1]) if line]
    if is_json:
        return len(lines) * all(line[:1] == b"{" and line.endswith((b"}", b"},")) for line in lines)
    return 0 if b'"' in sample and any(line.count(b'"') % 2 for line in lines) else len(lines)
