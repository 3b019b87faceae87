"""Whether the statistics hold: a seeded simulation through the public API.

    python benchmarks/intervals.py [TRIALS [PART OF A NAME]]

For equally good models it prints how often a 95% interval covers the true value, a paired test rejects at 5%, a winner
is named, and a best model is ruled out. Then it gives one model a lead, and prints how often that one wins.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from scenarios import SCENARIOS, Draws

import reportgen

LEAD = 0.3


@dataclass(frozen=True)
class Outcome:
    ranked_by: str
    coverage: dict[str, float]
    """Of every metric that has an interval."""
    false_positives: float
    false_winners: float
    ruled_out: float
    power: float

    def row(self, name):
        least = min(self.coverage, key=self.coverage.get)
        own = f" {self.coverage[self.ranked_by]:.0%}" if self.ranked_by in self.coverage else ""
        rates = " | ".join(f"{rate:.1%}" for rate in (self.false_positives, self.false_winners, self.ruled_out))
        return f"| {name} | {self.ranked_by}{own} | {least} {self.coverage[least]:.0%} | {rates} | {self.power:.0%} |"


def trial(name, seed, scale=1, lead=0.0, **fixed):
    truth, models, settings = SCENARIOS[name].draw(Draws(seed, lead), scale)
    return reportgen.compare(truth, models, **settings | fixed).results


def coverage(runs, population):
    """Each model's intervals are held to its own true value."""

    def values(runs, model, key):
        return [run.models[model].metrics[key] for run in runs]

    hits = {}
    for model in Draws.models:
        for key in runs[0].models[model].metrics:
            known = [each.value for each in values(population, model, key) if each.value is not None]
            # One run's interval is for that run, and not for the mean over retraining.
            if known and runs[0].models[model].runs == max(each.runs for each in runs[0].models.values()):
                truth = np.mean(known)
                own = [each.low <= truth <= each.high for each in values(runs, model, key) if each.low is not None]
                hits[key] = hits.get(key, []) + own
    return {key: np.mean(own) for key, own in hits.items() if own}


def simulate(name, trials, scale=None):
    scenario = SCENARIOS[name]
    large = trial(name, 0, (scale or scenario.scale) or 1)
    key = large.verdict.metric
    runs = [trial(name, seed, metric=key) for seed in range(1, trials + 1)]
    led = [trial(name, seed, lead=LEAD, metric=key).verdict for seed in range(trials + 1, trials + 1 + trials // 4)]
    pairs = [
        pair for run in runs for pair in run.comparisons if pair.metric == key and {pair.a, pair.b} <= {*Draws.models}
    ]
    return Outcome(
        key,
        coverage(runs, [large] if scenario.scale else runs),
        np.mean([pair.p is not None and pair.p < 0.05 for pair in pairs]),
        np.mean([run.verdict.winner is not None for run in runs]),
        np.mean([model not in run.verdict.contenders for run in runs for model in Draws.models]),
        np.mean([verdict.winner == "a" for verdict in led]),
    )


if __name__ == "__main__":
    trials, part = [*sys.argv[1:2], 1000][0], "".join(sys.argv[2:3])
    names = [name for name in SCENARIOS if part in name]
    print("| Test set | Ranking metric | Least covered | False positives | False winners | Best ruled out | Power |")
    print("|---|---|---|--:|--:|--:|--:|")
    with ProcessPoolExecutor() as pool:
        shares = []
        for name, outcome in zip(names, pool.map(partial(simulate, trials=int(trials)), names), strict=True):
            print(outcome.row(name), flush=True)
            shares += outcome.coverage.values()
    percents = np.round(100 * np.array(shares))
    print(
        f"\nOf {len(percents)} coverages, {np.sum(percents < 93)} are under 93% and {np.sum(percents > 97)} over 97%."
    )
