"""Every task, format and feature, through the command and the Python API, at a usual size and ten times that."""

import timeit
from functools import partial
from pathlib import Path

import inputs
import numpy as np
import pandas as pd
from timing import Timing, best_of, ours

import reportgen

READERS = {
    ".csv": pd.read_csv,
    ".parquet": pd.read_parquet,
    ".jsonl": partial(pd.read_json, lines=True),
    ".xlsx": partial(pd.read_excel, engine="calamine"),
    ".npy": np.load,
}


def binary(change=dict, suffix=".csv", models=3, **keys):
    return lambda folder, rows: {"models": inputs.binary(folder, rows, models, suffix, change), **keys}


def with_a_truth(make, *arguments, **keys):
    def config(folder, size):
        truth, *models = make(folder, size, *arguments)
        return {"truth": truth, "models": models, **keys}

    return config


JOBS = {
    "Binary": (100_000, binary()),
    "Shuffled ids": (100_000, binary(inputs.shuffled)),
    "Shuffled text ids": (100_000, binary(inputs.shuffled_text_ids)),
    "Heavy ties": (100_000, binary(lambda columns: columns | {"y_score": columns["y_score"].round(2)})),
    "Seven more columns, unused": (100_000, binary(inputs.with_extras)),
    "Weights": (100_000, binary(inputs.with_extras, columns={"weight": "w"})),
    "Groups": (100_000, binary(inputs.with_extras, columns={"group": "g"})),
    "12 folds": (100_000, binary(inputs.with_extras, columns={"fold": "d"})),
    "Five slice columns": (100_000, binary(inputs.with_extras, slices=list("abcde"))),
    "A history and a gate": (100_000, binary(history="history", gate=[{"max_drop": 1}])),
    "50 models": (10_000, binary(models=50)),
    "Parquet": (100_000, binary(suffix=".parquet")),
    "JSON Lines": (100_000, binary(suffix=".jsonl")),
    "xlsx": (10_000, binary(suffix=".xlsx")),
    "Figures as well": (100_000, binary(formats=["html", "pdf", "figures"])),
    "Regression": (100_000, lambda folder, rows: {"models": inputs.regression(folder, rows)}),
    "10 classes": (100_000, with_a_truth(inputs.classes, 10)),
    "20 labels": (50_000, with_a_truth(inputs.classes, 20, True, task="multilabel")),
    "Maps of 256 x 256": (200, with_a_truth(inputs.segmentation, 256, task="segmentation")),
}


def comparing(models, truth=None, **keys):
    """The same job as a call of `compare`, on data that is already loaded."""
    loaded = {path: READERS[Path(path).suffix](path) for path in [*models, truth or models[0]]}
    outputs = {Path(path).stem: loaded[path] for path in models}
    return partial(reportgen.compare, loaded[truth or models[0]], outputs, **keys)


def wide(folder):
    ways = "Command | `run` | `compare`"
    print(f"\n| Work | Usual size | {ways} | Ten times that: {ways.lower()} |\n|---|{'--:|' * 7}")
    for name, (usual, make) in JOBS.items():
        cells = []
        for size in (usual, 10 * usual):
            keys = make(folder, size)
            config = inputs.config(folder, **keys)
            calls = [partial(reportgen.run, config, formats=["json"]), comparing(**keys)]
            cells += best_of(3, ours(config))
            cells += [Timing(min(timeit.repeat(call, number=1, repeat=3))) for call in calls]
        print(f"| {name} | {usual:,} | {' | '.join(f'{cell.seconds:.2f}' for cell in cells)} |", flush=True)
