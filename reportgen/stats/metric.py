"""The record that describes a metric. Tables, the glossary, the ranking and the gate all read it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Literal, Protocol, TypeVar

from reportgen.stats.sample import Sample, Statistic

Better = Literal["higher", "lower", "nearer 0", "nearer 1"]

UNIT = (0.0, 1.0)
SIGNED_UNIT = (-1.0, 1.0)
LOSS = (0.0, math.inf)
UNBOUNDED = (-math.inf, math.inf)


class Case(Protocol):
    """One model's output beside the truth."""

    @property
    def sample(self) -> Sample: ...

    @property
    def size(self) -> float:
        """The effective sample size: the units that limit what can be known, such as the rarer class's rows."""


CaseT = TypeVar("CaseT", bound=Case)


@dataclass(frozen=True)
class Metric(Generic[CaseT]):
    key: str
    term: str
    """Its name as it stands inside a sentence: "log loss", "Brier", "AUROC"."""
    meaning: str
    compute: Callable[[CaseT], Statistic]
    better: Better
    range: tuple[float, float]
    """Every value that it can take. One outside it is an error."""
    depends_on: tuple[str, object] = ("", None)
    """The config key that changes its meaning, and that key's default. The gate compares no runs that differ in it."""
    widen_below: int = 0
    """With fewer cases than this, the interval is widened to hold Wilson's."""
    root: bool = False
    """It is the square root of a mean, and two models are tested on that mean."""
    biased: bool = False
    """It is too biased for an interval of its own, though two models' values can be compared."""
    heavy_tailed: bool = False
    """A few rows can carry most of the loss, and a test set that lacks them looks both better and surer."""
    extreme: bool = False
    """The worst of the rows, which is taken over all folds, and which no resampling can test."""
    in_units: bool = False
    """It is an error in the truth's units, which differ between test sets, so its mean over them is geometric."""
    percent: bool = False
    """Shown as a percentage, though stored as a fraction."""
    own: bool = False
    """The user's function. It may grow with the rows, as a total does, so it is resampled at full size."""

    def merit(self, value: float) -> float:
        """The value, turned so that more is better."""
        return {"higher": value, "lower": -value, "nearer 0": -abs(value), "nearer 1": -abs(value - 1)}[self.better]

    @property
    def ranks(self) -> bool:
        """One that is best near some value does not, since errors to both sides cancel in it."""
        return self.better in ("higher", "lower")

    @property
    def label(self) -> str:
        """Its name as a heading."""
        return self.term[0].upper() + self.term[1:]


def catalogue(*metrics: Metric[CaseT]) -> dict[str, Metric[CaseT]]:
    return {metric.key: metric for metric in metrics}
