"""Columns as labels, and labels as classes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from reportgen.arrays import Ints
from reportgen.config.job import Job
from reportgen.config.schema import MAX_CLASSES
from reportgen.errors import InputError
from reportgen.inputs.columns.numbers import matrix, with_round_thousands_joined
from reportgen.inputs.table import NUMBER, Column, Table, as_text, encode, folded, is_text, nested_fault
from reportgen.wording import listing, quoted, when

USUAL_PAIRS = (("0", "1"), ("-1", "1"), ("no", "yes"), ("neg", "pos"), ("negative", "positive"))

MISSING = ("", "NA", "N/A", "<NA>", "nan", "null", "None", "?")
"""How writers spell a missing value. Any but the blank may be a real label too."""

_WHOLE = re.compile(r"[+-]?((0|[1-9]\d{0,17})([.,]0*)?)|[+-]?\d(\.\d+)?[eE][+-]\d\d", re.ASCII)
_NUMBER = re.compile(NUMBER, re.ASCII)


def spelling(text: str) -> str:
    """A label as it is shown. Whole numbers are written one way, while 01 and 1.10 stay as typed.

    >>> [spelling(text) for text in (" +1 ", "1.0", "1.000e+00", "01", "1.10", "Yes")]
    ['1', '1', '1', '01', '1.10', 'Yes']
    """
    text = unicodedata.normalize("NFC", text).strip()
    digits = unicodedata.normalize("NFKC", text).replace("−", "-")
    if not _WHOLE.fullmatch(digits):
        return text
    if "e" in digits.lower():
        return str(int(float(digits))) if float(digits).is_integer() else text
    return str(int(re.split("[.,]", digits)[0]))


def identity(label: str) -> str:
    """What two spellings of one label share."""
    text = folded(spelling(label))
    return {"true": "1", "false": "0"}.get(text, text)


def as_number(label: str) -> float | None:
    return float(label.replace(",", ".")) if _NUMBER.fullmatch(label) else None


def natural_order(labels: Sequence[str]) -> list[str]:
    numeric = all(as_number(label) is not None for label in labels)
    return sorted(labels, key=lambda label: (as_number(label) if numeric else 0, label.casefold(), label))


@dataclass(frozen=True, eq=False)
class Labels:
    """A column's distinct values, and each row's place among them."""

    table: Table
    at: int
    values: list[str]
    codes: Ints

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.values))

    def error(self, value: int, message: str) -> InputError:
        """An error at the first row that holds one of the values."""
        return self.table.error(message, int(np.argmax(self.codes == value)))

    def likeliest_slip(self) -> int:
        """The rarest label, and of equally rare ones, one that is not of a usual pair."""
        usual = {label for pair in USUAL_PAIRS for label in pair}
        return min(range(len(self.values)), key=lambda at: (self.counts[at], identity(self.values[at]) in usual))

    def summary(self) -> str:
        commonest = np.argsort(-self.counts, kind="stable")
        counts = [when(not self.table.partial, f" ({self.counts[value]:,})") for value in commonest]
        return listing([quoted(self.values[value]) + own for value, own in zip(commonest, counts, strict=True)], most=8)


def read_labels(table: Table, at: int, if_blank: str = "Fill it in, or remove the row from every file.") -> Labels:
    if at not in table.labels:
        table.labels[at] = _encoded(table, at, if_blank)
    return Labels(table, at, *table.labels[at])


def _encoded(table: Table, at: int, if_blank: str) -> tuple[list[str], Ints]:
    column = table.column(at)
    if pa.types.is_nested(column.type):
        raise table.error(f"{table.title(at)} {nested_fault(column)}")
    if pa.types.is_floating(column.type) or pa.types.is_null(column.type):
        column = column.cast(pa.float64())
    values, codes = _single_digits(column) or encode(column)
    if len(values) > MAX_CLASSES:
        raise table.error(
            f"{table.title(at)} holds over {MAX_CLASSES:,} different values, which is the limit for classes. "
            "If they are amounts, set `task: regression`. Otherwise name another column in `columns`."
        )
    written = as_text(with_round_thousands_joined(table, values))
    places: dict[str, int] = {}
    recode = np.array([places.setdefault(spelling(value), len(places)) for value in written], dtype=np.int16)
    labels = Labels(table, at, list(places), codes.astype(np.int16) if len(places) == len(written) else recode[codes])
    if "" in places:
        found = "is empty" if is_text(column) else "has no value"
        raise labels.error(places[""], f"{table.title(at)} {found}. {if_blank}")
    if table.names[at] in places and len(table.names) > 1:
        row = int(np.argmax(labels.codes == places[table.names[at]]))
        if all(
            as_text(table.column(other)[row : row + 1])[0].strip() == name for other, name in enumerate(table.names)
        ):
            raise table.error("the header is repeated here, as when files are joined. Remove this line.", row)
    return labels.values, labels.codes


def _single_digits(column: Column) -> tuple[Column, Ints] | None:
    """A column of nothing but 0 and 1 is its own codes. As text it is read from its bytes, at a quarter of the cost."""
    if pa.types.is_integer(column.type) and not column.null_count:
        codes = column.to_numpy()
        return (pa.array([0, 1]), codes) if (codes.min(), codes.max()) == (0, 1) else None
    if not is_text(column) or set(column[:1000].to_pylist()) != {"0", "1"} or column.null_count:
        return None
    try:
        digits = np.concatenate([chunk.view(pa.uint8()).to_numpy() for chunk in column.cast(pa.binary(1)).chunks])
    except pa.ArrowInvalid:
        return None
    digits -= ord("0")
    return (pa.array(["0", "1"]), digits) if digits.max() == 1 else None


def marks_no_label(label: str) -> bool:
    """Whether a label is of a kind that often stands for none: a negative number, or a word for a missing value."""
    return (as_number(label) or 0) < 0 or label.casefold() in map(str.casefold, MISSING)


def read_one_hot(table: Table, at: int, classes: Sequence[str] | None) -> Labels:
    marks = matrix(table, at)
    if (faulty := ((marks == 1).sum(axis=1) != 1) | ((marks != 0).sum(axis=1) != 1)).any():
        raise table.error(
            "the truth must mark one class a row. For several, set `task: multilabel`.", int(faulty.argmax())
        )
    names = classes if classes and len(classes) == marks.shape[1] else range(marks.shape[1])
    present, codes = np.unique(marks.argmax(axis=1), return_inverse=True)
    return Labels(table, at, [spelling(str(names[place])) for place in present], codes)


class Classes:
    """The classes of a task, in order. A label names a class as written, or else in any case."""

    def __init__(self, names: Sequence[str] = (), *, numbered: bool = False) -> None:
        """`numbered` lets 0, 1, 2, ... stand for the classes in their order."""
        self._numbers = {str(place): place for place in range(len(names))} if numbered else {}
        self.names: list[str] = []
        self._exact: dict[str, int] = {}
        self._alike: dict[str, list[int]] = defaultdict(list)
        for name in names:
            self.add(name)

    def __len__(self) -> int:
        return len(self.names)

    def add(self, name: str) -> int:
        self._exact[spelling(name)] = place = len(self.names)
        self._alike[identity(name)].append(place)
        self.names.append(spelling(name))
        return place

    def find(self, label: str) -> int | None:
        alike = self._alike.get(identity(label), [])
        return self._exact.get(spelling(label), alike[0] if len(alike) == 1 else None)

    def encode(self, labels: Labels, advice: Callable[[list[str]], str]) -> Ints:
        """`advice` says what to do about the labels that are no class."""
        by_number = all(value in self._numbers for value in labels.values)
        places = [self._numbers[value] if by_number else self.find(value) for value in labels.values]
        if None in places:
            unknown = [value for value, place in zip(labels.values, places, strict=True) if place is None]
            strays = [value for value in unknown if value not in self._numbers] or unknown
            stray = labels.values.index(strays[0])
            raise labels.error(
                stray,
                f"{labels.table.title(labels.at)} holds {quoted(labels.values[stray])}, but the classes are "
                f"{listing([quoted(name) for name in self.names])}. {advice(strays)}",
            )
        lookup: Ints = np.array(places, dtype=np.int16)
        return labels.codes if places == list(range(len(places))) else lookup[labels.codes]


def stated_classes(job: Job) -> Classes | None:
    if not job.config.classes:
        return None
    classes = Classes(job.config.classes, numbered=all(as_number(name) is None for name in job.config.classes))
    if len(set(classes.names)) < len(classes):
        raise job.error("classes", "a class is listed twice. List each once.")
    return classes


def distinct(labels: Labels) -> list[str]:
    """The labels, less those that differ from an earlier one only in spelling."""
    first: dict[str, str] = {}
    for value in labels.values:
        first.setdefault(identity(value), value)
    return list(first.values())


def usual_pair(labels: Sequence[str]) -> tuple[str, str] | None:
    """The negative and positive label, if the labels are one or both of a pair that needs no explaining."""
    present = {identity(label): label for label in labels}
    for negative, positive in USUAL_PAIRS:
        if set(present) <= {negative, positive}:
            return present.get(negative, negative), present.get(positive, positive)
    return None
