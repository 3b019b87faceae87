"""A run, in order."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.config.job import Job
from reportgen.errors import ReportgenError
from reportgen.progress import Progress
from reportgen.report.folder import FILE_NAMES, check_folder, write_folder
from reportgen.report.pdf import Printer

if TYPE_CHECKING:
    from reportgen.analysis import Analysis


@dataclass(frozen=True)
class Outcome:
    analysis: "Analysis"
    written: list[Path]
    warnings: list[str]
    failure: ReportgenError | None


def examine(job: Job, progress: Progress) -> "Analysis":
    """Read, check and measure. Nothing is written."""
    # These bring in the numerical libraries, which a config error or --help should not wait for.
    from reportgen.analysis import analyse
    from reportgen.tasks import start_task

    return analyse(job, *start_task(job, progress), progress)


def run(job: Job, folder: Path, progress: Progress) -> Outcome:
    formats = job.config.formats
    check_folder(folder, [FILE_NAMES[kind] for kind in formats], job.inputs)
    with Printer() if "pdf" in formats else nullcontext() as printer:
        analysis = examine(job, progress)
        from reportgen.report.formats import render

        rendered = render(analysis, formats, printer, progress)
    written = write_folder(folder, rendered.files, job.inputs) if rendered.files else []
    return Outcome(analysis, written, rendered.warnings, rendered.failure)
