"""A commented config for some files, with what was inferred filled in."""

import math

import yaml

from reportgen.config.schema import Config, File
from reportgen.evaluation import Evaluation
from reportgen.results import InputFile
from reportgen.wording import printable


def _flow(value: object) -> str:
    return yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=math.inf)[1:-2]


def _file(file: File, read: list[InputFile], indent: str) -> list[str]:
    """What the user gave, and the columns that were found."""
    given = file.model_dump(exclude_unset=True)
    columns = (read[0].settings if len(read) == 1 else {}) | given.pop("columns", {})
    lines = [
        f"{indent}{key}: {_flow(value)}" for key, value in (given | ({"columns": columns} if columns else {})).items()
    ]
    if others := [f"{role}: {names}" for role, names in read[0].columns.items() if role not in columns]:
        lines.append(printable(f"{indent}# Also found: {'; '.join(others)}"))
    return lines


def starter_config(evaluation: Evaluation) -> str:
    results, config, inputs = evaluation.results, evaluation.job.config, evaluation.results.provenance.inputs
    inferred = {"title": results.title, "task": results.task, "positive": results.data.positive}
    settings = inferred | config.model_dump(exclude_unset=True, exclude={"models", "truth"})
    lines = ["# Paths are relative to this file. `reportgen schema` describes every key."]
    lines += [f"{key}: {_flow(value)}" for key, value in settings.items() if value is not None]
    lines.append(f"\n# {results.provenance.matching}")
    if config.truth:
        lines += ["truth:", *_file(config.truth, inputs[:1], "  ")]
    lines.append("models:")
    for name, model in config.models.items():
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
