"""A run, in order. The numerical libraries are imported late, so that a config error does not wait for them."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.config.job import Job
from reportgen.errors import ReportgenError
from reportgen.parallel import Progress, unwatched
from reportgen.report.folder import FILE_NAMES, check_folder, write_folder
from reportgen.report.pdf.printer import Printer

if TYPE_CHECKING:
    from reportgen.evaluation import Evaluation


@dataclass(frozen=True)
class Outcome:
    evaluation: "Evaluation"
    written: list[Path]
    removed: list[Path]
    warnings: list[str]
    failure: ReportgenError | None
    """Why a format is missing."""


def run(job: Job, folder: Path, progress: Progress, *, strict: bool = False) -> Outcome:
    formats = job.config.formats
    _check_output(job, folder, formats)
    with _printer(formats) as printer, _evaluated(job, progress, record=True) as evaluation:
        return _write(evaluation, folder, formats, printer, progress, strict)


def compare(job: Job) -> "Evaluation":
    """A run that writes no report, though it adds to the history if it has one."""
    with _evaluated(job, unwatched, record=True) as evaluation:
        return evaluation


def dry_run(job: Job, progress: Progress) -> "Evaluation":
    """A run that writes nothing at all."""
    _check_apart(job, job.output)
    with _evaluated(job, progress, record=False) as evaluation:
        if job.config.templates:
            from reportgen.report.html import Html

            Html(evaluation).render(printed=False)  # Only rendering shows a template's mistakes.
        return evaluation


def save(evaluation: "Evaluation", folder: Path, formats: Collection[str]) -> Outcome:
    _check_output(evaluation.job, folder, formats)
    with _printer(formats) as printer:
        return _write(evaluation, folder, formats, printer, unwatched, strict=False)


def _check_apart(job: Job, folder: Path) -> None:
    if job.config.history and job.locate(job.config.history).resolve() == folder.resolve():
        raise job.error("history", "the history and the outputs need separate folders. Choose another.")


def _check_output(job: Job, folder: Path, formats: Collection[str]) -> None:
    _check_apart(job, folder)
    check_folder(folder, [FILE_NAMES[kind] for kind in formats if kind in FILE_NAMES], job.inputs)


def _printer(formats: Collection[str]) -> AbstractContextManager[Printer | None]:
    return Printer() if "pdf" in formats else nullcontext()


@contextmanager
def _evaluated(job: Job, progress: Progress, *, record: bool) -> Iterator["Evaluation"]:
    """The evaluation, judged by the gate. It joins the history only if the caller's work succeeds."""
    from reportgen.evaluate import evaluate, ranking_metric
    from reportgen.nightly.night import Night
    from reportgen.tasks.start import start_task

    night = Night(job)
    name, task = start_task(job, progress)
    ranked_by = ranking_metric(job, task)
    evaluation, estimates = evaluate(name, task, ranked_by, night.paired(task.metrics, ranked_by), progress)
    with night.alone() if record else nullcontext():
        results = night.judge(evaluation.board, evaluation.results, task.dataset, estimates)
        del task, estimates  # The rows are let go before the report is made.
        yield replace(evaluation, results=results, recent_history=night.runs_to_show())
        if record:
            night.record()


def _write(
    evaluation: "Evaluation",
    folder: Path,
    formats: Collection[str],
    printer: Printer | None,
    progress: Progress,
    strict: bool,
) -> Outcome:
    from reportgen.report.render import render

    rendered = render(evaluation, formats, printer, progress, strict=strict)
    removed = write_folder(folder, rendered.files, evaluation.job.inputs) if rendered.files else []
    return Outcome(evaluation, [folder / name for name in rendered.files], removed, rendered.warnings, rendered.failure)
