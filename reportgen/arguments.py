"""The arguments of `compare`, as a config and the tables that stand in for its files."""

from collections.abc import Mapping, Sized
from dataclasses import replace
from typing import Any

from reportgen.config.document import Document
from reportgen.config.job import Job, plain_values, validate
from reportgen.config.sets import set_job
from reportgen.errors import InputError, suggest
from reportgen.inputs.about import NAME_COLUMNS
from reportgen.inputs.formats.in_memory import Parts, image_lists, is_frame, tables_of
from reportgen.inputs.roles.source import OUTPUT_ROLES, ROW_ROLES, column_names
from reportgen.inputs.table import Table, plain
from reportgen.wording import quoted

_TRUTH = "y_true"
_LONG = "models"


def job_of(y_true: Any, models: Any, settings: dict[str, Any]) -> Job:
    long = is_frame(models) and "model" in settings.get("columns", {})
    if not (long or isinstance(models, Mapping)):
        raise InputError("pass the models as a dict of name to predictions, such as {'forest': scores}.")
    models = {_LONG: models} if long else _by_name(models, "models")
    if "truth" in settings:
        raise InputError("the truth is the first argument. For files, use reportgen.run.")
    for typed, meant in {"sample_weight": "weight", "weights": "weight", "groups": "group", "folds": "fold"}.items():
        if typed in settings:
            raise InputError(f"unknown key {quoted(typed)}. Did you mean {quoted(meant)}?")
    if is_frame(settings.get("about")):
        settings["about"] = about_of(settings["about"])
    tables: dict[str, Any] = {}
    if names := _test_sets(y_true, models):
        parts = _several(names, y_true, models, settings, tables)
    else:
        parts = {"": _one(y_true, models, settings, tables, "")}
    if y_true is None and not any("" in each for own in parts.values() for each in own.values()):
        settings["task"] = settings.get("task") or "scores"  # Only a DataFrame could hold labels.
    job = validate(Document("", plain_values(settings), unnamed=frozenset([_LONG] if long else [])))
    for name, own in parts.items():
        config = set_job(replace(job, in_memory={}), name).config if name else job.config
        if config.task == "segmentation":
            tables |= image_lists(own)
        elif long:  # Its index is not of the cases, which recur.
            tables |= {path: tables_of({path: each}, by_position=True)[path] for path, each in own.items()}
        else:
            tables |= tables_of(own, by_position=config.rows == "position", ids=column_names(config.columns, "id"))
    return replace(job, in_memory=tables)


def about_of(frame: Any) -> dict[str, dict[str, Any]]:
    """A DataFrame of facts as a mapping. An index of text names the models, or else a column such as `model`."""
    columns = {str(name): list(frame[name]) for name in frame.columns}
    index = list(getattr(frame, "index", range(len(frame))))
    keys = [name for usual in NAME_COLUMNS for name in columns if plain(name) == usual]
    keys += [name for name, values in columns.items() if _are_names(values)]
    if keys and not _are_names(index) and getattr(getattr(frame, "index", None), "name", None) is None:
        index = columns.pop(keys[0])
    if len(set(names := list(map(str, index)))) < len(names):
        raise InputError("`about` has two rows for one model. Keep one for each.")
    return {name: {fact: values[row] for fact, values in columns.items()} for row, name in enumerate(names)}


def _are_names(values: list[Any]) -> bool:
    return all(isinstance(value, str) for value in values) and len(set(values)) == len(values)


def _by_name(given: Mapping[Any, Any], what: str) -> dict[str, Any]:
    if len(named := {str(name): each for name, each in given.items()}) < len(given):
        raise InputError(f"two {what} have the same name. Rename one.")
    return named


def _test_sets(y_true: Any, models: Mapping[str, Any]) -> list[str]:
    """The truth's keys name them. With no truth, those of the models' dicts do, unless they are settings."""
    if isinstance(y_true, Mapping):
        return list(_by_name(y_true, "test sets"))
    dicts = [_by_set(own) for own in models.values() if y_true is None and isinstance(own, Mapping)]
    return list(dict.fromkeys(str(name) for own in dicts if not _is_entry(own) for name in own))


def _is_entry(given: Mapping[Any, Any]) -> bool:
    return any(key in given for key in (*OUTPUT_ROLES, "runs"))


def _by_set(given: Any) -> Any:
    """A model's settings may stand outside its test sets, as well as within each.

    >>> _by_set({"runs": [{"x": 1, "y": 2}, {"x": 3, "y": 4}], "scale": "raw"})["y"]
    {'runs': [2, 4], 'scale': 'raw'}
    """
    if not (isinstance(given, Mapping) and _is_entry(given)):
        return given
    first = next(iter(given["runs"]), None) if "runs" in given else given.get("score", given.get("prediction"))

    def on(name: Any, value: Any) -> Any:
        return value[name] if isinstance(value, Mapping) and name in value else value

    return (
        given
        if not isinstance(first, Mapping)
        else {
            name: {
                key: [on(name, run) for run in own] if key == "runs" else on(name, own) for key, own in given.items()
            }
            for name in first
        }
    )


