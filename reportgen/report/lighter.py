"""What the HTML gives up when very many slices or facts would take it over its size limit. The PDF keeps it."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from reportgen.content import Block, Folded, Intervals, Panels
from reportgen.report.first_page import Page

_MOST_CHARTS = 12
MOST_BYTES = 1_000_000
MOST_MODELS = 12
"""With more, or with several test sets, there is no limit."""


def ever_lighter(page: Page) -> Iterator[Page]:
    yield page
    for lighten in (_without_folded, _fewer_charts, _first_metric):
        page = _with_blocks(page, lighten)
        yield page


def _with_blocks(page: Page, change: Callable[[Block], Block]) -> Page:
    return replace(page, sections=[replace(own, blocks=list(map(change, own.blocks))) for own in page.sections])


def _without_folded(block: Block) -> Block:
    return f"{block.title}: see results.json, since this page has no room." if isinstance(block, Folded) else block


def _fewer_charts(block: Block) -> Block:
    if not isinstance(block, Panels) or len(block.items) <= _MOST_CHARTS:
        return block
    caption = f"{block.caption} This page has room for {_MOST_CHARTS} charts, and the PDF has all {len(block.items)}."
    return replace(block, items=block.items[:_MOST_CHARTS], caption=caption.strip())


def _first_metric(block: Block) -> Block:
    if not isinstance(block, Intervals) or len(block.columns) == 1:
        return block
    caption = f"{block.caption} This page has no room for the other metrics, which the PDF and results.json hold."
    return replace(block, columns=block.columns[:1], caption=caption.strip())
