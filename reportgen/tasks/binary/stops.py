"""The thresholds that the reader of a binary report can try."""

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.kernels.confusion import Confusion
from reportgen.kernels.scale import Scale
from reportgen.kernels.stops import beyond, next_lower, round_between
from reportgen.tasks.binary.metrics import BinaryCase

_TYPED_DIGITS = 10
_EVERY_SCORE_UP_TO = 200
_RARER_STEPS, _OTHER_STEPS, _END_STEPS = 100, 30, 20
# In millionths: two digits down to a thousandth, and then one.
_TAIL = np.concatenate([np.outer([1, 10, 100], range(10)), np.outer([100, 1000, 10_000], range(10, 100))], axis=None)
_TAIL = _TAIL[_TAIL <= 500_000]
_SHARED: dict[str, Floats] = {
    "probability": np.union1d(_TAIL, 1e6 - _TAIL) / 1e6,
    "logit": np.arange(-120, 121) / 10,
    "raw": np.empty(0),
}


@dataclass(frozen=True, eq=False)
class Tried:
    """From the strictest threshold, in the scores' own units. The last flags every row."""

    thresholds: Floats
    counts: Confusion


def shared_thresholds(scale: Scale) -> Floats:
    """The round thresholds that every model on a scale is counted at, whatever its scores."""
    return _SHARED[scale.kind]


def as_shown(case: BinaryCase, threshold: float) -> float:
    """As it was typed, or else in the fewest digits from six that flag the same rows."""
    if float(f"{threshold:.{_TYPED_DIGITS}g}") == threshold:
        return threshold
    looser = ROUND_CEILING if case.scale.lower else ROUND_FLOOR
    forms = np.array(
        [*(float(Context(digits, looser).create_decimal(threshold)) for digits in range(6, 17)), threshold]
    )
    with np.errstate(over="ignore"):
        flagged = case.ranking.reach(case.scale.orient(forms))
    return float(forms[np.argmax(flagged == flagged[-1])])


def thresholds_to_try(case: BinaryCase, in_use: float | None) -> Floats:
    """In oriented scores."""
    ranking, scale = case.ranking, case.scale
    own = _following(case)
    given = [] if in_use is None else [as_shown(case, in_use)]
    plain = scale.orient(_even(own)) if scale.kind == "raw" else shared_thresholds(scale)
    if scale.kind != "probability":  # A stop that flags nothing.
        given += scale.orient(round_between(ranking.scores[:1], beyond(ranking.scores[:1]))).tolist()
    oriented = [round_between(next_lower(ranking, own), own), scale.orient(np.append(plain, given))]
    return np.unique(np.concatenate(oriented))[::-1]


def tried_at(case: BinaryCase, thresholds: Floats) -> Tried:
    with np.errstate(over="ignore"):  # A threshold in use may lie beyond single precision.
        tp, fp = case.ranking.flagged_at(thresholds)
    return Tried(case.scale.orient(thresholds) + 0.0, Confusion(tp, fp, tp[-1] - tp, fp[-1] - fp))


def _following(case: BinaryCase) -> Floats:
    """Scores at even shares of each class, most finely of the rarer one, and ever closer towards both ends."""
    ranking, tally, rows = case.ranking, case.tally, case.sample.rows
    if np.count_nonzero(ranking.new_score) <= _EVERY_SCORE_UP_TO:
        return ranking.scores[ranking.new_score]
    steps = (_RARER_STEPS, _OTHER_STEPS)[:: 1 if tally.positives <= tally.negatives else -1]
    of_positives, _ = ranking.crossing(lambda tp, _: tp, tally.positives * np.linspace(0, 1 - 1e-12, steps[0] + 1))
    of_negatives, _ = ranking.crossing(lambda _, fp: fp, tally.negatives * np.linspace(0, 1 - 1e-12, steps[1] + 1))
    ends = np.geomspace(1, rows, _END_STEPS).astype(np.intp) - 1
    places: Ints = np.concatenate([of_positives, of_negatives, ends, -1 - ends])
    return ranking.scores[places]


def _even(scores: Floats) -> Floats:
    """Up to 100 round numbers that span some scores, but for their outliers."""
    low, high = np.quantile(scores.astype(np.float64).clip(-1e300, 1e300), [0.04, 0.96]).tolist()
    power = math.floor(math.log10(max(high - low, 1e-9 * abs(high), 1e-280) / 100))
    size = next(size for size in (1, 2, 5, 10, 20) if high - low <= 100 * size * 10.0**power)
    step = size * 10.0**power
    places = range(math.floor(low / step), math.ceil(high / step) + 1)
    return np.array([float(f"{place * size}e{power}") for place in places])
