"""Derivatives that were found on a model's lumps, sent back to its rows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Ints, look_up
from reportgen.kernels.sorting import descending
from reportgen.large.lumps import reached
from reportgen.large.subsets import Local
from reportgen.stats.sample import Statistic
from reportgen.tasks.binary.metrics import BinaryCase


@dataclass(frozen=True, eq=False)
class Derivatives:
    """A metric's gradient for each lump, or for each cell of the confusion matrix, for partitions to look up."""

    model: str
    sought: bool
    """The class whose scores were collected."""
    statistic: Statistic
    rests_on: bool | None
    """The class that is its basis."""
    scores: Mapping[bool, Floats] | None
    """Those of each class's lumps."""

    @classmethod
    def of(cls, model: str, sought: bool, case: BinaryCase, statistic: Statistic) -> "Derivatives":
        assert statistic.cells is not None
        rests_on = None if statistic.basis is None else bool(case.positive[statistic.basis.argmax()])
        if case.scores is None or statistic.cells is case.confusion:
            return cls(model, sought, Statistic(statistic.value, statistic.gradient), rests_on, None)
        gradient, offset = (
            None if each is None else look_up(each.ravel().astype(case.sample.precision), statistic.cells.index)
            for each in (statistic.gradient, statistic.offset)
        )
        scores = np.split(case.scores, [np.count_nonzero(case.negative)])
        return cls(
            model,
            sought,
            Statistic(statistic.value, gradient, offset=offset),
            rests_on,
            {False: scores[0], True: scores[1]},
        )

    def __call__(self, local: Local) -> Statistic:
        own, truth = self.statistic, local.dataset.truth
        if (key := (self.model, self.sought, self.scores is None)) not in local.found:
            local.found[key] = self._index(local)
        gradient, offset = (
            None if each is None else look_up(each, local.found[key]) for each in (own.gradient, own.offset)
        )
        basis = None if self.rests_on is None else truth == self.rests_on
        return Statistic(own.value, gradient, basis=basis, offset=offset)

    def _index(self, local: Local) -> Ints:
        case = local.knowing().case(self.model, 0, None)
        if self.scores is None:
            return case.confusion.index  # type: ignore[no-any-return]
        ranked, order, positive = (each[::-1] for each in descending(case.scores, case.positive))
        index = np.empty(len(order), np.intp)
        for label, first in ((False, 0), (True, len(self.scores[False]))):
            among = positive == label
            index[order[among]] = reached(self.scores[label], ranked[among]) + (first - 1)
        return index
