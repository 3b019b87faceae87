"""The binary metrics that are computed only when they are named."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import logit

from reportgen.arrays import Bools, Floats, dot, exceeds
from reportgen.config.metric_names import TOP, MetricName
from reportgen.kernels import areas, recalibration
from reportgen.kernels.calibration import EPSILON
from reportgen.kernels.conditions import Condition, Cut
from reportgen.kernels.confusion import TP
from reportgen.stats.chain import chain, mean
from reportgen.stats.metric import LOSS, SIGNED_UNIT, UNBOUNDED, UNIT, Better, Metric, catalogue
from reportgen.stats.sample import Sample, Statistic, Undefined
from reportgen.tasks.binary.metrics import NO_SCORES, NO_THRESHOLD, BinaryCase, binary_metrics

AMOUNT = "amount_recall"
POINTS = (
    *("recall@fpr=0.01", "recall@specificity=0.9", "recall@precision=0.8", "recall@top=1%"),
    *("fpr@recall=0.95", "specificity@recall=0.95", "precision@recall=0.8", "precision@top=500"),
    *("amount_recall@fpr=0.01", "amount_recall@top=1%"),
)
"""An example of each rate with each of its conditions."""

_TERMS = {"fpr": "FPR", AMOUNT: "amount recall"}
_RATES = {
    "recall": "The share of positives that are flagged",
    "precision": "The share of flagged rows that are positive",
    "fpr": "The share of negatives that are flagged",
    "specificity": "The share of negatives that are not flagged",
    AMOUNT: "The share of the positives’ amount that is flagged",
}


def named_metric(name: MetricName) -> Metric[BinaryCase] | None:
    if name.key == "ece":
        return replace(binary_metrics()["ece"], compute=BinaryCase.ece_to_test)
    if not any(example.startswith(f"{name.base}@{name.condition}=") for example in POINTS) or name.average:
        return OTHERS.get(name.key)
    rate, condition = (_TERMS.get(word, word) for word in (name.base, name.condition))
    term = f"{rate} at {name.percent} {condition}"
    bound = "at most" if name.condition == "fpr" else "at least"
    where = f"at the lowest threshold whose {condition} is {bound} {name.percent}"
    if name.condition == "recall":
        where = f"at the highest threshold whose recall is at least {name.percent}"
    elif name.condition == TOP:
        top = f"top {name.target:,f}" if name.counted else f"top {name.percent}"
        term, where = (
            f"{rate} in the {top}",
            f"if the {top} by score are flagged. Ties at the edge share the places left",
        )
    better: Better = "lower" if name.base == "fpr" else "higher"
    return Metric(name.key, term, f"{_RATES[name.base]}, {where}.", partial(_at_condition, name), better, UNIT)


def condition_of(name: MetricName, case: BinaryCase) -> Condition:
    target = float(name.target)
    if name.counted and exceeds(target, case.sample.weight):
        raise Undefined(f"there are fewer than {target:,.0f} rows{', by weight' if case.sample.weighted else ''}")
    return case.condition(name.condition, min(target / case.sample.weight, 1.0) if name.counted else target)


def _at_condition(name: MetricName, case: BinaryCase) -> Statistic:
    condition = condition_of(name, case)
    if name.base == AMOUNT:
        return _as_share(condition.rate("recall", amounts := _amounts(case)), case.sample, amounts, cautious=True)
    among = case.negative if name.base in ("fpr", "specificity") else case.positive
    statistic = _as_share(condition.rate(name.base), case.sample, among)
    if name.base != "precision":
        return statistic
    flagged = (condition.point.counts.tp + condition.point.counts.fp) / case.sample.weight
    rows = max(flagged * case.sample.size(), 1)
    return replace(statistic, denominator=lambda: rows, step=1 / rows)


def _as_share(statistic: Statistic, sample: Sample, among: Bools | Floats, *, cautious: bool = False) -> Statistic:
    """`cautious` lets it count for no more rows than their sizes amount to, though the largest all went one way."""
    units = sample.by_unit(among).astype(np.float64)
    squares = sample.square_total(among.astype(np.float64))
    rows = float(units.sum()) ** 2 / (squares if sample.groups is None else dot(units, units))
    offset = np.zeros(sample.rows) if cautious else None
    step = squares / float(units.sum()) ** 2
    return replace(statistic, basis=among, denominator=lambda: rows, step=step, offset=offset)


def _amounts(case: BinaryCase) -> Floats:
    if case.amounts is None or not case.amounts.any():
        raise Undefined("no positive has an amount")
    return case.amounts


def _amount_recall(case: BinaryCase) -> Statistic:
    if case.confusion is None:
        raise Undefined(NO_THRESHOLD)
    amounts = _amounts(case)
    caught = mean(case.sample, amounts * (case.confusion.index == TP))
    share = chain(lambda caught, whole: caught / whole, caught, mean(case.sample, amounts))
    return _as_share(share, case.sample, amounts, cautious=True)


def _ks(case: BinaryCase) -> Statistic:
    """Where the gap is greatest, the threshold's own noise does not move it. But the greatest of many is too high."""
    areas.require_both_classes(tally := case.tally)
    cut = Cut(int(np.argmax(tally.tp / tally.positives - tally.fp / tally.negatives)), 1.0)
    gap = Statistic(
        max(cut.rate("recall", tally) - cut.rate("fpr", tally), 0.0),
        cut.gradient("recall", tally) - cut.gradient("fpr", tally),
        tally.cells,
        basis=case.rarer,
        step=1 / case.size,
    )
    return replace(gap, bias=1.5 * math.sqrt(case.sample.variance(gap)) * case.size ** (-1 / 6))


