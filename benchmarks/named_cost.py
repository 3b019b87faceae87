"""What the three costliest named metrics together add to the command's time, for three models of a million rows."""

import tempfile
from pathlib import Path

import inputs
import numpy as np
from scipy.special import softmax
from timing import best_of, ours

ROWS = 1_000_000


def binary(folder):
    models = inputs.binary(folder, ROWS, change=lambda columns: columns | {"amount": 1 + columns["id"] % 997})
    return {"models": models, "columns": {"amount": "amount"}}


def multiclass(folder):
    truth, *models = inputs.classes(folder, ROWS, 10)
    np.save(folder / "third.npy", softmax(np.log(np.load(models[0])) + np.log(np.load(models[1])), axis=1))
    return {"truth": truth, "models": [*models, str(folder / "third.npy")]}


JOBS = {
    "Binary": (binary, ["amount_recall@fpr=0.01", "amount_recall@top=1%", "calibration_slope"]),
    "10 classes": (multiclass, ["ece", "auroc_micro", "aupr_micro"]),
}

if __name__ == "__main__":
    print("| Task | Named | Without | With | Ratio |\n|---|---|--:|--:|--:|")
    for name, (make, keys) in JOBS.items():
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            command = ours(inputs.config(folder, **make(folder), output=str(folder / "out")))
            plain, named = best_of(3, command, [*command, "--set", f"metrics=[{', '.join(keys)}]"])
        print(f"| {name} | `{'`, `'.join(keys)}` | {plain} | {named} | {named.seconds / plain.seconds:.1f} |")
