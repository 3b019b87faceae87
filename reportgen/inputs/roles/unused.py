"""Columns with no role that cannot be passed over, since they say which rows count and how much."""

import re
from collections.abc import Collection, Iterator, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Ints
from reportgen.config.advice import advised
from reportgen.config.schema import MAX_MODELS, NO_COLUMN
from reportgen.inputs.columns.labels import identity
from reportgen.inputs.roles.source import Source, Sources
from reportgen.inputs.table import as_text, plain
from reportgen.results import Note
from reportgen.wording import quoted

Values = dict[int, dict[str, int]]
"""For each unused column whose name says that it may matter, its first values and the rows of each."""

_SPLIT = re.compile(
    r"([\w.]+[_.])?(data)?(split|set|subset|partition|phase|stage|mode|fold|sample|usage|type|group|train_?test)s?"
    r"(_?name|_?type)?"
)
_FLAGS = {"is_train": "1", "is_training": "1", "is_test": "0", "is_val": "0", "is_valid": "0", "is_validation": "0"}
"""Columns of true and false, and the value that marks a training row."""
_PART_NAMES = {"model": ("model", "model_name", "method"), "dataset": ("dataset",)}
_ENDING = r"(_?(set|data)|_.+|\d+)?"
_TRAINING = re.compile(rf"train(ing|_?val)?{_ENDING}")
_HELD_OUT = re.compile(rf"(test(ing)?|hold_?out|held_?out|eval(uation)?|val(id(ation|ate)?)?|dev){_ENDING}")


def weight_columns(source: Source) -> list[int]:
    """Not a plain "weight", which may be kilograms."""
    return source.called("sample_weight", "sample_weights", "sampleweight")


def refuse_unused_weights(sources: Sources) -> None:
    """One file's weights serve the whole test set, while a validation file has its own."""
    unsettled = sources.test_set if all(each.setting("weight") is None for each in sources.test_set) else []
    for source in [*unsettled, *(each for each in sources.validation.values() if each.setting("weight") is None)]:
        for at in weight_columns(source):
            use, leave = (source.naming(weight=name) for name in (source.table.names[at], NO_COLUMN))
            raise source.table.error(
                f"{source.table.title(at)} may hold the rows’ weights, which would change every result. "
                f"Set {use} to weight the rows, or {leave} to count each alike."
            )


def telling_columns(source: Source) -> list[int]:
    parts = [name for role, names in _PART_NAMES.items() if source.setting(role) is None for name in names]
    names = source.table.plain_names
    return [at for at in source.spare() if _may_split(names[at]) or names[at] in parts]


def telling_values(source: Source, rows: Ints | None = None) -> Values:
    """Among some rows or all."""
    found = Values()
    for at in telling_columns(source):
        if not pa.types.is_nested((column := source.table.column(at)).type):
            counted = pc.value_counts(column if rows is None else column.take(rows))[:1000]
            found[at] = dict(zip(as_text(counted.field("values")), counted.field("counts").to_pylist(), strict=True))
    return found


def _may_split(name: str) -> bool:
    return name in _FLAGS or bool(_SPLIT.fullmatch(name))


def review_unused(files: Mapping[Source, Values], sliced: Collection[str]) -> list[Note]:
    for source, values in files.items():
        refuse_training_rows(source, values)
        _refuse_stacked_models(source, values)
    sets = (len(counts) for source, values in files.items() for _, counts in _parts(source, "dataset", values))
    if "dataset" in map(plain, sliced) or not (number := next(sets, 0)):
        return []
    text = (
        f"The rows are pooled, though a column named dataset has {number} values. If those are different "
        "test sets, set columns: {dataset: dataset} to measure each on its own."
    )
    return [Note(code="test_sets_pooled", text=text)]


def refuse_training_rows(source: Source, found: Values | None = None) -> None:
    table = source.table
    for at, values in (telling_values(source) if found is None else found).items():
        if not _may_split(name := table.plain_names[at]):
            continue
        if name in _FLAGS:
            training = [value for value in values if identity(value) == _FLAGS[name]]
            held_out = [value for value in values if identity(value) in ("0", "1") and value not in training]
        else:
            training, held_out = ([v for v in values if kind.fullmatch(plain(v))] for kind in (_TRAINING, _HELD_OUT))
        if training and held_out:
            # The test rows for the test set, and any others for a validation file.
            meant = [value for value in held_out if plain(value).startswith("test") != (source.part == "validation")]
            where = {table.names[at]: meant if len(meant) > 1 else (meant or held_out)[0]}
            advice = source.own_setting(where=where) if source.part == "validation" else advised(where=where)
            raise table.error(
                f"{table.title(at)} holds both {quoted(training[0])} and {quoted((meant or held_out)[0])}, and "
                f"training rows would flatter a model. Pick the rows to use with {advice}, which takes a list too."
            )


def _parts(source: Source, role: str, values: Values) -> Iterator[tuple[int, list[int]]]:
    """Each unused column that is named as a role's would be and has several values, with the rows of each."""
    for at, counts in values.items() if source.setting(role) is None else ():
        if source.table.plain_names[at] in _PART_NAMES[role] and 1 < len(counts) <= MAX_MODELS:
            yield at, list(counts.values())


def _refuse_stacked_models(source: Source, values: Values) -> None:
    """Equally many rows of each tell a long table from a column such as a car's model."""
    for at, counts in _parts(source, "model", values) if source.part == "model" else ():
        if len(set(counts)) == 1 and counts[0] > 1:
            use, leave = (advised(columns={"model": name}) for name in (source.table.names[at], NO_COLUMN))
            raise source.table.error(
                f"{source.table.title(at)} has {len(counts)} values with equally many rows, so the file may hold "
                f"several models. Set {use} to compare them, or {leave} to take all its rows as one model’s."
            )
