"""Time a report over many test sets against one of them, through the command.

python benchmarks/several_sets.py [MODELS SETS ROWS]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from pypdf import PdfReader
from scipy.special import expit

ROUNDS = 3


def write_files(folder, models, sets, rows):
    rng = np.random.default_rng(0)
    for place in range(sets):
        y, common = rng.random(rows) < rng.uniform(0.05, 0.5), rng.normal(size=rows)
        ids = place * rows + np.arange(rows)
        files = {"truth": {"y_true": y.astype(int)}}
        for model in range(models):
            separation = 1.2 + 0.04 * model + rng.normal(0, 0.15)
            files[f"model-{model}"] = {
                "y_score": expit(0.8 * common + 0.6 * rng.normal(size=rows) + separation * y - 2)
            }
        for name, columns in files.items():
            (folder / name).mkdir(exist_ok=True)
            pd.DataFrame({"id": ids, **columns}).to_csv(folder / name / f"set-{place}.csv", index=False)
    for name, dataset in (("one", "set-0"), ("all", "{dataset}")):
        (folder / f"{name}.yaml").write_text(f'truth: "truth/{dataset}.csv"\nmodels: "{{model}}/{dataset}.csv"\n')


def seconds(folder, name):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "reportgen", "run", "-q", f"{name}.yaml"], cwd=folder, check=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_files(folder, *map(int, sys.argv[1:] or (9, 27, 3000)))
        one, every = map(
            median, zip(*([seconds(folder, name) for name in ("one", "all")] for _ in range(ROUNDS)), strict=True)
        )
        pages, size = len(PdfReader(folder / "output/all/report.pdf").pages), (folder / "output/all/report.html").stat()
        print(f"one {one:.2f} s, all {every:.2f} s ({every / one:.1f}x), {pages} pages, {size.st_size / 1e6:.2f} MB")
