"""The files of a job in the parts that they play, and the roles of their columns. Nothing here is ever changed."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal

import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.arrays import Ints
from reportgen.config.advice import advised
from reportgen.config.job import Job
from reportgen.config.schema import NO_COLUMN, Columns, ScaleName
from reportgen.config.slices import cut_of
from reportgen.errors import InputError, suggest
from reportgen.inputs.columns.ids import comparable, read_key, shared_codes
from reportgen.inputs.columns.labels import Labels, read_labels
from reportgen.inputs.columns.numbers import looks_numeric
from reportgen.inputs.columns.slices import Slicer, read_slicing
from reportgen.inputs.table import Table, first_where, folded, is_text, plain
from reportgen.results import InputFile
from reportgen.wording import listing, printable, quoted, when

if TYPE_CHECKING:
    from reportgen.inputs.roles.class_scores import ClassScores

Part = Literal["truth", "model", "validation"]

USUAL_NAMES = {
    "id": ("id",),
    "label": ("y_true", "label", "target", "truth", "obs", "actual", "class"),
    "score": ("y_score", "score", "probability", "prob", "proba"),
    "prediction": ("y_pred", "prediction", "predictions", "pred", "predicted", "prediction_label"),
}
EVERY_USUAL_NAME = frozenset(name for names in USUAL_NAMES.values() for name in names)
LESSER_NAMES = {
    "label": ("labels", "true_label", "y_test"),
    "score": ("y_prob", "y_proba", "y_pred_proba", "pred_proba", "probabilities", "probs", "scores", "logit", "logits"),
    "prediction": ("predict", "pred_class", "pred_label", "predicted_class", "predicted_label", "y_hat"),
}
"""Taken only when nothing else has the role."""
OUTPUT_ROLES = ("score", "prediction", "confidence")
ROW_ROLES = ("weight", "group", "fold", "repeat", "amount")
"""They describe a row, whichever file holds them."""
PART_ROLES = ("model", "dataset")
"""They say whose a row is, in a long table."""
SAME_ORDER = "set `rows: position` if the files are in the same order"
REORDERED = f"The rows seem to be in another order. Match them with `columns: {{id: NAME}}`, or {SAME_ORDER}."
SEVERAL_TARGETS = (
    "If there are several numbers to predict, give each a column and make it a test set: "
    "`datasets: {NAME: {columns: {label: NAME, prediction: NAME}}}`"
)

_OUTPUT_WORDS = {
    "score": {"score", "scores", "prob", "probs", "proba", "probability", "logit", "logits"},
    "prediction": {"pred", "preds", "prediction", "predictions", "predicted"},
}


def _names(setting: Any, role: str) -> list[str]:
    """The columns that a role's setting names."""
    if isinstance(setting, str):
        return [] if role in ("weight", "confidence", *PART_ROLES) and setting.lower() == NO_COLUMN else [setting]
    return list(setting.values() if isinstance(setting, dict) else setting or ())


def column_names(columns: Columns, *roles: str) -> list[str]:
    """For some roles, or all."""
    return [name for role, setting in columns if not roles or role in roles for name in _names(setting, role)]


