"""Whether the statistics hold: a seeded simulation of three equally good models, through the public API.

    python benchmarks/intervals.py [TRIALS]

It prints how often a 95% interval covers the true value, a paired test rejects at 5%, and a winner is named.
"""

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import ndimage
from scipy.special import expit, softmax

import reportgen

MODELS = "abc"


def noises(rng, shape):
    """Standard normal noise for each model, half of whose variance they share."""
    shared = rng.normal(size=shape)
    return {name: (shared + rng.normal(size=shape)) / np.sqrt(2) for name in MODELS}


def binary(rng, scale, positives, prevalence, separation):
    y = rng.random(round(scale * positives / prevalence)) < prevalence
    return y, {name: expit(noise + separation * (y - 0.5)) for name, noise in noises(rng, len(y)).items()}, {}


def weighted(rng, scale):
    y, models, _ = binary(rng, scale, 60, 0.2, 1.5)
    return y, models, {"weight": rng.lognormal(0, 0.6, len(y))}


def grouped(rng, scale):
    group = np.arange(round(100 * scale)).repeat(6)
    y = (rng.random(group[-1] + 1) < 0.35)[group]
    own, by_row = noises(rng, group[-1] + 1), noises(rng, len(y))
    return (
        y,
        {name: expit(0.8 * own[name][group] + 0.6 * by_row[name] + 1.5 * (y - 0.5)) for name in MODELS},
        {"group": group},
    )


def folded(rng, scale):
    """Models really trained, each on its own ten features: the difference of the classes' means, out of fold."""
    y, fold = rng.permutation(150) < 50, np.zeros(150, int)
    fold[np.argsort(y, kind="stable")] = np.arange(150) % 5
    models = {}
    for name, noise in noises(rng, (150, 10)).items():
        x, models[name] = noise + 0.4 * y[:, None], np.zeros(150)
        for k in range(5):
            models[name][fold == k] = x[fold == k] @ (x[(fold != k) & y].mean(0) - x[(fold != k) & ~y].mean(0))
    return y, models, {"fold": fold}


def retrained(rng, scale):
    y = rng.random(400) < 0.3
    runs = {name: [noise + y * rng.normal(1.2, 0.2) for _ in range(3)] for name, noise in noises(rng, 400).items()}
    return y, {name: {"runs": own} for name, own in runs.items()}, {}


def regression(rng, scale, rows, tails=None):
    y = rng.uniform(5, 15, round(scale * rows))
    spread = 1 if tails is None else np.sqrt(tails / rng.chisquare(tails, len(y)))
    return y, {name: y + spread * noise for name, noise in noises(rng, len(y)).items()}, {"task": "regression"}


def multiclass(rng, scale):
    y = rng.choice(4, round(300 * scale), p=[0.1, 0.2, 0.3, 0.4])
    return (
        y,
        {name: softmax(noise + 1.5 * np.eye(4)[y], axis=1) for name, noise in noises(rng, (len(y), 4)).items()},
        {},
    )


def multilabel(rng, scale):
    y = rng.random((round(300 * scale), 4)) < [0.1, 0.15, 0.2, 0.4]
    return (
        y,
        {name: expit(noise + 1.5 * (y - 0.5)) for name, noise in noises(rng, y.shape).items()},
        {"task": "multilabel"},
    )


def segmentation(rng, scale):
    images = round(50 * scale)
    masks = ndimage.uniform_filter(rng.normal(size=(images, 16, 16)), (0, 3, 3)) > 0.6
    masks[rng.random(images) < 0.3] = False
    strengths = noises(rng, (images, 1, 1))
    maps = {name: noise + masks * (1.5 + 0.5 * strengths[name]) for name, noise in noises(rng, masks.shape).items()}
    return masks, maps, {"task": "segmentation"}


@dataclass(frozen=True)
class Scenario:
    draw: Callable
    keys: tuple[str, ...] = ("auroc", "aupr")
    scale: float = 2000
    """How much larger a test set stands for the population. With 0, the truth is the mean over the trials."""


SCENARIOS = {
    "30 positives of 60, AUROC 0.76": Scenario(partial(binary, positives=30, prevalence=0.5, separation=1)),
    "30 positives of 3,000, AUROC 0.76": Scenario(
        partial(binary, positives=30, prevalence=0.01, separation=1), scale=1000
    ),
    "30 positives of 3,000, AUROC 0.97": Scenario(
        partial(binary, positives=30, prevalence=0.01, separation=2.7), scale=1000
    ),
    "100 positives of 1,000, AUROC 0.92": Scenario(
        partial(binary, positives=100, prevalence=0.1, separation=2),
        ("auroc", "aupr", "recall", "f1", "mcc", "log_loss"),
    ),
    "Weights, 60 positives": Scenario(weighted),
    "100 groups of 6": Scenario(grouped),
    "5 folds, 50 positives": Scenario(folded, scale=0),
    "3 runs of each model": Scenario(retrained, scale=0),
    "Regression, 30 rows": Scenario(partial(regression, rows=30), ("rmse", "mae", "r2"), 20_000),
    "Regression, 300 rows": Scenario(partial(regression, rows=300), ("rmse", "mae", "mape", "r2")),
    "Regression, 300 rows, heavy tails": Scenario(partial(regression, rows=300, tails=3), ("rmse", "mae"), 10_000),
    "4 classes, 30 of the rarest": Scenario(multiclass, ("aupr", "auroc", "f1", "accuracy")),
    "4 labels, 30 of the rarest": Scenario(multilabel, ("aupr", "auroc", "f1")),
    "35 images with defects": Scenario(segmentation, ("aupro", "pixel_aupr", "image_auroc"), 300),
}


def trial(name, seed, scale=1):
    truth, models, settings = SCENARIOS[name].draw(np.random.default_rng(seed), scale)
    return reportgen.compare(truth, models, **settings).results


def simulate(name, trials, scale=None):
    """Coverage by metric, paired false positives and false winners, as shares."""
    scenario, runs = SCENARIOS[name], [trial(name, seed) for seed in range(1, trials + 1)]
    population = [trial(name, 0, scale or scenario.scale)] if scenario.scale else runs
    coverage = {}
    for key in scenario.keys:
        truth = np.mean([model.metrics[key].value for run in population for model in run.models.values()])
        values = [model.metrics[key] for run in runs for model in run.models.values()]
        coverage[key] = np.mean([value.low is not None and value.low <= truth <= value.high for value in values])
    tests = [pair.p for run in runs for pair in run.comparisons if pair.metric == run.verdict.metric]
    return (
        coverage,
        np.mean([p is not None and p < 0.05 for p in tests]),
        np.mean([bool(run.verdict.winner) for run in runs]),
    )


if __name__ == "__main__":
    print("| Test set | Coverage | Paired false positives | False winners |\n|---|---|--:|--:|")
    with ProcessPoolExecutor() as pool:
        work = partial(simulate, trials=int(sys.argv[1]) if sys.argv[1:] else 1000)
        for name, (coverage, rejected, winners) in zip(SCENARIOS, pool.map(work, SCENARIOS), strict=True):
            covered = ", ".join(f"{key} {share:.0%}" for key, share in coverage.items())
            print(f"| {name} | {covered} | {rejected:.1%} | {winners:.1%} |", flush=True)
