"""What is kept of a binary model's scores for drawing, once its rows are gone."""

from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.kernels import calibration, curves
from reportgen.kernels.curves import Curve
from reportgen.kernels.ranking import Counts
from reportgen.kernels.scale import Scale
from reportgen.stats.intervals import Value, interval
from reportgen.tasks.binary.metrics import BinaryCase, binary_metrics

_BARS = 25
_TOPS = (0.01, 0.05, 0.1)
_STOPS = np.arange(101) / 100


@dataclass(frozen=True, eq=False)
class Calibration:
    predicted: Floats
    observed: list[Value]
    net_benefit: Floats


@dataclass(frozen=True, eq=False)
class ScoreSummary:
    scale: Scale
    distinct: int
    sweep: Counts
    stops: tuple[Floats, Floats, Floats]
    """101 even thresholds in the scores' own units, with the exact true and false positives at each."""
    edges: Floats
    """Of the histogram, in oriented scores."""
    bars: tuple[Floats, Floats]
    """The share of the positives and of the negatives between the edges."""
    clipped: int
    """The rows whose true class has a probability so near 0 that log loss clips it."""
    # The rest need both classes.
    roc: Curve | None = None
    precision_recall: Curve | None = None
    of_negatives: Curve | None = None
    gain: Curve | None = None
    top_shares: dict[str, float] = field(default_factory=dict)
    calibration: Calibration | None = None


def summarise_scores(case: BinaryCase, confidence: float, *, negatives_too: bool) -> ScoreSummary:
    ranking, tally, scale, edges = case.ranking, case.tally, case.scale, _edges(case)
    low, high = sorted(scale.orient(edges[[0, -1]]))
    # Rounded, so that the counts are exactly those of the threshold that a reader sees.
    stops = np.array([float(f"{stop:.4g}") for stop in low * (1 - _STOPS) + high * _STOPS])
    summary = ScoreSummary(
        scale,
        int(np.count_nonzero(ranking.new_score)),
        curves.sweep(ranking, tally),
        (stops, *ranking.flagged_at(scale.orient(stops))),
        edges,
        curves.histogram(ranking, edges),
        0 if scale.kind == "raw" else _clipped(case),
    )
    if not (tally.positives and tally.negatives):
        return summary
    gain = curves.gain(tally)
    return replace(
        summary,
        roc=curves.roc(tally).thinned(),
        precision_recall=curves.precision_recall(tally).thinned(),
        of_negatives=_of_negatives(case) if negatives_too else None,
        gain=gain.thinned(60),
        top_shares={f"{top:g}": float(np.interp(top, gain.x, gain.y)) for top in _TOPS},
        calibration=None if scale.kind == "raw" else _calibration(case, confidence),
    )


def _clipped(case: BinaryCase) -> int:
    lowest, highest = case.scale.probabilities(case.tally.thresholds[[-1, 0]])
    if min(lowest, 1 - highest) >= calibration.EPSILON:
        return 0
    return int(np.count_nonzero(case.probability_of_truth() < calibration.EPSILON))


def _of_negatives(case: BinaryCase) -> Curve:
    return curves.precision_recall(case.ranking.merged(of_negatives=True).swapped()).thinned()


def _calibration(case: BinaryCase, confidence: float) -> Calibration:
    shares = calibration.observed_shares(case.bins, case.size)
    tp, fp = case.ranking.flagged_at(case.scale.scores(calibration.DECISION_POINTS))
    return Calibration(
        case.bins.predicted,
        [interval(share, binary_metrics()["precision"], confidence) for share in shares],
        calibration.net_benefit(tp / case.sample.weight, fp / case.sample.weight),
    )


def _edges(case: BinaryCase) -> Floats:
    if case.scale.kind == "probability":
        return np.linspace(0, 1, _BARS + 1) - case.scale.lower
    # A few outliers would otherwise squeeze every row into one bar.
    tail = case.sample.rows // 200
    highest, high, low, lowest = case.ranking.scores[[0, tail, -1 - tail, -1]].tolist()
    low, high = (low, high) if low < high else (lowest, highest)
    low, high = max(low, -1e300), min(high, 1e300)
    if low >= high:
        low, high = low - 0.5 - abs(low) / 1e6, high + 0.5 + abs(high) / 1e6
    steps = np.linspace(0, 1, _BARS + 1)
    return low * (1 - steps) + high * steps
