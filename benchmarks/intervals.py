"""Whether the statistics hold: a seeded simulation of three equally good models, through the public API.

    python benchmarks/intervals.py [TRIALS]

It prints how often a 95% interval covers the true value, a paired test rejects at 5%, and a winner is named.
"""

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import product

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


def hard_predictions(rng, scale):
    y, models, _ = binary(rng, scale, 30, 0.1, 2.7)
    return y, {name: {"prediction": scores >= 0.5} for name, scores in models.items()}, {}


def weighted(rng, scale, draw):
    y, models, settings = draw(rng, scale)
    return y, models, settings | {"weight": rng.lognormal(0, 0.6, len(y))}


def grouped(rng, scale):
    group = np.arange(round(100 * scale)).repeat(6)
    y = (rng.random(group[-1] + 1) < 0.35)[group]
    own, by_row = noises(rng, group[-1] + 1), noises(rng, len(y))
    return (
        y,
        {name: expit(0.8 * own[name][group] + 0.6 * by_row[name] + 1.5 * (y - 0.5)) for name in MODELS},
        {"group": group},
    )


def folded(rng, scale, repeats=1):
    """Models really trained, each on its own ten features: the difference of the classes' means, out of fold."""
    y = np.arange(150) < 50
    folds = [np.r_[rng.permutation(50), rng.permutation(100)] % 5 for _ in range(repeats)]
    models = {}
    for name, noise in noises(rng, (150, 10)).items():
        x, scores = noise + 0.4 * y[:, None], np.zeros((repeats, 150))
        for (repeat, fold), k in product(enumerate(folds), range(5)):
            scores[repeat, fold == k] = x[fold == k] @ (x[(fold != k) & y].mean(0) - x[(fold != k) & ~y].mean(0))
        models[name] = scores.ravel()
    fold = np.concatenate([fold + 5 * repeat for repeat, fold in enumerate(folds)])
    return np.tile(y, repeats), models, {"fold": fold, "repeats": repeats}


def retrained(rng, scale):
    y = rng.random(400) < 0.3
    runs = {name: [noise + y * rng.normal(1.2, 0.2) for _ in range(3)] for name, noise in noises(rng, 400).items()}
    return y, {name: {"runs": own} for name, own in runs.items()}, {}


def regression(rng, scale, rows, tails=None):
    y = rng.uniform(5, 15, round(scale * rows))
    spread = 1 if tails is None else np.sqrt(tails / rng.chisquare(tails, len(y)))
    return y, {name: y + spread * noise for name, noise in noises(rng, len(y)).items()}, {"task": "regression"}


def prices(rng, scale):
    """Errors in proportion to a skewed truth, and shared within groups of three."""
    group = np.arange(round(100 * scale)).repeat(3)
    y, own, by_row = rng.lognormal(0, 0.6, len(group)), noises(rng, group[-1] + 1), noises(rng, len(group))
    models = {name: y * np.exp(0.15 * own[name][group] + 0.15 * by_row[name]) for name in MODELS}
    return y, models, {"task": "regression", "group": group}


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
    scale: float = 2000
    """How much larger a test set stands for the population. With 0, the truth is the mean over the trials."""


def two_classes(positives, prevalence, separation):
    return partial(binary, positives=positives, prevalence=prevalence, separation=separation)


SCENARIOS = {
    "30 positives of 60, AUROC 0.76": Scenario(two_classes(30, 0.5, 1), 20_000),
    "30 positives of 3,000, AUROC 0.76": Scenario(two_classes(30, 0.01, 1)),
    "30 positives of 3,000, AUROC 0.97": Scenario(two_classes(30, 0.01, 2.7)),
    "100 positives of 1,000, AUROC 0.92": Scenario(two_classes(100, 0.1, 2)),
    "300 positives of 600, AUROC 0.86": Scenario(two_classes(300, 0.5, 1.5)),
    "Hard predictions, 30 positives, recall 0.91": Scenario(hard_predictions, 10_000),
    "Weights, 60 positives": Scenario(partial(weighted, draw=two_classes(60, 0.2, 1.5)), 5000),
    "100 groups of 6": Scenario(grouped),
    "5 folds, 50 positives": Scenario(folded, scale=0),
    "5 folds repeated 3 times": Scenario(partial(folded, repeats=3), scale=0),
    "3 runs of each model": Scenario(retrained, scale=0),
    "Regression, 30 rows": Scenario(partial(regression, rows=30), 20_000),
    "Regression, 300 rows": Scenario(partial(regression, rows=300)),
    "Regression, 300 rows, heavy tails": Scenario(partial(regression, rows=300, tails=3), 30_000),
    "Regression, 100 rows, weights": Scenario(partial(weighted, draw=partial(regression, rows=100)), 10_000),
    "Regression, 100 groups of skewed prices": Scenario(prices, 10_000),
    "4 classes, 30 of the rarest": Scenario(multiclass),
    "4 classes, weights": Scenario(partial(weighted, draw=multiclass)),
    "4 labels, 30 of the rarest": Scenario(multilabel),
    "35 images with defects": Scenario(segmentation, 300),
}


@dataclass(frozen=True)
class Outcome:
    ranked_by: str
    coverage: dict[str, float]
    """Of every metric that has an interval."""
    false_positives: float
    false_winners: float

    def row(self, name):
        least, most = (choose(self.coverage, key=self.coverage.get) for choose in (min, max))
        covered = " | ".join(f"{key} {self.coverage[key]:.0%}" for key in (self.ranked_by, least, most))
        return f"| {name} | {covered} | {self.false_positives:.1%} | {self.false_winners:.1%} |"


def trial(name, seed, scale=1, **fixed):
    truth, models, settings = SCENARIOS[name].draw(np.random.default_rng(seed), scale)
    return reportgen.compare(truth, models, **settings, **fixed).results


def simulate(name, trials, scale=None):
    scenario = SCENARIOS[name]
    large = trial(name, 0, (scale or scenario.scale) or 1)
    runs = [trial(name, seed, metric=large.verdict.metric) for seed in range(1, trials + 1)]

    def values(runs, key):
        return [model.metrics[key] for run in runs for model in run.models.values()]

    coverage = {}
    for key in large.models["a"].metrics:
        if intervals := [(each.low, each.high) for each in values(runs, key) if each.low is not None]:
            population = values([large] if scenario.scale else runs, key)
            truth = np.mean([each.value for each in population if each.value is not None])
            coverage[key] = np.mean([low <= truth <= high for low, high in intervals])
    tests = [pair.p for run in runs for pair in run.comparisons if pair.metric == run.verdict.metric]
    rejected = np.mean([p is not None and p < 0.05 for p in tests])
    return Outcome(large.verdict.metric, coverage, rejected, np.mean([bool(run.verdict.winner) for run in runs]))


if __name__ == "__main__":
    print("| Test set | Ranking metric | Least covered | Most covered | Paired false positives | False winners |")
    print("|---|---|---|---|--:|--:|")
    with ProcessPoolExecutor() as pool:
        outcomes = pool.map(partial(simulate, trials=int(sys.argv[1]) if sys.argv[1:] else 3000), SCENARIOS)
        shares = []
        for name, outcome in zip(SCENARIOS, outcomes, strict=True):
            print(outcome.row(name), flush=True)
            shares += outcome.coverage.values()
    percents = np.round(100 * np.array(shares))
    print(
        f"\nOf {len(percents)} coverages, {np.sum(percents < 93)} are under 93% and {np.sum(percents > 97)} over 97%."
    )
