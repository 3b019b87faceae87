"""A file in the part that it plays, and the roles of its columns."""

from dataclasses import dataclass, field
from typing import Any, Literal

from reportgen.config.schema import Columns, ScaleName
from reportgen.errors import InputError, suggest
from reportgen.inputs.table import Table, folded, plain
from reportgen.wording import listing, quoted

USUAL_NAMES = {
    "id": ("id",),
    "label": ("y_true", "label", "target", "truth", "obs", "actual", "class"),
    "score": ("y_score", "score", "probability", "prob", "proba"),
    "prediction": ("y_pred", "prediction", "predictions", "pred", "predicted", "prediction_label"),
}
LESSER_NAMES = {
    "label": ("labels", "true_label", "y_test"),
    "score": ("y_prob", "y_proba", "y_pred_proba", "pred_proba", "probabilities", "probs", "scores", "logit", "logits"),
    "prediction": ("predict", "pred_class", "pred_label", "predicted_class", "predicted_label", "y_hat"),
}
"""Taken only when nothing else has the role."""
OUTPUT_ROLES = ("score", "prediction", "confidence")
SAMPLING_ROLES = ("weight", "group", "fold")


def column_names(columns: Columns) -> list[str]:
    settings = [setting for _, setting in columns if setting is not None]
    return [name for each in settings for name in (each.values() if isinstance(each, dict) else [each])]


def names_output(columns: Columns) -> bool:
    return any(getattr(columns, role) is not None for role in OUTPUT_ROLES)


@dataclass(eq=False)
class Source:
    table: Table
    part: Literal["truth", "model", "validation"]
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
    roles: dict[str, list[int]] = field(default_factory=dict)
    reserved: set[int] = field(default_factory=set)
    """Columns that are never taken unasked: slices, and other models' columns in a shared file."""
    finds_output: bool = True
    sole_output: int | None = None
    """The one column besides the id, in a model's file that stands beside a truth file."""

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
            raise self.table.error(f"there is no column {quoted(name)} for the {role}. {advice}")
        return at

    def setting(self, role: str) -> Any:
        own = getattr(self.own, role)
        return getattr(self.shared, role) if own is None else own

    def take(self, role: str, *columns: int) -> None:
        for other, taken in self.roles.items():
            both = set(taken) & set(columns)
            if both and "label" in (role, other) and {role, other} & set(OUTPUT_ROLES):
                title = self.table.title(both.pop())
                raise self.table.error(f"{title} is both the {other} and the {role}. Check `columns`.")
        self.roles[role] = list(columns)

    def take_named(self, role: str, *, required: bool) -> None:
        """Give a role to the column that the config names. A file's own setting is always required."""
        setting = self.setting(role)
        if setting is None:
            return
        names = list(setting.values()) if isinstance(setting, dict) else [setting]
        if required or getattr(self.own, role) is not None or all(self.look_up(name) is not None for name in names):
            self.take(role, *(self.require(name, role) for name in names))

    def at(self, role: str) -> int | None:
        return self.roles[role][0] if role in self.roles else None

    def spare(self) -> list[int]:
        taken = self.reserved.union(*self.roles.values())
        return [at for at in range(len(self.table.names)) if at not in taken and not self.table.is_index(at)]

    def called(self, *names: str) -> list[int]:
        return [at for at in self.spare() if self.table.plain_names[at] in names]

    def find(self, role: str) -> int | None:
        """A role's column: the one that the config names, or else the only one with a usual name."""
        if role not in self.roles and (self.finds_output or role not in OUTPUT_ROLES):
            self.choose(role, self.called(*USUAL_NAMES[role]))
        return self.at(role)

    def find_prediction(self) -> int | None:
        if self.find("prediction") is None and self.finds_output:
            self.choose("prediction", self.likely_predictions())
        return self.at("prediction")

    def likely_predictions(self) -> list[int]:
        if self.sole_output is not None and "score" not in self.roles:
            return [self.sole_output]
        usual = self.roles.get("prediction") or self.called(*USUAL_NAMES["prediction"])
        return usual or self.called(*LESSER_NAMES["prediction"])

    def choose(self, role: str, candidates: list[int]) -> None:
        if len(candidates) > 1:
            raise self.ambiguous(role, candidates)
        if candidates:
            self.take(role, candidates[0])

    def ambiguous(self, role: str, candidates: list[int]) -> InputError:
        names = listing([quoted(self.table.names[at] or at + 1) for at in candidates])
        return self.table.error(f"{names} could each be the {role}. Name one with `columns: {{{role}: ...}}`.")

    def lacks(self, what: str, role: str, hint: str = "") -> InputError:
        return self.table.error(
            f"no column holds {what}. {self.table.overview()} Name one with `columns: {{{role}: ...}}`{hint}."
        )

    def describe_roles(self) -> dict[str, str]:
        def title(at: int) -> str:
            return self.table.names[at] or f"column {at + 1}"

        return {role: listing([title(at) for at in columns], most=4) for role, columns in self.roles.items()}

    def as_settings(self) -> dict[str, str]:
        """The roles that `columns` could state without changing how the file is read."""
        names = self.table.names
        single = {role: at for role, (at, *more) in self.roles.items() if not more and role in Columns.model_fields}
        return {role: names[at] for role, at in single.items() if names[at] and at != self.sole_output}
