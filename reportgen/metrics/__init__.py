"""Arrays in, numbers out. The names here are public, and the modules behind them are not."""

from reportgen.metrics.estimates.intervals import Value
from reportgen.metrics.functions import aupr, auroc, pr_curve, roc_curve, score_binary, score_regression

__all__ = ["Value", "aupr", "auroc", "pr_curve", "roc_curve", "score_binary", "score_regression"]
