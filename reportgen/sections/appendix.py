"""Notes, definitions and provenance."""

from collections.abc import Mapping

from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Block, Cell, Section, TableBlock
from reportgen.results import InputFile, Note, Results
from reportgen.sections.cells import metric_label, words
from reportgen.sections.leaderboard import shown_metrics
from reportgen.wording import count, level, listing, named, names, when


def further_notes(notes: list[Note]) -> Section:
    return Section("Further notes", [note.text for note in notes])


def sampling(results: Results) -> list[str]:
    """How the test set was drawn, where that is not as plain independent rows."""
    data, said = results.data, []
    if data.weighted:
        said.append(
            "Rows are weighted: every metric and interval uses the weights, and confusion counts are sums of them."
        )
    if data.assumed_prevalence:
        said.append(
            f"The classes are reweighted to {level(data.assumed_prevalence)} positive, which is taken as known. That "
            "assumes that each class’s scores will be spread as they are here. Confusion counts are sums of weights."
        )
    if data.groups:
        said.append(f"The independent units are {count(data.groups, 'group')}, not the rows within them.")
    if data.folds:
        said.append(
            f"Values are means over {data.folds} folds, with intervals that allow for their overlapping training sets "
            "(Nadeau and Bengio). Curves, counts and results by class pool the folds."
        )
    if data.repeats:
        said.append(
            f"Values use all {data.repeats} repeats. Curves, counts and results by class take each row once, from the "
            "first."
        )
    if repeated := [name for name, model in results.models.items() if model.runs > 1]:
        said.append(
            f"Values for {names(repeated)} are means over several runs, whose spread is in the intervals. "
            "Curves, counts and results by class are those of the first run."
        )
    return said


def definitions(board: Leaderboard, results: Results) -> Section:
    rows = [[words(metric_label(board, key)), words(board.metrics[key].meaning)] for key in shown_metrics(board)]
    delong = ", which for AUROC is DeLong’s method" if results.data.positive is not None else ""
    test = "a paired t-test over the folds" if results.data.folds else "a paired sign-flip test"
    ranking = board.metrics[board.ranked_by]
    test = "a paired bootstrap" if (ranking.biased or ranking.own) and not results.data.folds else test
    method = (
        f"A {level(board.confidence)} interval says how far a value could move on another test set drawn the same way. "
        f"Its variance comes from each case’s influence on the metric{delong}. Two models are compared by {test}. "
        "The leader wins if it beats every rival. Otherwise a model stays a contender unless another beats it after "
        "Bonferroni’s adjustment for the number of rivals. "
        "Retraining a model adds variation that one run cannot show."
    )
    method += when(
        any("@" in key for key in board.metrics) and results.data.positive is not None,
        " The interval of a point on a curve allows for its threshold being estimated.",
    )
    method += when(
        any(each.own for each in board.metrics.values()), " The author’s own metric gets its variance from a bootstrap."
    )
    blocks: list[Block] = [TableBlock([], rows, style="prose")] if rows else []
    return Section("Definitions", [*blocks, " ".join([method, *sampling(results)])])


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
