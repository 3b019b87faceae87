"""How this run's numbers were found, in sentences that can be pasted into a paper."""

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Outline
from reportgen.results import Results
from reportgen.wording import count, level, listing, named, names, when

_LEFT_OUT = {
    "labels_ignored": "Cases with no label are left out.",
    "rows_dropped": "Only the rows that every model has scored are used.",
    "zero_weights": "Rows of weight 0 are left out.",
}


def methods(board: Leaderboard, results: Results, outline: Outline) -> str:
    term, rows = board.metrics[board.ranked_by].term, rows_tested(results)
    said = [
        f"We compare {len(board.models)} models by {term} on the same {rows}."
        if len(board.models) > 1
        else f"We evaluate one model by {term} on {rows}.",
        *_sampling(results),
        outline.footnotes.full,
        interval_method(board, results),
        comparison_method(board, results),
        *_conclusions(board, results),
        f"The analysis was made with reportgen {results.provenance.versions['reportgen']}.",
    ]
    return " ".join(filter(None, said))


def rows_tested(results: Results) -> str:
    data = results.data
    rows = count(data.rows, f"test {data.unit}")
    if data.datasets:
        return f"{rows} in {count(data.datasets, 'test set')}"
    if data.positives is not None:
        return f"{rows} ({data.positives:,} positive)"
    nouns = ("label", "labels") if results.task == "multilabel" else ("class", "classes")
    return f"{rows} with {count(len(data.classes), *nouns)}" if data.classes else rows


def _sampling(results: Results) -> list[str]:
    """How the test set was drawn, where that is not as plain independent rows."""
    data, codes = results.data, {note.code for note in results.notes}
    where = results.provenance.config.get("where", {})
    kept = [f"{named(column)} is {listing(list(map(named, values)), 'or')}" for column, values in where.items()]
    repeated = {name: model.runs for name, model in results.models.items() if model.runs > 1}
    runs, sets = set(repeated.values()), results.datasets.values()
    return [
        when(kept, f"These are the rows where {listing(kept)}."),
        *(text for code, text in _LEFT_OUT.items() if code in codes),
        when(data.weighted, "Rows are weighted in every metric and interval."),
        when(
            data.assumed_prevalence,
            f"The classes are reweighted to {level(data.assumed_prevalence or 0)} positive, which is taken as known.",
        ),
        when(data.groups, f"The independent units are {count(data.groups or 0, 'group')}, not the rows within them."),
        when(
            not data.groups and any(own.data.groups for own in sets),
            "In test sets whose rows come in groups, those are the independent units.",
        ),
        when(
            not data.folds and any(own.data.folds for own in sets),
            "In cross-validated test sets, values are means over the folds, whose spread gives the variance.",
        ),
        when(
            not data.assumed_prevalence and any(own.data.assumed_prevalence for own in sets),
            "Where a test set has a stated prevalence, its classes are reweighted to that.",
        ),
        when("test_sets_left_out" in codes, "Test sets on which the metric is undefined are left out."),
        when(data.folds, f"Values are means over {data.folds} folds of cross-validation."),
        when("folds_pooled" in codes, "The rows of all folds of the cross-validation are pooled."),
        when(data.repeats, f"Values use all {data.repeats} repeats of the cross-validation."),
        when(
            repeated,
            f"Values{when(len(repeated) < len(results.models), f' for {names(list(repeated))}')} are means over "
            f"{min(runs) if len(runs) == 1 else 'several'} training runs, whose spread is in the intervals.",
        ),
        when("single_run" in codes, "In paired tests, a model with one run is taken to vary as the others do."),
    ]


def _unit(results: Results) -> str:
    return "group" if results.data.groups else results.data.unit


def interval_method(board: Leaderboard, results: Results) -> str:
    data, ranking = results.data, board.metrics[board.ranked_by]
    means = when(
        data.datasets,
        f"Values are {when(ranking.in_units, 'geometric ')}means over the test sets, which count alike. ",
    )
    if not any(value.low is not None for own in board.models.values() for value in own.metrics.values()):
        return f"{means}There are too few independent cases for confidence intervals."
    if data.folds:
        return (
            f"{means}The {level(board.confidence)} confidence intervals come from the spread between folds, corrected "
            "for their overlapping training sets (Nadeau and Bengio, 2003)."
        )
    plain = not (data.weighted or data.groups or data.assumed_prevalence)
    delong = plain and results.task == "binary" and board.values("auroc")
    own = [metric.term for metric in board.metrics.values() if metric.own]
    start = f"{means}The {level(board.confidence)} confidence intervals"
    return (
        f"{start} come from each {_unit(results)}’s influence on the metric (the delta method"
        f"{when(delong, ', which for AUROC gives the variance of DeLong et al., 1988')})"
        f"{when(own, f', or for {listing(own)} from a bootstrap')}."
    ) + when(
        results.task == "binary" and any(own.points for own in board.models.values()),
        " The interval of a point on a curve allows for its threshold being estimated.",
    )


def _is_tested(board: Leaderboard) -> bool:
    return any(board.p_value(board.ranked_by, *pair) is not None for pair in board.differences[board.ranked_by])


def comparison_method(board: Leaderboard, results: Results) -> str:
    ranking, rivals = board.metrics[board.ranked_by], len(board.values(board.ranked_by)) - 1
    if rivals < 1 or not _is_tested(board):
        return when(rivals > 0, f"Differences in {ranking.term} could not be tested.")
    test = f"sign-flip (permutation) test over {_unit(results)}s"
    if results.data.folds:
        test = "t-test over the folds, with the same correction"
    elif ranking.biased or ranking.own:
        test = f"bootstrap of the {_unit(results)}s"
    return (
        f"Differences in {ranking.term} are tested at the {level(1 - board.confidence)} level by a two-sided "
        f"paired {test}."
    ) + when(
        rivals > 1,
        " A model is called the best only if it beats every rival; all other comparisons are Bonferroni-adjusted for "
        f"{rivals} rivals.",
    )


def _conclusions(board: Leaderboard, results: Results) -> list[str]:
    margin, verdict = results.provenance.config.get("margin"), results.verdict
    said = []
    if verdict.beyond and any(pair.beyond and pair.beyond.p is not None for pair in results.comparisons):
        said.append("Claims about new test sets rest on a t-test of the differences across the test sets.")
    if margin is not None and len(board.values(board.ranked_by)) > 1:
        said.append(
            "A model counts as being as good as the leader if the interval of their difference excludes a loss of more "
            f"than {board.show_limit(board.ranked_by, margin)}"
            + when(verdict.choice, f", and of those we choose the one with the least {named(board.prefer or '')}")
            + "."
        )
    if not results.data.folds and all(model.runs == 1 for model in results.models.values()):
        said.append("The intervals cover the sampling of the test data, and not the retraining of the models.")
    return said
