"""A comparison's test sets and models, once the paths and the long tables have said what they are."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pyarrow as pa

from reportgen.config.job import Job, check_baseline
from reportgen.config.schema import DATA_KEYS, MAX_DATASETS, MAX_MODELS, MAX_PAIRS, Model
from reportgen.config.sets import files_named, lacking, set_job
from reportgen.errors import InputError, blaming_no_file_for_memory, suggest
from reportgen.inputs.columns.cells import holding
from reportgen.inputs.memory import check_memory
from reportgen.inputs.roles.long_tables import SharedTables
from reportgen.inputs.roles.opening import Files
from reportgen.inputs.roles.source import Source, column_names
from reportgen.inputs.table import folded
from reportgen.parallel import Progress
from reportgen.wording import naturally, printable, quoted


@dataclass(frozen=True, eq=False)
class Experiment:
    job: Job
    """The whole comparison's, with every model named."""
    progress: Progress
    shared: SharedTables

    @property
    def sets(self) -> Mapping[str, Job]:
        """Empty if there is one test set. Otherwise an ordinary job for each, with the same models in one order."""
        return self.job.sets

    def files(self, name: str | None = None) -> Files:
        """Nothing is read until it is asked for, and that must be on the thread that goes on to evaluate them."""
        return Files(self.job if name is None else self.sets[name], self.progress, self.shared)

    @contextmanager
    def blaming(self, name: str | None) -> Iterator[None]:
        """Makes an error say which test set it is about."""
        try:
            yield
        except InputError as error:
            if name is None or quoted(name) in str(error):
                raise
            raise InputError(f"{error} The test set is {quoted(name)}.") from error


def open_experiment(job: Job, progress: Progress) -> Experiment:
    shared = SharedTables()
    with blaming_no_file_for_memory():
        jobs = _jobs(job, Files(job, progress, shared))
        uses = Counter(path for each in jobs.values() for path in set(each.config.paths))
        shared.paths |= {path for path, times in uses.items() if times > 1}
        shared.columns += {name for each in jobs.values() for name in column_names(each.config.columns)}
        for name, each in jobs.items():
            if each.config.names_column("model"):
                shared.paths |= set(uses) if len(jobs) == 1 else set()
                jobs[name] = _with_models_found(each, name, Files(each, progress, shared))
    sets = {str(name): each for name, each in jobs.items()}
    whole = next(iter(jobs.values())) if len(jobs) == 1 else _whole(job, _with_the_same_models(sets))
    check_baseline(whole)
    if (pairs := len(sets) * math.comb(len(whole.config.models), 2)) > MAX_PAIRS:
        raise job.error(
            "models",
            f"{len(whole.config.models)} models on {len(sets)} test sets make {pairs:,} pairs to test, and the limit "
            f"is {MAX_PAIRS:,}. Compare fewer models.",
        )
    return Experiment(whole, progress, shared)


def _jobs(job: Job, files: Files) -> dict[str | None, Job]:
    listed, named = job.config.datasets, list(files_named(job))
    by_path = sorted({match.fields["dataset"] for *_, match in named if "dataset" in match.fields}, key=naturally)
    sources, long = [], []
    if job.config.names_column("dataset"):
        of_all = [each for each in named if "dataset" not in each[2].fields]
        check_memory(job, long := [(match.path, file) for model, file, match in of_all if model])
        for model, file, match in of_all:
            files.shared.paths.add(match.path)
            sources.append(files.whole(file.model_copy(update={"path": match.path}), model))
    held = {source: _values(files, source, "dataset") for source in sources if "dataset" in source.roles}
    if sources and not held:
        sources[-1].require(sources[-1].setting("dataset") or "", "dataset")
    found = list(dict.fromkeys([*by_path, *(name for own in held.values() for name in own)]))
    for name in listed or ():
        stands_alone = isinstance(listed, dict) and (not found or "models" in listed[name])
        if not (name in found or stands_alone):
            advice = suggest(name, found) if found else "Put {dataset} in the paths, or name a `columns.dataset`."
            raise job.error(("datasets", name), f"no test set is called {quoted(name)}. {advice}")
    names = list(dict.fromkeys(listed if isinstance(listed, list) else [*(listed or ()), *found]))
    if len(names) > MAX_DATASETS:
        raise job.error(
            "models",
            f"there are {len(names):,} test sets, and the limit is {MAX_DATASETS}. List some with "
            "`datasets: [NAME, ...]`. To break one test set down by a column, use `slices`.",
        )
    jobs: dict[str | None, Job] = {printable(name): set_job(job, name) for name in names}
    for source, own in held.items():
        for name in (name for name in names if name not in own and source.file in jobs[name].config.paths):
            if source.model is None or "model" in source.roles:
                raise source.table.error(f"no row is of the test set {quoted(name)}, which another file has. Add them.")
            raise lacking(job, source.model, name, f": no row of {source.table.name} is of it")
    jobs = jobs or {None: set_job(job, None)}
    for each in () if long else jobs.values():  # The test sets are evaluated in turn.
        check_memory(each, [(path, model) for model in each.config.models.values() for path in model.paths])
    return jobs


