"""Reading the truth and predictions of a regression task."""

import numpy as np

from reportgen.inputs.assemble import assemble
from reportgen.inputs.columns.numbers import numbers
from reportgen.inputs.dataset import Dataset, Output
from reportgen.inputs.roles.source import Source
from reportgen.inputs.roles.sources import Sources
from reportgen.metrics.arrays import Floats

LARGEST = 1e50

# One file may hold the truth in single precision, or to seven digits, and another in full.
_AGREEMENT = 1e-6


def read_regression(sources: Sources) -> Dataset:
    truths = sources.read_truths(lambda source: _values(source, source.roles["label"][0]))
    outputs = {source: Output(None, _values(source, _prediction(source))) for source in sources.runs}
    return assemble(sources, truths, outputs, _AGREEMENT)


def _values(source: Source, at: int) -> Floats:
    values = numbers(source.table, at).astype(np.float64, copy=False)
    if max(-values.min(), values.max()) > LARGEST:
        row = int(np.argmax(np.abs(values) > LARGEST))
        raise source.table.error(
            f"{values[row]:g} is beyond ±{LARGEST:g}, which is the limit. Mend or rescale it.", row
        )
    return values


def _prediction(source: Source) -> int:
    if source.at("score") is None and source.find_prediction() is None:
        source.find("score")
    if "prediction" not in source.roles and len(source.roles.get("score", [])) == 1:
        source.roles["prediction"] = source.roles.pop("score")
    if "prediction" not in source.roles:
        raise source.lacks("the predictions", "prediction")
    return source.roles["prediction"][0]
