"""This run, in the form that the history stores and compares."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from reportgen.arrays import Ints, is_rounding_error, pick
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.config.job import Job
from reportgen.measure import Estimates
from reportgen.nightly.freshness import last_written
from reportgen.nightly.history import History
from reportgen.nightly.parts import Parts, Portion
from reportgen.nightly.record import Part, Run, StoredReadings, Uncertainty, brief
from reportgen.nightly.sketches import MOST_INFLUENCES, influence_sketch
from reportgen.results import ModelResult, Results
from reportgen.stats.estimate import Estimate
from reportgen.stats.intervals import Value, interval


@dataclass(frozen=True, eq=False)
class Snapshot:
    run: Run
    paired: dict[tuple[str, str], Estimate]
    """By model and metric, with their influences as they are stored."""


def _as_stored(estimate: Estimate, units: Ints | None) -> Estimate:
    """With the units in an order that does not depend on the files'. Resamples are the same every night."""
    assert estimate.influence is not None
    order, basis = units if estimate.basis or estimate.folds else None, estimate.basis
    in_order = (lambda: pick(basis(), order)) if basis and len(estimate.influence) <= MOST_INFLUENCES else None
    # The history keeps no offsets, so tonight's would stand against nothing.
    return replace(
        estimate.without_units(), influence=influence_sketch(pick(estimate.influence, order)), basis=in_order
    )


def _brief(value: Value) -> Value:
    return replace(value, se=brief(value.se), low=brief(value.low), high=brief(value.high))


def _readings(board: Leaderboard, estimates: Mapping[str, Estimates], keys: Collection[str]) -> StoredReadings:
    readings: StoredReadings = {}
    for model, own in estimates.items():
        for key, estimate in ((key, own[key]) for key in keys if key in own):
            value = interval(estimate, board.metrics[key], board.confidence)
            if value.value is not None:
                low, high, variance = map(brief, (value.low, value.high, estimate.variance))
                readings.setdefault(key, {})[model] = value.value, low, high, variance, round(estimate.size, 2)
    return readings


def _part(portion: Portion, keys: Collection[str], *, measured: bool = True) -> Part:
    adjusted = {
        key: own
        for key, own in _readings(portion.board, portion.adjusted, keys).items()
        if not all(is_rounding_error(each[0] - portion.estimates[name][key].value, 1) for name, each in own.items())
    }
    readings = _readings(portion.board, portion.estimates, keys) if measured else {}
    return Part(rows=portion.rows, balance=portion.balance, measured=readings, adjusted=adjusted)


def take_snapshot(
    history: History, job: Job, results: Results, parts: Parts, paired: list[str], ruled: list[str]
) -> Snapshot:
    """Slices and test sets keep only the metrics that are `paired` with earlier runs, or `ruled`."""
    whole, identity, slices = parts.at[None], parts.identity, dict[str, dict[str, Part]]()
    assert identity is not None
    for place, portion in parts.at.items():
        if place:
            slices.setdefault(place[0], {})[place[1]] = _part(portion, dict.fromkeys([*paired, *ruled]))
    # Details by class, slice and row grow with the data, and nothing that reads the history needs them.
    models = {
        name: ModelResult(
            metrics={key: _brief(each) for key, each in model.metrics.items()},
            runs=model.runs,
            threshold=model.threshold,
        )
        for name, model in results.models.items()
    }
    kept = {"models": models, "comparisons": [], "slices": {}, "slice_gaps": {}, "disagreements": {}, "notes": []}
    kept["datasets"] = {}
    run = Run(
        number=history.latest + 1,
        pinned=history.pinned,
        test_set=identity.test_set,
        test_sets=identity.test_sets,
        paired=paired,
        precision={
            model: {
                key: Uncertainty(size=each.size, variance=brief(each.variance), run_variance=each.run_variance)
                for key, each in own.items()
                if not each.undefined
            }
            for model, own in whole.estimates.items()
        },
        results=results.model_copy(update=kept),
        whole=_part(whole, whole.board.metrics, measured=False),
        slices=slices,
        row_sketch=identity.row_sketch,
        coverage=min(parts.coverage.values(), default=1.0),
        written=last_written(job),
    )
    estimates = {(model, key): own[key] for model, own in whole.estimates.items() for key in paired}
    return Snapshot(
        run, {at: _as_stored(each, identity.units) for at, each in estimates.items() if each.influence is not None}
    )
