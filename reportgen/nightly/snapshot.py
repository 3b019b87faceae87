"""This run, in the form that the history stores and compares."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Floats, Ints, in_order_of_appearance, pick
from reportgen.inputs.dataset import Dataset
from reportgen.nightly.history import Influences
from reportgen.nightly.record import Run, Uncertainty
from reportgen.results import ModelResult, Results
from reportgen.stats.estimate import Estimate


@dataclass(frozen=True, eq=False)
class Snapshot:
    run: Run
    estimates: dict[str, dict[str, Estimate]]
    order: Ints | None
    """That in which the test set's units are stored."""

    def _order_of(self, estimate: Estimate) -> Ints | None:
        """Resamples are the same every night, and stay in their own order."""
        return self.order if estimate.basis or estimate.folds else None

    def influences(self) -> Influences:
        return {
            (model, key): pick(each.influence, self._order_of(each))
            for model, own in self.estimates.items()
            for key, each in own.items()
            if key in self.run.paired and each.influence is not None
        }

    def in_tonights_order(self, stored: Floats, estimate: Estimate) -> Floats:
        influence = np.empty_like(stored)
        influence[slice(None) if (order := self._order_of(estimate)) is None else order] = stored
        return influence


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


def take_snapshot(
    number: int,
    pinned: int,
    results: Results,
    dataset: Dataset,
    estimates: dict[str, dict[str, Estimate]],
    paired: list[str],
) -> Snapshot:
    test_set, units = _identify(dataset, results)
    estimate = {
        model: {key: each for key, each in own.items() if not each.undefined} for model, own in estimates.items()
    }
    # Details by class, slice and row grow with the data, and nothing that reads the history needs them.
    models = {
        name: ModelResult(metrics=model.metrics, runs=model.runs, threshold=model.threshold)
        for name, model in results.models.items()
    }
    brief = {"models": models, "comparisons": [], "slices": {}, "disagreements": {}, "notes": []}
    run = Run(
        number=number,
        pinned=pinned,
        test_set=test_set,
        paired=paired,
        precision={
            model: {
                key: Uncertainty(size=each.size, variance=each.variance, run_variance=each.run_variance)
                for key, each in own.items()
            }
            for model, own in estimate.items()
        },
        results=results.model_copy(update=brief),
    )
    return Snapshot(run, estimates, units)
