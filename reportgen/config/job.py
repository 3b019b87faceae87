"""A validated config, with what is needed to find its files and to point at its lines."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from reportgen.config.authoring import names_a_file, read_conclusion
from reportgen.config.discover import discover
from reportgen.config.document import Document, Keys, read_document
from reportgen.config.patterns import locate, matches
from reportgen.config.schema import (
    DATA_KEYS,
    Columns,
    Config,
    Costs,
    File,
    Format,
    GateRule,
    Model,
    Settings,
    Validation,
)
from reportgen.config.uris import check_uri, is_uri, only_local, split_options
from reportgen.errors import InputError, suggest
from reportgen.own_metric import own_metrics
from reportgen.wording import printable, quoted

_NESTED: dict[str, type[Settings]] = {"columns": Columns, "costs": Costs, "truth": File, "validation": Validation}
_NESTED |= {"[file]": File}
_UNION_BRANCH = re.compile(r"\[(key|file|facts)\]|constrained-str|(function-\w+|dict|list)\[.*\]")
_NO_CONFIG = "comparison"
DEFAULT_TITLE = "Model comparison"
IN_EACH_SET = "(in each test set)"
"""The top-level path of a model whose files are under `datasets`."""


@dataclass(frozen=True)
class Job:
    config: Config
    document: Document
    path: Path | None = None
    """The config file, if there is one."""
    in_memory: Mapping[str, Any] | None = None
    """What stands in for each path: the Python API's arrays, or one partition's tables on a cluster."""
    sets: Mapping[str, "Job"] = field(default_factory=dict)
    """Each test set's own job, once it is known that there are several."""
    dataset: str | None = None
    """In one test set's job, what stands for it in paths and in `columns.dataset`."""
    conclusion: str = ""
    """The author's Markdown, from the config or its file."""

    @property
    def folder(self) -> Path:
        """What its paths are relative to."""
        return _folder_of(self.path)

    @property
    def title(self) -> str:
        return self.config.title or (printable(self.path.stem) if self.path else DEFAULT_TITLE)

    @property
    def output(self) -> Path:
        return output_folder(self.path, self.config.output)

    @property
    def input_paths(self) -> list[str]:
        """Of the truth, the models' runs and the validation files, as configured."""
        paths = [path for job in self.sets.values() or [self] for path in job.config.paths]
        return list(dict.fromkeys(paths)) if self.in_memory is None else []

    def paths_of(self, model: str) -> list[str]:
        """Of its runs, in every test set."""
        return [path for job in self.sets.values() or [self] for path in job.config.models[model].paths]

    @property
    def inputs(self) -> list[Path]:
        """What no output may replace."""
        about, conclusion = self.config.about, (self.config.conclusion or "").strip()
        paths = [*self.input_paths, *([about.path] if isinstance(about, File) else [])]
        paths += [conclusion] if names_a_file(conclusion) else []
        return [*map(self.locate, paths), *([self.path] if self.path else [])]

    def without_rows(self) -> "Job":
        sets = {name: job.without_rows() for name, job in self.sets.items()}
        return replace(self, in_memory=self.in_memory and {}, sets=sets)

    def with_config(self, **changes: Any) -> "Job":
        changed = {key: value for key, value in changes.items() if value is not getattr(self.config, key)}
        return replace(self, config=self.config.model_copy(update=changed))

    def locate(self, configured: str) -> Path:
        """A table may be in a bucket, so it is read through `store_of`, and not with the path's own methods."""
        return locate(self.folder, configured)

    def error(self, keys: Keys | str, message: str) -> InputError:
        return self.document.error((keys,) if isinstance(keys, str) else keys, message)

    def setting(self, model: str, key: str) -> Any:
        """A model's own setting, or else the top-level one."""
        own = getattr(self.config.models[model], key)
        return getattr(self.config, key) if own is None else own

    def setting_error(self, model: str, key: str, message: str) -> InputError:
        own = getattr(self.config.models[model], key) is not None
        return self.error(("models", model, key) if own else key, message)


def _folder_of(config: Path | None) -> Path:
    return config.parent if config else Path()


