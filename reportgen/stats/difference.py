"""The difference between two estimates: its p-value and its interval, which always agree."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from scipy.special import stdtr, stdtrit

from reportgen.arrays import Limits
from reportgen.stats.estimate import Estimate
from reportgen.stats.intervals import Variance, combine, total_variance
from reportgen.stats.sign_test import SignTest, reach
from reportgen.stats.units import TOO_FEW, pair_tests

_MOST_GROWTH = 1e6


@dataclass(frozen=True, eq=False)
class Difference:
    value: float
    se: float | None = None
    variance: Variance | None = None
    """For Student's t, which serves where the sign test cannot."""
    signs: SignTest | None = None
    size: float = 0.0
    run_variance: float = 0.0
    paired: bool = True
    widest: float = math.inf

    def reversed(self) -> "Difference":
        signs = self.signs and self.signs.reversed()
        return replace(self, value=-self.value, signs=signs)

    def plus(self, noise: Variance) -> "Difference":
        """With independent noise from elsewhere."""
        signs = self.signs and self.signs.plus(0.0, noise)
        return replace(self, variance=combine(filter(None, [self.variance, noise])), signs=signs)

    @cached_property
    def _least_p(self) -> float:
        return self.signs.least_p if self.signs else float(self.variance is None or self.size <= TOO_FEW)

    def can_show(self, confidence: float) -> bool:
        """Whether there are enough independent cases for any difference to be significant."""
        return self._least_p < min(1 - confidence, 0.05)

    def p_value(self, confidence: float, comparisons: int = 1) -> float | None:
        """Two-sided, and adjusted for so many comparisons. None where the test could show nothing at all."""
        if self.variance is None or not self.value:
            return None if self.variance is None else 1.0
        if not self.can_show(confidence):
            return None
        if self.can_show(_adjusted(confidence, comparisons)):
            return min(self._p * comparisons, 1.0)
        # A few units give no smaller p-value however clear they are, so Student's t takes the adjustment.
        return min(max(self._p, self._students_p * comparisons), 1.0)

    @property
    def _students_p(self) -> float:
        assert self.variance is not None
        return 2 * float(stdtr(self.variance.df, -abs(self.value) / self.variance.se))

    @cached_property
    def _p(self) -> float:
        return min(2 * self.signs.tail()(self.value), 1.0) if self.signs else self._students_p

    def interval(self, confidence: float, comparisons: int = 1) -> Limits | None:
        """Two-sided, and adjusted as the p-value is. It is Student's where the sign test could show nothing."""
        if self.variance is None:
            return None
        level = _adjusted(confidence, comparisons)
        students = below = above = self.variance.margin((1 + level) / 2)
        if self.signs and students and self.can_show(confidence):
            level, least = (level, 0.0) if self.can_show(level) else (confidence, students)
            tail, risk = self.signs.tail(), (1 - level) / 2
            below, above = (
                max(self._agreeing(side, reach(tail, risk, side * students), risk), least) for side in (1, -1)
            )
        widest = max(self.widest, abs(self.value))
        return max(self.value - below, -widest), min(self.value + above, widest)

    def _agreeing(self, side: int, margin: float, risk: float) -> float:
        """A margin that ends at 0 but for rounding falls on the side of it that the p-value does."""
        if side * self.value <= 0:
            return margin
        significant = self._p < 2 * risk
        return min(margin, abs(self.value) * (1 - 1e-9)) if significant else max(margin, abs(self.value))

    def growth_needed(self, confidence: float, power: float) -> float | None:
        """How many times as many rows would show a true difference of this size. None if no sane number would."""
        p = self.p_value(confidence)
        if not (p and p < 1 and self.variance):
            return None
        # More rows bring the sign test nearer the normal, but bring no more folds.
        df = math.inf if self.signs else self.variance.df
        allowed = float(stdtrit(df, p / 2) / (stdtrit(df, (1 - confidence) / 2) - stdtrit(df, power))) ** 2
        lasting = self.run_variance / self.variance.value
        return (1 - lasting) / (allowed - lasting) if allowed - lasting > 1 / _MOST_GROWTH else None


def _adjusted(confidence: float, comparisons: int) -> float:
    return confidence if comparisons == 1 else 1 - (1 - confidence) / comparisons


def unpaired(a: Estimate, b: Estimate) -> Difference:
    """On different rows. An estimate that was stored with no variance is taken to have the other's."""
    b = replace(b, variance=a.variance) if b.variance is None else b
    one, other = total_variance(a), total_variance(b)
    variance = combine([one, other]) if one and other else None
    return Difference(a.minus(b), variance.se if variance else None, variance, size=min(a.size, b.size), paired=False)


def paired(estimates: Mapping[str, Estimate], pairs: Iterable[tuple[str, str]]) -> dict[tuple[str, str], Difference]:
    """Each pair's first minus its second, on the same rows. A pair with an undefined value is left out."""
    known = {name: each for name, each in estimates.items() if not each.undefined}
    pairs = [(a, b) for a, b in pairs if a in known and b in known]
    if not pairs or any((each.influence is None and not each.against) or each.size < 2 for each in known.values()):
        return {(a, b): Difference(known[a].minus(known[b])) for a, b in pairs}
    tests = {(a, b): made[b] for a, b in pairs if (made := known[a].against)} or pair_tests(known, pairs)
    return {(a, b): _difference(known[a], known[b], *tests[a, b]) for a, b in pairs}


def _difference(a: Estimate, b: Estimate, squares: float, signs: SignTest | None) -> Difference:
    value, size = a.minus(b), min(a.size, b.size)
    runs = combine([Variance(each.run_variance, each.run_df) for each in (a, b)])
    if min(a.runs, b.runs) == 1:  # A borrowed variance is no second estimate.
        runs = replace(runs, df=min(runs.df, max(a.run_df, b.run_df)))
    # Few rows may disagree. After Bonett and Price, allow for one more of each kind that the test set happens to lack.
    unseen, se = 2 * max(a.step, b.step) ** 2, math.sqrt(squares + runs.value)
    if not math.isfinite(se):
        return Difference(value)
    # Where every unit shows the very same difference, that still rests on so many cases.
    variance = combine([Variance(max(squares, unseen) or value**2 / size, min(a.df, b.df)), runs])
    return Difference(value, se, variance, signs and signs.plus(unseen, runs), size, runs.value, widest=a.width)
