"""A commented config for some files, with what was inferred filled in."""

import json
import re

from reportgen.config.schema import Config, File
from reportgen.evaluation import Evaluation
from reportgen.results import InputFile
from reportgen.wording import printable


def _scalar(text: str) -> str:
    """JSON strings are YAML strings."""
    return text if re.fullmatch(r"\w[\w./-]*", text) else json.dumps(text, ensure_ascii=not text.isprintable())


def _flow(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_scalar(key)}: {_flow(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    return _scalar(value) if isinstance(value, str) else json.dumps(value)


def _file(file: File, read: list[InputFile], indent: str) -> list[str]:
    """What the user gave, and the columns that were found."""
    given = file.model_dump(mode="json", exclude_unset=True)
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
    settings = inferred | config.model_dump(mode="json", exclude_unset=True, exclude={"models", "truth"})
    lines = ["# Paths are relative to this file. `reportgen schema` describes every key."]
    lines += [f"{key}: {_flow(value)}" for key, value in settings.items() if value is not None]
    lines.append(f"\n# {results.provenance.matching}")
    if config.truth:
        lines += ["truth:", *_file(config.truth, inputs[:1], "  ")]
    lines.append("models:")
    for name, model in config.models.items():
        lines += [
            f"  {_scalar(name)}:",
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
