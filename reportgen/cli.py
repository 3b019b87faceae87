"""The command line."""

import io
import json
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reportgen import __version__
from reportgen.errors import InputError, ReportgenError, describe
from reportgen.parallel import Progress, unwatched
from reportgen.process import prepare, prepare_for_dask
from reportgen.wording import printable

if TYPE_CHECKING:
    from reportgen.config.job import Job

Command = Callable[..., int | None]


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="reportgen", message="%(prog)s %(version)s")
def commands() -> None:
    """Compare models from their prediction files, and write a report that says which is better and how sure that is.

    \b
    Exit status: 0 done, 1 the gate failed, 2 bad config or input, 3 anything else.
    """


def _takes_a_job(command: Command) -> Command:
    for decorate in (
        click.option("--positive", metavar="LABEL", help="The positive label."),
        click.option("--truth", metavar="FILE", help="A file of labels, if the models' files have none."),
        click.option("--set", "assignments", metavar="KEY=VALUE", multiple=True, help="Set a config key. Repeatable."),
        click.argument("sources", metavar="CONFIG.yaml | FILE...", nargs=-1, required=True),
    ):
        command = decorate(command)
    return command


def _job(sources: tuple[str, ...], assignments: tuple[str, ...], truth: str | None, **options: Any) -> "Job":
    from reportgen.config.job import is_config, load_job
    from reportgen.config.uris import check_uri, is_uri

    if truth is not None:  # Typed relative to the working folder, while a config's paths are relative to it.
        check_uri(truth)
        first = Path(sources[0])
        relative = is_config(first) and not (Path(truth).is_absolute() or is_uri(truth))
        options["truth.path"] = os.path.relpath(Path(truth).resolve(), first.parent.resolve()) if relative else truth
    job = load_job(sources, assignments, {key: value for key, value in options.items() if value is not None})
    if job.config.cluster:
        prepare_for_dask()
    return job


@contextmanager
def _progress(shown: bool = True) -> Iterator[Progress]:
    if not (shown and sys.stderr.isatty()):
        yield unwatched
        return
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TimeElapsedColumn()
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as display:
        display.add_task("Starting", total=None)

        def show(doing: str, done: int, steps: int | None) -> None:
            if display.tasks[0].description != doing:
                display.remove_task(display.task_ids[0])
                display.add_task(doing, total=steps)
            display.update(display.task_ids[0], completed=done)

        yield show


@commands.command()
@_takes_a_job
@click.option("-o", "--output", type=Path, metavar="DIR", help="Where to write. [default: output/<config's name>]")
@click.option(
    "--format", "formats", metavar="LIST", help="What to write. [default: html,pdf,json,csv,md; also tex,figures,junit]"
)
@click.option("--date", metavar="DAY", help="The day that the run stands for, such as 2027-01-31. [default: today]")
@click.option("--strict", is_flag=True, help="Exit 1 when the gate is inconclusive too.")
@click.option("-q", "--quiet", is_flag=True, help="Print only errors, failed checks and stale inputs.")
def run(output: Path | None, strict: bool, quiet: bool, **settings: Any) -> int:
    """Compare the models and write the report.

    Give one config, or prediction files, one a model.
    """
    from reportgen.report.failure import errors_posted
    from reportgen.report.printer import printer_for

    # Loading WeasyPrint is the longest wait of a short run, so it starts even before the config is read.
    with (
        errors_posted(settings["sources"], settings["assignments"], {"formats": settings["formats"]}, output),
        printer_for(settings["formats"] or "pdf") as printer,
        _progress(not quiet) as progress,
    ):
        job = _job(**settings)
        from reportgen import pipeline

        outcome = pipeline.run(job, output or job.output, progress, printer, strict=strict)
    if not quiet:
        from rich.console import Console

        from reportgen.report.terminal import print_summary

        print_summary(Console(), outcome.evaluation, output or job.output, outcome.written, outcome.removed)
    for warning in outcome.warnings:
        click.echo(f"Warning: {warning}", err=True)
    results = outcome.evaluation.results
    stopping = ("fail", "inconclusive") if strict else ("fail",)
    checks = results.gate.checks if results.gate else []
    failed = [check for check in checks if check.status in stopping]
    if quiet:
        told = [check for check in checks if check in failed or check.rule == "stale"]
        lines = [f"Gate {'failed' if check.status == 'fail' else check.status}. {check.text}" for check in told]
        codes = ["damaged_history", *(["stale_inputs"] if not checks else [])]
        for line in [*(note.text for note in results.notes if note.code in codes), *lines]:
            click.echo(line, err=True)
    if outcome.failure:
        click.echo(f"Error: {printable(str(outcome.failure))}", err=True)
    return 1 if failed else 3 if outcome.failure else 0


@commands.command()
@_takes_a_job
def check(**settings: Any) -> None:
    """Say how the inputs are read, and write nothing."""
    job = _job(**settings)
    from rich.console import Console

    from reportgen.pipeline import dry_run
    from reportgen.report.terminal import print_reading

    with _progress() as progress:
        evaluation = dry_run(job, progress)
    print_reading(Console(), evaluation)


@commands.command()
@_takes_a_job
def init(**settings: Any) -> None:
    """Print a commented config for some prediction files, with what can be inferred filled in."""
    job = _job(**settings)
    from reportgen.pipeline import dry_run
    from reportgen.report.starter import starter_config, unfinished_config

    try:
        with _progress() as progress:
            text = starter_config(dry_run(job, progress))
    except InputError as error:
        text = unfinished_config(job, error)
        click.echo(f"The config is not finished: {describe(error)}", err=True)
    click.echo(text.encode(), nl=False)


@commands.command()
@click.argument("config", metavar="CONFIG.yaml")
@click.option("--set", "assignments", metavar="KEY=VALUE", multiple=True, help="Set a config key. Repeatable.")
def pin(config: str, assignments: tuple[str, ...]) -> None:
    """Make the newest recorded run the gate's reference."""
    job = _job((config,), assignments, None)
    from reportgen.nightly.night import Night

    pinned = Night(job).pin()
    results = pinned.results
    click.echo(f"Pinned run {pinned.number}, made at {results.provenance.time}.")
    for failure in results.gate.failures if results.gate else []:
        click.echo(f"It failed the gate, and is the reference all the same. {failure.text}")


@commands.command()
def schema() -> None:
    """Print the config's JSON Schema, for editors."""
    from reportgen.config.schema import Config

    click.echo(json.dumps(Config.model_json_schema(), indent=2))


def execute(arguments: list[str] | None = None) -> int:
    """Run a command line and give its exit status."""
    try:
        return int(commands.main(arguments, "reportgen", standalone_mode=False) or 0)
    except click.ClickException as error:
        from reportgen.config.uris import without_credentials

        error.show(said := io.StringIO())
        click.echo(without_credentials(said.getvalue().rstrip()), err=True)
        return 2
    except click.Abort:
        return 130
    except ReportgenError as error:
        click.echo(f"Error: {describe(error)}", err=True)
        if not any(each.lower().endswith((".yaml", ".yml")) for each in arguments or sys.argv):
            from reportgen.config.advice import as_options

            if options := as_options(str(error)):
                click.echo(f"With no config, write that as: {printable('  or  '.join(options))}", err=True)
        return error.exit_status
    except Exception as error:
        # Python's own status for a crash is 1, which here means that a gate failed.
        if os.environ.get("REPORTGEN_DEBUG") and not isinstance(error, MemoryError):
            traceback.print_exc()
        click.echo(f"Error: {describe(error)}", err=True)
        return 3


def main() -> None:
    prepare()
    sys.exit(execute())
