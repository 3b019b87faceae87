"""A page as templates get it: text, numbers, lists and namespaces. An array's methods would let them run any code."""

from collections.abc import Collection, Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np
from markupsafe import Markup

from reportgen.content import Chart, Dial, Explorer, Key, Panels
from reportgen.wording import named, when

_WEIGHT_DIGITS = 9


class ForPaper:
    """Each chart is an image, and is noted in `images` to be drawn later."""

    def __init__(self) -> None:
        self.images: dict[str, Chart] = {}

    def plain(self, value: Any) -> Any:
        if value is None or type(value) in (str, Markup, int, float, bool):
            return value
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, list | tuple):
            return [self.plain(each) for each in value]
        fields = {name: self.plain(each) for name, each in self._fields(value).items()}
        return SimpleNamespace(kind=type(value).__name__, **fields)

    def _fields(self, value: Any) -> dict[str, Any]:
        if isinstance(value, Chart):
            fields = {name: getattr(value, name) for name in ("caption", "legend", "size", "model", "heading")}
            return fields | {"alt": _alt_text(value)} | self._drawing(value)
        if isinstance(value, Explorer):
            return {"dials": []}
        names = [*vars(value), *(name for name, each in vars(type(value)).items() if isinstance(each, property))]
        return {name: getattr(value, name) for name in names} | ({"others": []} if isinstance(value, Panels) else {})

    def _drawing(self, chart: Chart) -> dict[str, Any]:
        self.images[chart.name] = chart
        return {"src": f"figure:{chart.name}", "plot": None}


class ForScreen(ForPaper):
    """Only pictures are images. The models that wait to be switched on are noted in `others`."""

    def __init__(self, drawn: Collection[str]) -> None:
        super().__init__()
        self._drawn = drawn
        self.others: dict[str, None] = {}

    def _fields(self, value: Any) -> dict[str, Any]:
        if isinstance(value, Panels):
            return super()._fields(value) | self._legend(value)
        if isinstance(value, Explorer):
            return vars(value) | {"shared": value.shared.tolist()}
        if isinstance(value, Dial):
            tp, fp = ([_rounded(count) for count in counts.tolist()] for counts in (value.tp, value.fp))
            return vars(value) | {"thresholds": value.thresholds.tolist(), "tp": tp, "fp": fp}
        return super()._fields(value)

    def _drawing(self, chart: Chart) -> dict[str, Any]:
        from reportgen.report.figures.plot import plot_of

        if chart.picture:
            return super()._drawing(chart)
        whole, others = chart.fuller or chart, _others(chart)
        # What paper draws in grey is grey here too.
        coloured = [*self._drawn, *others]
        rates = {"rates": whole.rates, "of_negatives": whole.of_negatives}
        return {"plot": plot_of(whole), "others": others, "coloured": coloured, **rates}

    def _legend(self, panels: Panels) -> dict[str, Any]:
        """Every model's line has a key to switch it by, though a crowded page one has none on paper."""
        charts = [item for item in panels.items if isinstance(item, Chart) and not item.model]
        keyed = {key.model for keys in (panels.legend, *(chart.legend for chart in charts)) for key in keys}
        lacking = _distinct(line.model for chart in charts for line in chart.lines if line.model not in keyed)
        others = _distinct(model for chart in charts for model in _others(chart))
        self.others |= dict.fromkeys(others)
        if panels.mixed and not panels.legend:
            return {}
        return {
            "legend": [*(Key(model, model) for model in lacking if model in self._drawn), *panels.legend],
            "others": [Key(model, model) for model in others],
        }


def _rounded(count: float) -> float:
    return int(count) if count.is_integer() else float(f"{count:.{_WEIGHT_DIGITS}g}")


def _distinct(models: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, models)))


def _models(chart: Chart) -> list[str]:
    return _distinct([chart.model, *(line.model for line in chart.lines), *(mark.model for mark in chart.marks)])


def _others(chart: Chart) -> list[str]:
    own = _models(chart)
    return [model for model in _models(chart.fuller or chart) if model not in own]


def _alt_text(chart: Chart) -> str:
    if chart.picture:
        return f"The anomaly map of {named(chart.model or '')}, with the defect outlined. {chart.caption}"
    models = ", ".join(map(named, _models(chart)))
    across = "the date" if chart.dated else chart.x_label[:1].lower() + chart.x_label[1:]
    subject = f"{chart.y_label} against {across}{when(models, f' for {models}')}"
    return f"{subject}{when(chart.heading, f', {named(chart.heading)}')}. {chart.caption}".strip()
