"""Finding a score for each class: in columns named after the classes, in lists, or in an array."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats
from reportgen.config.schema import MAX_CLASSES
from reportgen.errors import InputError
from reportgen.inputs.columns.labels import Classes, as_number, identity, usual_pair
from reportgen.inputs.columns.numbers import holds_lists, looks_numeric, matrix, numbers
from reportgen.inputs.roles.source import EVERY_USUAL_NAME, LESSER_NAMES, USUAL_NAMES, Source
from reportgen.inputs.table import Table, plain
from reportgen.kernels.scale import are_probabilities
from reportgen.wording import count, listing, quoted

_PREFIXED = re.compile(
    r"\W?(prediction[_ ]score|probability|prediction|proba|prob|pred|score|logits?|p)((?-i:[^a-z]).*)",
    re.IGNORECASE | re.DOTALL,
)
_SUFFIXED = re.compile(r"(.+?)[_ .-](probability|proba|prob|score)", re.IGNORECASE)
_LIST_THEM = "List the classes in the scores' order, with `classes: [LABEL, ...]`."
BY_CLASS = {"CLASS": "COLUMN"}
"""For advice on naming a column for each class."""


@dataclass(frozen=True, eq=False)
class ClassScores:
    table: Table
    columns: Sequence[int]
    """One for each class, or a single column of lists."""
    names: Sequence[str] | None
    """The class of each score, or None where the file does not say."""

    @property
    def width(self) -> int:
        if len(self.columns) > 1 or not holds_lists(column := self.table.column(self.columns[0])):
            return len(self.columns)
        first = column[0].as_py() or []
        return len(first.strip("[] \r\n").replace(",", " ").split() if isinstance(first, str) else first)

    def add_up(self) -> bool:
        return len(self.columns) == 1 or _add_up(self.table, self.columns)

    @cached_property
    def values(self) -> Floats:
        """Rows by classes."""
        if len(self.columns) == 1 and holds_lists(self.table.column(self.columns[0])):
            return matrix(self.table, self.columns[0])
        return np.stack([numbers(self.table, at) for at in self.columns]).T

    def classes(self, present: Classes, stated: list[str] | None) -> Sequence[str]:
        """The class of each score. Entries with no name are 0, 1, 2, ... unless `classes` says otherwise."""
        if self.width > MAX_CLASSES:
            raise self.table.error(
                f"it has over {MAX_CLASSES:,} scores a row, which is the limit. Save one row a case."
            )
        if self.names is not None:
            return self.names
        pair = usual_pair(present.names) if self.width == 2 else None
        names = stated or list(pair or map(str, range(self.width)))
        if len(names) != self.width:
            raise self.table.error(
                f"it has {count(self.width, 'score')} a row, but there are {len(names)} classes. {_LIST_THEM}"
            )
        known = Classes(names)
        if absent := [quoted(name) for name in present.names if known.find(name) is None]:
            raise self.table.error(
                f"its {self.width} scores a row do not say which class each is for, and the labels include "
                f"{listing(absent)}. {_LIST_THEM}"
            )
        return names


def with_class_scores(source: Source, present: Classes) -> Source:
    if (found := find_class_scores(source, present)) is None:
        return source
    by_place = all(re.fullmatch(r"(scores?_?)?\d+", source.table.plain_names[at]) for at in found.columns)
    if "score" not in source.roles and (found.names is None or by_place):
        _refuse_sorted(source, found)
    source = replace(source.with_role("score", *found.columns), class_scores=found)
    logits = source.scale is None and source.names_logits and not are_probabilities(found.values)
    return replace(source, scale="logit") if logits else source


def _refuse_sorted(source: Source, found: ClassScores) -> None:
    """A baseline that gives every row the same scores may well have them in order."""
    # Two scores may well be in order by chance, unless each row lists its own classes beside them.
    least = 2 if any(holds_lists(source.table.column(at)) for at in source.called("labels", "classes")) else 3
    if not least <= found.width <= MAX_CLASSES or len(scores := found.values) < 3:
        return

    def all_sorted(rows: Floats) -> bool:
        return bool((rows[:, :-1] >= rows[:, 1:]).all() or (rows[:, :-1] <= rows[:, 1:]).all())

    if all_sorted(scores[:100]) and all_sorted(scores) and (scores != scores[0]).any():
        name = found.table.names[found.columns[0]] if len(found.columns) == 1 else ""
        raise found.table.error(
            "the scores are sorted within every row, as in a list of the top classes, so their places do not say "
            "which class each is for. Save them in the order of the classes. Only if they already are, say so with "
            f"{source.model_setting(columns={'score': name or BY_CLASS})}."
        )


def find_class_scores(source: Source, present: Classes) -> ClassScores | None:
    table, setting = source.table, source.setting("score")
    if "score" in source.roles:
        columns = source.roles["score"]
        if isinstance(setting, dict):
            return ClassScores(source.table, columns, list(setting))
        listed = len(columns) == 1 and holds_lists(table.column(columns[0]))
        return ClassScores(source.table, columns, None) if listed else None
    if not source.finds_output or "confidence" in source.roles:
        return None
    spare = source.spare()
    usual = source.called(*USUAL_NAMES["score"], *USUAL_NAMES["prediction"], *LESSER_NAMES["score"])
    lists = [at for at in (spare if len(spare) == 1 else usual) if holds_lists(table.column(at))]
    if len(lists) > 1:
        raise source.ambiguous("score", lists)
    if lists:
        return ClassScores(source.table, lists, None)
    if len(spare) > 1 and not any(table.names):
        return (
            ClassScores(source.table, spare, None)
            if source.expects_class_scores or _add_up(source.table, spare)
            else None
        )
    by_name = {table.names[at]: at for at in spare}
    counted = [by_name[name] for name in map(str, range(len(spare))) if name in by_name]
    if len(counted) > 1 and [table.names[at] for at in counted] == list(map(str, range(len(counted)))):
        if source.likely_predictions() + usual and not (source.expects_class_scores or _add_up(source.table, counted)):
            # They are features, beside the real output.
            return _named_after_classes(replace(source, reserved=source.reserved.union(counted)), present)
        covered = Classes([table.names[at] for at in counted])
        if any(covered.find(name) is None for name in present.names):  # pandas numbered an array's columns.
            return ClassScores(source.table, counted, None)
    return None if source.sole_output is not None else _named_after_classes(source, present)


def _readings(name: str, *, suffixes: bool = False) -> list[tuple[str, str]]:
    """Each way to read a column's name as a prefix, or a suffix, and a class."""
    readings = [("", name)]
    if match := _PREFIXED.fullmatch(name):
        prefix, rest = match[1].casefold(), match[2]
        unwrapped = rest.strip().removeprefix("_class_").removeprefix("_").strip(" ()[]")
        texts = [unwrapped] if rest[0].isalnum() else dict.fromkeys([unwrapped, rest[1:]])
        readings += [(prefix, text) for text in texts]
    if suffixes and (match := _SUFFIXED.fullmatch(name)):
        readings.append((f"_{match[2].casefold()}", match[1]))
    return readings


