"""Freshly generated prediction files, of any size."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from scipy import ndimage
from scipy.special import expit, softmax

rng = np.random.default_rng()


def binary_columns(rows, models=3, prevalence=0.05):
    """One dict of columns for each model. They share part of their noise, as real models do."""
    truth, shared = (rng.random(rows) < prevalence).astype(np.int8), rng.normal(size=rows)
    for model in range(models):
        logits = 0.8 * shared + 0.6 * rng.normal(size=rows) + truth * (1.5 + 0.4 * model / models) - 3
        yield {"id": np.arange(rows), "y_true": truth, "y_score": expit(logits)}


def write(path, columns):
    table = pa.table(columns)
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(table, path)
    elif path.suffix == ".jsonl":
        table.to_pandas().to_json(path, orient="records", lines=True, double_precision=15)
    elif path.suffix == ".xlsx":
        table.to_pandas().to_excel(path, index=False)
    else:
        pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none"))
    return str(path)


def binary(folder: Path, rows, models=3, suffix=".csv", change=dict):
    each = binary_columns(rows, models)
    return [write(folder / f"model{number}{suffix}", change(columns)) for number, columns in enumerate(each)]


def shuffled(columns):
    order = rng.permutation(len(columns["id"]))
    return {key: values[order] for key, values in columns.items()}


def shuffled_text_ids(columns):
    return shuffled(columns | {"id": np.strings.add("case-", columns["id"].astype(str))})


def with_extras(columns):
    ids = columns["id"]
    slices = {"a": ids % 2, "b": np.strings.add("site", (ids % 7).astype(str)), "c": ids * 7 % 1000 / 10, "d": ids % 12}
    return columns | slices | {"e": np.strings.add("u", (ids % 5003).astype(str)), "w": 1 + ids % 5, "g": ids // 10}


def with_unwanted_rows(columns):
    """A fifth are training rows, and one in 50 has no label."""
    ids = columns["id"]
    return columns | {
        "split": np.where(ids % 5, "test", "train"),
        "y_true": np.where(ids % 50 == 1, -100, columns["y_true"]),
    }


def with_days(columns):
    """A year of them, as text."""
    return columns | {"day": (np.datetime64("2026-01-01") + columns["id"] % 365).astype(str)}


def with_stores(columns):
    return columns | {"store": np.strings.add("store", (columns["id"] % 200).astype(str))}


def nested(columns):
    output = pa.StructArray.from_arrays([columns["y_score"], columns["id"] % 997], ["score", "tokens"])
    return {"id": columns["id"], "y_true": columns["y_true"], "output": output}


def repeated(columns, repeats=3, folds=5):
    """The first of so many rows, each tested once in every repeat."""
    cases = len(columns["id"]) // repeats
    repeat, ids = np.divmod(np.arange(cases * repeats), cases)
    truth = columns["y_true"][ids]
    scores = expit(rng.normal(size=len(ids)) + 1.5 * truth - 3)
    return {"id": ids, "y_true": truth, "y_score": scores, "repeat": repeat, "fold": ids // folds**repeat % folds}


def long_table(folder: Path, rows):
    each = [own | {"model": np.full(rows, f"model{number}")} for number, own in enumerate(binary_columns(rows))]
    return write(folder / "all.csv", {key: np.concatenate([own[key] for own in each]) for key in each[0]})


def several_sets(folder: Path, rows, sets):
    """Each model's path, with `{dataset}` in it. The rows are shared out among the sets."""
    for place in range(sets):
        (own := folder / "sets" / f"set{place}").mkdir(parents=True, exist_ok=True)
        paths = binary(own, rows // sets)
    return {Path(path).stem: str(folder / "sets" / "{dataset}" / Path(path).name) for path in paths}


def marks(columns):
    """Right or wrong, with no truth."""
    return {"id": columns["id"], "score": (columns["y_score"] > 0.04).astype(np.int8)}


def regression(folder: Path, rows):
    truth = rng.lognormal(size=rows)
    outputs = ({"y_true": truth, "y_pred": truth + rng.normal(size=rows) * (1 + model / 10)} for model in range(3))
    return [write(folder / f"model{number}.csv", columns) for number, columns in enumerate(outputs)]


def classes(folder: Path, rows, count, multilabel=False):
    """A truth and two models, as npy."""
    truth = rng.random((rows, count)) < 0.05 if multilabel else rng.permutation(rows) % count
    np.save(folder / "truth.npy", truth)
    for model in range(2):
        logits = rng.standard_normal((rows, count), dtype=np.float32)
        logits[truth if multilabel else (np.arange(rows), truth)] += 3 + model / 10
        np.save(folder / f"model{model}.npy", expit(logits - 2) if multilabel else softmax(logits, axis=1))
    return [str(folder / name) for name in ("truth.npy", "model0.npy", "model1.npy")]


def segmentation(folder: Path, images, side, radii=(0.01, 0.06)):
    """Masks and one model's maps, as npy stacks. With the usual radii, as shares of the side, 1% is defect."""
    shape = (images, side, side)
    masks = np.lib.format.open_memmap(folder / "masks.npy", "w+", np.uint8, shape)
    maps = np.lib.format.open_memmap(folder / "maps.npy", "w+", np.float32, shape)
    y, x = np.ogrid[:side, :side]
    for image in range(images):
        for _ in range(3 if image % 4 else 0):
            row, column = rng.integers(side // 10, side - side // 10, 2)
            masks[image] |= np.hypot(y - row, x - column) < side * rng.uniform(*radii)
        noise = ndimage.uniform_filter(rng.standard_normal((side, side), dtype=np.float32), 5) * 5
        maps[image] = noise + masks[image] * rng.uniform(1, 3)
    return [str(folder / "masks.npy"), str(folder / "maps.npy")]


def config(folder: Path, **keys):
    (folder / "config.yaml").write_text(json.dumps(keys))
    return str(folder / "config.yaml")
