"""A finished comparison, from which every output is made."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.config.job import Job
from reportgen.content import Outline
from reportgen.results import Results
from reportgen.sections.trend import Timeline


@dataclass(frozen=True, eq=False)
class Evaluation:
    """It holds no rows, open files or task, so it is small, and no later change to the inputs can reach it."""

    job: Job
    results: Results
    board: Leaderboard
    outline: Outline
    timeline: Timeline | None = None
    sets: Mapping[str, "Evaluation"] = field(default_factory=dict)
    """Each test set's own, if there are several. The rest is then of their mean."""
    beyond: Leaderboard | None = None
    """The mean, with its differences as they may be on new test sets."""

    @property
    def boards(self) -> dict[str, Leaderboard]:
        return {name: own.board for name, own in self.sets.items()}
