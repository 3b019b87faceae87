"""From a whole comparison's job to an ordinary one for each test set, as far as the config and the paths say."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeVar

from reportgen.config.document import Keys
from reportgen.config.job import IN_EACH_SET, Job, name_models, not_predictions, parsed
from reportgen.config.patterns import Match, matches, no_match, placeholders
from reportgen.config.schema import DATA_KEYS, MAX_RUNS, File, Model
from reportgen.errors import InputError
from reportgen.wording import printable, quoted

FileT = TypeVar("FileT", bound=File)


def lacking(job: Job, model: str, dataset: str, why: str = "") -> InputError:
    return job.error(
        ("models", model),
        f"the model {quoted(model)} lacks the test set {quoted(dataset)}{why}. Score every model on every test set, "
        "or list the ones to compare with `datasets: [NAME, ...]`.",
    )


def files_named(job: Job) -> Iterator[tuple[str | None, File, Match]]:
    """Each file of the truth and of the models that the top level names, with its model and its settings."""
    config = job.config
    for match in _matches(job, ("truth",), config.truth.path) if config.truth else ():
        assert config.truth
        yield None, config.truth, match
    excluded = _excluded(job)
    for name, model in config.models.items():
        for path in (path for path in model.paths if path != IN_EACH_SET):
            yield from ((name, model, each) for each in _matches(job, ("models", name), path, excluded, model=name))


def set_job(whole: Job, name: str | None) -> Job:
    """With the set's own keys over the top-level ones, and files in place of patterns. None is the only set."""
    job = replace(whole, dataset=name)
    changes: dict[str, Any] = {"datasets": None}
    if isinstance(entries := whole.config.datasets, dict) and entries.get(name or ""):
        document = whole.document.within(str(name))
        name_models(document, whole.path, dataset=str(name))
        own = parsed(replace(document, tree={key: each for key, each in document.tree.items() if key in DATA_KEYS}))
        changes |= {key: getattr(own, key) for key in own.model_fields_set}
        job = replace(job, document=document)
    job = job.with_config(**changes)
    truth = job.config.truth and _one_file(job, ("truth",), job.config.truth)
    excluded = _excluded(job)
    return job.with_config(
        models={model: _model(job, model, own, excluded) for model, own in job.config.models.items()},
        **({"truth": truth} if truth else {}),
    )


def _excluded(job: Job) -> set[str]:
    """What a model's pattern may match by the way."""
    if job.in_memory is not None or not any("{" in path for own in job.config.models.values() for path in own.paths):
        return set()
    known = {"dataset": job.dataset} if job.dataset else {}
    held_out = [
        match.path
        for name, model in job.config.models.items()
        if model.validation and model.validation.path not in model.paths
        for match in _matches(job, ("models", name, "validation"), model.validation.path, model=name)
    ]
    return not_predictions(job.document, job.path, **known) | {os.path.realpath(job.locate(each)) for each in held_out}


def _matches(job: Job, keys: Keys, path: str, excluded: set[str] | None = None, **known: str) -> list[Match]:
    if job.in_memory is not None:
        return [Match(path, {})]
    allowed = {"dataset", *known, *(["run"] if excluded is not None else [])}
    for name in sorted(placeholders(path, job.folder) - allowed):
        raise job.error(keys, f"`{keys[-1]}` is the same for every {name}, so its path cannot hold {{{name}}}.")
    try:
        found = matches(path, job.folder, excluded or (), **known, **({"dataset": job.dataset} if job.dataset else {}))
    except ValueError as error:
        raise job.error(keys, str(error)) from None
    if not found and not job.dataset and not job.config.datasets:
        raise job.error(keys, no_match(path))
    return found


def _one_each(job: Job, keys: Keys, found: list[Match]) -> list[str]:
    """One path for each run."""
    by_run: dict[str, list[str]] = defaultdict(list)
    for match in found:
        by_run[match.fields.get("run", "")].append(printable(match.path))
    for first, second, *_ in (paths for paths in by_run.values() if len(paths) > 1):
        raise job.error(
            keys, f"both {first} and {second} match. Remove one, or tell them apart with {{model}} or {{run}}."
        )
    return [match.path for match in found]


def _one_file(job: Job, keys: Keys, file: FileT, **known: str) -> FileT:
    if not (paths := _one_each(job, keys, _matches(job, keys, file.path, None, **known))):
        raise job.error(keys, f"for the test set {quoted(job.dataset)}, {no_match(file.path)}")
    return file.model_copy(update={"path": paths[0]})


def _model(job: Job, name: str, model: Model, excluded: set[str]) -> Model:
    keys = ("models", name)
    paths = []
    for path in model.paths:
        if path == IN_EACH_SET:
            raise lacking(job, name, str(job.dataset))
        if not (found := _matches(job, keys, path, excluded, model=name)):
            raise lacking(job, name, str(job.dataset), f": no file matches {quoted(path)}")
        paths += _one_each(job, keys, found)
    if len(paths) > MAX_RUNS:
        raise job.error(keys, f"{quoted(name)} has {len(paths):,} runs, and the limit is {MAX_RUNS}. Match fewer.")
    given = {key: getattr(model, key) for key in model.model_fields_set - {"path", "runs"}}
    if model.validation:
        given["validation"] = _one_file(job, (*keys, "validation"), model.validation, model=name)
    return Model(**given, **({"runs": paths} if model.runs or len(paths) > 1 else {"path": paths[0]}))
