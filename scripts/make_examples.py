"""Write the example predictions under configs/data, from real models on scikit-learn's bundled data.

Every prediction is out of fold: it comes from a model that never saw that row.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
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


if __name__ == "__main__":
    for example in (imbalanced, balanced):
        example()
