"""The outputs' names, and the marks by which they are told from other people's files."""

import re
from pathlib import Path

FILE_NAMES = {
    "html": "report.html",
    "pdf": "report.pdf",
    "json": "results.json",
    "csv": "metrics.csv",
    "md": "summary.md",
    "tex": "tables.tex",
    "junit": "gate.xml",
}

SIGNATURE = "<!-- Made by reportgen -->"
TEX_SIGNATURE = "% Made by reportgen"
FIGURE_KINDS = ("pdf", "svg", "png")
PDF_IDENTIFIER = "reportgen-"
CSV_HEADER = ("model", "metric", "value", "se", "low", "high", "undefined")
CSV_SETS = "dataset"

# Each output says near its start or its end that it is ours, so that this survives copying and checking out.
_MARKS = {
    "html": rf"{SIGNATURE}\s*\Z",
    "pdf": rf"/ID \[(\({PDF_IDENTIFIER}|<{PDF_IDENTIFIER.encode().hex()})",
    "json": r'\A\{\s*"generator": "reportgen"',
    "csv": rf"\A{','.join(CSV_HEADER)}(,{CSV_SETS})?\r?\n",
    "md": rf"{SIGNATURE}\s*\Z",
    "tex": rf"\A{TEX_SIGNATURE}\r?\n",
    "junit": '<testsuites name="reportgen"',
}
_SIGNATURES = {name: _MARKS[kind].encode() for kind, name in FILE_NAMES.items()}
_SIGNED_WITHIN = 1 << 16


def figure_signature(name: str) -> str:
    """It holds the file's name, so that a copy under another is the user's."""
    return f"reportgen ({name})"


def is_signed(path: Path, name: str) -> bool:
    """Whether a file is our output of that name."""
    with path.open("rb") as file:
        start = file.read(_SIGNED_WITHIN)
        file.seek(max(file.tell(), path.stat().st_size - _SIGNED_WITHIN))
        content = start + file.read()
    if name in _SIGNATURES:
        return bool(re.search(_SIGNATURES[name], content))
    return figure_signature(name).encode() in content.replace(b"\\", b"")  # A PDF escapes brackets.