@dataclass(frozen=True, eq=False)
class Source:
    """One file. Each `with_` method gives a copy with another role settled."""

    table: Table
    part: Part
    model: str | None
    own: Columns
    shared: Columns
    """The top-level `columns`, which need not all be in every file."""
    scale: ScaleName | None = None
    """As the config states it for this file's model."""
    lower: bool = False
    """Low scores mean positive."""
    expects_class_scores: bool = False
    """Whether the config says enough to take nameless columns as one score a class."""
    roles: Mapping[str, tuple[int, ...]] = field(default_factory=lambda: MappingProxyType({}))
    reserved: frozenset[int] = frozenset()
    """Columns that are never taken unasked: slices, and other models' columns in a shared file."""
    finds_output: bool = True
    sole_output: int | None = None
    """The one column besides the id, in a model's file that stands beside a truth file."""
    class_scores: "ClassScores | None" = None
    ignore: Sequence[str] = ()
    alone: bool = False
    """Whether a top-level setting would reach this file's model, and no other."""
    longer: tuple[Table, ...] = ()
    """Its table before each leaving out of rows, from the whole file on."""
    places: Ints | None = None
    """Each row's place in the whole file, where some were left out."""
    file: str = ""
    """Its path as configured. The table's name says too which part of a long table it is."""

    def look_up(self, name: str) -> int | None:
        """A column by its name, as exactly as it can be matched, or else by its number from 1."""
        table = self.table
        for alike in (str, folded, plain):
            matches = [at for at, own in enumerate(table.names) if own and alike(own) == alike(name) != ""]
            if len(matches) > 1:
                raise table.error(f"{len(matches)} columns are called {quoted(name)}. Rename them, or give a number.")
            if matches:
                return matches[0]
        numbered = name.isascii() and name.isdigit() and 1 <= int(name) <= len(table.names)
        return int(name) - 1 if numbered else None

    def require(self, name: str, role: str) -> int:
        at = self.look_up(name)
        if at is None:
            names = [own for own in self.table.names if own]
            advice = suggest(name, names) if names else self.table.overview()
            if getattr(self.own, role, "") is None and (role == "id" or self.part == "validation" or not self.alone):
                advice += f" If the files differ, name this one’s with {self.own_columns(**{role: 'NAME'})}."
            raise self.table.error(f"there is no column {quoted(name)} for the {role}. {advice}")
        return at

    def setting(self, role: str) -> Any:
        own = getattr(self.own, role)
        return getattr(self.shared, role) if own is None else own

    def own_setting(self, **settings: object) -> str:
        """Advice for this file alone."""
        if self.part == "truth":
            return advised(truth=settings)
        return advised(models={self.model: {"validation": settings} if self.part == "validation" else settings})

    def own_columns(self, **roles: object) -> str:
        return self.own_setting(columns=roles)

    def model_setting(self, **settings: object) -> str:
        """Advice that would misread other models, so it names this one where there are any."""
        return advised(**settings) if self.alone else advised(models={self.model: settings})

    def naming(self, **roles: object) -> str:
        """Advice on columns: for every file, unless that would not reach this one."""
        own = self.part == "validation" or any(getattr(self.own, role) is not None for role in roles)
        return self.own_columns(**roles) if own else advised(columns=roles)

    def how_to_ignore(self, *labels: str) -> str:
        meaning = "a blank means" if labels == ("",) else f"{listing([quoted(label) for label in labels], 'or')} means"
        return (
            f"If {meaning} that there is no label, set {advised(ignore=list(dict.fromkeys([*self.ignore, *labels])))}."
        )

    def labels(self) -> Labels:
        return read_labels(self.table, self.roles["label"][0], f"{self.how_to_ignore('')} Otherwise fill it in.")

    def refuse_blank_lists(self) -> None:
        """Where each row's labels are a list."""
        column = self.table.column(at := self.roles["label"][0])
        blank = pc.equal(column.fill_null(""), "") if is_text(column) else column.is_null()
        if (row := first_where(blank)) >= 0:
            raise self.table.error(f"{self.table.title(at)} is empty. {self.how_to_ignore('')}", row)

    def setting_aside(self, role: str) -> "Source":
        return replace(self.with_role(role), reserved=self.reserved.union(self.roles[role]))

    def with_role(self, role: str, *columns: int, in_place_of: str = "") -> "Source":
        """With no columns, the role is taken away."""
        roles = {other: taken for other, taken in self.roles.items() if other != in_place_of}
        for other, taken in roles.items():
            both = set(taken) & set(columns)
            if both and "label" in (role, other) and {role, other} & set(OUTPUT_ROLES):
                title = self.table.title(both.pop())
                raise self.table.error(f"{title} is both the {other} and the {role}. Check `columns`.")
        roles[role] = columns
        return replace(self, roles=MappingProxyType({each: taken for each, taken in roles.items() if taken}))

    def with_named(self, role: str, *, required: bool) -> "Source":
        """The role goes to the column that the config names. A file's own setting is always required."""
        if not (names := _names(self.setting(role), role)):
            return self
        if required or getattr(self.own, role) is not None or all(self.look_up(name) is not None for name in names):
            return self.with_role(role, *(self.require(name, role) for name in names))
        return self

    def with_only(self, role: str, candidates: Sequence[int]) -> "Source":
        """A role that is still free goes to its one candidate."""
        if role in self.roles or not candidates:
            return self
        if len(candidates) > 1:
            raise self.ambiguous(role, candidates)
        return self.with_role(role, candidates[0])

    def with_usual(self, role: str, *otherwise: int) -> "Source":
        """A role that is still free goes to the column with a usual name, or else to another candidate."""
        if role in OUTPUT_ROLES and not self.finds_output:
            return self
        return self.with_only(role, self.called(*USUAL_NAMES[role]) or otherwise)

    def with_prediction(self) -> "Source":
        return self.with_usual("prediction", *self.likely_predictions())

    def at(self, role: str) -> int | None:
        return self.roles[role][0] if role in self.roles else None

    def spare(self) -> list[int]:
        taken = self.reserved.union(self.table.blank, *self.roles.values())
        return [at for at in range(len(self.table.names)) if at not in taken and not self.table.is_index(at)]

    def called(self, *names: str) -> list[int]:
        return [at for at in self.spare() if self.table.plain_names[at] in names]

    def likely_predictions(self) -> list[int]:
        if self.sole_output is not None and "score" not in self.roles:
            return [self.sole_output]
        usual = list(self.roles.get("prediction", ())) or self.called(*USUAL_NAMES["prediction"])
        return usual or self.called(*LESSER_NAMES["prediction"]) or self.named_for_model("prediction")

    def named_for_model(self, role: str) -> list[int]:
        """In a file with no other output, a column such as xgb_prob: if it names the model, or is the only one left."""
        known = [name for each in _OUTPUT_WORDS for name in (*USUAL_NAMES[each], *LESSER_NAMES[each])]
        if self.called(*known) or any(each in self.roles for each in OUTPUT_ROLES):
            return []
        spare, model = self.spare(), set(plain(self.model or "").split("_"))
        words = {at: set(self.table.plain_names[at].split("_")) for at in spare}
        fitting = {at: own - _OUTPUT_WORDS[role] for at, own in words.items() if own & _OUTPUT_WORDS[role]}
        return [at for at, rest in fitting.items() if len(spare) == 1 or rest <= model]

    @property
    def names_logits(self) -> bool:
        """Whether its scores are in a column such as logits, or in columns such as logit_0."""
        return all(re.search(r"(^|_)logits?(_|\d|$)", self.table.plain_names[at]) for at in self.roles["score"])

    def ambiguous(self, role: str, candidates: Sequence[int]) -> InputError:
        names = listing([quoted(self.table.names[at] or at + 1) for at in candidates])
        return self.table.error(f"{names} could each be the {role}. Name one with {self.naming(**{role: 'NAME'})}.")

    def lacks(self, what: str, *roles: str, hint: str = "") -> InputError:
        advice = " or ".join(self.naming(**{role: "NAME"}) for role in roles)
        return self.table.error(f"no column holds {what}. {self.table.overview()} Name one with {advice}{hint}.")

    def describe_roles(self) -> dict[str, str]:
        def title(at: int) -> str:
            return self.table.names[at] or f"column {at + 1}"

        return {role: listing([title(at) for at in columns], most=4) for role, columns in self.roles.items()}

    def as_settings(self) -> dict[str, str]:
        """The roles that `columns` could state without changing how the file is read."""
        names = self.table.names
        single = {role: at for role, (at, *more) in self.roles.items() if not more and role in Columns.model_fields}
        return {role: names[at] for role, at in single.items() if names[at] and at != self.sole_output}


