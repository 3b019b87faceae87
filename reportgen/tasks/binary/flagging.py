"""How each model flags rows, in words."""

from collections.abc import Mapping
from dataclasses import dataclass

from reportgen.kernels.scale import Scale
from reportgen.wording import count, exact, listing, names, when

_MOST_SPELT_OUT = 4


def flagging_rule(threshold: float, scale: Scale) -> str:
    return f"a score of at {'most' if scale.lower else 'least'} {exact(threshold)}"


@dataclass(frozen=True)
class Criterion:
    by: str
    """Empty for a model that flags nothing, having neither a threshold nor predictions."""
    rule: str = ""
    """What its threshold was chosen for on the validation rows, if it was."""

    def __str__(self) -> str:
        return self.by + when(self.rule, f" (chosen on validation rows for {self.rule})")


@dataclass(frozen=True)
class Flagging:
    criteria: Mapping[str, Criterion]

    def in_brief(self) -> str:
        criteria, rules = (
            [own for own in dict.fromkeys(map(str, self.criteria.values())) if own],
            {own.rule for own in self.criteria.values()},
        )
        if not criteria:
            return "Set a threshold to see precision and recall."
        if len(rules) == 1 and all(rules):
            return f"Each model’s threshold is chosen on its validation rows, for {rules.pop()}."
        if len(criteria) > 2 or sum(map(len, criteria)) > 80:
            return "Each model flags rows at its own threshold."
        return f"Rows are flagged by {listing(criteria, 'or')}."

    def in_full(self) -> str:
        """With many different thresholds, it says only how they were come by."""
        criteria, common = self.criteria, ""
        if len(criteria) > 1 and len(rules := {own.rule for own in criteria.values()}) == 1 and all(rules):
            criteria, common = {model: Criterion(own.by) for model, own in criteria.items()}, f" {self.in_brief()}"
        if len(set(criteria.values())) > _MOST_SPELT_OUT:
            criteria = {
                model: Criterion("a threshold of their own", own.rule) if own.by.startswith("a score") else own
                for model, own in criteria.items()
            }
        models = {
            criterion: [model for model, own in criteria.items() if own == criterion] for criterion in criteria.values()
        }
        whose = {
            criterion: names(own) if len(own) <= 3 else count(len(own), "model") for criterion, own in models.items()
        }
        said = [
            f"by {criterion}{when(len(whose) > 1, f' for {who}')}" for criterion, who in whose.items() if criterion.by
        ]
        lacking = "".join(f" There is no threshold for {who}." for criterion, who in whose.items() if not criterion.by)
        return when(said, f"Rows are flagged {'; and '.join(said)}.{lacking}{common}")
