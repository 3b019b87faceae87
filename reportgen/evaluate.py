"""A task in, an evaluation out: every model measured, the pairs tested and the verdict given."""

import os
import platform
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import combinations
from operator import methodcaller
from typing import Any

import numpy as np
import pyarrow
import scipy

from reportgen import __version__
from reportgen.comparison.choice import with_about
from reportgen.comparison.disagreements import disagreements
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.comparison.notes import single_runs
from reportgen.comparison.pairs import compare_all
from reportgen.comparison.verdict import decide
from reportgen.config.job import Job
from reportgen.config.privacy import shown_config, shown_paths, without_folders
from reportgen.config.schema import LOCAL
from reportgen.content import Outline
from reportgen.errors import InputError
from reportgen.evaluation import Evaluation
from reportgen.inputs.dataset import Dataset
from reportgen.inputs.formats.paths import Input, as_opened
from reportgen.measure import Estimates
from reportgen.results import InputFile, Note, Provenance, Results
from reportgen.rows import WHOLE, Request, Rows
from reportgen.sections.trend import Timeline
from reportgen.slice_gaps import slice_gaps
from reportgen.slicing import measure_slices
from reportgen.stats.difference import Difference, paired
from reportgen.stats.estimate import Estimate, with_borrowed_run_variance
from reportgen.stats.intervals import interval
from reportgen.tasks.task import Task
from reportgen.wording import printable, quoted

_USUAL_COLUMNS = 5


@dataclass(frozen=True, eq=False)
class Findings:
    """What is known before the gate. Unlike an evaluation, it still holds the rows."""

    rows: Rows
    results: Results
    board: Leaderboard
    estimates: dict[str, dict[str, Estimate]]
    """By model and metric, with each row's influence."""
    summaries: dict[str, Any]
    inputs: list[Input]

    @property
    def task(self) -> Task[Any, Any]:
        return self.rows.task

    def with_about(self) -> "Findings":
        results, board = with_about(self.task.job, self.results, self.board)
        return replace(self, results=results, board=board)

    def evaluation(self, judged: Results, timeline: Timeline | None) -> Evaluation:
        """The figures wait for the gate, since a model that fails it is always drawn."""
        board, summaries = self.board.after(judged.gate), self.summaries
        return self._evaluation(judged, board, self.rows.ask(lambda task: task.outline(board, summaries)), timeline)

    def as_one_of_several(self) -> Evaluation:
        """Only its overview is kept, with every model, since the mean has yet to say which are drawn."""
        overview = self.task.overview(replace(self.board, chosen=self.board.order), self.summaries)
        return self._evaluation(self.results, self.board, Outline(overview), None)

    def _evaluation(
        self, results: Results, board: Leaderboard, outline: Outline, timeline: Timeline | None
    ) -> Evaluation:
        for file in self.inputs:
            file.check()
        outline = replace(outline, footnotes=self.task.footnotes(board, self.summaries))
        return Evaluation(self.task.job.without_rows(), results, board, outline, timeline)


