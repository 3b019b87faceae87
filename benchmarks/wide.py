"""Every task, format and feature, through the command and the Python API, at a usual size and ten times that.

    python benchmarks/wide.py [--rounds N] [ROW ...]

A row is named by any part of its name, in any case. With none, all are run.
"""

import argparse
import contextlib
import tempfile
import timeit
from functools import partial
from pathlib import Path

import inputs
import numpy as np
import pandas as pd
from timing import best_of, ours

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


def with_runs(folder, rows):
    paths = inputs.binary(folder, rows, 15)
    return {"models": {f"model{number}": {"runs": paths[5 * number : 5 * number + 5]} for number in range(3)}}


def profit(y_true, y_score, sample_weight=None):
    return np.average((10 * y_true - 1) * (y_score >= 0.1), weights=sample_weight)


FACTS = {f"model{number}": {"size_mb": 2**number, "latency_ms": 30 - number} for number in range(10)}
NAMED = ["recall@fpr=0.01", "precision@top=1%", "calibration_slope"]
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
    "A gate by slice": (
        100_000,
        binary(inputs.with_extras, slices=["b"], history="history", gate=[{"max_drop": 1, "slice": "b"}]),
    ),
    "Slices by day, 365": (100_000, binary(inputs.with_days, slices={"day": "day"})),
    "Slices by each value, 200": (100_000, binary(inputs.with_stores, slices={"store": "each"})),
    "`where` and `ignore`": (100_000, binary(inputs.with_unwanted_rows, where={"split": "test"}, ignore=[-100])),
    "A long table of models": (
        100_000,
        lambda folder, rows: {"models": inputs.long_table(folder, rows), "columns": {"model": "model"}},
    ),
    "5 runs of each model": (100_000, with_runs),
    "5 folds repeated 3 times": (100_000, binary(inputs.repeated, columns={"fold": "fold", "repeat": "repeat"})),
    "10 test sets": (100_000, lambda folder, rows: {"models": inputs.several_sets(folder, rows, 10)}),
    "Three named metrics": (100_000, binary(metrics=NAMED)),
    "A metric of your own": (100_000, binary(metric=reportgen.Metric("profit", profit, better="higher"))),
    "`prevalence`": (100_000, binary(prevalence=0.01)),
    "`about` and `prefer`, 10 models": (100_000, binary(models=10, about=FACTS, prefer="size_mb", margin=0.05)),
    "50 models": (10_000, binary(models=50)),
    "Parquet": (100_000, binary(suffix=".parquet")),
    "JSON Lines": (100_000, binary(suffix=".jsonl")),
    "Nested fields in JSON Lines": (100_000, binary(inputs.nested, ".jsonl", columns={"score": "output.score"})),
    "Nested fields in Parquet": (100_000, binary(inputs.nested, ".parquet", columns={"score": "output.score"})),
    "xlsx": (10_000, binary(suffix=".xlsx")),
    "Figures as well": (100_000, binary(formats=["html", "pdf", "figures"])),
    "`tex` as well": (100_000, binary(formats=["html", "pdf", "tex"])),
    "Scores": (100_000, binary(inputs.marks, task="scores")),
    "Regression": (100_000, lambda folder, rows: {"models": inputs.regression(folder, rows)}),
    "10 classes": (100_000, with_a_truth(inputs.classes, 10)),
    "20 labels": (50_000, with_a_truth(inputs.classes, 20, True, task="multilabel")),
    "Maps of 256 x 256": (200, with_a_truth(inputs.segmentation, 256, task="segmentation")),
    "Maps that are mostly defect": (20, with_a_truth(inputs.segmentation, 256, (0.6, 0.9), task="segmentation")),
}


def loaded(given):
    """What a config's path, or its entry for a model, stands for in memory."""
    if isinstance(given, dict):
        return {"runs": [loaded(path) for path in given["runs"]]}
    folder, several, name = given.partition("/{dataset}/")
    if several:
        return {own.name: loaded(str(own / name)) for own in sorted(Path(folder).iterdir())}
    data = READERS[Path(given).suffix](given)
    return (
        data.join(pd.DataFrame(data.pop("output").tolist()).add_prefix("output."))
        if "output" in getattr(data, "columns", ())
        else data
    )


def comparing(models, truth=None, **keys):
    """The same job as a call of `compare`, on data that is already loaded."""
    if isinstance(models, str):
        return partial(reportgen.compare, None, loaded(models), **keys)
    named = models if isinstance(models, dict) else {Path(path).stem: path for path in models}
    outputs = {name: loaded(given) for name, given in named.items()}
    first = next(iter(outputs.values()))
    if isinstance(first, dict) and "runs" in first:
        first = first["runs"][0]
    labels = None if keys.get("task") == "scores" else loaded(truth) if truth else first
    return partial(reportgen.compare, labels, outputs, **keys)


def timings(folder, keys, rounds):
    """Of the command, `run` and `compare`. The command cannot be given a function."""
    own = {key: value for key, value in keys.items() if isinstance(value, reportgen.Metric)}
    config = inputs.config(folder, **{key: value for key, value in keys.items() if key not in own})
    calls = [partial(reportgen.run, config, formats=["json"], **own), comparing(**keys)]
    command = "" if own else f"{best_of(rounds, ours(config))[0].seconds:.2f}"
    return [command, *(f"{min(timeit.repeat(call, number=1, repeat=rounds)):.2f}" for call in calls)]


def wide(folder, names=tuple(JOBS), rounds=3):
    ways = "Command | `run` | `compare`"
    print(f"\n| Work | Usual size | {ways} | Ten times that: {ways.lower()} |\n|---|{'--:|' * 7}")
    for name in names:
        usual, make = JOBS[name]
        # A folder for each row, so that none finds another's history.
        with tempfile.TemporaryDirectory(dir=folder) as own, contextlib.chdir(own):
            cells = [cell for size in (usual, 10 * usual) for cell in timings(Path(own), make(Path(own), size), rounds)]
        print(f"| {name} | {usual:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW")
    parser.add_argument("--rounds", type=int, default=3, help="each figure is the best of so many")
    options = parser.parse_args()
    matches = {part: [name for name in JOBS if part.lower() in name.lower()] for part in options.rows or [""]}
    for part in (part for part, names in matches.items() if not names):
        parser.error(f"no row's name holds {part!r}. The rows are: {'; '.join(JOBS)}")
    wide(None, dict.fromkeys(name for names in matches.values() for name in names), options.rounds)
