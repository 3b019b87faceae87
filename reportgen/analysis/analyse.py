"""From a task to its results: every model measured, the pairs tested and the verdict given."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from reportgen.analysis.measure import Measured, measure
from reportgen.analysis.provenance import provenance
from reportgen.analysis.slices import measure_slices
from reportgen.comparison.board import Board
from reportgen.comparison.disagreements import disagreements
from reportgen.comparison.pairs import compare_all
from reportgen.comparison.verdict import decide
from reportgen.config.job import Job
from reportgen.content import Outline
from reportgen.errors import suggest
from reportgen.inputs.dataset import Dataset
from reportgen.inputs.formats.paths import fingerprint
from reportgen.metrics.estimates.evidence import Evidence, Finding
from reportgen.metrics.estimates.intervals import interval
from reportgen.nightly.record import Run
from reportgen.parallel import in_parallel
from reportgen.progress import Progress
from reportgen.results import ModelResult, Results
from reportgen.tasks.task import Task
from reportgen.wording import quoted


@dataclass(frozen=True, eq=False)
class Analysis:
    job: Job
    task: Task[Any, Any]
    board: Board
    sketches: dict[str, Any]
    results: Results
    findings: dict[str, dict[str, Finding]]
    """By model and metric, with per-row influences. Dropped once the gate has judged."""
    recent_history: Sequence[Run] = ()
    """Ending with this run."""

    @cached_property
    def outline(self) -> Outline:
        return self.task.outline(self.board, self.sketches)


def analyse(
    job: Job, task_name: str, task: Task[Any, Any], ranked_by: str, gated: list[str], progress: Progress
) -> Analysis:
    """`gated` are the metrics that the gate and the history test in pairs."""
    config, dataset = job.config, task.dataset
    paired = list(dict.fromkeys([ranked_by, *task.compared]))
    work = partial(measure, task, keys=task.metrics, paired={*paired, *gated}, repeats=config.repeats)
    measured, digests = _measure_and_hash(work, dataset, job, progress)
    comparisons = [
        pair
        for key in paired
        for pair in compare_all(key, {name: each.findings[key] for name, each in measured.items()}, config.confidence)
    ]
    models = {name: _result(task, name, each, config.confidence) for name, each in measured.items()}
    ranked = (each.findings[ranked_by] for each in measured.values())
    size = next((each.size for each in ranked if isinstance(each, Evidence)), next(iter(measured.values())).size)
    board = Board(task.metrics, ranked_by, models, comparisons, config.confidence, size, config.baseline)
    task.refuse_misread(board)
    sketches = {name: each.details.sketch for name, each in measured.items() if each.details}
    notes = list(task.review(board, sketches))
    slices, slice_notes = measure_slices(task, board, config.repeats, progress)
    results = Results(
        task=task_name,
        title=job.title,
        description=config.description or None,
        confidence=config.confidence,
        data=task.data,
        recommendation=task.recommendation,
        verdict=decide(board),
        models=models,
        comparisons=comparisons,
        slices=task.breakdowns() | slices,
        disagreements=disagreements(board, task.decisions),
        notes=[*dataset.notes, *slice_notes, *notes],
        provenance=provenance(job, dataset, digests),
    )
    return Analysis(job, task, board, sketches, results, {name: each.findings for name, each in measured.items()})


def _measure_and_hash(
    work: Callable[[str], Measured], dataset: Dataset, job: Job, progress: Progress
) -> tuple[dict[str, Measured], dict[str, str]]:
    """The files are hashed beside the last model, which would otherwise leave a core idle."""
    paths, last = job.input_paths, list(dataset.models)[-1]
    hashing = []
    with ThreadPoolExecutor(1) as hasher:

        def measure_one(model: str) -> Measured:
            if model == last:
                hashing.append(hasher.map(fingerprint, map(job.locate, paths)))
            return work(model)

        measured = in_parallel(progress, "Measuring", measure_one, list(dataset.models), dataset.sample.rows)
    return dict(zip(dataset.models, measured, strict=True)), dict(zip(paths, hashing[0], strict=True))


def ranking_metric(job: Job, task: Task[Any, Any]) -> str:
    if job.config.metric is None:
        return task.compared[0]
    key = job.config.metric
    if key not in task.metrics:
        raise job.error("metric", f"this task has no metric {quoted(key)}. {suggest(key, task.metrics)}")
    if task.metrics[key].better == "nearer 0":
        raise job.error("metric", f"{key} cannot rank models, since errors of both signs cancel in it. Choose another.")
    return key


def _result(task: Task[Any, Any], model: str, measured: Measured, confidence: float) -> ModelResult:
    assert measured.details is not None
    values = {key: interval(finding, task.metrics[key], confidence) for key, finding in measured.findings.items()}
    return measured.details.result.model_copy(update={"metrics": values, "runs": len(task.dataset.models[model])})
