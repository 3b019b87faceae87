"""Reweighting the classes to the share of positives that the model will meet."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.config.job import Job
from reportgen.inputs.dataset import Dataset, HeldOut
from reportgen.stats.sample import Sample


def at_prevalence(job: Job, dataset: Dataset, held_out: dict[str, HeldOut]) -> tuple[Dataset, dict[str, HeldOut]]:
    """The validation rows too, so that a threshold rule chooses for the same balance."""
    prevalence, truth = job.config.prevalence, dataset.truth
    assert prevalence is not None
    if truth.all() or not truth.any():
        raise job.error("prevalence", "the test set has only one class, so it cannot be reweighted. Remove this key.")
    sample = replace(dataset.sample, weights=_weights(truth, dataset.sample, prevalence), stratum=truth)
    return replace(dataset, sample=sample), {
        name: replace(own, weights=_weights(own.truth, Sample(len(own.truth), own.weights), prevalence))
        for name, own in held_out.items()
    }


def _weights(positive: Bools, sample: Sample, prevalence: float) -> Floats:
    """They add up to what they did, so that the top 500 are the same share of the rows."""
    of_positives, of_negatives = (sample.weight / (sample.total(rows) or 1) for rows in (positive, ~positive))
    factors = np.where(positive, prevalence * of_positives, (1 - prevalence) * of_negatives)
    return factors if sample.weights is None else factors * sample.weights
