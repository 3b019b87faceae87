"""A binary model, measured by the usual kernels on its lumps."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from reportgen.arrays import Floats, totals
from reportgen.config.metric_names import parse_metric
from reportgen.kernels.calibration import BINS
from reportgen.kernels.points import choose
from reportgen.large.counting import Counting
from reportgen.large.derivatives import Derivatives
from reportgen.large.lumps import MAX_SCORES
from reportgen.large.measuring import Gradient, OfModel, by_row
from reportgen.large.subsets import Inquiry, Local, of_task, together
from reportgen.measure import Measured
from reportgen.results import ModelResult
from reportgen.rows import Request
from reportgen.stats.estimate import Estimate, estimate_metric
from reportgen.stats.sample import Statistic, Undefined
from reportgen.tasks.binary.metrics import BinaryCase
from reportgen.tasks.binary.named_metrics import condition_of
from reportgen.tasks.binary.stops import as_shown, tried_at
from reportgen.tasks.binary.task import Binary, stored_point
from reportgen.tasks.named_metrics import places_of_metrics

Details = tuple[ModelResult, Any]

_BY_ROW = ("brier", "log_loss", "observed_expected")
_AREA_OF = {True: "aupr", False: "aupr_negative"}


def binary(model: str, request: Request, stand_in: Local) -> Inquiry[OfModel]:
    """The rarer class's scores are collected. The other's are too only if its AUPR is asked for."""
    task = stand_in.task
    assert isinstance(task, Binary)
    too_common = task.positives > max(MAX_SCORES, task.data.rows - task.positives)
    sought = task.recommendation.metric != "aupr_negative" and not too_common
    asked = {*(key for _, key in places_of_metrics(task.config)), *(set(request.tested) - set(request.optional))}
    other = [key for key in request.keys if key == _AREA_OF[not sought] and key in asked]

    def of_lumps(sought: bool, request: Request) -> Inquiry[OfModel]:
        return _of_lumps(Counting(task, model, sought, stand_in.sums, request.detailed), request, stand_in)

    inquiries = {
        "counts": of_lumps(sought, replace(request, keys=[key for key in request.keys if key not in _BY_ROW])),
        "sums": by_row(model, Request([key for key in request.keys if key in _BY_ROW], (), request.paired), stand_in),
    }
    inquiries |= {"other": of_lumps(not sought, Request(other, (), request.paired))} if other else {}
    found = yield from together(inquiries)
    estimates = {key: each for own in found.values() for key, each in own.measured.estimates.items()}
    measured = replace(found["counts"].measured, estimates={key: estimates[key] for key in request.keys})
    return OfModel(measured, {key: each for own in found.values() for key, each in own.gradients.items()})


def _of_lumps(counting: Counting, request: Request, stand_in: Local) -> Inquiry[OfModel]:
    task, model = counting.task, counting.model
    points = [key for key in request.keys if "@" in key]
    inquiries: dict[str, Inquiry[Any]] = {"decided": counting.confusion()}
    if scored := task.dataset.models[model][0].scores is not None:
        inquiries["scored"] = counting.lumps(partial(_cuts, points) if points else None)
    found = yield from together(inquiries)
    case, stops = found.pop("scored") if scored else (found["decided"][0], np.empty(0))
    case = replace(case, confusion=found["decided"] and found["decided"][1])
    both = {key: _estimate(counting, case, key, paired=key in request.paired) for key in request.keys}
    estimates, gradients = (
        {key: own[0] for key, own in both.items()},
        {key: own[1] for key, own in both.items() if own[1]},
    )
    size, details = case.size, task.details(model, case) if request.detailed else None
    if scored and (details or "ece" in request.keys):
        if details and details[1]:
            details = details[0], replace(details[1], tried=tried_at(case, stops))
        bounds = counting.around(case, _fine_points(case, details))
        del case
        close, expected = yield from counting.close_up(bounds)
        if "ece" in estimates and not estimates["ece"].undefined:
            estimates["ece"] = replace(estimates["ece"], value=_calibration_error(close, expected))
        details = details and (yield from _exact_details(task, model, close, details, stand_in))
    return OfModel(Measured(estimates, size, details), gradients)


def _fine_points(case: BinaryCase, details: Details | None) -> Floats:
    """The scores at which single rows matter, though they may lie within a lump."""
    points = details[0].operating_points.values() if details else ()
    thresholds = [case.scale.orient_one(point.threshold) for point in points if point]
    return np.append(case.ranking.scores_at(np.arange(1, BINS) / BINS), thresholds)


def _calibration_error(close: BinaryCase, expected: Floats) -> float:
    bins = close.bins
    predicted = totals(bins.cells.index % len(bins.observed), expected, 0) / bins.cells.mass.sum(axis=0)
    return replace(bins, predicted=predicted).expected_error


def _exact_details(task: Binary, model: str, close: BinaryCase, details: Details, stand_in: Local) -> Inquiry[Details]:
    result, summary = details
    point = choose(close.ranking, close.tally, "equal_error", beta=1, costs=None)
    points = result.operating_points | {"equal_error": point and stored_point(point, close)}
    shown = {own.threshold: as_shown(close, own.threshold) for own in points.values() if own}
    shown |= {} if result.threshold is None else {result.threshold: result.threshold}
    clipped = summary.clipped and (yield from of_task(lambda task: task.case(model, 0, None).clipped(), stand_in))
    return result.model_copy(update={"operating_points": points}), replace(summary, shown=shown, clipped=clipped)


def _cuts(keys: Collection[str], case: BinaryCase) -> Floats:
    """The scores near which some named points lie, or the ends of the windows that give their intervals."""
    cuts = []
    for key in keys:
        with suppress(Undefined):
            cuts += condition_of(parse_metric(key), case).thresholds
    return np.array(cuts)


def _estimate(counting: Counting, case: BinaryCase, key: str, *, paired: bool) -> tuple[Estimate, Gradient | None]:
    metric, tables = counting.task.metrics[key], list[Gradient]()

    def compute(case: BinaryCase) -> Statistic:
        if case.scores is not None and key == _AREA_OF[not counting.sought]:
            others = "negatives" if counting.sought else "positives"
            raise Undefined(f"it needs every score of the {others}, which a cluster gathers only if it is named")
        statistic = metric.compute(case)
        tables.extend([Derivatives.of(counting.model, counting.sought, case, statistic)] if paired else [])
        return statistic

    return estimate_metric(replace(metric, compute=compute), case), next(iter(tables), None)
