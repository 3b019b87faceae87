"""gate.xml: the gate's checks as JUnit test cases."""

from xml.etree import ElementTree

from reportgen.results import Results
from reportgen.wording import printable, when


def render_junit(results: Results, *, strict: bool) -> str:
    """An inconclusive check is skipped, or with `strict` a failure."""
    outcomes = {"fail": "failure", "inconclusive": "failure" if strict else "skipped"}
    checks = results.gate.checks if results.gate else []
    tags = [outcomes.get(check.status) for check in checks]
    counts = {"tests": len(checks), "failures": tags.count("failure"), "errors": 0, "skipped": tags.count("skipped")}
    attributes = {key: str(amount) for key, amount in counts.items()}
    root = ElementTree.Element("testsuites", {"name": "reportgen", **attributes})
    suite = ElementTree.SubElement(root, "testsuite", {"name": printable(results.title), **attributes})
    seen: dict[str, int] = {}
    for check, tag in zip(checks, tags, strict=True):
        name = f"{printable(check.model)}: {check.metric} ({check.rule})"
        seen[name] = seen.get(name, 0) + 1
        case = ElementTree.SubElement(
            suite, "testcase", classname="gate", name=name + when(seen[name] > 1, f" {seen[name]}")
        )
        if tag:
            ElementTree.SubElement(case, tag, message=check.text)
        ElementTree.SubElement(case, "system-out").text = check.text
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
