"""A commented config for some files, with what was inferred filled in."""

import json
import re

from reportgen.analysis import Analysis
from reportgen.config.schema import Config
from reportgen.results import InputFile
from reportgen.wording import printable

_SUGGESTIONS = {"baseline": None, "metric": None, "confidence": "0.95", "formats": "[html, pdf, json, csv, md]"}


def _scalar(text: str) -> str:
    """JSON strings are YAML strings."""
    return text if re.fullmatch(r"\w[\w./-]*", text) else json.dumps(text, ensure_ascii=not text.isprintable())


def _file(file: InputFile, indent: str) -> list[str]:
    lines = [f"{indent}path: {_scalar(file.path)}"]
    if file.settings:
        lines.append(
            f"{indent}columns: {{{', '.join(f'{role}: {_scalar(name)}' for role, name in file.settings.items())}}}"
        )
    if others := [f"{role}: {columns}" for role, columns in file.columns.items() if role not in file.settings]:
        lines.append(printable(f"{indent}# Found by name: {'; '.join(others)}"))
    return lines


def starter_config(analysis: Analysis) -> str:
    results, config = analysis.results, analysis.job.config
    lines = [
        "# Paths are relative to this file. `reportgen schema` describes every key.",
        f"title: {_scalar(results.title)}",
        f"task: {results.task}",
    ]
    if results.data.positive is not None:
        lines.append(f"positive: {_scalar(results.data.positive)}")
    given = config.model_dump(mode="json", exclude_unset=True, exclude={"title", "task", "positive", "models", "truth"})
    lines += [f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in given.items()]
    lines.append(f"\n# {results.provenance.matching}")
    for file in results.provenance.inputs:
        lines += ["truth:", *_file(file, "  ")] if file.role == "truth" else []
    lines.append("models:")
    for file in results.provenance.inputs:
        if file.role == "model" and file.model is not None:
            own = config.models[file.model].model_dump(mode="json", exclude_unset=True, exclude={"path", "columns"})
            lines += [f"  {_scalar(file.model)}:", *_file(file, "    ")]
            lines += [f"    {key}: {json.dumps(value, ensure_ascii=False)}" for key, value in own.items()]
    examples = {"baseline": _scalar(next(iter(results.models))), "metric": results.verdict.metric}
    for key, example in _SUGGESTIONS.items():
        if key not in given:
            lines += [f"\n# {Config.model_fields[key].description}", f"# {key}: {example or examples[key]}"]
    return "\n".join(lines) + "\n"
