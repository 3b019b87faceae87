"""Arrays in, numbers out. The names here are public, and the modules behind them are not."""

from reportgen.metrics.functions import aupr, auroc, pr_curve, roc_curve, score_binary, score_regression
from reportgen.metrics.intervals import Value

__all__ = ["Value", "aupr", "auroc", "pr_curve", "roc_curve", "score_binary", "score_regression"]
