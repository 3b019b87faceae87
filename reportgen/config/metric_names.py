"""The one parser of metrics' names, such as `recall@fpr=0.01`. Every spelling of a metric gives the same key."""

import re
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

from reportgen.wording import quoted

TOP = "top"

_ALIASES = {"sensitivity": "recall", "tpr": "recall", "ppv": "precision", "roc_auc": "auroc"}
_ALIASES |= {"average_precision": "aupr"}
_NAME = re.compile(
    r"(?P<base>[^@=]+?)(?:_(?P<average>micro|macro|weighted))?(?:@(?P<condition>[^@=]+)=(?P<target>.+))?"
)


@dataclass(frozen=True)
class MetricName:
    base: str
    average: str = ""
    """`micro` or `weighted`."""
    condition: str = ""
    target: Decimal = Decimal(0)
    """A rate or a share from 0 to 1, or a count."""
    counted: bool = False
    """Whether the target is a number of places at the top."""

    @property
    def percent(self) -> str:
        return f"{(100 * self.target).normalize():f}%"

    @property
    def key(self) -> str:
        target = self.percent if self.condition == TOP and not self.counted else f"{self.target.normalize():f}"
        return (
            self.base + f"_{self.average}" * bool(self.average) + f"@{self.condition}={target}" * bool(self.condition)
        )


def parse_metric(text: str) -> MetricName:
    """Raises ValueError, worded for the user.

    >>> [parse_metric(text).key for text in ("TPR @ FPR = 1%", "ppv@top=0.005", "recall@top=1e3", "roc_auc_macro")]
    ['recall@fpr=0.01', 'precision@top=0.5%', 'recall@top=1000', 'auroc']
    """
    if not (parts := _NAME.fullmatch(re.sub(r"\s*([@=%])\s*", r"\1", text.strip().lower()))):
        raise ValueError(f"{quoted(text)} is not a metric's name. Write a condition as in recall@fpr=0.01.")
    base, condition = (_ALIASES.get(word, word) for word in (parts["base"], parts["condition"] or ""))
    average = "" if parts["average"] in (None, "macro") else parts["average"]
    if not condition:
        return MetricName(base, average)
    target, as_percent = _number(text, parts["target"].removesuffix("%")), parts["target"].endswith("%")
    target = target / 100 if as_percent else target
    counted = condition == TOP and target >= 1 and not as_percent
    if condition == TOP and not (target % 1 == 0 if counted else 0 < target <= 1):
        raise ValueError(f"{quoted(text)} needs a whole number or a share, such as top=500 or top=1%.")
    if not counted and target > 1:
        raise ValueError(f"{quoted(text)} needs a rate from 0 to 1, such as {condition}=0.05 or {condition}=5%.")
    return MetricName(base, average, condition, target, counted)


def _number(name: str, text: str) -> Decimal:
    try:
        if (number := Decimal(text)) == 0 or Decimal("1e-12") <= number <= 10**12:
            return abs(number)
    except InvalidOperation:
        pass
    raise ValueError(f"{quoted(name)} needs a number such as 0.01 after the =.")
