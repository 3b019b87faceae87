"""Reading the truth and predictions of a regression task."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Floats
from reportgen.errors import InputError
from reportgen.inputs.assemble import assemble
from reportgen.inputs.columns.cells import holding
from reportgen.inputs.columns.labels import MISSING
from reportgen.inputs.columns.numbers import numbers, refuse_huge
from reportgen.inputs.dataset import Dataset, Output
from reportgen.inputs.roles.source import Source, Sources
from reportgen.inputs.table import as_text

# One file may hold the truth in single precision, or to seven digits, and another in full.
_AGREEMENT = 1e-6


def read_regression(sources: Sources) -> Dataset:
    sources = sources.map(_with_prediction, truth=False)
    truths = sources.read_truths(_truth)
    outputs = {source: Output(None, _values(source, "prediction")) for source in sources.runs}
    return assemble(sources, truths, outputs, _AGREEMENT)


def _truth(source: Source) -> Floats:
    try:
        return _values(source, "label")
    except InputError:
        table, at = source.table, source.roles["label"][0]
        if pa.types.is_nested((column := table.column(at)).type) or not (gaps := holding(column, MISSING)).any():
            raise
        written = dict.fromkeys(text.strip() for text in as_text(pc.unique(column.filter(gaps))))
        advice = f"{source.how_to_ignore(*written)} Otherwise fill it in."
        raise table.error(f"{table.title(at)} has no number. {advice}", int(gaps.argmax())) from None


def _values(source: Source, role: str) -> Floats:
    return refuse_huge(source.table, numbers(source.table, source.roles[role][0]).astype(np.float64, copy=False))


def _with_prediction(source: Source) -> Source:
    """A column with a score's name will do too."""
    source = source if "score" in source.roles else source.with_prediction()
    if "prediction" in source.roles:
        return source
    if len(scores := source.with_usual("score").roles.get("score", ())) != 1:
        raise source.lacks("the predictions", "prediction")
    return source.with_role("prediction", *scores, in_place_of="score")
