"""What a report shows, before it is drawn or laid out. All text here is plain text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from reportgen.arrays import Bools, Floats, Limits

Shape = Literal["circle", "square", "triangle", "diamond", "star", "cross", "dot"]
ChartSize = Literal["full", "wide", "strip", "tall", "half", "low", "third", "quarter"]
Readout = Literal["threshold", "precision", "recall", "fpr", "fbeta", "flagged"]


@dataclass(frozen=True, eq=False)
class Readings:
    """Points on a curve, each with the threshold that gives it."""

    x: Floats
    y: Floats
    thresholds: Floats


@dataclass(frozen=True, eq=False)
class Line:
    """In its model's colour and dash, or grey with no model."""

    x: Floats
    y: Floats
    model: str | None = None
    steps: Literal["pre", "post"] | None = None
    filled: bool = False
    band: tuple[Floats, Floats] | None = None
    """An interval around the line."""
    dotted: bool = False
    """With a dot at each point."""
    readings: Readings | None = None
    """What the reader finds by pointing at it. Without them, its own points."""


@dataclass(frozen=True)
class Mark:
    x: float
    y: float
    model: str | None
    shape: Shape = "circle"
    span: Limits | None = None
    """A vertical interval."""
    threshold: float | None = None
    label: str = ""
    """What the reader is told on pointing at it, where the legend's word for its shape is not enough."""


@dataclass(frozen=True)
class Guide:
    """A pale straight line to judge the others by, such as chance."""

    start: Limits
    end: Limits
    label: str = ""
    along: float = 0.03
    """How far along the line its label starts."""


@dataclass(frozen=True)
class Key:
    """A legend entry: a model's line, a marker's shape, or a filled area."""

    text: str
    model: str | None = None
    shape: Shape | Literal["line", "area"] = "line"


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points, or with `mass[y, x]` the centres of a grid of their density."""

    x: Floats
    y: Floats
    mass: Floats | None = None


@dataclass(frozen=True, eq=False)
class Picture:
    """A map of scores, coloured between two limits, with a mask's outline on it."""

    scores: Floats
    limits: Limits
    mask: Bools


@dataclass(frozen=True, eq=False)
class Chart:
    name: str
    """Unique in a report, and safe as a file name."""
    caption: str
    x_label: str
    y_label: str
    lines: Sequence[Line] = ()
    marks: Sequence[Mark] = ()
    cloud: Cloud | None = None
    picture: Picture | None = None
    guides: Sequence[Guide] = ()
    legend: Sequence[Key] = ()
    x_limits: Limits | None = (0, 1)
    y_limits: Limits | None = (0, 1)
    whole_x: bool = False
    log_x: bool = False
    log_y: bool = False
    """A logarithmic axis needs limits above 0. What lies below them is drawn at the edge."""
    dated: bool = False
    """x is a date's ordinal. Dated charts keep the same margins, so that they line up."""
    size: ChartSize = "half"
    """Its share of the page's width. `wide` and `strip` are the full width too, and `tall` and `low` half of it."""
    model: str | None = None
    """The one model that it is about, named above it."""
    heading: str = ""
    rates: tuple[Readout, Readout] | None = None
    """What x and y are, if the threshold explorer moves a point on it."""
    of_negatives: bool = False
    """Whether those rates take the negatives as the class to find."""
    fuller: "Chart | None" = None
    """The same chart with further models, which a browser shows in its place with those switched off."""


@dataclass(frozen=True)
class Cell:
    text: str = ""
    small: str = ""
    model: str | None = None
    """Shown with that model's line before the text."""
    strong: bool = False
    words: bool = False
    """Text, aligned left, rather than a figure."""
    shaded: bool = False
    heat: float | None = None
    tone: Literal["good", "bad"] | None = None
    order: float | None = None
    """What the cell sorts by."""


@dataclass(frozen=True)
class TableBlock:
    header: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    style: Literal["plain", "dense", "matrix", "prose", "even"] = "plain"
    """An even table has a column of one width for each model."""
    model: str | None = None
    """The one model that it is about, named above it."""
    size: Literal["half", "third", "full"] = "full"
    title: str = ""
    explored: bool = False
    """Whether it is its model's confusion matrix of two classes, which follows the threshold explorer."""
    upright: bool = False
    """Whether the headings are turned on end, to fit narrow columns."""
    summary_rows: int = 0
    """How many of the last rows sum up the others."""

    @property
    def sortable(self) -> bool:
        return bool(self.header) and len(self.rows) > 1 and self.style != "matrix"


