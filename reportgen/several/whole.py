"""An experiment of several test sets in, an evaluation out."""

from collections.abc import Mapping
from dataclasses import replace

from reportgen.comparison.choice import with_about
from reportgen.comparison.notes import ranking_differs, single_runs, unranked
from reportgen.comparison.verdict import decide
from reportgen.config.job import Job
from reportgen.content import Outline
from reportgen.evaluate import provenance
from reportgen.evaluation import Evaluation
from reportgen.inputs.experiment import Experiment
from reportgen.nightly.night import Night
from reportgen.nightly.parts import Parts
from reportgen.results import Data, Results
from reportgen.several import notes
from reportgen.several.each import OneSet, evaluate_each
from reportgen.several.mean import Mean
from reportgen.several.outline import outline_of
from reportgen.several.ranking import recommended
from reportgen.wording import listing, when

_WHICH = "Set metric to the one that matters."


def evaluate_several(experiment: Experiment, night: Night) -> Evaluation:
    job, sets = experiment.job, evaluate_each(experiment, night)
    ranked = {name: own for name, own in sets.items() if own.evaluation.results.verdict.leader is not None}
    mean = Mean(ranked or sets)
    results, board = with_about(job, _results(job, sets, mean), mean.board)
    parts = Parts.of_several(
        mean.portion(results.data.rows), {name: own.parts for name, own in sets.items()}, mean.sets
    )
    results, timeline = night.judge(results, parts)
    board = board.after(results.gate)
    evaluations = {
        name: replace(
            own.evaluation, results=results.datasets[name], board=replace(own.evaluation.board, chosen=board.drawn)
        )
        for name, own in sets.items()
    }
    beyond = mean.beyond and replace(mean.beyond, chosen=board.drawn)
    whole = Evaluation(job.without_rows(), results, board, Outline(), timeline, evaluations, beyond)
    return replace(whole, outline=outline_of(whole))


def _data(sets: list[Data], units: int) -> Data:
    """With what holds of every test set."""
    fields = ("unit", "folds", "repeats", "assumed_prevalence")
    common = {field: values.pop() for field in fields if len(values := {getattr(own, field) for own in sets}) == 1}
    return Data(
        rows=sum(own.rows for own in sets),
        weighted=any(own.weighted for own in sets),
        groups=units if all(own.groups for own in sets) else None,
        datasets=len(sets),
        **common,
    )


def _results(job: Job, sets: Mapping[str, OneSet], mean: Mean) -> Results:
    config, board = job.config, mean.board
    each = {name: own.evaluation.results for name, own in sets.items()}
    counted = {name: own.evaluation for name, own in mean.sets.items()}
    data = _data([own.results.data for own in counted.values()], mean.overlap.units)
    beyond = mean.beyond and decide(mean.beyond, None, config.margin)
    shared = when(mean.overlap.shared, " The tests allow for rows or groups that may be in several.")
    return Results(
        task=listing(sorted({own.task for own in each.values()})),
        title=job.title,
        description=config.description or None,
        confidence=config.confidence,
        data=data,
        recommendation=recommended(job, {name: own.profile for name, own in sets.items()}, board.metrics),
        verdict=decide(board, data, config.margin).model_copy(update={"beyond": beyond}),
        models=board.models,
        comparisons=list(mean.comparisons()),
        notes=[
            *notes.left_out({name: own.evaluation for name, own in sets.items() if name not in counted}),
            *unranked(board),
            *notes.few_shared_groups(data, counted),
            *(
                note
                for key in list(board.differences)[1:2]
                for note in ranking_differs(board, board.ranked_by, key, _WHICH)
            ),
            *notes.scales_differ(board, counted),
            *single_runs(board),
            *notes.gathered(counted, board.order[0]),
        ],
        provenance=provenance(
            job,
            [file for own in each.values() for file in own.provenance.inputs],
            f"Each test set is read and measured on its own.{shared}",
        ),
        datasets=each,
    )
