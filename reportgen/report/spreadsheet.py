"""metrics.csv: one row for each model and metric."""

import csv
import io
from collections.abc import Callable, Iterable

from reportgen.results import Results
from reportgen.signatures import CSV_HEADER, CSV_SETS
from reportgen.wording import printable


def _as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = printable(name)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def metric_rows(
    results: Results, models: Iterable[str], text: Callable[[str], str] = str
) -> tuple[tuple[str, ...], list[tuple[object, ...]]]:
    """The header and the rows. With several test sets, a last column names each, and is empty for the mean."""
    sets = [(None, results), *((text(name), own) for name, own in results.datasets.items())]
    header, models = (*CSV_HEADER, CSV_SETS) if results.datasets else CSV_HEADER, list(models)
    return header, [
        (text(model), text(key), each.value, each.se, each.low, each.high, each.undefined, name)[: len(header)]
        for name, own in sets
        for model in models
        for key, each in own.models[model].metrics.items()
    ]


def render_csv(results: Results) -> str:
    text, (header, rows) = io.StringIO(), metric_rows(results, results.models, _as_text)
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()
