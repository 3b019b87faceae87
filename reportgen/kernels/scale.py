"""The scale of a model's scores, and which way they point."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit, logit

from reportgen.arrays import Floats
from reportgen.stats.sample import Undefined


@dataclass(frozen=True)
class Scale:
    kind: Literal["probability", "logit", "raw"] = "raw"
    lower: bool = False
    """Low scores mean positive."""

    def orient(self, scores: Floats) -> Floats:
        """Scores turned so that higher means positive, or turned back."""
        return -scores if self.lower else scores

    def orient_one(self, score: float) -> float:
        return 0.0 - score if self.lower else score

    @property
    def even_odds(self) -> float | None:
        return {"probability": 0.5, "logit": 0.0, "raw": None}[self.kind]

    def scores(self, probabilities: Floats) -> Floats:
        """The oriented scores that stand for some probabilities."""
        return logit(probabilities) if self.kind == "logit" else probabilities - self.lower

    def probabilities(self, oriented: Floats) -> Floats:
        if self.kind == "raw":
            raise Undefined("the scores are not probabilities")
        exact = oriented.astype(np.float64, copy=False)
        if self.kind == "logit":
            return expit(exact)
        return 1 + exact if self.lower else exact
