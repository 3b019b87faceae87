"""What is kept of a binary model's scores for drawing, once its rows are gone."""

from dataclasses import dataclass

import numpy as np

from reportgen.metrics import curves
from reportgen.metrics.arrays import Floats
from reportgen.metrics.binary import BinaryCase
from reportgen.metrics.curves import Curve
from reportgen.metrics.scores import Scale
from reportgen.metrics.tally import Counts

_BARS = 25


@dataclass(frozen=True, eq=False)
class ScoreSketch:
    scale: Scale
    distinct: int
    sweep: Counts
    edges: Floats
    """Of the histogram, in oriented scores."""
    bars: tuple[Floats, Floats]
    """The share of the positives and of the negatives between the edges."""
    least_probability: float
    """The least that is given to the true class."""
    roc: Curve | None = None
    precision_recall: Curve | None = None
    of_negatives: Curve | None = None


def sketch_scores(case: BinaryCase, *, negatives_too: bool) -> ScoreSketch:
    tally, edges = case.tally, _edges(case)
    both = bool(tally.positives and tally.negatives)
    return ScoreSketch(
        case.scale,
        len(tally.thresholds),
        curves.sweep(tally),
        edges,
        curves.histogram(tally, edges),
        1.0 if case.scale.kind == "raw" else float(case.probability_of_truth.min()),
        curves.roc(tally.merged).thinned() if both else None,
        curves.precision_recall(tally.merged).thinned() if both else None,
        curves.precision_recall(tally.swapped()).thinned() if both and negatives_too else None,
    )


def _edges(case: BinaryCase) -> Floats:
    if case.scale.kind == "probability":
        return np.linspace(0, 1, _BARS + 1) - case.scale.lower
    # A few outliers would otherwise squeeze every row into one bar.
    thresholds = case.tally.thresholds
    tail = len(thresholds) // 200
    low, high = float(thresholds[-1 - tail]), float(thresholds[tail])
    if low == high:
        low, high = low - 0.5 - abs(low) / 1e6, high + 0.5 + abs(high) / 1e6
    steps = np.linspace(0, 1, _BARS + 1)
    return low * (1 - steps) + high * steps
