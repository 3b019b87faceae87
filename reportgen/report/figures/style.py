"""One colour and one dash for each model, the same in figures, tables and legends."""

from collections.abc import Iterable
from dataclasses import dataclass

INCHES = {
    "tall": (3.35, 3.2),
    "half": (3.35, 2.65),
    "low": (3.35, 2.0),
    "third": (2.2, 1.8),
    "quarter": (1.7, 1.55),
    "full": (6.9, 2.4),
    "wide": (6.9, 1.75),
    "strip": (6.9, 0.62),
}
INK, MUTED, RULE, GRID, GREY = "#1c2128", "#59626d", "#9aa3ad", "#eceef1", "#8a939d"


@dataclass(frozen=True)
class Pen:
    colour: str
    dashes: tuple[float, ...] = ()
    """On and off lengths, in line widths."""


# From Okabe and Ito's and Paul Tol's colour-blind-safe palettes, less the yellows that vanish on paper.
_PENS = (
    Pen("#0072b2"),
    Pen("#d55e00", (4, 1.5)),
    Pen("#009e73", (1.2, 1.2)),
    Pen("#cc79a7", (5, 1.3, 1.2, 1.3)),
    Pen("#e69f00", (8, 1.5)),
    Pen("#56b4e9", (2.4, 1.2)),
    Pen("#332288", (4, 1.1, 1.1, 1.1, 1.1, 1.1)),
    Pen("#882255", (1.2, 2.4)),
    Pen("#444444", (6, 3)),
)
NEUTRAL = Pen(GREY)
_ON_DARK = ("#3d9fe0", "#f07f2e", "#2fbf95", "#dd8fba", "#f0c040", "#a5dcfb", "#a08fff", "#e8607a", "#d0d0d0")
THEMED_COLOURS = {f"--pen-{n + 1}": (pen.colour, _ON_DARK[n]) for n, pen in enumerate(_PENS)}
"""By CSS variable: a pen's colour on a light page and on a dark one."""


def pens_for(models: Iterable[str]) -> dict[str, Pen]:
    return dict(zip(models, _PENS, strict=False))


def screen_pens(models: Iterable[str]) -> dict[str, Pen]:
    """Their colours follow the theme. Once the colours run out, they come round again with other dashes."""
    variables, most = list(THEMED_COLOURS), len(_PENS)
    return {
        model: Pen(f"var({variables[place % most]})", _PENS[(place + 2 * (place // most)) % most].dashes)
        for place, model in enumerate(models)
    }
