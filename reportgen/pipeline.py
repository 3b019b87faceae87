"""A run, in order. The numerical libraries are imported late, so that a config error does not wait for them."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.config.job import Job
from reportgen.parallel import Progress, unwatched
from reportgen.report.folder import check_folder
from reportgen.report.printer import Printer, printer_for
from reportgen.signatures import FILE_NAMES

if TYPE_CHECKING:
    from reportgen.evaluation import Evaluation
    from reportgen.inputs.experiment import Experiment
    from reportgen.report.render import Outcome
    from reportgen.rows import Rows


def run(
    job: Job, folder: Path, progress: Progress, started: Printer | None = None, *, strict: bool = False
) -> "Outcome":
    formats = job.config.formats
    check = partial(_check_output, folder=folder, formats=formats)
    check(job)
    with printer_for(formats, started) as printer, _evaluated(job, progress, check, record=True) as evaluation:
        from reportgen.report.render import write_report

        return write_report(evaluation, folder, formats, printer, progress, strict=strict)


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


def save(evaluation: "Evaluation", folder: Path, formats: Collection[str]) -> "Outcome":
    from reportgen.report.render import write_report

    _check_output(evaluation.job, folder, formats)
    with printer_for(formats) as printer:
        return write_report(evaluation, folder, formats, printer, unwatched)


def _check_apart(job: Job, folder: Path) -> None:
    if job.config.history and job.locate(job.config.history).resolve() == folder.resolve():
        raise job.error("history", "the history and the outputs need separate folders. Choose another.")


def _check_output(job: Job, folder: Path, formats: Collection[str]) -> None:
    _check_apart(job, folder)
    check_folder(folder, [FILE_NAMES[kind] for kind in formats if kind in FILE_NAMES], job.inputs)


@contextmanager
def _evaluated(
    job: Job, progress: Progress, check: Callable[[Job], None] | None = None, *, record: bool
) -> Iterator["Evaluation"]:
    """The evaluation, judged by the gate. It joins the history only if the caller's work succeeds.

    `check` is called if the job proves to have other inputs than its config's paths.
    """
    from reportgen.evaluate import evaluate, ranking_metric
    from reportgen.inputs.experiment import open_experiment
    from reportgen.nightly.night import Night

    if job.config.cluster:
        from reportgen.large.scope import refuse_settings

        refuse_settings(job)
    experiment = open_experiment(job, progress)
    if check and experiment.job.input_paths != job.input_paths:
        check(experiment.job)
    job = experiment.job
    night = Night(job)
    with ExitStack() as stack:
        alone = night.alone() if record else nullcontext()
        if experiment.sets and not job.config.cluster:
            from reportgen.several.whole import evaluate_several

            stack.enter_context(alone)  # Each set is held to the pinned run before its rows are let go.
            evaluation = evaluate_several(experiment, night)
            del experiment
        else:
            with _rows(experiment) as (name, rows):
                del experiment
                ranked_by = ranking_metric(job, rows.task)
                found = evaluate(name, rows, ranked_by, night.tested(rows.task.metrics, ranked_by)).with_about()
                stack.enter_context(alone)
                parts = night.parts(rows, found.board, found.estimates)
                evaluation = found.evaluation(*night.judge(found.results, parts))
            del rows, found, parts  # The rows are let go before the report is made.
        if job.config.sections:
            from reportgen.report.compose import compose

            compose(evaluation)  # Only this shows a misspelt section, which is an error whatever the formats.
        yield evaluation
        if record:
            night.record()


def _rows(experiment: "Experiment") -> AbstractContextManager[tuple[str, "Rows"]]:
    """The task's name, and its rows."""
    from reportgen.rows import Rows
    from reportgen.tasks.start import start_task

    if experiment.job.config.cluster:
        from reportgen.large.start import rows_on_cluster

        return rows_on_cluster(experiment.job, experiment.progress)
    name, task = start_task(experiment.files())
    return nullcontext((name, Rows(task, experiment.progress)))
