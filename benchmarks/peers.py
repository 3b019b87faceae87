"""A peer's whole job, as its documentation has it. Run in the peer's own environment."""

import sys

import numpy as np


def sklearn_evaluation(*paths):
    import matplotlib.pyplot as plt
    import pandas as pd
    from sklearn_evaluation import plot

    frames = [pd.read_csv(path) for path in paths]
    for kind, name in ((plot.ROC, "roc"), (plot.PrecisionRecall, "pr")):
        for number, frame in enumerate(frames):
            kind.from_raw_data(frame.y_true, np.c_[1 - frame.y_score, frame.y_score])
            plt.savefig(f"{name}{number}.png")
            plt.close()


def evidently(*paths):
    import pandas as pd
    from evidently import BinaryClassification, DataDefinition, Dataset, Report
    from evidently.presets import ClassificationPreset

    roles = DataDefinition(classification=[BinaryClassification(target="y_true", prediction_probas="y_score")])
    for number, path in enumerate(paths):
        data = Dataset.from_pandas(pd.read_csv(path, usecols=["y_true", "y_score"]), data_definition=roles)
        Report([ClassificationPreset()]).run(data).save_html(f"report{number}.html")


def sklearn_means(truth, *models):
    from sklearn.metrics import average_precision_score, roc_auc_score

    labels = np.load(truth)
    for scores in map(np.load, models):
        marks = labels[:, None] == np.arange(scores.shape[1])
        print(roc_auc_score(marks, scores), average_precision_score(marks, scores))


def mvtec_reference(masks, maps):
    """pyaupro's package imports PyTorch, so its copy of the reference is loaded by path."""
    import importlib.util
    import runpy

    folder = importlib.util.find_spec("pyaupro").submodule_search_locations[0]
    fpr, pro = runpy.run_path(f"{folder}/_reference.py")["compute_pro"](np.load(maps), np.load(masks))
    end = np.searchsorted(fpr, 0.3)
    print(np.trapezoid(pro[:end], fpr[:end]) / 0.3)


globals()[sys.argv[1]](*sys.argv[2:])
