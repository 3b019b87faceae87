"""A report as its reader sees it: the page's tables, the numbers as rounded, and the figures' lines and marks."""

import json
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bs4 import BeautifulSoup
from matplotlib.colors import to_hex
from pypdf import PdfReader
from scipy.integrate import trapezoid

from reportgen.report.figure_files import file_stem

_NUMBER = re.compile(r"[+−]?\d+(?:,\d{3})*(?:\.\d+)?%?")
_KEYS = {
    "aupr (negatives)": "aupr_negative",
    "exact match": "accuracy",
    "r²": "r2",
    "largest error": "max_error",
    "au-pro": "aupro",
    "score": "mean",
    "recall at 90% specificity": "recall@specificity=0.9",
    "lr+": "lr_positive",
}


class Shown:
    """A printed number. It equals any value that rounds to it."""

    def __init__(self, text):
        self.text, unit = text, 0.01 if text.endswith("%") else 1
        digits = text.rstrip("%").replace(",", "").replace("−", "-")
        self.value, self.step = unit * float(digits), unit * 10.0 ** -len(digits.partition(".")[2])

    def __eq__(self, value):
        return value is not None and bool(abs(self.value - value) <= 0.500001 * self.step)

    def __repr__(self):
        return self.text


def numbers(text):
    return [Shown(each) for each in _NUMBER.findall(text)]


def text_of(element):
    return " ".join(element.get_text().split())


def key_of(label):
    """The metric that a heading names."""
    name = label.strip(" \u00a0↑↓").lower().removeprefix("mean ")
    return _KEYS.get(name, name.replace(" ", "_"))


class Cell:
    def __init__(self, element):
        self.element, self.text = element, text_of(element)
        self.bold = "strong" in element.get("class", [])
        self.numbers = numbers(self.text)


class Table:
    def __init__(self, element):
        self.element = element
        self.header = [text_of(each) for each in element.select("th")]
        self.rows = [[Cell(each) for each in row.select("td")] for row in element.select("tbody tr")]
        self.title = " ".join(map(text_of, element.select("h3, .subject")))
        self.caption = " ".join(map(text_of, element.select(".caption")))
        self.names = [row[0].text.removesuffix(" contender") for row in self.rows]
        self.contenders = [name for name, row in zip(self.names, self.rows, strict=True) if name != row[0].text]

    def __getitem__(self, name):
        """A row by its first cell, as heading to cell."""
        return dict(zip(self.header[1:], self.rows[self.names.index(name)][1:], strict=True))


class Bars:
    """A chart of intervals, read against its own axes."""

    def __init__(self, element):
        self.title, self.caption = text_of(element.h3), " ".join(map(text_of, element.select(".caption")))
        self.models = {f"p{key['data-switch']}": text_of(key) for key in element.select(".legend span")}
        self.axes = {
            text_of(each.p): numbers(" ".join(map(text_of, each.select("small"))).replace("-", "−"))
            for each in element.select("th[colspan]")
        }
        self.rows = {text_of(row.bdi): row for row in element.select("tbody tr")}

    def figures(self, name, label):
        cell = self.rows[name].select(".figures")[list(self.axes).index(label)]
        return [Cell(each) for each in cell.select("p")]

    def drawn(self, name, label):
        """By model: where its dot is, where its bar starts and ends, and whether the dot is filled."""
        svg, (low, *_, high) = self.rows[name].select("svg")[list(self.axes).index(label)], self.axes[label]
        grid = [float(x) for x in re.findall(r"M([\d.]+)", svg.path["d"])]
        found = {}
        for dot in svg.select("circle"):
            pen, *hollow = dot["class"]
            ends = re.findall(r"[MH]([\d.]+)", svg.find("path", class_=pen)["d"])
            places = np.interp(np.array([dot["cx"], *ends], float), [grid[0], grid[-1]], [low.value, high.value])
            found[self.models[pen]] = *places, not hollow
        return found


class Page:
    def __init__(self, html):
        for name, light in re.findall(r"(--pen-\d+): light-dark\((#\w+)", html):
            html = html.replace(f"var({name})", light)
        self.soup = BeautifulSoup(html, "html.parser")
        self.sections = {text_of(each.h2): each for each in self.soup.select("section")}

    def text(self, selector):
        return " ".join(map(text_of, self.soup.select(selector)))

    def tables(self, section):
        return [Table(each) for each in self.sections[section].select("div.table")]

    def bars(self, section):
        return [Bars(each) for each in self.sections[section].select("div.intervals")]

    def dials(self):
        """The explorer's stops, in the order of the models."""
        return [json.loads(each["data-stops"]) for each in self.soup.find_all(attrs={"data-stops": True})]

    def table(self, section, title=""):
        return next(table for table in self.tables(section) if table.title.startswith(title))


