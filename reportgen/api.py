"""The Python API."""

import html
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reportgen import pipeline
from reportgen.config.job import load_job, plain_values, valid_formats
from reportgen.errors import InputError
from reportgen.own_metric import Metric
from reportgen.parallel import unwatched
from reportgen.report.failure import errors_posted

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from reportgen.evaluation import Evaluation
    from reportgen.report.render import Outcome
    from reportgen.results import Gate, Results, Verdict

__all__ = ["Metric", "Report", "compare", "run"]

PathLike = str | os.PathLike[str]


class Report:
    """A finished comparison."""

    def __init__(self, evaluation: "Evaluation", files: Iterable[Path] = ()) -> None:
        self._evaluation = evaluation
        self.files = list(files)
        """What `run` wrote."""

    @property
    def results(self) -> "Results":
        """Everything in results.json, as attributes."""
        return self._evaluation.results

    @property
    def verdict(self) -> "Verdict":
        return self.results.verdict

    @property
    def gate(self) -> "Gate | None":
        return self.results.gate

    @property
    def methods(self) -> str:
        """A paragraph on how these results were found, to paste into a paper."""
        from reportgen.sections.methods import methods

        return methods(self._evaluation.board, self.results, self._evaluation.outline)

    @property
    def datasets(self) -> dict[str, "Results"]:
        """Each test set's own results, if there are several."""
        return self.results.datasets

    def to_frame(self, *, intervals: bool = False, datasets: bool = False) -> "pd.DataFrame":
        """One row a model, best first, and one column a metric. With `intervals`, the rows of metrics.csv.

        With `datasets`, there is a row for each test set and model, in place of the means.
        """
        import pandas as pd

        from reportgen.report.spreadsheet import metric_rows

        order = self._evaluation.board.order
        if intervals:
            header, rows = metric_rows(self.results, order)
            return pd.DataFrame(rows, columns=header).astype(dict.fromkeys(["value", "se", "low", "high"], float))

        def frame(results: "Results") -> "pd.DataFrame":
            values = [{key: each.value for key, each in results.models[name].metrics.items()} for name in order]
            return pd.DataFrame(values, pd.Index(order, name="model"), dtype=float)

        if datasets and self.datasets:
            return pd.concat({name: frame(own) for name, own in self.datasets.items()}, names=["dataset"])
        return frame(self.results)

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        """Each figure by name, with its own legend."""
        from reportgen.report.figure_files import figures_of

        return figures_of(self._evaluation)

    def to_html(self) -> str:
        from reportgen.report.html import Html

        return Html(self._evaluation).for_screen()

    def save(self, folder: PathLike, formats: Iterable[str] | str | None = None) -> list[Path]:
        """Write the report to a folder, in place of any that is there."""
        with _reading_arguments():
            chosen = self._evaluation.job.config.formats if formats is None else valid_formats(formats)
            path = Path(folder)
        return _written(pipeline.save(self._evaluation, path, chosen))

    def _repr_html_(self) -> str:
        # A frame of its own keeps the report's styles and the notebook's apart.
        return (
            f'<iframe title="Model comparison" sandbox="allow-scripts" srcdoc="{html.escape(self.to_html())}" '
            'style="width: 100%; height: 52em; border: 1px solid #e1e4e8; background: #fff"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<Report: {self.verdict.text}>"


@contextmanager
def _reading_arguments() -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, AttributeError, KeyError, OverflowError) as error:
        raise InputError(f"an argument is not of a kind that can be used ({error}).") from error


def _written(outcome: "Outcome") -> list[Path]:
    for warning in outcome.warnings:
        warnings.warn(warning, stacklevel=3)
    if outcome.failure:
        raise outcome.failure
    return outcome.written


def run(config: PathLike | Iterable[PathLike], /, *, output: PathLike | None = None, **settings: Any) -> Report:
    """Do as `reportgen run` does, given a config file or prediction files. Keywords are config keys.

    A failed gate raises nothing: read `report.gate.status`.
    """
    with _reading_arguments():
        sources = [os.fspath(source) for source in ([config] if isinstance(config, str | os.PathLike) else config)]
        if isinstance(slices := settings.get("slices"), Mapping):  # None would drop the column, as it does a key.
            settings["slices"] = {name: "auto" if cut is None else cut for name, cut in slices.items()}
        if hasattr(settings.get("about"), "columns"):
            from reportgen.arguments import about_of

            settings["about"] = about_of(settings["about"])
        options, folder = plain_values(settings), None if output is None else Path(output)
    with errors_posted(sources, [], options, folder):
        with _reading_arguments():
            job = load_job(sources, options=options)
        outcome = pipeline.run(job, folder or job.output, unwatched)
    return Report(outcome.evaluation, _written(outcome))


def compare(y_true: Any, models: Mapping[Any, Any], /, **settings: Any) -> Report:
    """Compare models on lists, arrays, Series or DataFrames. Keywords are config keys. No report is written.

    `weight`, `group`, `fold`, `repeat` and `amount` take one value a row, and `slices` a dict or DataFrame of them.
    A pair says how to cut one: `slices={"day": (dates, "month"), "age": (ages, [18, 65])}`.

    >>> report = compare([0, 0, 1, 1], {"a": [0.1, 0.4, 0.35, 0.8], "b": [0.2, 0.3, 0.6, 0.9]})
    >>> report.verdict.leader, report.verdict.winner
    ('b', None)
    >>> report.to_frame()["auroc"].to_dict()
    {'b': 1.0, 'a': 0.75}
    """
    from reportgen.arguments import job_of

    with _reading_arguments():
        job = job_of(y_true, models, settings)
    return Report(pipeline.compare(job))
