"""The built-in style sheets and script, as the page holds them."""

import re

from reportgen.report.figures.style import THEMED_COLOURS
from reportgen.report.templating import BUILT_IN

_SHEETS_ON_SCREEN = ("screen.css", "charts.css", "explorer.css")
_SCRIPTS = ("numbers.js", "tables.js", "contents.js", "charts.js", "legends.js", "explorer.js", "report.js")
"""Each comes after those that it imports."""


def _read(*names: str) -> str:
    return "\n".join((BUILT_IN / name).read_text("utf-8") for name in names)


def styles(*, printed: bool) -> str:
    colours = _read("colours.css")
    if printed:  # WeasyPrint has no light-dark().
        return re.sub(r"light-dark\((#\w+), #\w+\)", r"\1", colours) + _read("report.css")
    pens = " ".join(f"{name}: light-dark({light}, {dark});" for name, (light, dark) in THEMED_COLOURS.items())
    classes = " ".join(f".p{number} {{ color: var({name}); }}" for number, name in enumerate(THEMED_COLOURS, 1))
    return f":root {{ {pens} }}\n{classes}\n{colours}{_read('report.css', *_SHEETS_ON_SCREEN)}"


def script() -> str:
    """The modules joined into one, since an offline page can import nothing."""
    return '"use strict";\n' + re.sub(r"(?m)^import .*\n|^export ", "", _read(*_SCRIPTS))