class Plot:
    """A matplotlib figure, whose lines and marks are found through its legend."""

    def __init__(self, figure):
        (self.axes,) = figure.axes
        self.labels, self.title = (self.axes.get_xlabel(), self.axes.get_ylabel()), self.axes.get_title()
        legend = self.axes.get_legend()
        entries = zip(legend.get_texts(), legend.legend_handles, strict=True) if legend else []
        self.legend = {text.get_text(): handle for text, handle in entries}

    def entry(self, name):
        return next(text for text in self.legend if text == name or text.startswith(f"{name} "))

    def colour(self, name):
        return to_hex(self.legend[self.entry(name)].get_color())

    def _drawn(self, name):
        return [line for line in self.axes.lines if to_hex(line.get_color()) == self.colour(name)]

    def line(self, name):
        """Error bars, which are lines with gaps, are left out."""
        lines = [line for line in self._drawn(name) if line.get_linestyle() != "None"]
        (line,) = [line for line in lines if np.isfinite(line.get_xydata()).all()]
        return line

    def points(self, name):
        return self.line(name).get_xydata()

    def area(self, name):
        """Under the line as it is drawn, steps included."""
        x, y = self.line(name).get_path().vertices.T
        return trapezoid(y, x)

    def dots(self, name):
        """Its marks of every kind."""
        return np.vstack([line.get_xydata() for line in self._drawn(name) if line.get_linestyle() == "None"])

    def bands(self, name):
        return [patch for patch in self.axes.patches if to_hex(patch.get_facecolor()) == self.colour(name)]

    def marks(self, name, kind):
        marker = self.legend[kind].get_marker()
        return [
            point for line in self._drawn(name) if line.get_marker() == marker for point in line.get_xydata().tolist()
        ]

    @property
    def guides(self):
        """The ends of each straight line, as x0, y0, x1, y1."""
        return [line.get_xydata().ravel().tolist() for line in self.axes.lines if len(line.get_xdata()) == 2]


class Svg:
    """A figure in the page, read against its own tick labels."""

    def __init__(self, figure):
        self.figure, self.labels = figure, tuple(text_of(figure.select_one(f".{axis}-label")) for axis in "xy")
        self.colours = {text_of(key): key.path.get("stroke") for key in figure.select(".legend span")}

    def _values(self, axis, thousandths):
        ticks = self.figure.select(f".{axis}-ticks text")
        places, values = [10 * float(each[axis][:-1]) for each in ticks], [Shown(each.text).value for each in ticks]
        return np.polyval(np.polyfit(places, values, 1), thousandths)

    def points(self, entry):
        (path,) = self.figure.select(f'g[color="{self.colours[entry]}"] .line')
        x, y = np.array(re.findall(r"-?\d+", path["d"]), float).reshape(-1, 2).cumsum(axis=0).T
        return self._values("x", x), self._values("y", y)

    def readings(self, model):
        """The x, y and threshold of each point that answers to a pointer."""
        (line,) = self.figure.select(f'g[data-name="{model}"]')
        return [np.array(line[f"data-{key}"].split(), float) for key in ("x", "y", "thresholds")]


@dataclass
class Outputs:
    """A run's files."""

    report: object
    folder: object

    def read(self, name):
        return (self.folder / name).read_text("utf-8")

    @cached_property
    def page(self):
        return Page(self.read("report.html"))

    @cached_property
    def results(self):
        return json.loads(self.read("results.json"))

    @cached_property
    def pdf(self):
        """Each page's text."""
        return [page.extract_text() for page in PdfReader(self.folder / "report.pdf").pages]

    def plot(self, name):
        return Plot(self.report.figures[file_stem(name, ())])

    def pair(self, key, a, b):
        """The comparison of a minus b in results.json, whichever way round it is stored."""
        (pair,) = [
            each for each in self.results["comparisons"] if (each["metric"], {each["a"], each["b"]}) == (key, {a, b})
        ]
        return (
            pair
            if pair["a"] == a
            else pair | {"difference": -pair["difference"], "low": -pair["high"], "high": -pair["low"]}
        )


def off_curve(points, x, y):
    """The furthest that any of the points is from one of a curve's own."""
    return np.abs(np.asarray(points)[:, None] - np.column_stack([x, y])).max(axis=2).min(axis=1).max()


def with_t(t, rows=400, seed=0):
    """Differences whose mean is exactly t standard errors above 0."""
    noise = np.random.default_rng(seed).normal(size=rows)
    return (noise - noise.mean()) / noise.std(ddof=1) + t / rows**0.5
