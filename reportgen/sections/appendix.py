"""Notes, definitions and provenance."""

from collections.abc import Mapping

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Block, Cell, Section, TableBlock
from reportgen.results import InputFile, Note, Results
from reportgen.sections.cells import metric_label, words
from reportgen.sections.leaderboard import shown_metrics
from reportgen.wording import level, listing, named, names, when


def further_notes(notes: list[Note]) -> Section:
    return Section("Further notes", [note.text for note in notes])


def _what_is_drawn(results: Results) -> list[str]:
    """Where curves and counts rest on other rows than the values do."""
    data, drawn = results.data, "Curves, counts and results by class"
    return [
        when(
            data.assumed_prevalence,
            "Reweighting the classes assumes that each class’s scores will be spread as they are here.",
        ),
        when(data.weighted or data.assumed_prevalence, "Confusion counts are sums of weights."),
        when(data.folds, f"{drawn} pool the folds."),
        when(data.repeats, f"{drawn} take each row once, from the first repeat."),
        when(any(model.runs > 1 for model in results.models.values()), f"{drawn} are those of each model’s first run."),
    ]


def definitions(board: Leaderboard, results: Results) -> Section:
    rows = [[words(metric_label(board, key)), words(board.metrics[key].meaning)] for key in shown_metrics(board)]
    said = [
        f"A {level(board.confidence)} interval says how far a value could move on another test set drawn the same way.",
        when(len(board.models) > 1, "A contender is a model that no other has been shown to beat."),
        *_what_is_drawn(results),
    ]
    blocks: list[Block] = [TableBlock([], rows, style="prose")] if rows else []
    return Section("Definitions", [*blocks, " ".join(filter(None, said))])


def column_roles(file: InputFile) -> str:
    return "; ".join(f"{role}: {named(column)}" for role, column in file.columns.items())


def used_as(file: InputFile) -> str:
    return named(file.model or "truth") + when(file.role == "validation", " (validation)")


def reading(results: Results) -> str:
    """How the files were understood, besides their columns."""
    positive = f" The positive label is “{named(results.data.positive)}”." if results.data.positive is not None else ""
    return f"The task is {results.task}.{positive} {results.provenance.matching}"


def provenance(results: Results) -> Section:
    record = results.provenance
    rows = [
        [
            words(used_as(file)),
            words(file.path, f"SHA-256 {file.sha256[:16]}…" if file.sha256 else ""),
            Cell(f"{file.rows:,}"),
            words(column_roles(file)),
        ]
        for file in record.inputs
    ]
    versions = listing([f"{name} {version}" for name, version in record.versions.items()], most=12)
    made = (
        f"Made at {record.time} with {versions}. results.json, which is attached to the PDF, holds every value at "
        "full precision, the resolved config and each file’s full digest."
    )
    if results.datasets:
        return Section("Provenance", [record.matching, _by_test_set(results.datasets, made)])
    header = [words("Used as"), words("File"), Cell(f"{results.data.unit.title()}s"), words("Columns")]
    width = 4 if any(file.columns for file in record.inputs) else 3
    return Section(
        "Provenance", [reading(results), TableBlock(header[:width], [row[:width] for row in rows], made, "prose")]
    )


def _by_test_set(sets: Mapping[str, Results], caption: str) -> TableBlock:
    """Test sets that were read alike share a row."""
    alike: dict[tuple[str, str], list[str]] = {}
    for name, own in sets.items():
        roles = dict.fromkeys(filter(None, map(column_roles, own.provenance.inputs)))
        alike.setdefault((reading(own), listing(list(roles), "or", most=3)), []).append(name)
    rows = [[*map(words, key), words(names(own, most=len(own)))] for key, own in alike.items()]
    return TableBlock([words("Read as"), words("Columns"), words("Test sets")], rows, caption, "prose")
