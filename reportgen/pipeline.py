"""A run, in order. The numerical libraries are imported late, so that a config error does not wait for them."""

from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.config.job import Job
from reportgen.errors import ReportgenError
from reportgen.progress import Progress, unwatched
from reportgen.report.folder import FILE_NAMES, check_folder, write_folder
from reportgen.report.pdf.printer import Printer

if TYPE_CHECKING:
    from reportgen.analysis.analyse import Analysis
    from reportgen.nightly.night import Night


@dataclass(frozen=True)
class Outcome:
    analysis: "Analysis"
    written: list[Path]
    removed: list[Path]
    warnings: list[str]
    failure: ReportgenError | None
    """Why a format is missing."""


def run(job: Job, folder: Path, progress: Progress, *, strict: bool = False) -> Outcome:
    formats = job.config.formats
    _check_output(job, folder, formats)
    with _printer(formats) as printer:
        night, analysis = _measure(job, progress)
        with night.alone():
            outcome = _write(_judge(night, analysis), folder, formats, printer, progress, strict)
            night.record()
    return outcome


def compare(job: Job) -> "Analysis":
    """A run that writes no report, though it adds to the history if it has one."""
    night, analysis = _measure(job, unwatched)
    with night.alone():
        analysis = _judge(night, analysis)
        night.record()
    return analysis


def dry_run(job: Job, progress: Progress) -> "Analysis":
    """A run that writes nothing at all."""
    _check_apart(job, job.output)
    analysis = _judge(*_measure(job, progress))
    if job.config.templates:
        from reportgen.report.html import Html

        Html(analysis).render(printed=False)  # Only rendering shows a template's mistakes.
    return analysis


def save(analysis: "Analysis", folder: Path, formats: Collection[str]) -> Outcome:
    _check_output(analysis.job, folder, formats)
    with _printer(formats) as printer:
        return _write(analysis, folder, formats, printer, unwatched, strict=False)


def _check_apart(job: Job, folder: Path) -> None:
    if job.config.history and job.locate(job.config.history).resolve() == folder.resolve():
        raise job.error("history", "the history and the outputs need separate folders. Choose another.")


def _check_output(job: Job, folder: Path, formats: Collection[str]) -> None:
    _check_apart(job, folder)
    check_folder(folder, [FILE_NAMES[kind] for kind in formats if kind in FILE_NAMES], job.inputs)


def _printer(formats: Collection[str]) -> AbstractContextManager[Printer | None]:
    return Printer() if "pdf" in formats else nullcontext()


def _measure(job: Job, progress: Progress) -> tuple["Night", "Analysis"]:
    from reportgen.analysis.analyse import analyse, ranking_metric
    from reportgen.nightly.night import Night
    from reportgen.tasks import start_task

    night = Night(job)
    name, task = start_task(job, progress)
    ranked_by = ranking_metric(job, task)
    return night, analyse(job, name, task, ranked_by, night.paired(task.metrics, ranked_by), progress)


def _judge(night: "Night", analysis: "Analysis") -> "Analysis":
    results = night.judge(analysis.board, analysis.results, analysis.task.dataset, analysis.findings)
    return replace(analysis, results=results, recent_history=night.runs_to_show(), findings={})


def _write(
    analysis: "Analysis",
    folder: Path,
    formats: Collection[str],
    printer: Printer | None,
    progress: Progress,
    strict: bool,
) -> Outcome:
    from reportgen.report.render import render

    rendered = render(analysis, formats, printer, progress, strict=strict)
    removed = write_folder(folder, rendered.files, analysis.job.inputs) if rendered.files else []
    return Outcome(analysis, [folder / name for name in rendered.files], removed, rendered.warnings, rendered.failure)
