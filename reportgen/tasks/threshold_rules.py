"""Thresholds chosen by a rule, on validation rows only."""

from collections.abc import Iterator

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.config.advice import advised
from reportgen.config.job import Job
from reportgen.config.schema import TARGETS, Config, ThresholdValue
from reportgen.inputs.dataset import Dataset, HeldOut
from reportgen.kernels import points
from reportgen.kernels.ranking import Ranking
from reportgen.results import Note
from reportgen.stats.sample import Sample
from reportgen.wording import named, names, quoted


def threshold_setting(job: Job, model: str, dataset: Dataset) -> ThresholdValue | None:
    """A model with no scores keeps its predictions, whatever threshold the others share."""
    setting: ThresholdValue | None = job.setting(model, "threshold")
    if dataset.models[model][0].scores is not None:
        return setting
    if job.config.models[model].threshold is not None:
        raise job.setting_error(model, "threshold", "a threshold needs scores, and this model has none. Remove it.")
    return None


def is_rule(setting: ThresholdValue | None) -> bool:
    return isinstance(setting, str) or (isinstance(setting, dict) and next(iter(setting)) in TARGETS)


def rule_name(rule: ThresholdValue) -> str:
    return " ".join(f"{key} {target:g}" for key, target in rule.items()) if isinstance(rule, dict) else str(rule)


def rule_in_words(config: Config, rule: ThresholdValue | None) -> str:
    """What it chooses a threshold for. Empty if it is no rule."""
    if isinstance(rule, dict) and is_rule(rule):
        ((key, target),) = rule.items()
        aims = {"min_recall": "a recall of at least", "min_precision": "a precision of at least"}
        return f"{aims.get(key, 'a false positive rate of at most')} {target:g}"
    if rule == "min_cost" and config.costs:
        return f"the least cost, at {config.costs.fp:g} for a false alarm and {config.costs.fn:g} for a miss"
    words = {
        "youden": "the greatest Youden index",
        "equal_error": "equal error rates",
        "closest_corner": "the point nearest the ROC’s corner",
        "best_fbeta": f"the best F{config.beta:g}",
    }
    return words.get(str(rule), "")


def validation_rows(job: Job, model: str, dataset: Dataset, held_out: HeldOut | None) -> HeldOut:
    """A model's validation rows, once they are seen to be fit for choosing a threshold."""
    if held_out is None:
        raise job.setting_error(
            model,
            "threshold",
            "a threshold chosen on the test set flatters the model, so a rule needs other rows. "
            f"Give {quoted(model)} a `validation` file, with {advised(models={model: {'validation': 'PATH'}})}, or set "
            "the threshold to a number.",
        )
    runs, table = dataset.models[model], held_out.source.table
    if len(runs) > 1:
        raise job.setting_error(model, "threshold", "one validation file cannot serve several `runs`. Give a number.")
    if held_out.output.scores is None or not len(held_out.truth):
        raise table.error("a threshold rule needs scores on some rows, and this validation file has none.")
    if (held_out.output.scale.kind == "probability") != (runs[0].scale.kind == "probability"):
        raise table.error(
            f"only one of this file and the test file of {quoted(model)} has scores within 0 to 1, so a threshold may "
            f"not carry over. Save both on one scale. If they are, set {held_out.source.model_setting(scale='raw')}."
        )
    assert runs[0].scores is not None
    if _are_the_same_rows(held_out.truth == 1, held_out.output.scores, dataset.truth == 1, runs[0].scores):
        raise table.error(
            f"these validation rows are the test rows of {quoted(model)}, or mostly so. "
            "Choose the threshold on rows that the report does not test. If the file holds such rows too, pick them "
            f"with {held_out.source.own_setting(where={'NAME': 'VALUE'})}."
        )
    return held_out


def _are_the_same_rows(truth: Bools, scores: Floats, test_truth: Bools, test_scores: Floats) -> bool:
    """Told by labels and scores, since files are copied and reordered, and ids often restart in each."""

    if scores.ndim > 1:
        return _are_the_same_rows(truth[:, 0], scores[:, 0], test_truth[:, 0], test_scores[:, 0])
    # In the same order, a copy shows even if it was rounded or a few rows were changed. Sorted or very sure scores
    # are close to any other file's, but then they are as close to the next row's.
    positive = np.flatnonzero(test_truth[: len(truth)])
    if len(positive) >= 10:
        tested = test_scores[positive]
        own, next_row = (
            np.count_nonzero(~truth[positive] | (np.abs(scores[positive] - each) > np.ptp(tested) / 100))
            for each in (tested, np.roll(tested, 1))
        )
        if own < len(positive) / 10 and next_row > 5 * (own + 1):
            return True
    mine, theirs = (
        np.sort(values.astype(np.float32) + 1j * labels)
        for labels, values in ((truth, scores), (test_truth, test_scores))
    )
    if np.array_equal(mine, theirs):
        return True
    unique_mine, unique_theirs = np.unique(mine), np.unique(theirs)
    smaller = min(len(mine), len(theirs))
    # Only scores that hardly ever repeat can identify rows.
    identifying = smaller >= 20 and len(unique_mine) >= 0.95 * len(mine) and len(unique_theirs) >= 0.95 * len(theirs)
    return identifying and len(np.intersect1d(unique_mine, unique_theirs, assume_unique=True)) > smaller / 2


def apply_rule(job: Job, model: str, held_out: HeldOut, positive: Bools, scores: Floats, subject: str = "") -> float:
    """The oriented score at which the model's rule sets the threshold."""
    config, rule = job.config, job.setting(model, "threshold")
    ranking = Ranking.of(scores, positive, Sample(len(scores), held_out.weights))
    tally = ranking.merged()
    if not (tally.positives and tally.negatives):
        raise held_out.source.table.error(f"the validation rows{subject} are all of one class. Add rows of the other.")
    if rule == "min_cost" and config.costs is None:
        raise job.setting_error(
            model, "threshold", "`min_cost` needs the costs. Add `costs: {fp: NUMBER, fn: NUMBER}`."
        )
    name, target = next(iter(rule.items())) if isinstance(rule, dict) else (rule, 0.0)
    costs = config.costs.pair if config.costs else None
    point = points.choose(ranking, tally, name, target, beta=config.beta, costs=costs)
    if point is None:
        raise held_out.source.table.error(f"no threshold{subject} meets the rule {rule_name(rule)}. Ask for less.")
    return point.threshold


def unused_validation(job: Job) -> Iterator[Note]:
    models = job.config.models
    if idle := [name for name, model in models.items() if model.validation and job.setting(name, "threshold") is None]:
        text = (
            f"The validation rows of {names(idle)} are not used, since no rule is set. Add one, such as "
            f"threshold: youden."
        )
        yield Note(code="unused_validation", text=text)


def missed_targets(job: Job, board: Leaderboard) -> Iterator[Note]:
    """A target that was met on the validation rows is missed on the test set about half of the time."""
    for model in board.order:
        rule = job.setting(model, "threshold")
        if isinstance(rule, dict) and is_rule(rule) and board.models[model].threshold is not None:
            ((name, target),) = rule.items()
            key = name.partition("_")[2]
            value, merit = board.value(model, key).value, board.metrics[key].merit
            if value is not None and merit(value) < merit(target):
                found = f"{board.metrics[key].term} is {board.show(key, value)}"
                text = (
                    f"{named(model)} meets {rule_name(rule)} on its validation rows, but on the test set its {found}."
                )
                yield Note(code="target_missed", model=model, text=text)