def _gini(case: BinaryCase) -> Statistic:
    area = case.auroc()
    assert area.gradient is not None
    return replace(area, value=2 * area.value - 1, gradient=2 * area.gradient)


def _logits(case: BinaryCase) -> Floats:
    """Those of 0 and 1 are as far out as double precision reaches."""
    if case.scores is None:
        raise Undefined(NO_SCORES)
    if case.positive.all() or not case.positive.any():
        raise Undefined("only one class is present")
    logits = (
        case.scores.astype(np.float64) if case.scale.kind == "logit" else logit(case.scale.probabilities(case.scores))
    )
    if case.scale.kind != "logit":
        np.copyto(logits, np.sign(logits) * -logit(EPSILON), where=np.isinf(logits))
    return logits


def _calibration(fit: Callable[[Floats, Bools, Sample], Statistic], case: BinaryCase) -> Statistic:
    logits = _logits(case)
    if fit is recalibration.slope and case.scale.kind != "logit" and not case.probability_of_truth().all():
        raise Undefined("the true class has a probability of 0 in some rows, which has no logit")
    return fit(logits, case.positive, case.sample)


def _observed_expected(case: BinaryCase) -> Statistic:
    if case.scores is None:
        raise Undefined(NO_SCORES)
    expected = mean(case.sample, case.scale.probabilities(case.scores))
    if not expected.value:
        raise Undefined("every probability is 0")
    ratio = chain(lambda observed, expected: observed / expected, mean(case.sample, case.positive), expected)
    return replace(ratio, step=1 / (expected.value * case.sample.size()))


OTHERS: dict[str, Metric[BinaryCase]] = catalogue(
    Metric(AMOUNT, _TERMS[AMOUNT], f"{_RATES[AMOUNT]}.", _amount_recall, "higher", UNIT),
    Metric(
        "ks",
        "KS",
        "Kolmogorov and Smirnov’s statistic: the greatest recall minus FPR.",
        _ks,
        "higher",
        UNIT,
        widen_below=30,
    ),
    Metric(
        "gini", "Gini", "Twice the AUROC, minus 1. Guessing scores 0.", _gini, "higher", SIGNED_UNIT, widen_below=30
    ),
    Metric(
        "lr_positive",
        "LR+",
        "The positive likelihood ratio: recall over FPR. A flag multiplies the odds by it.",
        lambda case: case.of_counts(
            lambda counts: counts.recall() / counts.fpr(),
            "no negative is flagged, or there are no positives",
            case.rarer,
        ),
        "higher",
        LOSS,
    ),
    Metric(
        "lr_negative",
        "LR−",
        "The negative likelihood ratio: 1 minus recall, over specificity. No flag multiplies the odds by it.",
        lambda case: case.of_counts(
            lambda counts: counts.fn / (counts.tp + counts.fn) / counts.specificity(),
            "every negative is flagged, or there are no positives",
            case.rarer,
        ),
        "lower",
        LOSS,
    ),
    Metric(
        "calibration_slope",
        "calibration slope",
        "From logistic regression on the logit. Under 1 the probabilities are too extreme, and over 1 too timid.",
        partial(_calibration, recalibration.slope),
        "nearer 1",
        UNBOUNDED,
    ),
    Metric(
        "calibration_intercept",
        "calibration intercept",
        "From logistic regression on the logit, with the slope held at 1. Under 0 the probabilities are too high.",
        partial(_calibration, recalibration.intercept),
        "nearer 0",
        UNBOUNDED,
    ),
    Metric(
        "observed_expected",
        "observed/expected",
        "The positives over the sum of the probabilities. Under 1 the probabilities are too high.",
        _observed_expected,
        "nearer 1",
        LOSS,
    ),
)
