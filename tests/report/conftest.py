"""Each example in configs/, built once, beside what its data files say without reportgen."""

import shutil
from functools import cache, cached_property, partial

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from project import ROOT
from reading import Outputs
from scipy import ndimage
from scipy.integrate import trapezoid
from sklearn import metrics as sk

import reportgen

DAYS = [*range(12, 19), *range(21, 31)]
CONFIGS = ROOT / "configs"
LOWER = {"fpr", "brier", "log_loss", "ece", "cost", "rmse", "mae", "mape", "wape", "max_error"}


def read(folder, name):
    return pd.read_csv(CONFIGS / "data" / folder / f"{name}.csv", index_col="id")


class Example(Outputs):
    """`truth` and `outputs` are the data, `values` each model's metrics, and `key` the metric that should rank."""

    def __init__(self, report, folder, *, key, truth, outputs, values, baseline=None, **details):
        super().__init__(report, folder)
        self.key, self.truth, self.outputs, self.values = key, truth, outputs, values
        self.order = sorted(values, key=lambda model: -self.merit(key, values[model][key]))
        self.reference = baseline or self.order[0]
        vars(self).update(details)

    @staticmethod
    def merit(key, value):
        return -abs(value) if key == "bias" else -value if key in LOWER else value

    def best(self, key):
        return max(self.values, key=lambda model: self.merit(key, self.values[model][key]))

    def estimate(self, model, key):
        """The value from the data files, then the interval in results.json if there is one."""
        own = self.results["models"][model]["metrics"][key]
        return [self.values[model][key], *([] if own["low"] is None else [own["low"], own["high"]])]

    def gap(self, model, key):
        """Unless one of the two has won, its interval is the plain one at a level that allows for every rival."""
        best, rivals = self.best(key), len(self.order) - 1
        won = all(self.pair(key, best, other)["p"] < 0.05 for other in self.order if other != best)
        plain = rivals == 1 or (won and best in (model, self.reference))
        pair = (self if plain else self.for_every_rival).pair(key, model, self.reference)
        return [self.values[model][key] - self.values[self.reference][key], pair["low"], pair["high"]]

    @cached_property
    def for_every_rival(self):
        folder, confidence = self.folder.with_name("widened"), 1 - 0.05 / (len(self.order) - 1)
        return Outputs(
            reportgen.run(self.config, output=folder, formats=["json", "html"], confidence=confidence), folder
        )


