"""Facts about each model, from the config and from the `about` table."""

from collections.abc import Collection

import numpy as np

from reportgen.arrays import Floats
from reportgen.config.authoring import MAX_FACTS, Fact, fact, is_blank
from reportgen.config.job import Job
from reportgen.config.schema import File
from reportgen.errors import blaming_no_file_for_memory, suggest
from reportgen.inputs.columns.labels import spelling
from reportgen.inputs.columns.numbers import numbers_or_gaps
from reportgen.inputs.formats.files import read_table
from reportgen.inputs.table import Table, as_text, plain
from reportgen.wording import printable, quoted

_MOST_ROWS = 100_000
NAME_COLUMNS = ("model", "name", "model_name", "method", "trial", "run")

Facts = dict[str, Fact]


def own_facts(job: Job) -> dict[str, Facts]:
    """Those under `models`, at the top level or in any test set."""
    entries = [entry for each in (*job.sets.values(), job) for entry in each.config.models.items()]
    return {name: model.about for name, model in entries if model.about is not None}


def read_facts(job: Job, models: Collection[str]) -> dict[str, Facts]:
    """Each model's own win over the table's."""
    about, own = job.config.about, own_facts(job)
    if isinstance(about, File):
        encoding, sheet = about.encoding or job.config.encoding, about.sheet or job.config.sheet
        known = frozenset([*NAME_COLUMNS, *map(plain, filter(None, [about.columns.model, job.config.prefer]))])
        with blaming_no_file_for_memory():
            path = job.locate(about.path)
            table = read_table(printable(about.path), path, encoding=encoding, sheet=sheet, known=known, numbered=False)
            about = facts_in(table, models, about.columns.model)
    rows = about or {}
    # A sweep's table may list trials that failed, or leave out the baseline. Both at once look like a misspelling.
    strays = [name for name in rows if name not in models]
    for name in (name for name in models if strays and name not in rows and name not in own):
        raise job.error(
            "about",
            f"`about` has no row for the model {quoted(name)}, and has rows for others that are not compared. "
            f"{suggest(name, strays)} Rename that row, or add one, which may be blank.",
        )
    return {name: rows.get(name, {}) | own.get(name, {}) for name in models}


def facts_in(table: Table, models: Collection[str], column: str | None = None) -> dict[str, Facts]:
    """By row. Those of other models are left empty. `column` holds the models' names."""
    if not any(table.names):
        raise table.error("it has no header. Name its columns, such as model and size_mb.")
    if table.rows > _MOST_ROWS or len(table.names) > MAX_FACTS + 2:
        raise table.error(
            f"it has {table.rows:,} rows and {len(table.names):,} columns. The limits are {_MOST_ROWS:,} rows, one a "
            f"model, and {MAX_FACTS} facts. Keep those that the report is to show."
        )
    spelt = {spelling(name): name for name in models} | {name: name for name in models}
    cells = [as_text(table.column(at)) for at in range(len(table.names))]
    names = [[spelt.get(cell) or spelt.get(spelling(cell), cell) for cell in own] for own in cells]
    key = _name_column(table, names, models, column)
    places: dict[str, int] = {}
    for row, name in enumerate(names[key]):
        if name in models and places.setdefault(name, row) != row:
            raise table.error(f"{quoted(name)} has a second row. Keep one for each model.", row)
    found: dict[str, Facts] = {name: {} for name in names[key] if name.strip()}
    for at, title in enumerate(table.names):
        if at == key or not title or table.is_index(at):
            continue
        if table.names.count(title) > 1:
            raise table.error(f"two columns are called {quoted(title)}. Rename one.")
        numbers = numbers_or_gaps(table, at)
        for name, row in places.items():
            if not is_blank(cells[at][row]):
                found[name][title] = _value(table, at, row, cells[at][row], numbers)
    return found


def _name_column(table: Table, names: list[list[str]], models: Collection[str], column: str | None) -> int:
    """The one that names the most models. Where models are numbered, several may."""
    if column is not None and plain(column) not in table.plain_names:
        raise table.error(f"there is no column {quoted(column)}. {suggest(column, filter(None, table.names))}")
    candidates = [at for at, name in enumerate(table.plain_names) if column is None or name == plain(column)]
    matched = {at: len(set(names[at]).intersection(models)) for at in candidates}
    best = [at for at in candidates if matched[at] == max(matched.values())]
    if not matched[best[0]]:
        raise table.error(
            f"no column holds the models’ names, such as {quoted(next(iter(models)))}. Give it a row for each model, "
            f"with the name as the report shows it. {table.overview()}"
        )
    best = [at for at in best if table.plain_names[at] in NAME_COLUMNS] or best
    if other := next((at for at in best if names[at] != names[best[0]]), None):
        raise table.error(
            f"both {table.title(best[0])} and {table.title(other)} could hold the models’ names. Call the one that "
            "does `model`."
        )
    return best[0]


def _value(table: Table, at: int, row: int, cell: str, numbers: Floats | None) -> Fact:
    """A column that is not all numbers may still hold some, as a depth of 4, 8 or "unlimited" does."""
    if numbers is not None and not np.isnan(numbers[row]) and not cell.isdigit():
        return fact(numbers[row])
    try:
        value = fact(cell)
    except ValueError as error:
        raise table.error(f"in {table.title(at)}, {error}", row) from None
    # Where commas are decimal, 1.200 may be twelve hundred, and only a whole column of numbers can tell.
    return cell if table.decimal_commas and "." in cell else value
