"""The script that everyone has: ROC and PR curves of some CSV files, with no intervals and no report."""

import sys

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.metrics import PrecisionRecallDisplay, RocCurveDisplay

figure, (roc, pr) = plt.subplots(1, 2, figsize=(10, 4))
for path in sys.argv[1:]:
    frame = pd.read_csv(path)
    RocCurveDisplay.from_predictions(frame.y_true, frame.y_score, name=path, ax=roc)
    PrecisionRecallDisplay.from_predictions(frame.y_true, frame.y_score, name=path, ax=pr)
figure.savefig("curves.png")
