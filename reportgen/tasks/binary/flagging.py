"""How each model flags rows, in words."""

from collections.abc import Mapping
from dataclasses import dataclass

from reportgen.kernels.scale import Scale
from reportgen.wording import count, exact, listing, names, when

_MOST_SPELT_OUT = 4


def flagging_rule(threshold: float, scale: Scale) -> str:
    return f"a score of at {'most' if scale.lower else 'least'} {exact(threshold)}"


@dataclass(frozen=True)
class Basis:
    by: str
    """Empty for a model that flags nothing, having neither a threshold nor predictions."""
    rule: str = ""
    """What its threshold was chosen for on the validation rows, if it was."""

    def __str__(self) -> str:
        return self.by + when(self.rule, f" (chosen on validation rows for {self.rule})")


@dataclass(frozen=True)
class Flagging:
    bases: Mapping[str, Basis]

    def in_brief(self) -> str:
        bases, rules = (
            [own for own in dict.fromkeys(map(str, self.bases.values())) if own],
            {own.rule for own in self.bases.values()},
        )
        if not bases:
            return "Set a threshold to see precision and recall."
        if len(rules) == 1 and all(rules):
            return f"Each model’s threshold is chosen on its validation rows, for {rules.pop()}."
        if len(bases) > 2 or sum(map(len, bases)) > 80:
            return "Each model flags rows at its own threshold."
        return f"Rows are flagged by {listing(bases, 'or')}."

    def in_full(self) -> str:
        """With many different thresholds, it says only how they were come by."""
        bases, common = self.bases, ""
        if len(bases) > 1 and len(rules := {own.rule for own in bases.values()}) == 1 and all(rules):
            bases, common = {model: Basis(own.by) for model, own in bases.items()}, f" {self.in_brief()}"
        if len(set(bases.values())) > _MOST_SPELT_OUT:
            bases = {
                model: Basis("a threshold of their own", own.rule) if own.by.startswith("a score") else own
                for model, own in bases.items()
            }
        models = {basis: [model for model, own in bases.items() if own == basis] for basis in bases.values()}
        whose = {basis: names(own) if len(own) <= 3 else count(len(own), "model") for basis, own in models.items()}
        said = [f"by {basis}{when(len(whose) > 1, f' for {who}')}" for basis, who in whose.items() if basis.by]
        lacking = "".join(f" There is no threshold for {who}." for basis, who in whose.items() if not basis.by)
        return when(said, f"Rows are flagged {'; and '.join(said)}.{lacking}{common}")