def _several(
    names: list[str], y_true: Any, models: dict[str, Any], settings: dict[str, Any], tables: dict[str, Table]
) -> dict[str, dict[str, Parts]]:
    """Each test set's parts. Its arrays among the settings move into them, and its keys go under `datasets`."""

    def each_set(given: Any, what: str) -> dict[str, Any]:
        if not isinstance(given, Mapping):
            raise InputError(f"{what} needs a dict with an entry for each test set, such as {{{names[0]!r}: ...}}.")
        own = _by_name(given, "test sets")
        for name in (name for name in own if name not in names):
            raise InputError(f"{what} has a test set {quoted(name)}, which the truth lacks. {suggest(name, names)}")
        return own

    truths = each_set(y_true or {}, "the truth")
    outputs = {model: each_set(_by_set(own), f"the model {quoted(model)}") for model, own in models.items()}
    by_set: dict[str, dict[str, Any]] = {}
    for key in (*ROW_ROLES, "slices"):
        if isinstance(given := settings.pop(key, None), str | None) or (key == "slices" and isinstance(given, list)):
            by_set[key] = dict.fromkeys(names, given)  # Names of columns.
        elif key == "slices" and isinstance(given, Mapping) and not set(map(str, given)) & set(names):
            columns = {column: each_set(own, f"the slice {quoted(column)}") for column, own in given.items()}
            by_set[key] = {name: {at: own[name] for at, own in columns.items() if name in own} for name in names}
        else:
            by_set[key] = each_set(given, f"`{key}`")
    entries, parts = each_set(settings.get("datasets") or {}, "`datasets`"), {}
    for name in names:
        for model in (model for model, own in outputs.items() if name not in own):
            raise InputError(f"the model {quoted(model)} lacks the test set {quoted(name)}. Score it on every one.")
        own = {key: settings[key] for key in ["repeats"] if key in settings} | dict(entries.get(name, {}))
        own |= {key: each[name] for key, each in by_set.items() if each.get(name) is not None}
        scored = {model: each[name] for model, each in outputs.items()}
        parts[name] = _one(truths.get(name), scored, own, tables, f" on {name!r}")
        entries[name] = own
    settings["datasets"] = {name: entries[name] for name in names}
    return parts


def _one(
    y_true: Any, models: Mapping[str, Any], settings: dict[str, Any], tables: dict[str, Table], on: str
) -> dict[str, Parts]:
    """One test set's parts, by paths that end with `on`. The settings gain its `truth` and `models`."""
    truth, columns = _truth(y_true, settings)
    parts: dict[str, Parts] = {_TRUTH + on: truth} if truth else {}
    entries = {name: _model(f"model {quoted(name)}{on}", given, parts, tables) for name, given in models.items()}
    if y_true is None and truth and "id" in settings.get("columns", {}):
        raise InputError(
            f"the rows are matched by id, so the order of {quoted(next(iter(truth)).strip('()'))} cannot be known. "
            "Make it a column of the models' frames, and give its name."
        )
    if not truth and columns:  # Names of the models' own columns.
        settings["columns"] = columns | settings.get("columns", {})
    settings |= {"truth": {"path": _TRUTH + on, "columns": columns} if truth else None, "models": entries}
    return parts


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
        named, settings["slices"] = _slices(slices, y_true)
        if taken := [name for name in named if name in truth or name.strip().lower() in ("", "id")]:
            raise InputError(f"a slice cannot be called {quoted(taken[0])}. Rename it.")
        truth |= named
    return truth, columns


def _slices(given: Any, y_true: Any) -> tuple[Parts, list[Any]]:
    """The arrays among the slices, and the key as a config would hold it.

    Each name maps to values, to (values, how to cut them), or to how to cut a DataFrame's column.
    """
    arrays: dict[str, Any] = {}
    entries: list[Any] = []
    for name in given.columns if is_frame(given) else given:
        own, cut = given[name], None
        of_frame = is_frame(y_true) and name in y_true.columns
        if own is None or isinstance(own, str) or (of_frame and len(own) != len(y_true) and not _is_pair(own)):
            cut = own
        else:
            arrays[str(name)], cut = own if _is_pair(own) else (own, None)
        entries.append(str(name) if cut is None else {str(name): cut})
    return arrays, entries


def _is_pair(given: Any) -> bool:
    return isinstance(given, tuple) and len(given) == 2 and isinstance(given[0], Sized) and type(given[0]) is not str


def _output(values: Any) -> Parts:
    return {"": values} if is_frame(values) else {"output": values}


def _model(path: str, given: Any, parts: dict[str, Parts], tables: dict[str, Table]) -> dict[str, Any]:
    """A model's entry in the config. Its arrays are added to `parts`, and its validation table to `tables`."""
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
