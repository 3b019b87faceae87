"""Reading the truth and predictions of a regression task."""

import numpy as np

from reportgen.arrays import Floats
from reportgen.inputs.assemble import assemble
from reportgen.inputs.columns.numbers import numbers
from reportgen.inputs.dataset import Dataset, Output
from reportgen.inputs.roles.source import Source, Sources

LARGEST = 1e50

# One file may hold the truth in single precision, or to seven digits, and another in full.
_AGREEMENT = 1e-6


def read_regression(sources: Sources) -> Dataset:
    sources = sources.map(_with_prediction, truth=False)
    truths = sources.read_truths(lambda source: _values(source, "label"))
    outputs = {source: Output(None, _values(source, "prediction")) for source in sources.runs}
    return assemble(sources, truths, outputs, _AGREEMENT)


def _values(source: Source, role: str) -> Floats:
    values = numbers(source.table, source.roles[role][0]).astype(np.float64, copy=False)
    if max(-values.min(), values.max()) > LARGEST:
        row = int(np.argmax(np.abs(values) > LARGEST))
        raise source.table.error(f"{values[row]:g} is beyond ±{LARGEST:g}, which is the limit. Fix or rescale it.", row)
    return values


def _with_prediction(source: Source) -> Source:
    """A column with a score's name will do too."""
    source = source if "score" in source.roles else source.with_prediction()
    if "prediction" in source.roles:
        return source
    if len(scores := source.with_usual("score").roles.get("score", ())) != 1:
        raise source.lacks("the predictions", "prediction")
    return source.with_role("prediction", *scores, in_place_of="score")