def prefixed_names(source: Source) -> list[str]:
    """What follows a prefix such as prob_ in the names of the spare columns."""
    return list({text: None for at in source.spare() for prefix, text in _readings(source.table.names[at]) if prefix})


def _named_after_classes(source: Source, present: Classes, *, suffixes: bool = False) -> ClassScores | None:
    table = source.table
    loosely: dict[str, list[int]] = defaultdict(list)
    for number, name in enumerate(present.names):
        loosely[plain(name) if as_number(name) is None else ""].append(number)
    families: dict[str, dict[int, int]] = defaultdict(dict)
    others: dict[str, dict[int, str]] = defaultdict(dict)
    for at in source.spare():
        if not table.names[at] or (table.plain_names[at] in EVERY_USUAL_NAME and present.find(table.names[at]) is None):
            continue
        for prefix, text in _readings(table.names[at], suffixes=suffixes):
            alike = loosely.get(plain(text) or "?", [])
            place = present.find(text)
            if place is None and len(alike) == 1:
                place = alike[0]
            if place is None:
                others[prefix].setdefault(at, text)
            elif families[prefix].setdefault(place, at) != at:
                raise source.ambiguous("score", [families[prefix][place], at])
            else:
                others[prefix].pop(at, None)
                break
    if not families:  # A name such as fraud_score may be a feature's, so it counts only where nothing else does.
        scored = suffixes or source.called(*USUAL_NAMES["score"], *LESSER_NAMES["score"])
        return None if scored else _named_after_classes(source, present, suffixes=True)
    fullest = max(map(len, families.values()))
    prefixes = [prefix for prefix, family in families.items() if len(family) == fullest]
    if "" not in prefixes and len(prefixes) > 1:
        raise source.ambiguous("score", [max(families[prefix].items())[1] for prefix in prefixes])
    prefix = min(prefixes)
    named = {at: present.names[place] for place, at in families[prefix].items()}
    named |= _classes_without_rows(source, present, list(named), others[prefix])
    return ClassScores(source.table, list(named), list(named.values()))


def _classes_without_rows(source: Source, present: Classes, found: list[int], others: dict[int, str]) -> dict[int, str]:
    """Columns of the same family whose class is in no row: more whole numbers, or what brings the sum to 1."""
    if all(identity(name).lstrip("-").isdigit() for name in present.names):
        return {at: name for at, name in others.items() if name.isascii() and name.isdigit()}
    if len(found) < len(present) or _add_up(source.table, found):
        return {}
    shares = {at: name for at, name in others.items() if within_unit(source.table, at)}
    return shares if shares and _add_up(source.table, [*found, *shares]) else {}


def within_unit(table: Table, at: int) -> bool:
    try:
        return looks_numeric(table.column(at)) and are_probabilities(numbers(table, at))
    except InputError:
        return False


def _add_up(table: Table, columns: Sequence[int]) -> bool:
    numeric = all(looks_numeric(table.column(at)) for at in columns)
    return numeric and sums_to_one(np.stack([numbers(table, at)[:1000] for at in columns]).T)


def sums_to_one(scores: Floats) -> bool:
    """Allowing for probabilities that were rounded to two decimals."""
    slack = min(0.005 * scores.shape[1], 0.1) + 1e-6
    return are_probabilities(scores) and bool(np.abs(scores.sum(axis=1, dtype=np.float64) - 1).max() <= slack)
