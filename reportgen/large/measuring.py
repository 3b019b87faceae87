"""Estimates and paired tests of rows that are spread over partitions."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any

from reportgen.arrays import Floats
from reportgen.large.subsets import Inquiry, Local, of_task, replayed, together
from reportgen.measure import Measured
from reportgen.nightly.sketches import partition_sketches
from reportgen.rows import Request
from reportgen.stats.estimate import Estimate, estimate_metric
from reportgen.stats.sample import Statistic
from reportgen.stats.units import Pair, PairTest, pair_tests

Gradient = Callable[[Local], Statistic]
"""A metric of the whole subset, with the gradient of one partition's rows."""


@dataclass(frozen=True, eq=False)
class OfModel:
    measured: Measured
    gradients: Mapping[str, Gradient]
    """Of the metrics that are to be paired."""


def by_row(model: str, request: Request, stand_in: Local) -> Inquiry[OfModel]:
    """For metrics that are made of sums over the rows."""
    inquiries: dict[str | None, Inquiry[Any]] = {
        key: replayed(partial(_estimate, model, key), stand_in) for key in request.keys
    }
    if request.detailed:
        inquiries[None] = of_task(lambda task: task.details(model, task.case(model, 0, None)), stand_in)
    found = yield from together(inquiries)
    details, size = found.pop(None, None), stand_in.knowing().case(model, 0, None).size
    return OfModel(
        Measured({key: estimate for key, (estimate, _) in found.items()}, size, details),
        {key: partial(_statistic, model, key, known) for key, (_, known) in found.items() if key in request.paired},
    )


def _estimate(model: str, key: str, local: Local, known: Sequence[Any]) -> Estimate:
    task = local.knowing(known)
    return estimate_metric(task.metrics[key], task.case(model, 0, None)).without_units()


def _statistic(model: str, key: str, known: Sequence[Any], local: Local) -> Statistic:
    task = local.knowing(known)
    return task.metrics[key].compute(task.case(model, 0, None))


def with_pairs(
    models: Mapping[str, OfModel], keys: Collection[str], stand_in: Local, *, sketched: bool
) -> Inquiry[dict[str, Measured]]:
    """Each estimate is given its test against every rival's and, if `sketched`, a sketch for the history."""
    inquiries: dict[tuple[str, str], Inquiry[Any]] = {}
    for key in keys:
        having = {
            name: (own.measured.estimates[key], own.gradients[key])
            for name, own in models.items()
            if own.measured.estimates[key].variance is not None
        }
        if len(having) > 1:
            inquiries["tests", key] = replayed(partial(_tests, having), stand_in)
        if having and sketched:
            inquiries["sketches", key] = _asked(partial(_sketches, having))
    found = yield from together(inquiries)

    def completed(name: str, key: str, estimate: Estimate) -> Estimate:
        tests: dict[Pair, PairTest] = found.get(("tests", key), [{}])[0]
        against = {b: test for (a, b), test in tests.items() if a == name}
        against |= {
            a: (variance, signs and signs.reversed()) for (a, b), (variance, signs) in tests.items() if b == name
        }
        return replace(estimate, against=against or None, influence=found.get(("sketches", key), {}).get(name))

    return {
        name: replace(
            own.measured, estimates={key: completed(name, key, each) for key, each in own.measured.estimates.items()}
        )
        for name, own in models.items()
    }


def _asked(question: Callable[[Local], Any]) -> Inquiry[Any]:
    return (yield question)


def _with_units(having: Mapping[str, tuple[Estimate, Gradient]], local: Local) -> dict[str, Estimate]:
    sample, found = local.knowing().dataset.sample, {}
    for name, (estimate, gradient) in having.items():
        statistic = gradient(local)
        offset = None if statistic.offset is None else sample.influence(replace(statistic, gradient=statistic.offset))
        basis = partial(sample.by_unit, statistic.basis)
        found[name] = replace(estimate, influence=sample.influence(statistic), offset=offset, basis=basis)
    return found


def _tests(having: Mapping[str, tuple[Estimate, Gradient]], local: Local, known: Sequence[Any]) -> dict[Pair, PairTest]:
    sample = local.knowing(known).dataset.sample
    return pair_tests(_with_units(having, local), list(combinations(having, 2)), sample)


def _sketches(having: Mapping[str, tuple[Estimate, Gradient]], local: Local) -> dict[str, Floats]:
    influences = [each.influence for each in _with_units(having, local).values() if each.influence is not None]
    return dict(zip(having, partition_sketches(local.dataset, influences), strict=True))