@dataclass(frozen=True)
class Whisker:
    model: str
    value: float
    span: Limits | None
    cells: Sequence[Cell]


@dataclass(frozen=True)
class Forest:
    """Differences with their intervals, one row a model."""

    name: str
    caption: str
    label: str
    ends: tuple[str, str]
    """What lying left and right of zero means."""
    header: Sequence[Cell]
    rows: Sequence[Whisker]

    @property
    def limits(self) -> Limits:
        points = [0.0, *(end for row in self.rows for end in (row.value, *(row.span or ())))]
        width = max(points) - min(points) or 1.0
        return min(*points, -0.35 * width) - 0.04 * width, max(*points, 0.35 * width) + 0.04 * width


@dataclass(frozen=True)
class Bar:
    """A model's value and interval, with the figure to print beside them."""

    model: str
    value: float | None
    span: Limits | None
    cell: Cell
    hollow: bool = False


@dataclass(frozen=True)
class BarColumn:
    name: str
    """Of its standalone figure."""
    label: str
    ticks: Sequence[float]
    """The first and the last are its limits. A bar that goes further ends in an arrow."""
    tick_labels: Sequence[str]
    rows: Sequence[Sequence[Bar]]
    line: float | None = None
    """Where to draw a line to judge the bars by."""


@dataclass(frozen=True)
class Intervals:
    """Slices or classes down the side, a column for each metric, and in each cell a bar for each model."""

    title: str
    names: Sequence[Cell]
    columns: Sequence[BarColumn]
    legend: Sequence[Key]
    caption: str = ""
    numbered: bool = True
    """Whether every bar has its figure. Otherwise they are packed close, and only a cell's first has."""


@dataclass(frozen=True)
class Ranks:
    """A critical-difference diagram."""

    name: str
    caption: str
    models: Sequence[tuple[str, float]]
    """With their mean ranks, best first."""
    ticks: Sequence[int]
    """The first and the last are its limits."""
    difference: float
    cliques: Sequence[Limits]
    """The runs of mean ranks that lie within the critical difference."""


@dataclass(frozen=True)
class Folded:
    """Tables that the screen opens on request, and that paper leaves out."""

    title: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Panels:
    """Charts or small tables side by side, under one legend and caption."""

    items: Sequence[Chart | TableBlock]
    caption: str = ""
    legend: Sequence[Key] = ()

    @property
    def mixed(self) -> bool:
        """Whether it is a table with a chart beside it. The table then serves as the legend."""
        return len(set(map(type, self.items))) > 1


@dataclass(frozen=True, eq=False)
class Dial:
    """A model's true and false positives at some thresholds, from the strictest. The last flags every row."""

    model: str
    thresholds: Floats
    tp: Floats
    fp: Floats
    start: float
    standing: str
    """Why it starts there."""
    lower: bool
    """Whether low scores are flagged."""


@dataclass(frozen=True, eq=False)
class Explorer:
    """Lets the reader try other thresholds. Paper leaves it out."""

    dials: Sequence[Dial]
    shared: Floats
    """The thresholds at which all the models can be set together."""
    beta: float
    remark: str
    """How its counts differ from plain ones."""


Block = str | TableBlock | Forest | Intervals | Ranks | Panels | Folded | Explorer


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Balance:
    shares: Sequence[float]
    """The parts of a bar, the first of them stressed."""
    text: str


@dataclass(frozen=True)
class Footnotes:
    """What a reader must know of the metrics, such as the threshold."""

    brief: str = ""
    """Under the leaderboard."""
    full: str = ""
    """For the methods paragraph."""


@dataclass(frozen=True)
class Outline:
    """A task's part of the report."""

    overview: Section = Section("", ())
    """The figures on page one."""
    sections: Sequence[Section] = ()
    facts: Sequence[str] = ()
    balance: Balance | None = None
    footnotes: Footnotes = Footnotes()
    """Filled in from `Task.footnotes`."""
