"""Derivatives that were found on a model's lumps, sent back to its rows."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Bools, Floats, Ints, look_up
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
    lumps: tuple[Floats, Bools] | None
    """Their scores and classes."""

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
        return cls(
            model, sought, Statistic(statistic.value, gradient, offset=offset), rests_on, (case.scores, case.positive)
        )

    def __call__(self, local: Local) -> Statistic:
        own, truth = self.statistic, local.dataset.truth
        basis = None if self.rests_on is None else truth == self.rests_on
        if self.lumps is None:
            return replace(own, cells=local.knowing().case(self.model, 0, None).confusion, basis=basis)
        if (key := (self.model, self.sought)) not in local.found:
            local.found[key] = _located(*self.lumps, np.asarray(local.dataset.models[self.model][0].scores), truth)
        rows, lumps = local.found[key]

        def by_row(table: Floats) -> Floats:
            found = np.empty(len(truth), table.dtype)
            found[rows] = look_up(table, lumps)
            return found

        gradient, offset = (None if each is None else by_row(each) for each in (own.gradient, own.offset))
        return Statistic(own.value, gradient, basis=basis, offset=offset)


def _located(starts: Floats, classes: Bools, scores: Floats, truth: Bools) -> tuple[Ints, Ints]:
    """The rows and their lumps, in the lumps' order, since those are too many to look up at random."""
    ranked, order, positive = descending(scores, truth)
    lumps = reached(starts, ranked[::-1]) - 1
    lumps -= classes[lumps] != positive[::-1]  # Where both classes have one score, the other's lump is just before.
    return order[::-1].astype(np.intp), lumps
