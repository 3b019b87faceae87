"""Columns with no role that cannot be passed over, since they say which rows count and how much."""

import re
from collections.abc import Collection, Iterator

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


def refuse_training_rows(source: Source, rows: Ints | None = None) -> None:
    """Among some rows or all."""
    table = source.table
    for at in source.spare():
        name = table.plain_names[at]
        if not (name in _FLAGS or _SPLIT.fullmatch(name)) or pa.types.is_nested(table.column(at).type):
            continue
        values = as_text(pc.unique(table.column(at) if rows is None else table.column(at).take(rows))[:1000])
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


def _parts(source: Source, role: str, rows: Ints | None) -> Iterator[tuple[int, list[int]]]:
    """Each unused column that is named as a role's would be and has several values, with the rows of each."""
    for at in source.called(*_PART_NAMES[role]) if source.setting(role) is None else ():
        if not pa.types.is_nested((column := source.table.column(at)).type):
            counts = pc.value_counts(column if rows is None else column.take(rows)).field("counts")
            if 1 < len(counts) <= MAX_MODELS:
                yield at, counts.to_pylist()


def refuse_stacked_models(source: Source, rows: Ints | None) -> None:
    """Equally many rows of each tell a long table from a column such as a car's model."""
    for at, counts in _parts(source, "model", rows) if source.part == "model" else ():
        if len(set(counts)) == 1 and counts[0] > 1:
            use, leave = (advised(columns={"model": name}) for name in (source.table.names[at], NO_COLUMN))
            raise source.table.error(
                f"{source.table.title(at)} has {len(counts)} values with equally many rows, so the file may hold "
                f"several models. Set {use} to compare them, or {leave} to take all its rows as one model’s."
            )


def pooled_test_sets(source: Source, rows: Ints | None, sliced: Collection[str]) -> Iterator[Note]:
    for _, counts in _parts(source, "dataset", rows) if "dataset" not in map(plain, sliced) else ():
        text = (
            f"The rows are pooled, though a column named dataset has {len(counts)} values. If those are different "
            "test sets, set columns: {dataset: dataset} to measure each on its own."
        )
        yield Note(code="test_sets_pooled", text=text)
