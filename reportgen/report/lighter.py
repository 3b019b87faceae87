"""What the HTML gives up when very many slices would take it over its size limit. The PDF keeps all that it had."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from reportgen.content import Block, Folded, Intervals
from reportgen.report.first_page import Page

MOST_BYTES = 1_000_000
MOST_MODELS = 12
"""With more, or with several test sets, there is no limit."""


def ever_lighter(page: Page) -> Iterator[Page]:
    yield page
    for lighten in (_without_folded, _first_metric):
        page = _with_blocks(page, lighten)
        yield page


def _with_blocks(page: Page, change: Callable[[Block], Block]) -> Page:
    return replace(page, sections=[replace(own, blocks=list(map(change, own.blocks))) for own in page.sections])


def _without_folded(block: Block) -> Block:
    return f"{block.title}: see results.json, since this page has no room." if isinstance(block, Folded) else block


def _first_metric(block: Block) -> Block:
    if not isinstance(block, Intervals) or len(block.columns) == 1:
        return block
    caption = f"{block.caption} This page has no room for the other metrics, which the PDF and results.json hold."
    return replace(block, columns=block.columns[:1], caption=caption.strip())
