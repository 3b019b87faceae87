"""CSV, TSV and whitespace-separated text.

pyarrow parses fields as text wherever converting them early could change an id or a label. The csv
module reads the first rows, and reads on only to find the line of a fault.
"""

import csv
import io
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from threading import Lock
from typing import Any

import pyarrow as pa
import pyarrow.csv as arrow_csv

from reportgen.errors import InputError
from reportgen.inputs.columns.ids import ascends
from reportgen.inputs.formats import grid
from reportgen.inputs.formats.packing import decode, start_of
from reportgen.inputs.table import Column, Table, is_text, plain
from reportgen.wording import count, quoted

MAX_COLUMNS = 50_000

_FIELD_LIMIT = Lock()
_SEPARATORS = "\t;|, "
_HEAD_BYTES = 1 << 21
_LONGEST_ROW = 16_000_000
_DECIMAL_COMMA = re.compile(r"-?[\d.]+,(\d\d?|\d{4,})")
_LONG_DECIMAL = re.compile(r"-?\d\.\d{6,}(e[+-]?\d+)?|-?\d{1,6}\.\d{9,}", re.ASCII)
_PLAIN_INTEGER = re.compile(r"0|[1-9]\d{0,17}", re.ASCII)
_QUOTE_ADVICE = "a quote opens here and does not close where its field ends. Close it, or double it."