def _if_several_targets(source: Source) -> str:
    """A sentence to follow another, for a file that has enough columns of amounts."""
    columns = map(source.table.column, source.spare()[:50])
    amounts = sum(looks_numeric(each) and len(pc.unique(each[:100])) > 2 for each in columns)
    return when(amounts >= (2 if source.part == "truth" else 4), f". {SEVERAL_TARGETS}")


def id_codes(sources: Sequence[Source]) -> tuple[list[Ints], int]:
    """For each file, codes that are equal where the ids are, and a number above them all."""
    first, *others = ([source.table.column(at) for at in source.roles["id"]] for source in sources)
    differing = [sources[0], *(source for source, own in zip(sources[1:], others, strict=True) if own != first)]
    codes, kinds = shared_codes(comparable([read_key(source.table, source.roles["id"]) for source in differing]))
    return [codes[differing.index(source) if source in differing else 0] for source in sources], kinds


@dataclass(frozen=True, eq=False)
class Sources:
    job: Job
    truth: Source | None
    models: dict[str, list[Source]]
    """One source for each run."""
    validation: dict[str, Source]
    unlabelled: int = 0
    """How many rows `ignore` left out."""
    labels_overruled: bool = False
    """Whether `labels: first` set some file's labels aside, for having gaps elsewhere."""
    given_slicers: Mapping[str, Slicer] | None = None
    """For a partition, whose own rows do not say what the slices are."""

    @property
    def slicers(self) -> Mapping[str, Slicer]:
        slices = self.job.config.slices
        usual = {name: partial(read_slicing, cut=cut_of(slices, name)) for name in slices}
        return usual if self.given_slicers is None else self.given_slicers

    def map(self, change: Callable[[Source], Source], *, truth: bool = True) -> "Sources":
        """A copy with a change made to every file, or to all but the truth."""
        return replace(
            self,
            truth=change(self.truth) if self.truth and truth else self.truth,
            models={name: list(map(change, runs)) for name, runs in self.models.items()},
            validation={name: change(source) for name, source in self.validation.items()},
        )

    def holding(self, column: str, key: str = "slices", purpose: str = "to slice by") -> tuple[Source, int]:
        """The first file of the test set that has a column which a key names, and its place there."""
        for source in self.test_set:
            if (at := source.look_up(column)) is not None:
                return source, at
        names = [own for source in self.test_set for own in source.table.names if own]
        raise self.job.error(key, f"no file has a column {quoted(column)} {purpose}. {suggest(column, names)}")

    @property
    def runs(self) -> list[Source]:
        return [source for runs in self.models.values() for source in runs]

    @property
    def test_set(self) -> list[Source]:
        return [self.truth, *self.runs] if self.truth else self.runs

    @property
    def labelled(self) -> list[Source]:
        """The files that hold labels. The first is the one that the others must agree with."""
        holding = [source for source in self.test_set if "label" in source.roles]
        if self.truth and self.truth not in holding:
            hint = ". Or set `task: multilabel` if each column is a label"
            raise self.truth.lacks("the labels", "label", hint=hint + _if_several_targets(self.truth))
        if not holding:
            hint = ", or give a file of labels with `truth: PATH`"
            hint += when(not self.job.config.task, ". If each row is already scored, set `task: scores`")
            raise self.runs[0].lacks("the labels", "label", hint=hint + _if_several_targets(self.runs[0]))
        return holding

    def read_truths(self, read: Callable[[Source], NDArray[Any]]) -> dict[Source, NDArray[Any]]:
        """Each file's labels. Those that are written just as the first file's are not read again."""
        first, *others = self.labelled
        truth, column = read(first), first.table.column(first.roles["label"][0])
        copies = {source: source.table.column(source.roles["label"][0]).equals(column) for source in others}
        return {first: truth} | {source: truth if copy else read(source) for source, copy in copies.items()}

    def describe(self) -> list[InputFile]:
        return [
            InputFile(
                path=printable(source.file),
                role=source.part,
                model=source.model,
                rows=(*source.longer, source.table)[0].rows,
                columns=source.describe_roles(),
                settings=source.as_settings(),
                unused=[source.table.names[at] for at in source.spare() if source.table.names[at]],
            )
            for source in [*self.test_set, *self.validation.values()]
        ]
