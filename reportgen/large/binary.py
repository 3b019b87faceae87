"""A binary model, measured by the usual kernels on its lumps."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from reportgen.arrays import Floats, Ints, look_up
from reportgen.config.metric_names import parse_metric
from reportgen.kernels.sorting import descending
from reportgen.large.counting import Counting
from reportgen.large.lumps import MAX_SCORES, reached
from reportgen.large.measuring import Gradient, OfModel, by_row
from reportgen.large.scope import refusal
from reportgen.large.subsets import Inquiry, Local, of_task, together
from reportgen.measure import Measured
from reportgen.results import ModelResult
from reportgen.rows import Request
from reportgen.stats.estimate import Estimate, estimate_metric
from reportgen.stats.sample import Statistic, Undefined
from reportgen.tasks.binary.metrics import BinaryCase
from reportgen.tasks.binary.named_metrics import condition_of
from reportgen.tasks.binary.stops import tried_at
from reportgen.tasks.binary.task import Binary
from reportgen.tasks.named_metrics import places_of_metrics

_BY_ROW = ("brier", "log_loss", "observed_expected")
_AREA_OF = {True: "aupr", False: "aupr_negative"}


def sought_class(task: Binary) -> bool:
    """Whether it is the positives whose scores are collected. The other class then has no AUPR."""
    ranked_by = task.config.metric or task.compared[0]
    too_common = task.positives > max(MAX_SCORES, task.data.rows - task.positives)
    negatives = "aupr_negative" in (ranked_by, task.recommendation.metric) or too_common
    sought = ranked_by == "aupr" or not negatives
    for place, key in places_of_metrics(task.config):
        if key == _AREA_OF[not sought]:
            raise refusal(task.job, place, f"{key} beside {_AREA_OF[sought]}", "Rank by it with `metric`, remove it")
    return sought


def binary(sought: bool, model: str, request: Request, stand_in: Local) -> Inquiry[OfModel]:
    task = stand_in.task
    assert isinstance(task, Binary)
    summed = Request([key for key in request.keys if key in _BY_ROW], (), request.paired)
    counted = replace(request, keys=[key for key in request.keys if key not in _BY_ROW])
    counting = Counting(task, model, sought, stand_in.sums, request.detailed)
    found = yield from together({0: by_row(model, summed, stand_in), 1: _of_lumps(counting, counted, stand_in)})
    estimates = found[0].measured.estimates | found[1].measured.estimates
    measured = replace(found[1].measured, estimates={key: estimates[key] for key in request.keys})
    return OfModel(measured, found[0].gradients | found[1].gradients)


def _of_lumps(counting: Counting, request: Request, stand_in: Local) -> Inquiry[OfModel]:
    task, model = counting.task, counting.model
    points = [key for key in request.keys if "@" in key]
    inquiries: dict[str, Inquiry[Any]] = {"decided": counting.confusion()}
    if scored := task.dataset.models[model][0].scores is not None:
        inquiries["scored"] = counting.lumps(partial(_cuts, points) if points else None)
    found = yield from together(inquiries)
    case, stops = found.pop("scored") if scored else (found["decided"][0], None)
    case = replace(case, confusion=found["decided"] and found["decided"][1])
    estimates, gradients = _estimates(counting, case, request.keys, request.paired)
    size, details = case.size, _details(task, model, case, stops) if request.detailed else None
    del case
    if details and details[1] and details[1].clipped:
        clipped = yield from of_task(lambda task: task.case(model, 0, None).clipped(), stand_in)
        details = details[0], replace(details[1], clipped=clipped)
    return OfModel(Measured(estimates, size, details), gradients)


def _cuts(keys: Collection[str], case: BinaryCase) -> Floats:
    """The scores near which some named points lie, or the ends of the windows that give their intervals."""
    cuts = []
    for key in keys:
        with suppress(Undefined):
            cuts += condition_of(parse_metric(key), case).thresholds
    return np.array(cuts)


def _estimates(
    counting: Counting, case: BinaryCase, keys: Collection[str], paired: Collection[str]
) -> tuple[dict[str, Estimate], dict[str, Gradient]]:
    estimates, gradients = {}, {}
    other = "negatives" if counting.sought else "positives"
    for key in keys:
        metric, computed = counting.task.metrics[key], list[Statistic]()

        def compute(case: BinaryCase, key: str = key, computed: list[Statistic] = computed) -> Statistic:
            if case.scores is not None and key in ("ece", _AREA_OF[not counting.sought]):
                raise Undefined(f"it needs every score of the {other}, which a cluster does not gather")
            computed.append(counting.task.metrics[key].compute(case))
            return computed[0]

        estimates[key] = estimate_metric(replace(metric, compute=compute), case)
        if key in paired and computed:
            gradients[key] = _Table.of(counting.model, case, computed[0])
    return estimates, dict(gradients)


def _details(task: Binary, model: str, case: BinaryCase, stops: Floats | None) -> tuple[ModelResult, Any]:
    """The equal error rate may lie within a lump, and a threshold with fewer digits might flag part of one."""
    result, summary = task.details(model, case)
    if summary and stops is not None:
        summary = replace(summary, tried=tried_at(case, stops), shown={each: each for each in summary.shown})
    return result.model_copy(update={"operating_points": result.operating_points | {"equal_error": None}}), summary


@dataclass(frozen=True, eq=False)
class _Table:
    """A metric's gradient for each lump, or for each cell of the confusion matrix, for partitions to look up."""

    model: str
    statistic: Statistic
    rests_on: bool | None
    """The class that is its basis."""
    scores: Mapping[bool, Floats] | None
    """Those of each class's lumps."""

    @classmethod
    def of(cls, model: str, case: BinaryCase, statistic: Statistic) -> "_Table":
        assert statistic.cells is not None
        rests_on = None if statistic.basis is None else bool(case.positive[statistic.basis.argmax()])
        if case.scores is None or statistic.cells is case.confusion:
            return cls(model, Statistic(statistic.value, statistic.gradient), rests_on, None)
        gradient, offset = (
            None if each is None else look_up(each.ravel().astype(case.sample.precision), statistic.cells.index)
            for each in (statistic.gradient, statistic.offset)
        )
        scores = np.split(case.scores, [np.count_nonzero(case.negative)])
        return cls(
            model, Statistic(statistic.value, gradient, offset=offset), rests_on, {False: scores[0], True: scores[1]}
        )

    def __call__(self, local: Local) -> Statistic:
        own, truth = self.statistic, local.dataset.truth
        if (key := (self.model, self.scores is None)) not in local.found:
            local.found[key] = self._index(local)
        gradient, offset = (
            None if each is None else look_up(each, local.found[key]) for each in (own.gradient, own.offset)
        )
        basis = None if self.rests_on is None else truth == self.rests_on
        return Statistic(own.value, gradient, basis=basis, offset=offset)

    def _index(self, local: Local) -> Ints:
        case = local.knowing().case(self.model, 0, None)
        if self.scores is None:
            return case.confusion.index  # type: ignore[no-any-return]
        ranked, order, positive = (each[::-1] for each in descending(case.scores, case.positive))
        index = np.empty(len(order), np.intp)
        for label, first in ((False, 0), (True, len(self.scores[False]))):
            among = positive == label
            index[order[among]] = reached(self.scores[label], ranked[among]) + (first - 1)
        return index
