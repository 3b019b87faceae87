"""What is kept of a binary model's scores for drawing, once its rows are gone."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.kernels import calibration, curves
from reportgen.kernels.bands import Bands
from reportgen.kernels.curves import Curve
from reportgen.kernels.prevalence import PrecisionSteps
from reportgen.kernels.ranking import Counts, Ranking
from reportgen.kernels.scale import Scale
from reportgen.kernels.smoothing import smooth_calibration
from reportgen.stats.intervals import Value, interval
from reportgen.tasks.binary.log_axes import Sought, is_small
from reportgen.tasks.binary.metrics import BinaryCase, binary_metrics
from reportgen.tasks.binary.miscalibration import Miscalibration, miscalibration
from reportgen.tasks.binary.stops import Tried, thresholds_to_try, tried_at

_BARS = 25
_TOPS = (0.01, 0.05, 0.1)


@dataclass(frozen=True, eq=False)
class Calibration:
    predicted: Floats
    observed: list[Value]
    smooth: Curve | None
    net_benefit: Curve


@dataclass(frozen=True, eq=False)
class ClassCurves:
    """With one class as the one to find."""

    roc: Curve
    log_roc: Curve
    precision_recall: Curve
    steps: PrecisionSteps


@dataclass(frozen=True, eq=False)
class ScoreSummary:
    scale: Scale
    distinct: int
    tried: Tried
    edges: Floats
    """Of the histogram, in oriented scores."""
    bars: tuple[Floats, Floats]
    """The share of the positives and of the negatives between the edges."""
    clipped: int
    sought: Sought
    log_scores: bool
    """Whether a class is rare, and most rows' probabilities of it are small too."""
    shown: Mapping[float, float] = field(default_factory=dict)
    """The threshold in use and those of the operating points, to their shorter forms."""
    # The rest need both classes.
    of_positives: ClassCurves | None = None
    of_negatives: ClassCurves | None = None
    top_shares: dict[str, float] = field(default_factory=dict)
    miscalibration: Miscalibration | None = None
    # These are of the class that is sought.
    sweep: Counts | None = None
    gain: Curve | None = None
    calibration: Calibration | None = None

    @property
    def sought_scale(self) -> Scale:
        return _scale_of(self.sought, self.scale)


def sought_in(summaries: Mapping[str, ScoreSummary]) -> Sought:
    """It follows from the truth, so it is the same for every model."""
    return next((summary.sought for summary in summaries.values()), Sought())


def class_curves_in(summaries: Mapping[str, ScoreSummary], *, of_negatives: bool) -> dict[str, ClassCurves]:
    """Of the models that have them."""
    sides = {model: each.of_negatives if of_negatives else each.of_positives for model, each in summaries.items()}
    return {model: own for model, own in sides.items() if own}


def _scale_of(sought: Sought, scale: Scale) -> Scale:
    return replace(scale, lower=scale.lower != sought.negatives)


def summarise_scores(
    case: BinaryCase, confidence: float, *, negatives_too: bool, in_use: float | None = None, brief: bool = False
) -> ScoreSummary:
    """A `brief` one serves only the overview and the notes."""
    ranking, tally, scale, edges = case.ranking, case.tally, case.scale, _edges(case)
    sought = Sought.among(tally.positives, tally.negatives)
    log_edges = _log_edges(case, sought)
    edges = edges if log_edges is None else log_edges
    summary = ScoreSummary(
        scale,
        int(np.count_nonzero(ranking.new_score)),
        tried_at(case, thresholds_to_try(case, in_use)),
        edges,
        curves.histogram(ranking, edges),
        0 if scale.kind == "raw" else _clipped(case),
        sought,
        log_edges is not None,
    )
    if not (tally.positives and tally.negatives):
        return summary
    size = 0 if brief else case.size
    summary = replace(
        summary,
        of_positives=_class_curves(ranking, tally, size, confidence),
        top_shares=_top_shares(curves.gain(tally)),
        miscalibration=None if scale.kind == "raw" or summary.distinct == 2 else miscalibration(case),
    )
    if negatives_too or sought.negatives:
        mirror = curves.mirrored(ranking)
        mirror_tally = mirror.merged()
        summary = replace(summary, of_negatives=_class_curves(mirror, mirror_tally, size, confidence))
        if sought.negatives:
            ranking, tally = mirror, mirror_tally
    if brief:
        return summary
    return replace(
        summary,
        sweep=curves.sweep(ranking, tally, _log_thresholds(ranking, summary)),
        gain=curves.gain(tally).for_log_axis(100) if sought.floor else curves.gain(tally).thinned(60),
        calibration=None if scale.kind == "raw" else _calibration(case, ranking, sought, confidence),
    )


