"""Whether a model's probabilities are clearly wrong, and the note that says how."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Bools, dot
from reportgen.kernels.calibration import observed_share
from reportgen.results import Note
from reportgen.stats.intervals import interval
from reportgen.tasks.binary.metrics import BinaryCase, binary_metrics
from reportgen.wording import chance, named, percent

_CONFIDENCE = 0.999
_ODDS_RATIO = 1.5
_MISPLACED = 0.05
"""Of the rarer class. Odds alone would fault a model for saying one in a million where one in 100,000 is true."""


@dataclass(frozen=True)
class Miscalibration:
    fault: str
    part: str
    """`highest` or `lowest`, or empty for all rows."""
    share: float
    """Of the rows."""
    predicted: float
    observed: float


def miscalibration(case: BinaryCase) -> Miscalibration | None:
    """It looks at all rows, then at the bins above the mean probability, then at those below it."""
    bins = case.bins
    sizes = bins.cells.mass.sum(axis=0) / case.sample.weight

    def means(among: Bools) -> tuple[float, float, float]:
        share = float(sizes[among].sum())
        return share, dot(sizes * among, bins.predicted) / share, dot(sizes * among, bins.observed) / share

    every = np.ones(len(sizes), bool)
    _, mean, prevalence = means(every)
    upper, rarer = bins.predicted > mean, min(prevalence, 1 - prevalence)
    parts = {"": every} | ({"highest": upper, "lowest": ~upper} if upper.any() and not upper.all() else {})
    measured = {part: means(among) for part, among in parts.items()}
    too_high = {part: predicted > observed for part, (_, predicted, observed) in measured.items()}
    for part, (share, predicted, observed) in measured.items():
        least, most = sorted((predicted, observed))
        large = most * (1 - least) >= _ODDS_RATIO * least * (1 - most) and share * (most - least) >= _MISPLACED * rarer
        if rarer > 0 and large and _beyond_noise(case, parts[part], predicted, share / rarer):
            fault = "too high" if too_high[part] else "too low"
            if part and too_high["highest"] != too_high["lowest"]:
                fault = "overconfident" if too_high["highest"] else "underconfident"
            return Miscalibration(fault, part, share, predicted, observed)
    return None


def _beyond_noise(case: BinaryCase, among: Bools, predicted: float, rows_per_case: float) -> bool:
    estimate = observed_share(case.bins, np.flatnonzero(among).tolist(), case.size)
    if case.sample.weighted and estimate.trials:
        # Bins that happen to lack the rarer class's heavy rows look surer than they are.
        most = rows_per_case * replace(case.sample, groups=None).minority(case.positive)
        estimate = replace(estimate, trials=min(estimate.trials, most))
    span = interval(estimate, binary_metrics()["precision"], _CONFIDENCE)
    return span.low is not None and span.high is not None and not span.low <= predicted <= span.high


def miscalibrated(model: str, found: Miscalibration | None, *, reweighted: bool) -> Iterator[Note]:
    if found:
        subject, rows = (f"the {found.part} {percent(found.share)}", "those") if found.part else ("they", "the")
        text = (
            f"The probabilities of {named(model)} are {found.fault}: {subject} average {chance(found.predicted)}, but "
            f"{chance(found.observed)} of {rows} rows are positive{' at the assumed prevalence' * reweighted}."
        )
        yield Note(code="miscalibrated", model=model, text=text)
