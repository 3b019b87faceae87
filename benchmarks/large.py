"""Large jobs on a local cluster: python benchmarks/large.py FOLDER [PART...]

The parts are hundred, billion, spark and features. With none, all are run. The inputs are made in the folder and kept
for the next run, and take 45 GB. Spark needs Java.
"""

import os
import sys
from pathlib import Path

import inputs
import numpy as np
from run import row
from timing import HERE, best_of, ours, peer_python

PART = 1_000_000
CLUSTER = "--set", "cluster=local"


def tables(name, rows, change=lambda columns, part: columns):
    """Three models' folders of parts, with 2% positives."""
    folders = [Path(name, f"m{model}") for model in range(3)]
    for part in () if folders[0].exists() else range(rows // PART):
        for folder, columns in zip(folders, inputs.binary_columns(PART, prevalence=0.02), strict=True):
            folder.mkdir(parents=True, exist_ok=True)
            inputs.write(folder / f"part-{part}.parquet", change(columns | {"id": columns["id"] + part * PART}, part))
    return list(map(str, folders))


def hundred():
    files = tables("hundred", 100 * PART)
    large, small = best_of(2, ours(*files, *CLUSTER), ours(*files))
    row("3 x 100,000,000 rows", large, "our own run in memory", small)


def billion():
    larger, smaller = best_of(
        1, *(ours(*tables(*each), *CLUSTER) for each in [("billion", 1000 * PART), ("hundred", 100 * PART)])
    )
    row("3 x 1,000,000,000 rows", larger, "our own 100,000,000", smaller)


def spark():
    files = tables("twenty", 20 * PART)
    peer = [peer_python("spark"), HERE / "spark_auroc.py", files[0]]
    one, three, theirs = best_of(1, ours(files[0], *CLUSTER), ours(*files, *CLUSTER), peer)
    row("1 x 20,000,000 rows", one, "PySpark, one AUROC", theirs)
    row("3 x 20,000,000 rows", three, "PySpark, one AUROC", theirs)


def features():
    def extras(columns, part):
        return columns | {"w": 1 + columns["id"] % 5, "site": columns["id"] % 7}

    def scattered(columns, part):
        return inputs.shuffled(columns | {"id": np.arange(PART) * 20 + part})

    files = tables("extras", 20 * PART, extras)
    for work, arguments in {
        "Weights": [*files, "--set", "columns.weight=w"],
        "Seven slices": [*files, "--set", "slices=[site]"],
        "A history and a gate": [*files, "--set", "history=history", "--set", "gate=[{max_drop: 0.01}]"],
        "Recall at 1% FPR": [*files, "--set", "metric=recall@fpr=0.01"],
        "Tables that must be joined": tables("scattered", 20 * PART, scattered),
        "Regression": [*files, "--set", "task=regression"],
        "Scores": [*files, "--set", "task=scores"],
    }.items():
        large, small = best_of(1, ours(*arguments, *CLUSTER), ours(*arguments))
        row(work, large, "in memory", small)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (hundred, billion, spark, features)}
    Path(sys.argv[1]).mkdir(exist_ok=True)
    os.chdir(sys.argv[1])
    print("| Work | reportgen | Peer | Its time | Times as fast |\n|---|--:|---|--:|--:|")
    for name in sys.argv[2:] or parts:
        parts[name]()