def _top_shares(gain: Curve) -> dict[str, float]:
    return {f"{top:g}": float(np.interp(top, gain.x, gain.y)) for top in _TOPS}


def _class_curves(ranking: Ranking, tally: Counts, size: float, confidence: float) -> ClassCurves:
    precisions, roc = curves.precision_recall(tally).thinned(), curves.roc(tally)
    rocs = [roc.thinned(), roc.for_log_axis()]
    del roc  # It is as long as the tally.
    if size >= 2:
        bands = Bands.of(ranking, tally, size, confidence)
        rocs = [replace(each, band=bands.roc(each.x)) for each in rocs]
        precisions = replace(precisions, band=bands.precision_recall(precisions.x))
    return ClassCurves(rocs[0], rocs[1], precisions, PrecisionSteps.of(tally))


def _log_thresholds(ranking: Ranking, summary: ScoreSummary) -> list[Floats]:
    """Even on a logarithmic axis of the share flagged, and on one of the probability."""
    if not summary.sought.floor:
        return []
    shares = np.geomspace(summary.sought.floor, 1, 60)
    by_share = ranking.scores_at(shares)
    return [by_share, *([summary.sought_scale.scores(shares)] if summary.scale.kind == "probability" else [])]


def _clipped(case: BinaryCase) -> int:
    lowest, highest = case.scale.probabilities(case.tally.thresholds[[-1, 0]])
    return 0 if min(lowest, 1 - highest) >= calibration.EPSILON else case.clipped()


def _calibration(case: BinaryCase, ranking: Ranking, sought: Sought, confidence: float) -> Calibration:
    """`ranking` is of the class that is sought."""
    scale, proportion = _scale_of(sought, case.scale), binary_metrics()["precision"]
    bins = calibration.reliability(ranking, scale) if sought.negatives else case.bins
    shares = [calibration.observed_share(bins, [place], case.size) for place in range(len(bins.observed))]
    points = np.geomspace(sought.floor, 0.99, 100) if sought.floor else np.arange(100) / 100
    tp, fp = ranking.flagged_at(scale.scores(points))
    return Calibration(
        bins.predicted,
        [interval(share, proportion, confidence) for share in shares],
        smooth_calibration(ranking, scale, case.size),
        Curve(points, calibration.net_benefit(tp / case.sample.weight, fp / case.sample.weight, points)),
    )


def _log_edges(case: BinaryCase, sought: Sought) -> Floats | None:
    """None unless most probabilities of a rare class are small. After training on balanced classes, they are not."""
    if not sought.floor or case.scale.kind != "probability":
        return None
    median = float(case.scale.probabilities(case.ranking.scores_at(np.array([0.5])))[0])
    if not is_small(1 - median if sought.negatives else median):
        return None
    edges = np.geomspace(sought.floor / 10, 1, _BARS + 1)
    return case.scale.scores(1 - edges[::-1] if sought.negatives else edges)


def _edges(case: BinaryCase) -> Floats:
    if case.scale.kind == "probability":
        return np.linspace(0, 1, _BARS + 1) - case.scale.lower
    # A few outliers would otherwise squeeze every row into one bar.
    highest, high, low, lowest = case.ranking.scores_at(np.array([0, 0.005, 0.995, 1])).tolist()
    low, high = (low, high) if low < high else (lowest, highest)
    low, high = max(low, -1e300), min(high, 1e300)
    if low >= high:
        low, high = low - 0.5 - abs(low) / 1e6, high + 0.5 + abs(high) / 1e6
    steps = np.linspace(0, 1, _BARS + 1)
    return low * (1 - steps) + high * steps
