"""The passes that turn a binary model's rows into a case of lumps."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.arrays import Bools, Floats, totals
from reportgen.errors import TooLarge
from reportgen.inputs.memory import available_memory
from reportgen.kernels.confusion import count_confusion
from reportgen.kernels.scale import Scale
from reportgen.large.lumped_case import LumpedCase, LumpedSample
from reportgen.large.lumps import MAX_SCORES, Collected, Counted, Lumps
from reportgen.large.subsets import ROWS, Inquiry, Local
from reportgen.stats.sample import Cells, Sample
from reportgen.tasks.binary.metrics import BinaryCase
from reportgen.tasks.binary.stops import thresholds_to_try
from reportgen.tasks.binary.task import Binary
from reportgen.wording import quoted

_BYTES_A_SCORE = 100
"""The least, where the classes hardly overlap."""
_ALWAYS_FITS = 10_000_000
_MARKS_TO_DRAW = 20_000
_LONGEST_GAP = 50_000
"""About how many rows a gap may hold, so that one can be fetched whole."""


@dataclass(frozen=True, eq=False)
class Counting:
    task: Binary
    model: str
    sought: bool
    """The class whose scores are collected."""
    sums: Floats
    """The subset's."""
    detailed: bool

    @property
    def scale(self) -> Scale:
        return self.task.dataset.models[self.model][0].scale

    def _rows(self, local: Local, *, of_class: bool) -> tuple[Floats, Floats | None]:
        (output,), weights = local.dataset.models[self.model], local.dataset.sample.weights
        assert output.scores is not None
        among = local.dataset.truth if of_class else ~local.dataset.truth
        return output.scores[among], None if weights is None else weights[among]

    def confusion(self) -> Inquiry[tuple[BinaryCase, Cells] | None]:
        """The case of the model's decisions alone."""
        if self.task.flag(self.model, self.task.dataset.models[self.model][0]) is None:
            return None
        sums = yield self._confusion
        held = np.flatnonzero(sums[-1])
        sample, positive = LumpedSample.of(sums[:, held]), held % 2 == 0
        return BinaryCase(positive, sample), count_confusion(positive, held < 2, sample)

    def _confusion(self, local: Local) -> Floats:
        plain, weights = Sample(local.dataset.sample.rows), local.dataset.sample.weights
        flagged = self.task.flag(self.model, local.dataset.models[self.model][0])
        cells = count_confusion(local.dataset.truth, np.asarray(flagged), plain)
        terms = [] if weights is None else [totals(cells.index, each, 4) for each in (weights, weights**2)]
        return np.array([*terms, cells.mass])

    def lumps(self, unsure: Callable[[BinaryCase], Floats] | None) -> Inquiry[tuple[BinaryCase, Floats]]:
        """The case, and thresholds at which its counts are exact. The lumps at the `unsure` scores are taken apart."""
        collected, found = yield self._collect
        sought, marks = collected.merged(), np.concatenate(found)
        if (needed := _BYTES_A_SCORE * len(sought.scores)) > _ALWAYS_FITS and needed > available_memory(swap=True):
            raise TooLarge(
                f"{quoted(self.model)} gives one class {len(sought.scores):,} different scores, which need at "
                f"least {needed / 1e9:.1f} GB of memory here. Round them to seven digits, or use a larger machine."
            )
        stops = self._stops(sought.scores, marks) if self.detailed else np.empty(0)
        with np.errstate(over="ignore"):
            edges = np.unique(np.concatenate([sought.scores, marks, stops.astype(marks.dtype)]))
        others = (yield partial(self._count, edges)).lumps(edges)
        del edges
        if unsure:
            bounds = self.around(case := self._case(*sought.beside(others)), unsure(case))
            del case
            fine = (yield from self._within(bounds))[not self.sought]
            kept, apart = (
                bounds.searchsorted(each.scores, "right") % 2 == odd for odd, each in ((1, others), (0, fine))
            )
            others = Lumps.joined([others.take(kept), Lumps(fine.scores, fine.sums[1:]).take(apart)])
        return self._case(*sought.beside(others)), stops

    def around(self, case: BinaryCase, scores: Floats) -> Floats:
        """The lowest score, and then the start and end of each stretch of lumps that lies near some scores."""
        every = np.asarray(case.scores)
        lowest = every.min(keepdims=True)
        others = np.concatenate([lowest, every[case.positive != self.sought], [np.inf]], dtype=every.dtype)
        others = others[1:] if others[0] == others[1] else others
        near = others.searchsorted(scores.astype(every.dtype), "right")[:, None] + np.arange(-3, 2)
        places = np.unique(near.clip(0, len(others) - 2))
        return np.append(lowest, np.setxor1d(others[places], others[places + 1]))

    def close_up(self, bounds: Floats) -> Inquiry[tuple[BinaryCase, Floats]]:
        """A case of few lumps, which is exact in the stretches that `around` gave, and each lump's expected weight."""
        found = yield from self._within(bounds)
        both, sought = found[self.sought].beside(found[not self.sought])
        return self._case(Lumps(both.scores, both.sums[1:]), sought), both.sums[0]

    def _within(self, bounds: Floats) -> Inquiry[list[Lumps]]:
        """Of the negatives and of the positives."""

        def question(local: Local) -> tuple[list[Lumps], ...]:
            return tuple(
                [Lumps.within(bounds, *self._rows(local, of_class=each), self.scale)] for each in (False, True)
            )

        return list(map(Lumps.joined, (yield question)))

    def _case(self, both: Lumps, sought: Bools) -> BinaryCase:
        return LumpedCase(sought == self.sought, LumpedSample.of(both.sums), both.scores, self.scale)

    def _collect(self, local: Local) -> tuple[Collected, list[Floats]]:
        """With evenly spaced scores of the other class, which keep the gaps short, and its extremes."""
        rows, others = int(self.sums[ROWS, int(not self.sought)]), self._rows(local, of_class=not self.sought)[0]
        step = min(rows // _MARKS_TO_DRAW + 1, _LONGEST_GAP) if self.detailed else _LONGEST_GAP
        marks = np.append(others[::step], [others.min(), others.max()]) if len(others) else others
        too_many = (
            f"the {'positives' if self.sought else 'negatives'} have over {MAX_SCORES:,} different scores from "
            f"{quoted(self.model)}, which is the limit on a cluster. Round the scores to seven digits, or use a sample."
        )
        return Collected([Lumps.of(*self._rows(local, of_class=self.sought))], too_many), [marks]

    def _stops(self, sought: Floats, marks: Floats) -> Floats:
        """The thresholds that the reader can try are chosen on some of the scores, and then counted on all."""
        some = np.append(sought[:: len(sought) // _MARKS_TO_DRAW + 1], sought[-1:])
        positive: Bools = np.repeat([self.sought, not self.sought], [len(some), len(marks)])
        scale, in_use = self.scale, self.task.thresholds[self.model]
        stops = thresholds_to_try(BinaryCase(positive, Sample(len(positive)), np.append(some, marks), scale), None)
        return np.union1d(stops, [] if in_use is None else [scale.orient_one(in_use)])[::-1]

    def _count(self, edges: Floats, local: Local) -> Counted:
        rows = int(self.sums[ROWS].sum())
        return Counted.of(edges, *self._rows(local, of_class=not self.sought), rows, lowest=not self.sought)
