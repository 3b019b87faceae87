"""Whether both verdicts over several test sets hold: a seeded simulation through the public API.

    python benchmarks/several_verdicts.py [TRIALS [PART OF A NAME]]

Two models, which is the hardest case, are equally good in the mean. For the verdict on these test sets, their leads in
single sets cancel exactly. For the verdict on new ones, each set's lead is drawn anew, and is 0 on average.
Fewer than eight sets are quick, and get twice the trials.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

import reportgen


@dataclass(frozen=True)
class Scenario:
    metric: str
    sets: int
    rows: tuple[int, int] = (100, 400)
    shared: str = ""
    """`all` rows, with no ids; `some`, by id; `groups`; or `ids` alone, of unrelated rows."""
    runs: int = 1
    positives: int = 0
    """If set, the first test set has only so many."""


SCENARIOS = {
    "3 sets, AUROC": Scenario("auroc", 3),
    "5 sets, AUPR": Scenario("aupr", 5),
    "3 sets, one with 2 positives, AUROC": Scenario("auroc", 3, positives=2),
    "4 sets of the same rows, AUROC": Scenario("auroc", 4, (300, 300), "all"),
    "3 sets in different units, RMSE": Scenario("rmse", 3),
    "10 sets in different units, MAE": Scenario("mae", 10, (30, 600)),
    "6 targets of the same rows, RMSE": Scenario("rmse", 6, (200, 200), "all"),
    "3 sets, right or wrong": Scenario("mean", 3),
    "30 sets of 20 to 1,000 rows, right or wrong": Scenario("mean", 30, (20, 1000)),
    "8 overlapping sets, right or wrong": Scenario("mean", 8, (100, 400), "some"),
    "30 sets of the same rows, right or wrong": Scenario("mean", 30, (150, 150), "all"),
    "10 unrelated sets with ids from 1": Scenario("mean", 10, (50, 400), "ids"),
    "5 sets from the same 20 groups": Scenario("mean", 5, (200, 400), "groups"),
    "4 sets, 3 training runs": Scenario("mean", 4, runs=3),
    "10 sets, 2 training runs": Scenario("mean", 10, (50, 100), runs=2),
}


def trial(scenario, seed, *, on_new, lead=0.0):
    rng, (fewest, most) = np.random.default_rng([seed, on_new]), scenario.rows
    leads = rng.normal(0, 0.2, scenario.sets)
    if not on_new:  # Each lead has its mirror image.
        leads = np.concatenate([half := leads[: scenario.sets // 2], -half, np.zeros(scenario.sets % 2)])
    # What a model makes of a row, a group or a seed is much the same in every test set.
    of_rows, of_groups, of_runs = rng.normal(size=(3, most)), rng.normal(size=(2, 20)), rng.normal(0, 0.15, (2, 9))
    truths, models, groups, labels = {}, {"a": {}, "b": {}}, {}, rng.random(most) < 0.25
    for name, own in enumerate(leads + lead):
        rows = int(np.exp(rng.uniform(np.log(fewest), np.log(most))).round())
        ids = np.sort(rng.choice(most, rows, replace=False)) if scenario.shared == "some" else np.arange(rows)
        same = scenario.shared in ("all", "some")
        lasting = of_rows[:, ids] if same else rng.normal(size=(3, rows))
        y, unit = labels[ids] if same else rng.random(rows) < 0.25, 10 ** rng.uniform(-2, 3)
        if scenario.positives and not name:
            y = np.arange(rows) < scenario.positives
        if scenario.shared == "groups":
            groups[name] = rng.integers(20, size=rows)
            lasting[1:] += 0.6 * of_groups[:, groups[name]]
        index = ids + 1 if scenario.shared in ("some", "ids") else None
        given = np.asarray if index is None else partial(pd.Series, index=index)
        for at, model in enumerate(models):
            outputs = []
            for run in range(scenario.runs):
                skill = (0.5 - at) * own + (scenario.runs > 1) * of_runs[at, run]
                noise = 0.6 * lasting[0] + 0.7 * lasting[at + 1] + 0.4 * rng.normal(size=rows)
                if scenario.metric == "mean":
                    outputs.append((noise + skill > -0.5).astype(float))
                elif scenario.metric in ("rmse", "mae"):
                    outputs.append(unit * (5 + lasting[0] + noise * np.exp(-skill / 2)))
                else:
                    outputs.append(noise + y * (1.2 + skill))
            models[model][name] = {"runs": list(map(given, outputs))}
        truths[name] = given(unit * (5 + lasting[0]) if scenario.metric in ("rmse", "mae") else y)
    settings = {"group": groups} if groups else {}
    truths = None if scenario.metric == "mean" else truths
    verdict = reportgen.compare(truths, models, metric=scenario.metric, **settings).verdict
    return (verdict.beyond if on_new else verdict).winner


def simulate(name, trials):
    """For each verdict, how often it names a false winner, and how often it finds a true lead."""
    scenario = SCENARIOS[name]
    trials *= 2 if scenario.sets < 8 else 1
    false = [np.mean([bool(trial(scenario, seed, on_new=new)) for seed in range(trials)]) for new in (False, True)]
    led = range(trials, trials + trials // 10)
    found = [np.mean([trial(scenario, seed, on_new=new, lead=0.3) == "a" for seed in led]) for new in (False, True)]
    return *false, *found


if __name__ == "__main__":
    trials, part = [*sys.argv[1:2], 1000][0], "".join(sys.argv[2:3])
    names = [name for name in SCENARIOS if part in name]
    print("| Test sets | False winners on these | On new ones | Power on these | On new ones |\n|---|--:|--:|--:|--:|")
    with ProcessPoolExecutor() as pool:
        for name, rates in zip(names, pool.map(partial(simulate, trials=int(trials)), names), strict=True):
            print(f"| {name} | {rates[0]:.1%} | {rates[1]:.1%} | {rates[2]:.0%} | {rates[3]:.0%} |", flush=True)
