"""What the template is given."""

from dataclasses import dataclass

from reportgen.content import Balance, Section, Table
from reportgen.results import Results
from reportgen.sections.nightly import gate_summary
from reportgen.wording import when


@dataclass(frozen=True)
class Page:
    results: Results
    facts: list[str]
    why: str
    balance: Balance | None
    reason: str
    leaderboard: Table
    notes: list[str]
    overview: Section
    sections: list[Section]
    fits: bool = True
    """Whether page one has room for its figures. If not, what follows them does not wait for a new page."""

    @property
    def gate(self) -> tuple[str, str] | None:
        """Its headline and the first check that decided it."""
        if self.results.gate is None:
            return None
        headline, checks = gate_summary(self.results.gate)
        return headline, "".join(checks[:1]) + when(len(checks) > 1, " The rest are under “Gate”.")

    @property
    def verdict_detail(self) -> str:
        return self.results.verdict.detail
