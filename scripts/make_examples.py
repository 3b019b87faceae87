"""Write the example predictions under configs/data, from real models on scikit-learn's bundled data.

Every prediction is out of fold: it comes from a model that never saw that row.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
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


if __name__ == "__main__":
    for example in (imbalanced, balanced, regression, multiclass, multilabel):
        example()
