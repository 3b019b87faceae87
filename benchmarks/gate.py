"""Whether the gate cries wolf: a seeded simulation of nightly runs with real history folders.

    python benchmarks/gate.py [HISTORIES]

The AUROC is 0.85 with a run-to-run SD of 0.01, and `max_drop` is 0.01. After ten nights, one copy of the history goes
on unchanged for five more, and another meets a drop of 0.06. It also times a run against a history of 1,000.
"""

import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import ndtri

import reportgen

TRUTH = np.arange(4000) % 2


def night(folder, auroc, noise):
    scores = noise + TRUTH * np.sqrt(2) * ndtri(auroc)
    return reportgen.compare(TRUTH, {"model": scores}, history=folder, gate=[{"max_drop": 0.01}]).gate.status == "fail"


def one_history(seed, churn):
    """`churn` is the share of the scores' variance that is drawn anew each night."""
    rng = np.random.default_rng(seed)
    fixed = rng.normal(size=len(TRUTH))

    def fails(folder, level):
        noise = np.sqrt(1 - churn) * fixed + np.sqrt(churn) * rng.normal(size=len(TRUTH))
        return night(folder, rng.normal(level, 0.01), noise)

    with tempfile.TemporaryDirectory() as scratch:
        quiet, dropped = Path(scratch, "quiet"), Path(scratch, "dropped")
        early = [fails(quiet, 0.85) for _ in range(10)]
        shutil.copytree(quiet, dropped)
        return np.mean(early[1:]), np.mean([fails(quiet, 0.85) for _ in range(5)]), fails(dropped, 0.79)


def cost_of_a_long_history():
    rng = np.random.default_rng(0)
    noise, seconds = rng.normal(size=len(TRUTH)), []
    with tempfile.TemporaryDirectory() as scratch:
        for _ in range(1001):
            start = time.perf_counter()
            night(scratch, rng.normal(0.85, 0.01), noise)
            seconds.append(time.perf_counter() - start)
    return np.median(seconds[-5:]) - np.median(seconds[1:6])


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 1000)
    print(
        "| Each night's scores | False alarms, nights 2 to 10 | Nights 11 to 15 | A drop of 0.06 caught "
        "|\n|---|--:|--:|--:|"
    )
    with ProcessPoolExecutor() as pool:
        for name, churn in {"Same noise, new level": 0, "A tenth of the noise drawn anew": 0.1}.items():
            shares = np.mean(list(pool.map(partial(one_history, churn=churn), seeds, chunksize=10)), axis=0)
            print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)
    print(f"\nA history of 1,000 runs adds {cost_of_a_long_history():.2f} s.")
