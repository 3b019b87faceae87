"""The arguments of `compare`, as a config and the tables that stand in for its files."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from reportgen.config.document import Document
from reportgen.config.job import Job, plain_values, validate
from reportgen.errors import InputError
from reportgen.inputs.memory import Parts, is_frame, tables_of
from reportgen.inputs.source import OUTPUT_ROLES, SAMPLING_ROLES
from reportgen.inputs.table import Table
from reportgen.wording import quoted

_TRUTH = "y_true"


def job_of(y_true: Any, models: Mapping[Any, Any], settings: dict[str, Any]) -> Job:
    if not isinstance(models, Mapping):
        raise InputError("pass the models as a dict of name to predictions, such as {'forest': scores}.")
    if len({str(name) for name in models}) < len(models):
        raise InputError("two models have the same name. Rename one.")
    truth = {"": y_true} if is_frame(y_true) else {_TRUTH: y_true}
    columns = dict(settings.pop("columns", None) or {})
    for role in SAMPLING_ROLES:
        if (values := settings.pop(role, None)) is not None:
            columns[role] = values if isinstance(values, str) else role
            truth |= {} if isinstance(values, str) else {role: values}
    slices: Any = settings.get("slices")
    if isinstance(slices, Mapping) or is_frame(slices):
        names = list(slices.columns if is_frame(slices) else slices)
        truth |= {str(name): slices[name] for name in names}
        settings["slices"] = list(map(str, names))
    parts: dict[str, Parts] = {_TRUTH: truth}
    tables: dict[str, Table] = {}
    entries = {str(name): _model(str(name), given, parts, tables) for name, given in models.items()}
    tree = plain_values({**settings, "columns": columns, "truth": _TRUTH, "models": entries})
    job = validate(Document("", tree))
    if job.config.task == "segmentation":
        return replace(job, in_memory={name: next(iter(own.values())) for name, own in parts.items()})
    return replace(job, in_memory=tables | tables_of(parts, by_position=job.config.rows == "position"))


def _output(values: Any) -> Parts:
    return {"": values} if is_frame(values) else {"output": values}


def _model(name: str, given: Any, parts: dict[str, Parts], tables: dict[str, Table]) -> dict[str, Any]:
    """A model's entry in the config. Its arrays are added to `parts`, and its validation table to `tables`."""
    path = f"model {quoted(name)}"
    while path in parts:  # Long names are cut short in quotes.
        path += "'"
    entry = dict(given) if isinstance(given, Mapping) else {}
    roles = {role: entry.pop(role) for role in OUTPUT_ROLES if role in entry}
    if "runs" in entry:
        runs = {f"{path}, run {number}": _output(run) for number, run in enumerate(entry["runs"], 1)}
        parts |= runs
        entry["runs"] = list(runs)
    elif isinstance(given, Mapping) and not roles:
        raise InputError(
            f"{path}: a dict needs `score`, `prediction` or `runs`, such as {{'score': scores, 'threshold': 0.3}}."
        )
    else:
        frame = roles.pop("score") if is_frame(roles.get("score")) else None
        parts[path] = (
            (roles | ({} if frame is None else {"": frame})) if entry or roles or frame is not None else _output(given)
        )
        entry |= {"path": path, "columns": {role: role for role in roles}}
    if "validation" in entry:
        held_out, pair = f"{path}, validation", entry["validation"]
        if not (isinstance(pair, tuple | list) and len(pair) in (2, 3)):
            raise InputError(f"{held_out}: pass (labels, scores), or with weights (labels, scores, weights).")
        tables |= tables_of({held_out: dict(zip((_TRUTH, "score", "weight"), pair, strict=False))})
        entry["validation"] = held_out
    return entry