def calibration_bins(y, scores, weights=None):
    """Tenths of the weight from the top. Equal scores go where their middle falls."""
    w = np.ones(len(y)) if weights is None else weights
    tenth = [(w[scores > own].sum() + w[scores == own].sum() / 2) * 10 // w.sum() for own in scores]
    sums = pd.DataFrame({"predicted": w * scores, "observed": w * y, "share": w}).groupby(np.array(tenth)).sum()
    return sums.div(sums.share, axis=0).assign(share=sums.share / w.sum())


def binary_values(y, scores, threshold, w=None):
    flagged, bins = scores >= threshold, calibration_bins(y, scores, w)
    tn, fp, fn, tp = sk.confusion_matrix(y, flagged, sample_weight=w).ravel()
    return {
        "auroc": sk.roc_auc_score(y, scores, sample_weight=w),
        "aupr": sk.average_precision_score(y, scores, sample_weight=w),
        "aupr_negative": sk.average_precision_score(~y, -scores, sample_weight=w),
        "partial_auroc": sk.roc_auc_score(y, scores, max_fpr=0.1, sample_weight=w),
        "accuracy": (tp + tn) / (tp + tn + fp + fn),
        "balanced_accuracy": (tp / (tp + fn) + tn / (tn + fp)) / 2,
        "precision": tp / (tp + fp),
        "recall": tp / (tp + fn),
        "specificity": tn / (tn + fp),
        "fpr": fp / (tn + fp),
        "npv": tn / (tn + fn),
        **dict.fromkeys(["f1", "fbeta"], 2 * tp / (2 * tp + fp + fn)),
        "mcc": sk.matthews_corrcoef(y, flagged, sample_weight=w),
        "kappa": sk.cohen_kappa_score(y, flagged, sample_weight=w),
        "brier": np.average((scores - y) ** 2, weights=w),
        "log_loss": sk.log_loss(y, scores, sample_weight=w),
        "ece": bins.share @ (bins.predicted - bins.observed).abs(),
    }


def binary(key, positive, labels, scores, thresholds=None, **details):
    y, thresholds = (labels == positive).to_numpy(), thresholds or dict.fromkeys(scores, 0.5)
    outputs = {model: own.loc[labels.index].to_numpy() for model, own in scores.items()}
    return details | {
        "key": key,
        "truth": y,
        "outputs": outputs,
        "values": {model: binary_values(y, outputs[model], thresholds[model]) for model in outputs},
        "labels": labels,
        "positive": positive,
        "thresholds": thresholds,
        "bins": {model: calibration_bins(y, own) for model, own in outputs.items()},
    }


def balanced():
    scores = {model: read("balanced", model).p_fast for model in ("forest", "logistic", "tree")}
    return binary("auroc", "fast", read("balanced", "tree").label, scores)


def imbalanced():
    scores = {model: read("imbalanced", model).y_score for model in ("boosting", "forest", "logistic")}
    return binary("aupr", 1, read("imbalanced", "forest").y_true, scores)


def nightly():
    nights = {day: read("nightly", f"day-{day}") for day in DAYS}
    scores = dict(nights[30][["forest", "logistic"]])
    return binary("aupr", 1, nights[30].y_true, scores, dict.fromkeys(scores, 0.3), nights=nights)


def decisions():
    def cost(y, scores, threshold):
        return np.mean((~y & (scores >= threshold)) + 5 * (y & (scores < threshold)))

    def cheapest(rows):
        y, scores = (rows.label == "malignant").to_numpy(), rows.p_malignant.to_numpy()
        return min(np.unique(scores)[::-1], key=partial(cost, y, scores))

    rows, models = read("decisions", "truth"), ("logistic", "forest")
    scores = {model: read("decisions", model).p_malignant for model in models}
    thresholds = {model: cheapest(read("decisions", f"{model}-validation")) for model in models}
    data = binary("auroc", "malignant", rows.label, scores, thresholds, baseline="logistic", rows=rows)
    for model in models:
        data["values"][model]["cost"] = cost(data["truth"], data["outputs"][model], thresholds[model])
    return data


def screening():
    scores = {model: read("decisions", model).p_malignant for model in ("logistic", "forest")}
    data = binary("aupr", "malignant", read("decisions", "truth").label, scores)
    y = data["truth"]
    for model, own in data["outputs"].items():
        values = binary_values(y, own, 0.5, np.where(y, 0.05 / y.sum(), 0.95 / (~y).sum()))
        fpr, recall, _ = sk.roc_curve(y, own, drop_intermediate=False)
        named = {"recall@specificity=0.9": recall[fpr <= 0.1].max(), "lr_positive": values["recall"] / values["fpr"]}
        data["values"][model] = values | named
    return data


def class_values(y, scores, flagged):
    """One row a class, taken against the rest."""
    precision, recall, f1, _ = sk.precision_recall_fscore_support(y, flagged)
    auroc, aupr = (area(y, scores, average=None) for area in (sk.roc_auc_score, sk.average_precision_score))
    return pd.DataFrame({"auroc": auroc, "aupr": aupr, "precision": precision, "recall": recall, "f1": f1, "fbeta": f1})


def multiclass():
    labels, outputs, values, by_class = read("multiclass", "forest").y_true, {}, {}, {}
    y = np.eye(10, dtype=bool)[labels]
    for model in ("forest", "logistic"):
        outputs[model] = scores = read("multiclass", model).loc[labels.index].drop(columns="y_true").to_numpy()
        predicted = scores.argmax(axis=1)
        by_class[model] = class_values(y, scores, np.eye(10, dtype=bool)[predicted])
        values[model] = by_class[model].mean().to_dict() | {
            "accuracy": sk.accuracy_score(labels, predicted),
            "balanced_accuracy": sk.balanced_accuracy_score(labels, predicted),
            "mcc": sk.matthews_corrcoef(labels, predicted),
            "kappa": sk.cohen_kappa_score(labels, predicted),
            "brier": ((scores - y) ** 2).sum(axis=1).mean(),
            "log_loss": -np.log(scores[y].clip(np.finfo(float).eps)).mean(),
        }
    details = {"labels": labels, "classes": list("0123456789"), "unit": "class", "by_class": by_class}
    return {"key": "auroc", "truth": y, "outputs": outputs, "values": values, **details}


def multilabel():
    rows, outputs, values, by_class = read("multilabel", "truth"), {}, {}, {}
    y = rows.to_numpy(bool)
    for model in ("boosting", "forest", "logistic"):
        outputs[model] = scores = read("multilabel", model).loc[rows.index, rows.columns].to_numpy()
        flagged = scores >= [0.5, 0.45, 0.4, 0.45]
        by_class[model] = class_values(y, scores, flagged)
        specificity = sk.recall_score(~y, ~flagged, average="macro")
        values[model] = by_class[model].mean().to_dict() | {
            "balanced_accuracy": (by_class[model].recall.mean() + specificity) / 2,
            "specificity": specificity,
            "brier": np.mean((scores - y) ** 2),
            "log_loss": sk.log_loss(y.ravel(), scores.ravel()),
            "accuracy": sk.accuracy_score(y, flagged),
        }
    details = {"classes": list(rows), "unit": "label", "by_class": by_class}
    return {"key": "auroc", "truth": y, "outputs": outputs, "values": values, **details}


def regression():
    labels = read("regression", "ridge").y_true
    y = labels.to_numpy()
    outputs = {
        model: read("regression", model).y_pred.loc[labels.index].to_numpy()
        for model in ("forest", "neighbours", "ridge")
    }
    values = {
        model: {
            "rmse": sk.mean_squared_error(y, own) ** 0.5,
            "mae": sk.mean_absolute_error(y, own),
            "mape": sk.mean_absolute_percentage_error(y, own),
            "wape": np.abs(own - y).sum() / np.abs(y).sum(),
            "r2": sk.r2_score(y, own),
            "bias": np.mean(own - y),
            "max_error": sk.max_error(y, own),
        }
        for model, own in outputs.items()
    }
    return {"key": "rmse", "truth": y, "outputs": outputs, "values": values}


def scores():
    outputs = {model: read("scores", model).dice.to_numpy() for model in ("forest", "neighbours", "ridge")}
    values = {model: {"mean": own.mean()} for model, own in outputs.items()}
    return {"key": "mean", "truth": np.zeros(len(outputs["ridge"])), "outputs": outputs, "values": values}


def segmentation():
    def pixels(path):
        with Image.open(path) as image:
            return np.asarray(image, float)

    def region_area(normal, inside):
        """One region's overlap, averaged over false positive rates up to 0.3."""
        thresholds = np.append(np.inf, np.unique(np.append(normal, inside))[::-1])
        fpr, overlap = (1 - np.searchsorted(np.sort(own), thresholds) / len(own) for own in (normal, inside))
        kept = fpr < 0.3
        return trapezoid(np.append(overlap[kept], np.interp(0.3, fpr, overlap)), np.append(fpr[kept], 0.3)) / 0.3

    folder = CONFIGS / "data/synthetic-maps"
    names = sorted(f"{path.parent.name}/{path.stem}" for path in folder.glob("sharp/*/*.png"))
    outputs = {
        model: np.stack([pixels(folder / model / f"{name}.png") for name in names]) for model in ("sharp", "smooth")
    }
    y, found = np.zeros(outputs["sharp"].shape, bool), []
    for image, name in enumerate(names):
        if not name.startswith("good"):
            y[image] = pixels(folder / "masks" / f"{name}_mask.png") > 0
            marked, count = ndimage.label(y[image], np.ones((3, 3)))
            found += [(image, marked == region) for region in range(1, count + 1)]
    regions = pd.DataFrame({"image": [names[image] for image, _ in found], "pixels": [mask.sum() for _, mask in found]})
    values, flawed = {}, y.any(axis=(1, 2))
    for model, maps in outputs.items():
        normal = np.sort(maps[~y])
        regions[model] = [region_area(normal, maps[image][mask]) for image, mask in found]
        values[model] = {
            "aupro": regions[model].mean(),
            "pixel_auroc": sk.roc_auc_score(y.ravel(), maps.ravel()),
            "pixel_aupr": sk.average_precision_score(y.ravel(), maps.ravel()),
            "image_auroc": sk.roc_auc_score(flawed, maps.max(axis=(1, 2))),
            "image_aupr": sk.average_precision_score(flawed, maps.max(axis=(1, 2))),
        }
    return {"key": "aupro", "truth": y, "outputs": outputs, "values": values, "regions": regions, "names": names}


DATA = {
    "balanced": balanced,
    "decisions": decisions,
    "imbalanced": imbalanced,
    "multiclass": multiclass,
    "multilabel": multilabel,
    "nightly": nightly,
    "regression": regression,
    "scores": scores,
    "screening": screening,
    "synthetic-segmentation": segmentation,
}


def after_earlier_nights(folder):
    """A copy of the nightly config, with a history of its own. Day 30 is 30 January."""
    shutil.copytree(CONFIGS / "data/nightly", folder / "configs/data/nightly")
    config, text = folder / "configs/nightly.yaml", (CONFIGS / "nightly.yaml").read_text("utf-8")
    for day in DAYS:
        config.write_text(text.replace("day-30", f"day-{day}") + f"date: 2026-01-{day}\n", "utf-8")
        if day < 30:
            reportgen.run(config, output=folder / "earlier", formats=["json"])
    return config


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    @cache
    def build(name):
        assert name in DATA, f"Add a function to DATA that works out the values of configs/{name}.yaml."
        folder = tmp_path_factory.mktemp(name)
        config = after_earlier_nights(folder) if name == "nightly" else CONFIGS / f"{name}.yaml"
        report = reportgen.run(config, output=folder / "out")
        return Example(report, folder / "out", name=name, config=config, **DATA[name]())

    return build


@pytest.fixture(params=sorted({path.stem for path in CONFIGS.glob("*.yaml")} - {"several-sets"}))
def example(request, built):
    """Each that has one test set. tests/several reads the other."""
    return built(request.param)


@pytest.fixture(params=["balanced", "decisions", "imbalanced", "nightly"])
def binary_example(request, built):
    return built(request.param)


@pytest.fixture(params=["multiclass", "multilabel"])
def classes_example(request, built):
    return built(request.param)
