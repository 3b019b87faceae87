"""Models beyond those that paper draws, which the reader can switch on in a browser."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeVar

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Block, Chart, Panels, Section, TableBlock

T = TypeVar("T")

MOST_OFFERED = 40
"""Each adds some 40 kB to the page."""


def offered(board: Leaderboard) -> Leaderboard:
    """The board that draws them all."""
    return replace(board, most_drawn=MOST_OFFERED) if len(board.drawn) < len(board.order) else board


def drawn_of(board: Leaderboard, by_model: Mapping[str, T]) -> dict[str, T]:
    return {model: by_model[model] for model in board.drawn}


def switchable(board: Leaderboard, build: Callable[[Leaderboard], list[Section]]) -> list[Section]:
    """The sections of a board, in which each chart carries its like with every model on offer."""
    sections, wider = build(board), offered(board)
    if wider is board:
        return sections
    panels = [block for section in build(wider) for block in section.blocks if isinstance(block, Panels)]
    fuller = {item.name: item for block in panels for item in block.items if isinstance(item, Chart)}

    def item(own: Chart | TableBlock) -> Chart | TableBlock:
        return replace(own, fuller=fuller.get(own.name)) if isinstance(own, Chart) else own

    def block(own: Block) -> Block:
        return replace(own, items=list(map(item, own.items))) if isinstance(own, Panels) else own

    return [replace(section, blocks=list(map(block, section.blocks))) for section in sections]
