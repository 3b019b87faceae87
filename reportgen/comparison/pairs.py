"""Paired tests between models, as results.json stores them."""

from collections.abc import Iterable, Mapping
from itertools import combinations

from reportgen.results import Comparison
from reportgen.stats.difference import Difference


def compare_pair(
    metric: str, a: str, b: str, difference: Difference | None, confidence: float, comparisons: int = 1
) -> Comparison:
    if difference is None:
        return Comparison(metric=metric, a=a, b=b)
    low, high = difference.interval(confidence, comparisons) or (None, None)
    p = difference.p_value(confidence, comparisons)
    return Comparison(metric=metric, a=a, b=b, difference=difference.value, se=difference.se, low=low, high=high, p=p)


def compare_all(
    metric: str, models: Iterable[str], differences: Mapping[tuple[str, str], Difference], confidence: float
) -> list[Comparison]:
    pairs = [compare_pair(metric, a, b, differences.get((a, b)), confidence) for a, b in combinations(models, 2)]
    adjusted = holm([pair.p for pair in pairs])
    return [pair.model_copy(update={"p_holm": p}) for pair, p in zip(pairs, adjusted, strict=True)]


def holm(p_values: list[float | None]) -> list[float | None]:
    """
    >>> holm([0.01, None, 0.04, 0.03])
    [0.03, None, 0.06, 0.06]
    """
    tested = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    running = 0.0
    for rank, (p, place) in enumerate(tested):
        adjusted[place] = running = min(1.0, max(running, (len(tested) - rank) * p))
    return adjusted
