"""Write the example predictions under configs/data, from real models on scikit-learn's bundled data.

Every prediction is out of fold: it comes from a model that never saw that row. Only the anomaly maps are made up.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

DATA = Path(__file__).parent.parent / "configs" / "data"
FOLDS = KFold(5, shuffle=True, random_state=0)


def logistic():
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))


def forest():
    return RandomForestClassifier(200, min_samples_leaf=2, random_state=0)


def boosting():
    return HistGradientBoostingClassifier(max_iter=60, random_state=0)


def probabilities(model, features, labels):
    return cross_val_predict(model, features, labels, cv=FOLDS, method="predict_proba")


def save(example, name, columns):
    (DATA / example).mkdir(parents=True, exist_ok=True)
    pd.DataFrame(columns).to_csv(DATA / example / f"{name}.csv", index_label="id", float_format="%.5g")


def half_digits():
    """Only the top half of each digit, since the whole is so easy that every curve hugs the corner."""
    digits = datasets.load_digits()
    return digits.data[:, :32], digits.target


def imbalanced():
    features, digit = half_digits()
    eight = (digit == 8).astype(int)
    for model in (boosting, forest, logistic):
        save("imbalanced", model.__name__, {"y_true": eight, "y_score": probabilities(model(), features, eight)[:, 1]})


def balanced():
    features, progression = datasets.load_diabetes(return_X_y=True)
    fast = np.where(progression > np.median(progression), "fast", "slow")
    tree = DecisionTreeClassifier(max_depth=3, random_state=0)
    for name, model in {"logistic": logistic(), "forest": forest(), "tree": tree}.items():
        save("balanced", name, {"label": fast, "p_fast": probabilities(model, features, fast)[:, 0]})


def regression():
    features, progression = datasets.load_diabetes(return_X_y=True)
    models = {
        "ridge": RidgeCV(),
        "forest": RandomForestRegressor(200, random_state=0),
        "neighbours": KNeighborsRegressor(3),
    }
    for name, model in models.items():
        save(
            "regression",
            name,
            {"y_true": progression, "y_pred": cross_val_predict(model, features, progression, cv=FOLDS)},
        )


def multiclass():
    features, digit = half_digits()
    for model in (forest, logistic):
        scores = probabilities(model(), features, digit).round(4)
        save("multiclass", model.__name__, {"y_true": digit} | {f"p{k}": column for k, column in enumerate(scores.T)})


def multilabel():
    features, digit = half_digits()
    members = {"even": [0, 2, 4, 6, 8], "prime": [2, 3, 5, 7], "square": [1, 4, 9], "looped": [0, 6, 8, 9]}
    truth = {name: np.isin(digit, digits).astype(int) for name, digits in members.items()}
    save("multilabel", "truth", truth)
    for model in (boosting, forest, logistic):
        scores = {name: probabilities(model(), features, labels)[:, 1].round(4) for name, labels in truth.items()}
        save("multilabel", model.__name__, scores)


def decisions():
    """A third of the rows choose the threshold, and the rest are the test set."""
    cancer = datasets.load_breast_cancer(as_frame=True)
    features = cancer.data[["mean texture", "mean smoothness", "mean symmetry", "mean compactness"]]
    labels = np.where(cancer.target == 0, "malignant", "benign")
    test = np.random.default_rng(0).random(len(labels)) > 1 / 3
    size = pd.cut(cancer.data["mean radius"], [0, 12, 15, 99], labels=["small", "medium", "large"])
    save("decisions", "truth", pd.DataFrame({"label": labels, "size": size, "texture": features["mean texture"]})[test])
    for model in (forest, logistic):
        frame = pd.DataFrame({"label": labels, "p_malignant": probabilities(model(), features, labels)[:, 1]})
        save("decisions", model.__name__, frame[test].drop(columns="label"))
        save("decisions", f"{model.__name__}-validation", frame[~test])


def nightly():
    """Images arrive over 30 days, with ever fewer eights, and each night scores those of the last 12.

    The forest is retrained every night with a new seed. From day 28 a bug blanks a column of its input pixels.
    """
    features, digit = half_digits()
    eight, rng = (digit == 8).astype(int), np.random.default_rng(0)
    arrival = np.ceil(30 * np.where(eight, rng.beta(1, 1.4, len(eight)), rng.random(len(eight))))
    fixed = probabilities(logistic(), features, eight)[:, 1].round(3)
    for day in set(range(12, 31)) - {19, 20}:  # The job missed two nights.
        served, scores = features * (np.arange(32) % 8 != (5 if day >= 28 else -1)), np.empty(len(eight))
        for train, test in FOLDS.split(features):
            model = RandomForestClassifier(100, random_state=day).fit(features[train], eight[train])
            scores[test] = model.predict_proba(served[test])[:, 1]
        frame = pd.DataFrame({"y_true": eight, "forest": scores, "logistic": fixed})
        save("nightly", f"day-{day}", frame[(day - 12 < arrival) & (arrival <= day)])


def scores():
    """How much of each hidden half of a digit a model restores: the Dice overlap of the inked pixels."""
    top, hidden = np.hsplit(datasets.load_digits().data, 2)
    models = {
        "ridge": RidgeCV(),
        "forest": RandomForestRegressor(100, max_features="sqrt", random_state=0),
        "neighbours": KNeighborsRegressor(2),
    }
    for name, model in models.items():
        ink, drawn = hidden > 8, cross_val_predict(model, top, hidden, cv=FOLDS) > 8
        dice = 2 * (ink & drawn).sum(axis=1) / (ink.sum(axis=1) + drawn.sum(axis=1))
        save("scores", name, pd.DataFrame({"digit": half_digits()[1], "dice": dice.round(3)})[:600])


def several_sets():
    """Six small problems that share no rows. The easy ones keep only a few of their features."""
    cancer, wine, iris = datasets.load_breast_cancer(), datasets.load_wine(), datasets.load_iris()
    (patients, progression), (pixels, digit) = datasets.load_diabetes(return_X_y=True), half_digits()
    problems = {
        "cancer": (cancer.data[:, [1, 4, 5, 8]], cancer.target == 0),
        "diabetes": (patients, progression > np.median(progression)),
        "wine": (wine.data[:, 1:5], wine.target == 1),
        "iris": (iris.data[:, :2], iris.target == 1),
        "eights": (pixels[:500], digit[:500] == 8),
        "odd-digits": (pixels[500:1000], digit[500:1000] % 2 == 1),
    }
    models = {"boosting": boosting(), "forest": forest(), "logistic": logistic(), "naive-bayes": GaussianNB()}
    models["neighbours"] = make_pipeline(StandardScaler(), KNeighborsClassifier(15))
    for problem, (features, labels) in problems.items():
        save("several-sets/truth", problem, {"y_true": labels.astype(int)})
        for name, model in models.items():
            save(f"several-sets/{name}", problem, {"y_score": probabilities(model, features, labels)[:, 1].round(3)})


def synthetic_maps():
    """Made-up anomaly maps in MVTec AD's layout: one sharp and noisy, one so smooth that small defects fade."""
    rng = np.random.default_rng(0)
    y, x = np.mgrid[:64, :64]

    def write(folder, name, pixels):
        (DATA / "synthetic-maps" / folder).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.astype(np.uint8)).save(DATA / "synthetic-maps" / folder / name, optimize=True)

    for kind, radii in {"good": [], "stain": [9], "pinhole": [1.3, 1.3], "scratch": [2]}.items():
        for number in range(12):
            mask = np.zeros((64, 64), bool)
            for radius in radii:
                row, column = rng.integers(12, 52, 2)
                mask |= np.hypot(y - row, (x - column) / (5 if kind == "scratch" else 1)) < radius * rng.uniform(
                    0.8, 1.3
                )
            if radii:
                write(f"masks/{kind}", f"{number:03}_mask.png", mask * 255)
            signal = mask * rng.uniform(0.7, 1.4) + rng.normal(0, 1, mask.shape)
            for model, blur in {"sharp": 1.2, "smooth": 3.5}.items():
                write(
                    f"{model}/{kind}",
                    f"{number:03}.png",
                    (ndimage.gaussian_filter(signal, blur) * 40 + 60).clip(0, 255),
                )


if __name__ == "__main__":
    for example in (
        imbalanced,
        balanced,
        regression,
        multiclass,
        multilabel,
        decisions,
        nightly,
        scores,
        several_sets,
        synthetic_maps,
    ):
        example()
