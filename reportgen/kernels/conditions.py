"""A rate at the threshold where another meets a condition, such as recall where the FPR is at most 0.01.

The threshold is estimated too. Another test set would move the condition by about its standard error, and the threshold
with it. So the condition's gradient joins the rate's, times the slope of the rate against the condition. That slope is
read off the curve, between the thresholds of a looser and a stricter condition (after Woodruff).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from reportgen.arrays import Floats, exceeds, look_up, totals
from reportgen.kernels.confusion import Confusion
from reportgen.kernels.points import Point
from reportgen.kernels.ranking import Counts, Tally
from reportgen.parallel import once
from reportgen.stats.sample import WINDOW, Statistic

RATES: dict[str, Callable[[Confusion], tuple[Any, Any]]] = {
    "recall": lambda counts: (counts.tp, counts.tp + counts.fn),
    "precision": lambda counts: (counts.tp, counts.tp + counts.fp),
    "fpr": lambda counts: (counts.fp, counts.fp + counts.tn),
    "specificity": lambda counts: (counts.tn, counts.fp + counts.tn),
    "top": lambda counts: (counts.tp + counts.fp, sum(counts)),
}
"""Each one's numerator and denominator."""


class Cut(NamedTuple):
    """The blocks before one are flagged, and a share of that one."""

    block: int
    share: float

    def counts(self, of: Counts) -> Confusion:
        fp, tp = (
            float(running[self.block] - (1 - self.share) * mass[self.block])
            for running, mass in zip((of.fp, of.tp), of.mass, strict=True)
        )
        return Confusion(tp, fp, of.positives - tp, of.negatives - fp)

    def rate(self, name: str, of: Counts) -> float:
        counted, among = RATES[name](self.counts(of))
        return float(counted / among)

    def gradient(self, name: str, of: Counts) -> Floats:
        """Of a rate, for each class and block, with the threshold held still."""
        counted, among = RATES[name](Confusion(*np.eye(4)))
        by = Confusion(*(counted - self.rate(name, of) * among) / RATES[name](self.counts(of))[1])
        flagged, passed, gradient = np.array([[by.fp], [by.tp]]), np.array([[by.tn], [by.fn]]), np.empty(of.mass.shape)
        gradient[:, : self.block], gradient[:, self.block :] = flagged, passed
        gradient[:, self.block] += self.share * (flagged - passed).ravel()
        return gradient


class _Window(NamedTuple):
    """Where a condition is met, and where one is that is looser or stricter by `WINDOW` standard errors."""

    met: Cut
    looser: Cut
    stricter: Cut
    surely: Cut
    """The stricter one, or the end of the curve if the rows are too few to show any."""
    errors: float
    """Its width, in standard errors of the condition."""
    rows: float
    """How many rows the condition moves by across it."""


@dataclass(frozen=True, eq=False)
class Condition:
    """A ceiling for the FPR or the share at the top, or a floor for another rate."""

    tally: Tally
    """With both classes, and a block for every score."""
    name: str
    target: float

    @property
    def _sign(self) -> int:
        return -1 if self.name in ("fpr", "top") else 1

    @once
    def _window(self) -> _Window:
        tally, sign = self.tally, self._sign
        counted, among = RATES[self.name](tally.confusion())
        of_negatives, of_positives = tally.row_weights
        # As many equal rows as the denominator amounts to. Only precision's changes with the threshold.
        weight = {
            "recall": of_positives,
            "precision": (1 - self.target) * of_positives + self.target * of_negatives,
            "top": (tally.positives * of_positives + tally.negatives * of_negatives) / among[-1],
        }.get(self.name, of_negatives)
        rows = (among if self.name == "precision" else among[-1]) / weight
        # Half a row's worth at least, since a target of 0 or 1 can be met by luck too.
        error = np.sqrt(np.maximum(self.target * (1 - self.target), 0.5 / rows) / rows)
        rates = counted / among
        met = self._cut(rates, self.target)
        looser, stricter = (np.clip(self.target + sign * z * error, 0, 1) for z in (-WINDOW, WINDOW))
        # Where not even one row may go against the condition, no threshold can be shown to meet it.
        shown = np.where(abs(self.target + sign * error - 0.5) <= 0.5, stricter, 2 * sign)
        width, at, rows = (
            float(np.broadcast_to(each, rates.shape)[met.block]) for each in (abs(looser - stricter), error, rows)
        )
        cut = partial(self._cut, rates)
        return _Window(met, cut(looser), cut(stricter), cut(shown), width / at, width * rows)

    def _cut(self, rates: Floats, target: Any) -> Cut:
        """The highest threshold that reaches a recall, or the lowest that meets another condition."""
        met = ~(exceeds(target, rates) if self._sign > 0 else exceeds(rates, target))
        if self.name == "recall":
            return Cut(int(met.argmax()) if met.any() else len(met) - 1, 1.0)
        blocks = len(met) - int(met[::-1].argmax()) if met.any() else 0
        before = float(rates[blocks - 1]) if blocks else 0.0
        if self.name == "top" and (not blocks or exceeds(target, before)):
            return Cut(blocks, max(float((target - before) / (rates[blocks] - before)), 1e-9))
        return Cut(max(blocks - 1, 0), float(blocks > 0))

    @property
    def thresholds(self) -> list[float]:
        """Those that the value and its interval rest on."""
        return [float(self.tally.thresholds[cut.block]) for cut in self._window[:4]]

    @property
    def point(self) -> Point:
        cut = self._window.met
        return Point(float(self.tally.thresholds[cut.block]), cut.counts(self.tally))

    def _slack(self) -> Floats:
        """The condition's gradient, in its standard errors, toward meeting it.

        It is taken one block past the limit, since before that it may be 0: no negative is flagged yet, say.
        """
        cut, last = self._window.met, len(self.tally.thresholds) - 1
        past = Cut(cut.block, 0.0) if self.name == "recall" else Cut(min(cut.block + int(cut.share), last), 1.0)
        gradient = (cut if self.name == "top" else past).gradient(self.name, self.tally)
        error = math.sqrt(np.einsum("ij,ij,ij", gradient, gradient, self.tally.cells.square_mass))
        gradient *= self._sign / error if error else 0
        return gradient

    def rate(self, name: str, amounts: Floats | None = None) -> Statistic:
        """With `amounts`, each row counts for its own in the rate, though not in the condition."""
        cells, counts = self.tally.cells, self.tally if amounts is None else self._worth(amounts)
        window = self._window
        value, looser, stricter, surely = (cut.rate(name, counts) for cut in window[:4])
        gradient, moved = window.met.gradient(name, counts), self._slack()
        # The slope rests on the spacing of a few rows, so it is widened as Student's t is.
        moved *= (looser - stricter) / window.errors * stdtrit(max(window.rows / 2, 2), 0.975) / WINDOW
        reach = value - min(looser, surely), max(looser, surely) - value
        if amounts is None:
            return Statistic(value, np.add(gradient, moved, out=gradient), cells, reach=reach)
        own, of_threshold = (look_up(each.ravel(), cells.index) for each in (gradient, moved))
        return Statistic(value, own * amounts + of_threshold, reach=reach)

    def _worth(self, amounts: Floats) -> Counts:
        cells = self.tally.cells
        weighted = amounts if cells.sample.weights is None else amounts * cells.sample.weights
        return Counts(self.tally.thresholds, totals(cells.index, weighted, cells.mass.size).reshape(cells.mass.shape))
