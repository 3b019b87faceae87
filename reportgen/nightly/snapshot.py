"""This run, in the form that the history stores and compares."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Ints, in_order_of_appearance, pick
from reportgen.inputs.dataset import Dataset
from reportgen.nightly.freshness import last_written
from reportgen.nightly.history import History
from reportgen.nightly.parts import Parts
from reportgen.nightly.record import Run, Uncertainty, brief
from reportgen.nightly.sketches import MOST_INFLUENCES, influence_sketch, row_sketch
from reportgen.results import ModelResult, Results
from reportgen.stats.estimate import Estimate
from reportgen.stats.intervals import Value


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
    return replace(estimate, influence=influence_sketch(pick(estimate.influence, order)), offset=None, basis=in_order)


def _brief(value: Value) -> Value:
    return replace(value, se=brief(value.se), low=brief(value.low), high=brief(value.high))


def _identify(dataset: Dataset, results: Results) -> tuple[str, Ints | None]:
    """A digest of the test set, and an order for its units. Neither depends on the order of rows that have ids."""
    digest = hashlib.sha256(repr((results.task, results.data.positive, list(results.data.classes or []))).encode())
    order = units = dataset.in_id_order(None)
    if dataset.ids is not None:
        ids = dataset.ids.cast(pa.large_string())
        joined = pc.binary_join(
            pa.LargeListArray.from_arrays([0, len(ids)], ids.take(order).combine_chunks()), pa.scalar("\n", ids.type)
        )
        digest.update(joined[0].as_buffer())
    if (distinct := dataset.each_once()) is not None:
        units = np.searchsorted(distinct, np.asarray(dataset.in_id_order(distinct)))
    for values in (dataset.truth, dataset.sample.weights):
        digest.update(b"-" if values is None else np.ascontiguousarray(pick(values, order), "<f8").data)
    for codes in (dataset.sample.groups, dataset.folds):
        digest.update(b"-")
        if codes is not None:
            units, renumbered = in_order_of_appearance(pick(codes, order))
            digest.update(renumbered.astype("<i8").data)
    return digest.hexdigest(), units


def take_snapshot(history: History, results: Results, parts: Parts, paired: list[str]) -> Snapshot:
    dataset, pinned = parts.task.dataset, history.run(history.pinned)
    test_set, units = _identify(dataset, results)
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
    run = Run(
        number=history.latest + 1,
        pinned=history.pinned,
        test_set=test_set,
        paired=paired,
        precision={
            model: {
                key: Uncertainty(size=each.size, variance=brief(each.variance), run_variance=each.run_variance)
                for key, each in own.items()
                if not each.undefined
            }
            for model, own in parts.whole.items()
        },
        results=results.model_copy(update=kept),
        whole=parts.whole_to_store(pinned),
        slices=parts.slices_to_store(pinned),
        row_sketch=(pinned and pinned.test_set == test_set and pinned.row_sketch) or row_sketch(dataset),
        coverage=min(dataset.coverage.values(), default=1.0),
        written=last_written(parts.task.job),
    )
    estimates = {(model, key): own[key] for model, own in parts.whole.items() for key in paired}
    return Snapshot(run, {at: _as_stored(each, units) for at, each in estimates.items() if each.influence is not None})
