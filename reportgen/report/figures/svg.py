"""The report's figures as SVG, in as few elements as will do.

WeasyPrint pays for each element and each style, so compacting them saves a tenth of a report with many figures, and
half of the HTML's size. It changes how a drawing is written, never what it shows.
"""

import io
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any, ClassVar
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from reportgen.content import Chart
from reportgen.report.figures.draw import draw, house_style
from reportgen.report.figures.style import Pen

_POINTS_PER_INCH = 72


class _Renderer(RendererSVG):
    """It measures a label once, where `savefig` would again for each chart."""

    _extents: ClassVar[dict[tuple[str, int], tuple[float, float, float]]] = {}

    def __init__(self, figure: Figure, text: io.StringIO) -> None:
        width, height = figure.get_size_inches() * _POINTS_PER_INCH
        metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        super().__init__(width, height, text, metadata=metadata)  # type: ignore[no-untyped-call]

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> tuple[float, float, float]:
        if (key := (s, hash(prop))) not in self._extents:
            self._extents[key] = super().get_text_width_height_descent(s, prop, ismath)  # type: ignore[no-untyped-call]
        return self._extents[key]


def as_svgs(charts: Iterable[Chart], pens: Mapping[str, Pen]) -> list[str]:
    """Making axes and their ticks takes longer than drawing on them, so the charts take turns on one."""
    svgs = []
    with house_style():
        shared = _new_axes()
        for chart in charts:
            figure, text = draw(chart, pens, _new_axes() if chart.picture else _wiped(shared)), io.StringIO()
            renderer = _Renderer(figure, text)
            figure.draw(renderer)
            renderer.finalize()  # type: ignore[no-untyped-call]
            svgs.append(_compact(fromstring(text.getvalue())))
    return svgs


def _new_axes() -> Axes:
    return Figure(dpi=_POINTS_PER_INCH, frameon=False).add_axes((0, 0, 1, 1), facecolor="none")


def _wiped(axes: Axes) -> Axes:
    for artist in [*axes.lines, *axes.patches, *axes.collections, *axes.texts]:
        artist.remove()
    axes.relim()
    axes.autoscale()
    return axes


def _compact(root: Element) -> str:
    page = Element("svg", root.attrib | {"xmlns": "http://www.w3.org/2000/svg", "stroke-linejoin": "round"})
    for clip, run in groupby(_joined(_drawn(root)), lambda each: each.attrib.pop("clip-path", None)):
        (SubElement(page, "g", {"clip-path": clip}) if clip else page).extend(list(run))
    return tostring(page, "unicode")


def _drawn(parent: Element) -> Iterator[Element]:
    """Without groups that only carry a name, and with styles as attributes, which need no CSS parser."""
    for element in list(parent):
        tag = element.tag = element.tag.rpartition("}")[2]
        attributes = {key.rpartition("}")[2]: value for key, value in element.attrib.items()}
        if tag == "g" and set(attributes) <= {"id"}:
            yield from _drawn(element)
        elif tag != "style" and attributes.get("style") != "fill: none":
            # An image's style keeps its pixels sharp, which no attribute says in every browser.
            styles = attributes.pop("style", "").split("; ") if tag != "image" else []
            attributes |= {key: value for key, _, value in (each.partition(": ") for each in styles) if value}
            if attributes.get("transform", "").startswith("rotate(-0 "):
                del attributes["transform"]
            if "font-size" in attributes:
                attributes["font-size"] = attributes["font-size"].removesuffix("px")
            if "d" in attributes:  # A hundredth of a point is finer than any printer.
                attributes["d"] = " ".join(
                    word[: word.find(".") + 3] if "." in word else word for word in attributes["d"].split()
                )
            element.attrib, element.text, element.tail = attributes, element.text if tag == "text" else None, None
            element[:] = list(_drawn(element))
            yield element


def _joined(elements: Iterable[Element]) -> Iterator[Element]:
    """Neighbouring lines of one style, such as the grid's, as one path. Text is moved to the top."""

    def style(element: Element) -> object:
        is_line = element.tag == "path" and element.get("fill") == "none" and "d" in element.attrib
        return element.attrib | {"d": ""} if is_line else element

    for _, (first, *others) in groupby(sorted(elements, key=lambda each: each.tag == "text"), style):
        if others:
            first.set("d", " ".join(each.attrib["d"] for each in (first, *others)))
        yield first
