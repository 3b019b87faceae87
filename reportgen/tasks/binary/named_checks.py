"""What to refuse or to be wary of in the binary metrics that a config names."""

from collections.abc import Iterator

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.config.job import Job
from reportgen.config.metric_names import parse_metric
from reportgen.results import Note
from reportgen.tasks.binary.named_metrics import AMOUNT
from reportgen.tasks.named_metrics import places_of_metrics

_FEW_ERRORS = 5
_AT_A_THRESHOLD = {"accuracy", "balanced_accuracy", "precision", "recall", "specificity", "fpr", "npv", "f1", "fbeta"}
_AT_A_THRESHOLD |= {"mcc", "kappa", "cost", "lr_positive", "lr_negative", "amount_recall"}


def refuse_idle_settings(job: Job) -> None:
    config, keys = job.config, {key: place for place, key in places_of_metrics(job.config)}
    if config.max_fpr and config.metric in _AT_A_THRESHOLD and "partial_auroc" not in keys:
        raise job.error(
            "max_fpr",
            f"`max_fpr` sets only the end of partial AUROC, and would not hold {config.metric} to that FPR. For "
            f"recall at that FPR, set `metric: recall@fpr={config.max_fpr:g}`. Otherwise remove it, or add "
            "partial_auroc to `metrics`.",
        )
    columns = [config.columns, *(file.columns for file in (config.truth, *config.models.values()) if file)]
    for key in (key for key in keys if key.partition("@")[0] == AMOUNT):
        if not any(each.amount for each in columns):
            raise job.error(keys[key], f"{key} needs each row's amount. Add `columns: {{amount: NAME}}`.")


def coarse_targets(board: Leaderboard, positives: int, negatives: int) -> Iterator[Note]:
    for key in (key for key in (board.ranked_by, *board.columns) if "@" in key and board.values(key)):
        name = parse_metric(key)
        rows, kind = (positives, "positives") if name.condition == "recall" else (negatives, "negatives")
        share = name.target if name.condition == "fpr" else 1 - name.target
        if name.condition in ("fpr", "specificity", "recall") and share * rows < _FEW_ERRORS:
            text = (
                f"{board.metrics[key].label} lets only {int(share * rows)} of the {rows:,} {kind} be wrong, so its "
                "threshold rests on very few rows and its intervals are wide."
            )
            yield Note(code="coarse_target", text=text)