@dataclass(frozen=True)
class _Text:
    name: str
    source: Path | bytes
    """The file itself, which is parsed as it is read, unless its text had to be changed."""
    separator: str

    def open(self, line: int = 1) -> Any:
        stream = pa.OSFile(os.fsencode(self.source)) if isinstance(self.source, Path) else pa.BufferReader(self.source)
        if line > 1:
            lines = io.TextIOWrapper(stream, "latin-1", newline="")  # One character a byte.
            offset = sum(map(len, islice(lines, line - 1)))
            lines.detach()
            stream.seek(offset)
        return stream

    def read(self, size: int | None = None, *, line: int = 1) -> bytes:
        with self.open(line) as stream:
            return bytes(stream.read(size))

    def holds(self, character: bytes) -> bool:
        with self.open() as stream:
            return any(character in block for block in iter(lambda: stream.read(1 << 18), b""))

    @cached_property
    def quotes(self) -> bool:
        return self.holds(b'"')

    def records(self, *, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each non-empty row, with the line that it starts on."""
        lines = io.TextIOWrapper(self.open(), "utf-8", errors="replace", newline="")
        reader = csv.reader(lines, delimiter=self.separator, strict=strict)
        line = 1
        try:
            while (row := _next_row(reader)) is not None:
                if "".join(row).strip():
                    yield line, row
                line = reader.line_num + 1
        except csv.Error:
            raise InputError(f"{self.name}, line {line}: {_QUOTE_ADVICE}") from None


def _next_row(reader: Iterator[list[str]]) -> list[str] | None:
    """The csv module's limit on a field is a global, and too low for a column of documents."""
    with _FIELD_LIMIT:
        usual = csv.field_size_limit(_LONGEST_ROW)
        try:
            return next(reader, None)
        finally:
            csv.field_size_limit(usual)


def read_delimited(name: str, path: Path, encoding: str, known: frozenset[str]) -> Table:
    def read() -> _Text:
        """The text is not kept, and is read again if a line has to be found."""
        source: Path | bytes = path
        start = start_of(path, _HEAD_BYTES)
        if encoding != "utf-8" or not start.isascii():  # Otherwise Arrow checks the rest as it parses.
            source = decode(name, path.read_bytes(), encoding).encode(errors="replace")
            start = source[:_HEAD_BYTES]
        if b"\0" in start[:4]:
            raise InputError(f"{name}: this is not {encoding} text. Save the file as UTF-8, or set `encoding`.")
        return _with_doubled_quotes(_tidied(_Text(name, source, _separator(name, start, known))))

    text = read()
    head = list(islice(text.records(), grid.HEAD_ROWS))
    if not head:
        raise InputError(f"{name}: the file is empty. Check that the export finished.")
    start = grid.first_row([row for _, row in head], known)
    head = head[start:]
    first_line, first = head[0][0], _first_row(text, head)
    if len(first) > MAX_COLUMNS:
        raise InputError(f"{name}: there are over {MAX_COLUMNS:,} columns, which is the limit. Save fewer.")
    body = _parse(text, first, head[1:]) if len(head) > 1 else [pa.chunked_array([], pa.string())] * len(first)
    rows = [first, *(row for _, row in head[1:] if len(row) == len(first))]  # Arrow skips a lone byte-order mark.
    table = grid.table_of(
        name, rows, body, known, lambda row: f"line {next(islice(read().records(), start + row, None))[0]}"
    )
    table.decimal_commas = text.separator == ";" or any(map(_DECIMAL_COMMA.fullmatch, chain.from_iterable(rows)))
    header = len(body[0]) + 1 - table.rows
    if len(first) == 1 and text.read().count(b"\n") > first_line + len(body[0]):
        table.gaps = lambda: _gaps(read().read(line=first_line), header)
    return table


def _gaps(content: bytes, header: int) -> list[int]:
    """Writers save a missing value as an empty line, or as an empty pair of quotes."""
    lines = content.rstrip().replace(b"\r\r", b"\r").splitlines()
    empty = [number for number, line in enumerate(lines) if line.strip() in (b"", b'""')]
    return [number - header - earlier for earlier, number in enumerate(empty)]


def _separator(name: str, content: bytes, known: frozenset[str]) -> str:
    """The separator that splits out the most known names, and then the one that splits the rows evenly."""
    lines = b"\n".join(re.split(rb"\r\n?|\n", content, maxsplit=grid.HEAD_ROWS)[: grid.HEAD_ROWS]) + b"\n"

    def fitness(separator: str) -> tuple[float, ...]:
        head = [row for _, row in _with_doubled_quotes(_tidied(_Text(name, lines, separator))).records()]
        if not head:
            return ()
        width, header = grid.usual_width(head), grid.known_header(head, known)
        names = [] if header is None else head[header]
        below = head[header or 0 :]
        even = sum(len(row) == width for row in below) / len(below) > 0.5
        fits = even and width - len(names) in (0, 1)
        found = sum(plain(cell) in known for cell in names) * (2 if fits else width > 1)
        return found, len(names) == width, even and width > 1

    absent = [separator for separator in _SEPARATORS if separator.encode() not in lines]
    return max((separator for separator in _SEPARATORS if separator not in absent[1:]), key=fitness)


def _tidied(text: _Text) -> _Text:
    """Without the padding that aligns columns, or that hides a field's opening quote."""
    start, separator = text.read(_HEAD_BYTES), text.separator.encode()
    if start[:2] == b"# ":  # NumPy writes its header as a comment.
        text = replace(text, source=text.read()[2:])
    if separator == b" ":
        content = text.read().replace(b"\t", b" ")
        while b"  " in content:
            content = content.replace(b"  ", b" ")
        for end in (b"\n", b"\r"):
            content = content.replace(b" " + end, end).replace(end + b" ", end)
        return replace(text, source=content.strip(b" "))
    if separator + b' "' in start and separator + b'"' not in start:
        return replace(text, source=text.read().replace(separator + b' "', separator + b'"'))
    return text


def _with_doubled_quotes(text: _Text) -> _Text:
    """Spark and R write a quote within quotes as \\". That reading is taken only where the usual one does not fit."""
    if not (text.quotes and text.holds(b"\\") and b'\\"' in (content := text.read())):
        return text
    inner = b"[^%b\r\n]" % text.separator.encode()
    # Every field that starts with a quote ends with one, and no other field holds an escaped quote.
    well_quoted = re.compile(rb'(?:[^"]++|(?<!%b)"(?:[^"]++|"")*+"(?!%b)|(?<=%b)(?<!\\)")*+' % (inner, inner, inner))
    if well_quoted.fullmatch(content):
        return text
    doubled = re.sub(rb'\\([\\"])', lambda found: b'""' if found[1] == b'"' else found[0], content)
    return replace(text, source=doubled) if well_quoted.fullmatch(doubled) else text


def _first_row(text: _Text, head: list[tuple[int, list[str]]]) -> list[str]:
    """The table's first row, with a blank name for a column that its writer leaves out of the header."""
    first, below = head[0][1], [row for _, row in head[1:]]
    if below and all(len(row) == len(first) + 1 for row in below):
        if not any(row[-1].strip() for row in below):
            return [*first, ""]
        r_row_names = all(text.read(1, line=line) == b'"' for line, _ in head[:2])
        numbered = text.separator == " " and all(row[0] == str(number) for number, row in enumerate(below, 1))
        if numbered or (r_row_names and len({row[0] for row in below}) == len(below) and text.separator != ","):
            return ["", *first]
    return first


def _parse(text: _Text, first: list[str], head: list[tuple[int, list[str]]]) -> list[Column]:
    line, width, quotes = head[0][0], len(first), text.quotes
    sampled = [row for _, row in head[:40] if len(row) == width]
    types = [_quick_type(name, [row[at] for row in sampled]) for at, name in enumerate(first)]
    # Small blocks stay in the processor's cache, but no row may be longer than one.
    columns = _read_columns(text, line, types, quotes, 1 << 20)
    if columns is None or not all(ascends(column) for column in columns if column.type == pa.int64()):
        columns = _read_columns(text, line, [pa.string()] * width, quotes, _LONGEST_ROW)
    if columns is None:
        decode(text.name, text.read(), "utf-8")
        _check_rows(text, line, width)
        raise InputError(f"{text.name}: a row is over {_LONGEST_ROW:,} bytes long. Is this a table?")
    # An unclosed quote swallows the rows below it into one field.
    if quotes and any(_spans_lines(column) for column in columns if is_text(column)):
        _check_rows(text, line, width)
    # In one piece, numbers become NumPy's with no copy, and the next file is parsed into the memory of their parts.
    columns = grid.without_empty_rows(columns)
    return [pa.chunked_array([each.combine_chunks()]) if each.type == pa.float64() else each for each in columns]


def _quick_type(name: str, cells: list[str]) -> Any:
    """Long decimals are never labels, and ids that only count up cannot hold both 7 and 007. The rest stay text."""
    if sum(bool(_LONG_DECIMAL.fullmatch(cell)) for cell in cells) > 30:
        return pa.float64()
    whole = plain(name) == "id" and len(cells) > 30 and all(map(_PLAIN_INTEGER.fullmatch, cells))
    return pa.int64() if whole and cells == sorted(cells, key=int) else pa.string()


def _read_columns(text: _Text, line: int, kinds: list[Any], quotes: bool, block: int) -> list[Column] | None:
    types = {str(at): kind for at, kind in enumerate(kinds)}
    try:
        columns: list[Column] = arrow_csv.read_csv(
            text.open(line),
            arrow_csv.ReadOptions(column_names=list(types), block_size=max(block, 4096 * len(types))),
            arrow_csv.ParseOptions(
                delimiter=text.separator,
                newlines_in_values=quotes,
                invalid_row_handler=lambda row: "error" if row.text.replace(text.separator, "").strip() else "skip",
            ),
            arrow_csv.ConvertOptions(column_types=types, null_values=[""]),
        ).columns
    except pa.ArrowInvalid:
        return None
    return columns


def _spans_lines(column: Column) -> bool:
    characters = (chunk.buffers()[2].to_pybytes() for chunk in column.chunks if len(chunk))
    return any(b"\n" in each or b"\r" in each for each in characters)


def _check_rows(text: _Text, first_line: int, width: int) -> None:
    body = _Text(text.name, b"\n" * (first_line - 1) + text.read(line=first_line), text.separator)
    for line, row in body.records(strict=True):
        if len(row) != width:
            advice = "Quote any text that holds the separator." if len(row) > width else "Complete or remove the row."
            raise InputError(
                f"{text.name}, line {line}: {quoted(text.separator.join(row))} has {count(len(row), 'field')}, "
                f"but the table has {width}. {advice}"
            )
