"""Whether the intervals and paired tests of the named metrics hold: a seeded simulation through the public API.

    python benchmarks/named_metrics.py [TRIALS [PART OF A NAME]]

For each metric it prints the least coverage of a 95% interval over the kinds of test set, and the most false positives.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from intervals import coverage
from scenarios import SCENARIOS, Draws

import reportgen


def profit(y_true, y_score, sample_weight=None):
    return np.average((4 * y_true - 1) * (y_score >= 0.5), weights=sample_weight)


CALIBRATION = ["calibration_slope", "calibration_intercept", "observed_expected"]
MOVED = ["aupr", "aupr_negative", "precision", "f1"]
"""Metrics that are always computed, and that `prevalence` moves."""
BINARY = [
    *("recall@fpr=0.01", "recall@specificity=0.9", "recall@precision=0.8", "recall@top=10%", "fpr@recall=0.95"),
    *("precision@recall=0.8", "precision@top=5%", "amount_recall", "amount_recall@fpr=0.05", "amount_recall@top=10%"),
    *("ks", "gini", "lr_positive", "lr_negative", *CALIBRATION),
    reportgen.Metric("own", profit, better="higher"),
]
MEANS = [f"{key}_{average}" for key in ("auroc", "aupr", "precision", "f1") for average in ("micro", "weighted")]
MULTICLASS = ["accuracy@top=2", "quadratic_kappa", *MEANS]
STUDIES = {
    "30 positives of 60, AUROC 0.76": {"metrics": BINARY},
    "30 positives of 3,000, AUROC 0.97": {"metrics": BINARY},
    "100 positives of 1,000, AUROC 0.92": {"metrics": BINARY},
    "300 positives of 600, AUROC 0.86": {"metrics": BINARY},
    "Weights, 60 positives": {"metrics": BINARY},
    "100 groups of 6": {"metrics": BINARY},
    "300 positives of 600, AUROC 0.86; prevalence 5%": {"metrics": BINARY, "prevalence": 0.05},
    "300 positives of 600, AUROC 0.86; prevalence 0.2%": {"metrics": [*CALIBRATION, *MOVED], "prevalence": 0.002},
    "300 positives of 600, AUROC 0.86; prevalence 99%": {"metrics": [*CALIBRATION, *MOVED], "prevalence": 0.99},
    "4 classes, 30 of the rarest": {"metrics": MULTICLASS},
    "4 classes, weights": {"metrics": MULTICLASS},
    "4 labels, 30 of the rarest": {"metrics": MEANS},
    "4 labels, known on 20% to 90% of the rows": {"metrics": MEANS},
    "35 images with defects": {"metrics": ["aupro@fpr=0.05"]},
}


def trial(name, seed, scale=1):
    rng, own = Draws(seed), STUDIES[name]
    truth, models, settings = SCENARIOS[name.partition(";")[0]].draw(rng, scale)
    if "ks" in own["metrics"]:
        settings["amount"] = rng.lognormal(0, 1, len(truth))
    return reportgen.compare(truth, models, **settings | own).results


def simulate(name, trials):
    """Each metric's coverage and false positives."""
    runs = [trial(name, seed) for seed in range(1, trials + 1)]
    covered = coverage(
        runs, [trial(name, 0, min(SCENARIOS[name.partition(";")[0]].scale, 600_000 / runs[0].data.rows))]
    )
    keys = [getattr(key, "name", key) for key in STUDIES[name]["metrics"]]
    tests = {key: [pair.p or 1 for run in runs for pair in run.comparisons if pair.metric == key] for key in keys}
    return {
        key + " at a prevalence" * (key in MOVED): (covered[key], np.mean(np.less(tests[key], 0.05))) for key in keys
    }


if __name__ == "__main__":
    trials, part = int([*sys.argv[1:2], 500][0]), "".join(sys.argv[2:3])
    names = [name for name in STUDIES if part in name]
    with ProcessPoolExecutor() as pool:
        found = dict(zip(names, pool.map(partial(simulate, trials=trials), names), strict=True))
    print("| Metric | Least coverage | Where | Most false positives | Where |\n|---|--:|---|--:|---|")
    for key in dict.fromkeys(key for own in found.values() for key in own):
        least, where = min((own[key][0], name) for name, own in found.items() if key in own)
        most, there = max((own[key][1], name) for name, own in found.items() if key in own)
        print(f"| `{key}` | {least:.1%} | {where} | {most:.1%} | {there} |")