def evaluate(name: str, rows: Rows, ranked_by: str, gated: list[str]) -> Findings:
    """`gated` are the metrics that the gate and the history test in pairs."""
    task = rows.task
    job, config, dataset = task.job, task.config, task.dataset
    shown = list(dict.fromkeys([ranked_by, *task.compared, *(config.metrics or ())]))
    tested = {*shown, *gated}
    inputs = as_opened(map(job.locate, job.input_paths))
    with ThreadPoolExecutor(1) as hasher:
        digests = hasher.map(Input.digest, inputs)
        optional = set(task.compared) - {ranked_by, *gated}
        measured = rows.measure(Request(task.metrics, tested, tested, detailed=True, optional=optional), dict)[WHOLE]
    estimates, models, summaries = {}, {}, {}
    for model, each in measured.items():
        assert each.details is not None
        estimates[model], (result, summaries[model]) = each.estimates, each.details
        values = {key: interval(own, task.metrics[key], config.confidence) for key, own in each.estimates.items()}
        models[model] = result.model_copy(update={"metrics": values, "runs": len(dataset.models[model])})
    differences = {key: every_pair(estimates, key) for key in shown}
    sizes = [own[ranked_by].size for own in estimates.values() if not own[ranked_by].undefined]
    size = (sizes or [each.size for each in measured.values()])[0]
    columns = _columns(task, ranked_by, estimates.values())
    board = Leaderboard(task.metrics, ranked_by, models, differences, config.confidence, size, config.baseline, columns)
    board = replace(board, models=task.with_differences(board))
    notes = rows.ask(lambda task: list(task.review(board, summaries)))
    slices, slice_notes = measure_slices(rows, board)
    pairs = [pair for key, own in differences.items() for pair in compare_all(key, models, own, config.confidence)]
    wins = rows.ask_each([methodcaller("wins", pair.a, pair.b) for pair in pairs])
    results = Results(
        task=name,
        title=job.title,
        description=config.description or None,
        confidence=config.confidence,
        data=task.data,
        recommendation=task.recommendation,
        verdict=decide(board, task.data, config.margin),
        models=board.models,
        comparisons=[pair.model_copy(update=own) for pair, own in zip(pairs, wins, strict=True)],
        slices=task.breakdowns() | slices,
        slice_gaps=slice_gaps(rows),
        disagreements=rows.ask(
            lambda task: disagreements(board, task.dataset, task.decisions, show_ids=task.config.show_ids)
        ),
        notes=[*_without_paths(job, dataset.notes), *single_runs(board), *slice_notes, *notes],
        provenance=_provenance(job, dataset, digests),
    )
    return Findings(rows, results, board, estimates, summaries, inputs)


def every_pair(estimates: Mapping[str, Estimates], key: str) -> dict[tuple[str, str], Difference]:
    own = with_borrowed_run_variance({model: each[key] for model, each in estimates.items()})
    return paired(own, combinations(own, 2))


def _columns(task: Task[Any, Any], ranked_by: str, estimates: Collection[Estimates]) -> list[str]:
    if task.config.metrics is not None:
        return [key for key in dict.fromkeys(task.config.metrics) if key != ranked_by]
    usual = [key for key in task.columns if key != ranked_by and not all(own[key].undefined for own in estimates)]
    return usual[:_USUAL_COLUMNS]


def ranking_metric(job: Job, task: Task[Any, Any]) -> str:
    if job.config.metric is None:
        return task.compared[0]
    key = job.config.metric
    if not task.metrics[key].ranks:
        raise job.error("metric", f"{key} cannot rank models, since errors of both signs cancel in it. Choose another.")
    return key


def _without_paths(job: Job, notes: list[Note]) -> list[Note]:
    return [note.model_copy(update={"text": without_folders(note.text, job.input_paths)}) for note in notes]


def _provenance(job: Job, dataset: Dataset, digests: Iterable[str]) -> Provenance:
    """`digests` are those of the job's input paths. Arrays given to the Python API have none."""
    paths = list(map(printable, job.input_paths))
    shown = shown_paths(paths)
    files = {path: {"path": shown[path], "sha256": digest} for path, digest in zip(paths, digests, strict=True)}
    return provenance(job, [file.model_copy(update=files.get(file.path)) for file in dataset.inputs], dataset.matching)


def provenance(job: Job, inputs: list[InputFile], matching: str) -> Provenance:
    config = job.config.model_dump(mode="json", exclude_none=True, exclude={"output", "formats"})
    if config.get("cluster", LOCAL) != LOCAL:  # Its address is private.
        config["cluster"] = "(a scheduler)"
    return Provenance(
        time=_now().strftime("%Y-%m-%dT%H:%M:%SZ"),
        versions=_versions(),
        config=shown_config(config, shown_paths(map(printable, job.input_paths))),
        inputs=inputs,
        matching=matching,
    )


def _now() -> datetime:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        return datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise InputError(
            f"SOURCE_DATE_EPOCH is {quoted(epoch)}. Set it to whole seconds since 1970, or unset it."
        ) from None


def _versions() -> dict[str, str]:
    libraries = {module.__name__: module.__version__ for module in (np, scipy, pyarrow)}
    return {"reportgen": __version__, "python": platform.python_version(), **libraries}
