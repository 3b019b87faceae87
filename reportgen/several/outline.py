"""The part of the report that is particular to several test sets."""

import re
from collections.abc import Collection, Mapping
from dataclasses import astuple, replace

from reportgen.content import Block, Chart, Footnotes, Outline, Panels, Section
from reportgen.evaluation import Evaluation
from reportgen.results import Data
from reportgen.sections.across_sets import differences_by_set, mean_ranks
from reportgen.sections.cells import model_keys, words
from reportgen.sections.leaderboard import leaderboard
from reportgen.sections.set_tables import changes_by_set, listed, wins_ties_losses
from reportgen.sections.slices import by_slice
from reportgen.wording import count, level, percent, when

_MOST_SLICES = 60
_CURVES = {"auroc": "roc", "aupr": "precision-recall", "aupr_negative": "precision-recall-negatives"}


def outline_of(whole: Evaluation) -> Outline:
    board, results, boards = whole.board, whole.results, whole.boards
    counted = {name: own for name, own in boards.items() if own.values(board.ranked_by)}
    footnotes = {own.outline.footnotes for own in whole.sets.values()}
    return Outline(
        footnotes=Footnotes(*map(_common, zip(*map(astuple, footnotes), strict=True))),
        sections=[
            differences_by_set(board, whole.beyond, counted),
            wins_ties_losses(board, results),
            mean_ranks(board, len(counted)),
            changes_by_set(board, boards, results),
            _each_set(whole),
            _slices(whole.sets),
        ],
    )


def _common(texts: Collection[str]) -> str:
    return next(iter(texts)) if len(set(texts)) == 1 else "How rows are classified differs between the test sets."


def _each_set(whole: Evaluation) -> Section:
    introduction = (
        f"Each test set on its own. Small figures are {level(whole.board.confidence)} intervals. Where a set has no "
        "winner, those of the differences are adjusted for the number of rivals."
    )
    blocks: list[Block] = [introduction]
    curve = _CURVES.get(whole.board.ranked_by) or _CURVES.get(whole.results.recommendation.metric)
    for place, (name, own) in enumerate(whole.sets.items(), 1):
        shown = {*listed(whole.board), own.board.order[0]}
        table = leaderboard(own.board, [model for model in own.board.order if model in shown], others=0)
        table = replace(
            table,
            header=[replace(words(name), strong=True), *table.header[1:]],
            caption=f"{_facts(own.results.data)}. {own.results.verdict.headline}",
            style="dense",
        )
        chart = _chart(
            own, curve, "-".join([f"test-set-{place}", *re.findall(r"\w+", name, re.ASCII)]), listed(whole.board)
        )
        legend = model_keys(whole.board.drawn) if place == 1 else []
        blocks.append(Panels([table, chart], legend=legend) if chart else table)
    return Section("Each test set", blocks)


def _facts(data: Data) -> str:
    facts = [
        count(data.rows, data.unit),
        when(data.prevalence is not None, f"{percent(data.prevalence or 0)} positive"),
        when(data.assumed_prevalence, f"reweighted to {level(data.assumed_prevalence or 0)}"),
        when(data.classes, count(len(data.classes or ()), "class", "classes")),
        when(data.groups, count(data.groups or 0, "group")),
        when(data.folds, count(data.folds or 0, "fold")),
    ]
    return ", ".join(filter(None, facts))


def _chart(own: Evaluation, curve: str | None, name: str, offered: Collection[str]) -> Chart | None:
    """That curve of its overview or else the first chart, with only the models that the whole report draws."""
    panels = (block for block in own.outline.overview.blocks if isinstance(block, Panels))
    if not (charts := [item for block in panels for item in block.items if isinstance(item, Chart)]):
        return None
    chart = next((each for each in charts if each.name == curve), charts[0])

    def small(models: Collection[str]) -> Chart:
        return replace(
            chart,
            name=name,
            caption="",
            size="third",
            lines=[replace(line, band=None) for line in chart.lines if line.model in models],
            marks=[mark for mark in chart.marks if mark.model in models],
            guides=[replace(guide, label="") for guide in chart.guides],
            legend=[key for key in chart.legend if key.model is None],
            fuller=None,
        )

    return replace(small(own.board.drawn), fuller=small(offered))


def _slices(sets: Mapping[str, Evaluation]) -> Section:
    total = sum(len(column) for own in sets.values() for column in own.results.slices.values())
    if total > _MOST_SLICES:
        text = f"The test sets have {total:,} slices, too many to show. results.json holds them, under “datasets”."
        return Section("Slices", [text])
    blocks: list[Block] = []
    for place, (name, own) in enumerate(sets.items(), 1):
        renamed = {
            field: {f"{column} in {name}": each for column, each in getattr(own.results, field).items()}
            for field in ("slices", "slice_gaps")
        }
        found = by_slice(own.board, own.results.model_copy(update=renamed), printed=True).blocks
        blocks += [_numbered(block, place) for block in found if block not in blocks[:1]]
    return Section("Slices", blocks)


def _numbered(block: Block, place: int) -> Block:
    """Charts need names that no other test set's have."""
    if not isinstance(block, Panels):
        return block
    charts = [replace(item, name=f"{item.name}-{place}") for item in block.items if isinstance(item, Chart)]
    return replace(block, items=charts)
