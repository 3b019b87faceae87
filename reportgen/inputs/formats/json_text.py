"""JSON and JSON Lines: records, columns, or a bare list."""

import json
import re
from itertools import chain
from typing import Any

import pyarrow as pa

from reportgen.errors import InputError
from reportgen.inputs.table import Table, column_of, plain

_LARGE = 1 << 20
_SPACE = re.compile(r"\s*")


def read_json(name: str, text: str, known: frozenset[str]) -> Table:
    if len(text) > _LARGE and (regular := _regular_lines(text)):
        return Table.of(
            name, regular.column_names, regular.columns, place=lambda row: _line(text, _values(name, text)[1][row])
        )
    values, starts = _values(name, text)
    if len(values) == 1 and isinstance(values[0], list | dict):
        return _document(name, values[0], known)
    table = _records(name, values)
    table.place = lambda row: _line(text, starts[row])
    return table


def _line(text: str, position: int) -> str:
    return f"line {text.count(chr(10), 0, position) + 1}"


def _regular_lines(text: str) -> Any:
    """JSON Lines by Arrow, at ten times the speed. None unless every line fits the kinds of the first ones."""
    import pyarrow.json

    try:
        first = [json.loads(line) for line in text[: text.rfind("\n", 0, _LARGE // 8)].split("\n")]
        kinds = pa.array(first).type
        # An object's keys may differ on every line, and Arrow would make a column of each.
        schema = pa.schema([field for field in kinds if "struct" not in str(field.type)])
        options = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
        return pyarrow.json.read_json(pa.BufferReader(text.encode(errors="replace")), parse_options=options)
    except (pa.ArrowException, ValueError, TypeError, OverflowError, RecursionError):
        return None


def _values(name: str, text: str) -> tuple[list[Any], list[int]]:
    """Every top-level value and where it starts, so that the file's extension need not say how many there are."""
    values, starts, position = [], [], 0
    decode = json.JSONDecoder().raw_decode
    try:
        while (space := _SPACE.match(text, position)) and (position := space.end()) < len(text):
            starts.append(position)
            value, position = decode(text, position)
            values.append(value)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: this is not valid JSON ({error.msg}). Fix it.") from None
    except (RecursionError, ValueError):
        raise InputError(f"{name}: the JSON nests too deeply or holds an endless number. Is this a table?") from None
    return values, starts


def _document(name: str, value: list[Any] | dict[str, Any], known: frozenset[str]) -> Table:
    if isinstance(value, list):
        return _records(name, value)
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):  # pandas' "split"
        names = [str(column) for column in value["columns"]]
        if all(isinstance(row, list) and len(row) == len(names) for row in value["data"]):
            index = value.get("index")
            has_index = isinstance(index, list) and len(index) == len(value["data"])
            columns = [list(column) for column in zip(*value["data"], strict=True)]
            return _columns(name, ({"": index} if has_index else {}) | dict(zip(names, columns, strict=False)))
    lists = {key: item for key, item in value.items() if isinstance(item, list) and item}
    wrapped = [item for item in lists.values() if isinstance(item[0], dict)]
    if len(wrapped) == 1:
        return _records(name, wrapped[0])
    if lists:
        return _columns(name, lists)
    keyed_by_row = len(value) > 1 and not any(plain(key) in known for key in value)
    row_key = "" if list(value) == [str(number) for number in range(len(value))] else "id"
    if keyed_by_row and not any(isinstance(item, dict) for item in value.values()):
        return _columns(name, {row_key: list(value), "value": list(value.values())})
    if value and all(isinstance(item, dict) for item in value.values()):  # pandas' "index", or its default by column
        if keyed_by_row and any(plain(key) in known for key in next(iter(value.values()))):
            return _records(name, [{row_key: key} | record for key, record in value.items()])
        index = list(dict.fromkeys(chain.from_iterable(value.values())))
        if len(index) * len(value) <= 2 * sum(map(len, value.values())):
            return _columns(name, {"": index} | {key: list(map(item.get, index)) for key, item in value.items()})
    return _records(name, [value])


def _columns(name: str, columns: dict[str, Any]) -> Table:
    lengths = sorted({len(column) for column in columns.values()})
    if len(lengths) > 1:
        raise InputError(f"{name}: its lists have {lengths[0]:,} to {lengths[-1]:,} entries. Give each one a row.")
    return Table.of(name, list(columns), [column_of(column) for column in columns.values()], place=_entry)


def _records(name: str, records: list[Any]) -> Table:
    if not all(isinstance(record, dict) for record in records):
        return Table.of(name, [""], [column_of(records)], place=_entry)
    keys = list(dict.fromkeys(chain.from_iterable(records)))
    return Table(name, keys, len(records), lambda at: column_of([row.get(keys[at]) for row in records]), _entry)


def _entry(row: int) -> str:
    return f"entry {row + 1}"
