"""The arguments of `compare`, as a config and the tables that stand in for its files."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from reportgen.config.document import Document
from reportgen.config.job import Job, plain_values, validate
from reportgen.errors import InputError
from reportgen.inputs.formats.in_memory import Parts, image_lists, is_frame, tables_of
from reportgen.inputs.roles.source import OUTPUT_ROLES, ROW_ROLES, column_names
from reportgen.inputs.table import Table
from reportgen.wording import quoted

_TRUTH = "y_true"


def job_of(y_true: Any, models: Mapping[Any, Any], settings: dict[str, Any]) -> Job:
    if not isinstance(models, Mapping):
        raise InputError("pass the models as a dict of name to predictions, such as {'forest': scores}.")
    if len({str(name) for name in models}) < len(models):
        raise InputError("two models have the same name. Rename one.")
    if "truth" in settings:
        raise InputError("the truth is the first argument. For files, use reportgen.run.")
    for typed, meant in {"sample_weight": "weight", "weights": "weight", "groups": "group", "folds": "fold"}.items():
        if typed in settings:
            raise InputError(f"unknown key {quoted(typed)}. Did you mean {quoted(meant)}?")
    truth, columns = _truth(y_true, settings)
    parts: dict[str, Parts] = {_TRUTH: truth} if truth else {}
    tables: dict[str, Table] = {}
    entries = {str(name): _model(str(name), given, parts, tables) for name, given in models.items()}
    settings |= {"truth": {"path": _TRUTH, "columns": columns} if truth else None, "models": entries}
    job = validate(Document("", plain_values(settings)))
    if job.config.task == "segmentation":
        return replace(job, in_memory=image_lists(parts))
    ids = column_names(job.config.columns, "id")
    return replace(job, in_memory=tables | tables_of(parts, by_position=job.config.rows == "position", ids=ids))


def _truth(y_true: Any, settings: dict[str, Any]) -> tuple[Parts, dict[str, str]]:
    """The truth's table and its `columns`. The arrays among the settings move into it."""
    truth, columns = ({"": y_true}, {}) if is_frame(y_true) else ({_TRUTH: y_true}, {"label": _TRUTH})
    if y_true is None:  # For a task that has no truth.
        truth, columns = {}, {}
    for role in ROW_ROLES:
        if (values := settings.pop(role, None)) is not None:
            # In brackets, so that a slice may be called "group" too.
            columns[role] = values if isinstance(values, str) else f"({role})"
            truth |= {} if isinstance(values, str) else {columns[role]: values}
    # Where ids recur, the models' frames need the column that tells their rows apart too.
    key = "repeat" if "repeat" in columns else "fold" if "repeats" in settings else ""
    if key in columns and columns[key] not in truth:
        settings["columns"] = {key: columns[key]} | settings.get("columns", {})
    slices: Any = settings.get("slices")
    if isinstance(slices, Mapping) or is_frame(slices):
        named = {str(name): slices[name] for name in (slices.columns if is_frame(slices) else slices)}
        if taken := [name for name in named if name in truth or name.strip().lower() in ("", "id")]:
            raise InputError(f"a slice cannot be called {quoted(taken[0])}. Rename it.")
        truth |= named
        settings["slices"] = list(named)
    return truth, columns


def _output(values: Any) -> Parts:
    return {"": values} if is_frame(values) else {"output": values}


def _model(name: str, given: Any, parts: dict[str, Parts], tables: dict[str, Table]) -> dict[str, Any]:
    """A model's entry in the config. Its arrays are added to `parts`, and its validation table to `tables`."""
    path = f"model {quoted(name)}"
    while path in parts:  # Long names are cut short in quotes.
        path += "'"
    if not isinstance(given, Mapping):
        parts[path] = _output(given)
        return {"path": path}
    entry = dict(given)
    roles = {role: entry.pop(role) for role in OUTPUT_ROLES if role in entry}
    if bool(roles) == ("runs" in entry):
        raise InputError(
            f"{path}: a dict needs `score` or `prediction`, or else `runs`, such as "
            "{'score': scores, 'threshold': 0.3}."
        )
    if roles:
        frame = {"": roles.pop("score")} if is_frame(roles.get("score")) else {}
        parts[path] = roles | frame
        entry |= {"path": path, "columns": {role: role for role in roles} | entry.get("columns", {})}
    else:
        runs = {f"{path}, run {number}": _output(run) for number, run in enumerate(entry["runs"], 1)}
        parts |= runs
        entry["runs"] = list(runs)
    if "validation" in entry:
        held_out, arrays = f"{path}, validation", entry["validation"]
        if not (isinstance(arrays, tuple | list) and len(arrays) in (2, 3)):
            raise InputError(f"{held_out}: pass (labels, scores), or with weights (labels, scores, weights).")
        own = dict(zip(("label", "score", "weight"), arrays, strict=False))
        tables |= tables_of({held_out: own})
        entry["validation"] = {"path": held_out, "columns": {role: role for role in own}}
    return entry