def output_folder(config: Path | None, configured: str | None) -> Path:
    if configured:
        if is_uri(configured):
            raise InputError(only_local("the output folder"))
        return locate(_folder_of(config), configured)
    return Path("output", config.stem if config else _NO_CONFIG)


def is_config(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def load_job(sources: Sequence[str], assignments: Sequence[str] = (), options: dict[str, Any] | None = None) -> Job:
    """A job from one config file, or else from prediction files.

    `options` are dotted keys that win over both, and `assignments`, those of --set, win over all.
    """
    for source in sources:
        check_uri(source)
        if is_uri(source) and is_config(Path(split_options(source)[0])):
            raise InputError(only_local("the config"))
    configs = [Path(source) for source in sources if is_config(Path(source))]
    if configs and len(sources) > 1:
        raise InputError(f"{printable(str(configs[0]))}: give one config or some prediction files, not both.")
    path = configs[0] if configs else None
    document = read_document(path) if path else Document("", {"models": list(sources)})
    for key, value in (options or {}).items():
        document.put(tuple(key.split(".")), value, "")
    # Settings of a model need its name, which a list of paths only has once the truth is known.
    early = [each for each in assignments if not each.startswith("models.")]
    for assignment in early:
        document.override(assignment)
    document.refuse_credentials()
    name_models(document, path)
    for assignment in assignments:
        if assignment not in early:
            document.override(assignment)
    return validate(document, path)


def not_predictions(document: Document, path: Path | None, **known: str) -> set[str]:
    """The real paths that no glob or pattern of models matches: the config, its other files and the history."""
    base, truth = _folder_of(path), document.tree.get("truth")
    truth = truth.get("path") if isinstance(truth, dict) else truth
    try:
        paths = [match.path for match in matches(truth, base, **known)] if isinstance(truth, str) else []
    except ValueError as error:
        raise document.error(("truth",), str(error)) from None
    about = document.tree.get("about")
    others = [about.get("path") if isinstance(about, dict) else about]
    others += [conclusion] if names_a_file(conclusion := str(document.tree.get("conclusion"))) else []
    paths += [each for each in others if isinstance(each, str) and each.isprintable() and each.strip("./")]
    paths += [history] if isinstance(history := document.tree.get("history"), str) and history.strip("./") else []
    return {os.path.realpath(each) for each in [*(locate(base, each) for each in paths), *([path] if path else [])]}


def name_models(document: Document, path: Path | None, **known: str) -> None:
    """`known` is what some placeholders stand for."""
    models = document.tree.get("models")
    patterns = [models] if isinstance(models, str) and models else models
    if not isinstance(patterns, list):
        return
    if not all(isinstance(pattern, str) and pattern for pattern in patterns):
        raise document.error(("models",), "a list under `models` holds only paths. To name models, drop the dashes.")
    try:
        excluded = not_predictions(document, path, **known)
        document.tree["models"], unnamed = discover(patterns, _folder_of(path), excluded, **known)
    except ValueError as error:
        raise document.error(("models",), str(error)) from None
    document.unnamed = frozenset(unnamed)


def parsed(document: Document) -> Config:
    try:
        return Config.model_validate(document.tree, context=own_metrics(document.tree))
    except ValidationError as failure:
        # An unknown key comes first, since a misspelt one also leaves the right one missing.
        first = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
        raise document.error(first["loc"], _explain(first)) from None


def validate(document: Document, path: Path | None = None) -> Job:
    document.refuse_credentials()
    job = Job(parsed(_top_level(document)), document, path)
    _check_places(job)
    if not (job.config.datasets or job.config.names_column("model")):  # Or else the models are not yet known.
        check_baseline(job)
    if job.config.templates and not job.locate(job.config.templates).is_dir():
        raise job.error("templates", f"there is no folder {quoted(job.config.templates)}. Check the path.")
    if job.config.prefer and job.config.margin is None:
        raise job.error(
            "prefer",
            "`prefer` chooses among the models that are as good as the best, which a close call does not show. Say "
            "what loss in the ranking metric does not matter, such as `margin: 0.01`.",
        )
    return replace(job, conclusion=_conclusion(job))


def _check_places(job: Job) -> None:
    config, conclusion = job.config, (job.config.conclusion or "").strip()
    local = {"output": config.output, "history": config.history, "templates": config.templates}
    local["conclusion"] = conclusion if names_a_file(conclusion) else None
    about = config.about.path if isinstance(config.about, File) else None
    for path in filter(None, [*config.paths, about, *local.values()]):
        check_uri(path)
    for key in (key for key, path in local.items() if path and is_uri(path)):
        raise job.error(key, only_local(f"`{key}`"))


def _conclusion(job: Job) -> str:
    given = job.config.conclusion or ""
    try:
        return read_conclusion(job.locate(given.strip())) if names_a_file(given) else given
    except ValueError as error:
        raise job.error("conclusion", f"the conclusion {quoted(given.strip())} {error}") from None


def check_baseline(job: Job) -> None:
    baseline = job.config.baseline
    if baseline is not None and baseline not in job.config.models:
        raise job.error("baseline", f"there is no model {quoted(baseline)}. {suggest(baseline, job.config.models)}")


def _top_level(document: Document) -> Document:
    """Where each test set has its own keys, the top level need not say where the models are."""
    if not isinstance(sets := document.tree.get("datasets"), dict):
        return document
    # A mean over test sets needs the same scores to be better in all.
    allowed = DATA_KEYS - ({"direction"} if document.tree.get("task") == "scores" else set())
    for name, own in sets.items():
        if own and not isinstance(own, dict):
            raise document.error(("datasets", name), f"the test set {quoted(name)} needs keys, such as `models`.")
        for key in (key for key in own or () if key not in allowed):
            problem = f"`{key}` is of the whole comparison, and not of one test set. Move it to the top level."
            if key not in Config.model_fields:
                problem = f"unknown key {quoted(key)}. {suggest(str(key), sorted(DATA_KEYS))}"
            raise document.error(("datasets", name, key), problem)
    if isinstance(models := document.tree.get("models"), dict):
        for own in models.values():
            if isinstance(own, dict) and "runs" not in own:
                own.setdefault("path", IN_EACH_SET)
    elif models is None:
        for name in (name for name, own in sets.items() if "models" not in (own or ())):
            raise document.error(("datasets", name), f"the test set {quoted(name)} has no `models`. Add them.")
        return replace(document, tree=document.tree | {"models": {"model": IN_EACH_SET}})
    return document


def valid_formats(formats: Iterable[str] | str) -> list[Format]:
    return validate(Document("", plain_values({"models": {"a": "a"}, "formats": formats}))).config.formats


def plain_values(value: Any) -> Any:
    """Keyword arguments as a config would hold them: no paths, tuples, arrays or unset keys."""
    if isinstance(value, Mapping):
        return {plain_values(key): plain_values(each) for key, each in value.items() if each is not None}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return plain_values(value.tolist())
    return (
        [plain_values(each) for each in value] if isinstance(value, Iterable) and not isinstance(value, str) else value
    )


def _explain(error: ErrorDetails) -> str:
    keys = [printable(str(key)) for key in error["loc"] if not _UNION_BRANCH.fullmatch(str(key))]
    dotted, kind, found = ".".join(keys), error["type"], error["input"]
    if kind == "extra_forbidden":
        keys = list(map(str, error["loc"]))
        settings = Config if len(keys) == 1 else Model if keys[:-2] == ["models"] else _NESTED.get(keys[-2], GateRule)
        return f"unknown key {quoted(keys[-1])}. {suggest(keys[-1], settings.model_fields)}"
    if kind == "missing":
        return f"`{dotted}` is missing. Add it."
    if found in ("", {}, []):
        return f"`{dotted}` has no value. Give it one, or remove it."
    if kind == "value_error":
        return f"`{dotted}`: {error['ctx']['error']}"
    if kind == "too_long":
        return f"`{dotted}` has {len(found):,} entries, and the limit is {error['ctx']['max_length']:,}. List fewer."
    wanted = "should be keys with values" if kind in ("model_type", "dict_type") else error["msg"]
    wanted = wanted.removeprefix("Input ").removeprefix("String ").partition(", unable")[0]
    return f"`{dotted}` is {quoted(found)}, but {wanted.replace('a valid string', 'text').replace('a valid ', 'a ')}."