def _values(files: Files, source: Source, role: str, dataset: str | None = None) -> list[str]:
    """Those of a model or dataset column that `where` allows, in one test set's rows or in all."""
    within = source.roles.get("dataset", ()) if dataset else ()
    parts = files.splitter.parts(source, (*source.roles[role], *within))
    values = [key[0] for key in parts if not within or key[1] == dataset]
    spelt: dict[str, str] = {}
    for value in (value for value in values if spelt.setdefault(folded(value), value) != value):
        raise source.table.error(
            f"the {role} column holds both {quoted(spelt[folded(value)])} and {quoted(value)}. "
            "Spell them alike, or tell them apart by more than case."
        )
    for column, wanted in (files.job.config.where or {}).items():
        if values and source.look_up(column) == source.at(role):
            kept = holding(pa.chunked_array([values]), wanted)
            values = [value for value, keep in zip(values, kept, strict=True) if keep] or values
    return values


def _with_models_found(job: Job, dataset: str | None, files: Files) -> Job:
    """A file that was listed with no name stands for every model in it."""
    models: dict[str, Model] = {}
    sources = {
        name: files.whole(own.model_copy(update={"path": own.paths[0]}), name)
        for name, own in job.config.models.items()
    }
    if not any("model" in source.roles for source in sources.values()):
        first = next(iter(sources.values()))
        first.require(first.setting("model") or "", "model")
    for name, source in sources.items():
        expands = "model" in source.roles and name in job.document.unnamed
        runs = (
            files.whole(own.model_copy(update={"path": path}), name)
            for own in [job.config.models[name]]
            for path in own.paths
        )
        held = (value for run in runs if "model" in run.roles for value in _values(files, run, "model", dataset))
        for found in dict.fromkeys(held) if expands else [name]:
            if found in models:
                raise source.table.error(
                    f"{quoted(found)} is in {printable(models[found].paths[0])} too. Keep each model in one file, or "
                    "say how the files differ with {dataset} or {run} in the path."
                )
            models[found] = job.config.models[name]
    if len(models) > MAX_MODELS:
        raise job.error(
            ("columns", "model"),
            f"there are {len(models):,} models, and the limit is {MAX_MODELS}. Pick some with `where`.",
        )
    return job.with_config(models=models)


def _with_the_same_models(sets: Mapping[str, Job]) -> dict[str, Job]:
    names = list(dict.fromkeys(model for job in sets.values() for model in job.config.models))
    for name, job in sets.items():
        for model in (model for model in names if model not in job.config.models):
            raise lacking(job, model, name)
    _refuse_copies(sets.items())
    return {
        name: job.with_config(models={each: job.config.models[each] for each in names}) for name, job in sets.items()
    }


def _refuse_copies(sets: Iterable[tuple[str, Job]]) -> None:
    """A test set that counted twice would make the verdict too sure."""
    seen: dict[str, str] = {}
    for name, job in (each for each in sets if not each[1].config.names_column("dataset")):
        if (first := seen.setdefault(repr(job.config.model_dump(include=DATA_KEYS)), name)) != name:
            raise job.error(
                ("datasets", name),
                f"the test sets {quoted(first)} and {quoted(name)} are the same. Give each its own `models`, `columns` "
                "or `where`.",
            )


def _whole(job: Job, sets: dict[str, Job]) -> Job:
    """Its config shows the patterns as they were written, and each test set's own keys."""
    given, datasets = job.config.models, job.config.datasets
    found = next(iter(sets.values())).config.models
    # The models of a long table were all given by its one path.
    models = {
        name: given.get(name) or (next(iter(given.values())) if len(given) == 1 else own) for name, own in found.items()
    }
    if isinstance(datasets, dict):
        datasets = {
            name: sets[printable(name)].config.model_dump(mode="json", include=set(own), exclude_unset=True)
            for name, own in datasets.items()
        }
    return replace(job.with_config(models=models, datasets=datasets), sets=sets)
