"""A commented config for some files, with what was inferred filled in."""

import math
import textwrap
from typing import get_args

import yaml

from reportgen.config.advice import settings_in
from reportgen.config.job import IN_EACH_SET, Job
from reportgen.config.schema import Columns, Config, File, Model, TaskName
from reportgen.config.sets import files_named
from reportgen.errors import InputError, TooLarge
from reportgen.evaluation import Evaluation
from reportgen.inputs.roles.opening import Files
from reportgen.parallel import unwatched
from reportgen.results import InputFile
from reportgen.wording import printable

_HEADING = "# Paths are relative to this file. `reportgen schema` describes every key."


def _flow(value: object) -> str:
    return yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=math.inf)[1:-2]


def _file(file: File, read: list[InputFile], indent: str) -> list[str]:
    """What the user gave, and the columns that were found."""
    given = file.model_dump(exclude_unset=True)
    columns = (read[0].settings if len(read) == 1 else {}) | given.pop("columns", {})
    lines = [
        f"{indent}{key}: {_flow(value)}" for key, value in (given | ({"columns": columns} if columns else {})).items()
    ]
    if others := [f"{role}: {names}" for own in read[:1] for role, names in own.columns.items() if role not in columns]:
        lines.append(printable(f"{indent}# Also found: {'; '.join(others)}"))
    return lines


def starter_config(evaluation: Evaluation) -> str:
    results, config, inputs = evaluation.results, evaluation.job.config, evaluation.results.provenance.inputs
    inferred = {
        "title": results.title,
        "task": results.task if results.task in get_args(TaskName) else None,
        "positive": results.data.positive,
    }
    settings = inferred | config.model_dump(exclude_unset=True, exclude={"models", "truth"})
    lines = [_HEADING]
    lines += [f"{key}: {_flow(value)}" for key, value in settings.items() if value is not None]
    lines.append(f"\n# {results.provenance.matching}")
    if evaluation.job.sets:
        inputs = []  # Their columns may differ.
    if config.truth:
        lines += ["truth:", *_file(config.truth, inputs[:1], "  ")]
    placed = {name: own for name, own in config.models.items() if own != Model(path=IN_EACH_SET)}
    lines += ["models:"] if placed else []
    for name, model in placed.items():
        lines += [
            f"  {_flow(name)}:",
            *_file(model, [file for file in inputs if (file.role, file.model) == ("model", name)], "    "),
        ]
    examples = {
        "baseline": next(iter(results.models)),
        "metric": results.verdict.metric,
        "confidence": 0.95,
        "formats": config.formats,
    }
    for key, example in examples.items():
        if key not in settings:
            lines += [f"\n# {Config.model_fields[key].description}", f"# {key}: {_flow(example)}"]
    return "\n".join(lines) + "\n"


def _comment(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(printable(text), 118, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}# ")


def unfinished_config(job: Job, error: InputError) -> str:
    """With the files' columns and the error, and lines to fill in. It raises if a file cannot be read at all."""
    config, files = job.config, Files(job, unwatched)
    if config.task == "segmentation" or config.datasets or isinstance(error, TooLarge):
        raise error
    # Of the files that a pattern matches, the first is described.
    first = {model: match.path for model, _, match in reversed(list(files_named(job)))}

    def described(file: File, path: str, indent: str) -> list[str]:
        table = files.read(file.model_copy(update={"path": path}))
        given = [f"{indent}{key}: {_flow(value)}" for key, value in file.model_dump(exclude_unset=True).items()]
        return [*given, *_comment(table.overview(), indent)]

    settings = config.model_dump(exclude_unset=True, exclude={"models", "truth", "columns"})
    lines = [
        _HEADING,
        "",
        *_comment(f"To settle: {error}"),
        "",
        *(f"{key}: {_flow(own)}" for key, own in settings.items()),
    ]
    if config.truth:
        lines += ["truth:", *described(config.truth, first[None], "  ")]
    if config.columns.model and job.document.unnamed:  # A name would pick that model's rows.
        lines.append(f"models: {_flow([path for model in config.models.values() for path in model.paths])}")
        lines += [line for name, model in config.models.items() for line in described(model, first[name], "")[1:]]
    else:
        lines.append("models:")
        for name, model in config.models.items():
            lines += [f"  {_flow(name)}:", *described(model, first[name], "    ")]
    given = config.columns.model_dump(exclude_unset=True)
    lines += ["", "# Remove the # from the lines that you need, and fill them in.", "columns: {"]
    for role, field in Columns.model_fields.items():
        lines.append(
            f"  {role}: {_flow(given[role])}," if role in given else f"  # {role}: NAME,  # {field.description}"
        )
    lines.append("}")
    advised = {keys[0]: value for span in settings_in(str(error)) for keys, value in span.items() if len(keys) == 1}
    lines += [
        printable(f"# {key}: {value}") for key, value in advised.items() if key not in {*settings, "columns", "models"}
    ]
    return "\n".join(lines) + "\n"
