"""gate.xml: the gate's checks as JUnit test cases, in the form of Jenkins' junit-10 schema."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from reportgen.wording import printable, when

if TYPE_CHECKING:
    from reportgen.results import Check, Results


def _name(check: "Check") -> str:
    about = ": ".join(filter(None, [check.model, check.metric])) or "inputs"
    about += when(check.dataset, f" on {check.dataset}")
    return printable(f"{about}{when(check.slice_column, f' in {check.slice_column} = {check.slice}')} ({check.rule})")


def render_junit(results: "Results", *, strict: bool) -> str:
    """An inconclusive check is skipped, or with `strict` a failure."""
    tags = {"fail": "failure", "inconclusive": "failure" if strict else "skipped"}
    checks = results.gate.checks if results.gate else []
    return junit(results.title, [(_name(check), tags.get(check.status), check.text) for check in checks])


def junit(title: str, cases: Sequence[tuple[str, str | None, str]]) -> str:
    """A case is its name, the tag of its outcome unless it passed, and its text."""
    tags = Counter(tag for _, tag, _ in cases)
    counts = {"tests": str(len(cases)), "failures": str(tags["failure"]), "errors": str(tags["error"])}
    root = ElementTree.Element("testsuites", {"name": "reportgen", **counts})
    suite = ElementTree.SubElement(
        root, "testsuite", {"name": printable(title), **counts}, skipped=str(tags["skipped"])
    )
    seen: Counter[str] = Counter()
    for name, tag, text in cases:
        seen[name] += 1
        case = ElementTree.SubElement(
            suite, "testcase", classname="gate", name=name + when(seen[name] > 1, f" {seen[name]}")
        )
        if tag:
            ElementTree.SubElement(case, tag, message=text)
        ElementTree.SubElement(case, "system-out").text = text
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
