"""The gate's outcome and its checks."""

from collections import Counter
from typing import Literal

from reportgen.content import Cell, Section, TableBlock
from reportgen.results import Gate
from reportgen.sections.cells import words
from reportgen.wording import count, day, listing, when

_TONES: dict[str, Literal["good", "bad"]] = {"pass": "good", "fail": "bad"}
_GRAVEST_FIRST = ["fail", "inconclusive", "pass"]
_MOST_LISTED, _FIRST_OF_MANY = 30, 10


def gate_summary(gate: Gate) -> tuple[str, list[str]]:
    """A headline, and the checks that it rests on."""
    deciding = [check.text for check in gate.checks if check.status == gate.status]
    if gate.status == "pass":
        return f"Gate passed: {count(len(deciding), 'check')}.", []
    share = f"{len(deciding)} of {count(len(gate.checks), 'check')}"
    if gate.status == "inconclusive":
        return f"Gate inconclusive: {share}.", deciding
    return f"Gate failed: {share}, since {day(min(check.since or '' for check in gate.failures))}.", deciding


def gate_checks(gate: Gate | None) -> Section:
    """All the checks if they fit on a page. Otherwise every failure, or the first few."""
    checks = sorted(gate.checks if gate else [], key=lambda check: _GRAVEST_FIRST.index(check.status))
    shown = max(len(gate.failures if gate else []), _MOST_LISTED if len(checks) <= _MOST_LISTED else _FIRST_OF_MANY)
    rest = Counter(check.status for check in checks[shown:])
    unlisted = listing([f"{amount:,} {'passed' if status == 'pass' else status}" for status, amount in rest.items()])
    rows = [
        [
            Cell(
                check.status,
                f"since {day(check.since)}" if check.since else "",
                words=True,
                tone=_TONES.get(check.status),
            ),
            words(check.text),
        ]
        for check in checks[:shown]
    ]
    caption = when(rest, f"results.json lists the other checks: {unlisted}.")
    return Section("Gate", [TableBlock([words("Outcome"), words("Check")], rows, caption, "prose")] if rows else [])
