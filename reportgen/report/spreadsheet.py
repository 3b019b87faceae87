"""metrics.csv: one row for each model and metric."""

import csv
import io

from reportgen.report.folder import CSV_HEADER
from reportgen.results import Results
from reportgen.wording import printable


def _as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = printable(name)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def render_csv(results: Results) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(CSV_HEADER)
    for name, model in results.models.items():
        for key, each in model.metrics.items():
            writer.writerow([_as_text(name), key, each.value, each.se, each.low, each.high, each.undefined])
    return text.getvalue()
