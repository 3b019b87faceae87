"""The report's figures as SVG, in as few elements as will do, since WeasyPrint pays for each one."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from xml.etree.ElementTree import Element, fromstring, tostring

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reportgen.content import Chart
from reportgen.report.figures.draw import draw, house_style
from reportgen.report.figures.style import INCHES, Pen

_NAMESPACE = "http://www.w3.org/2000/svg"


def as_svgs(charts: Iterable[Chart], pens: Mapping[str, Pen]) -> dict[str, str]:
    """By name. Making axes and their ticks takes longer than drawing on them, so the charts take turns on one."""
    svgs = {}
    with house_style():
        shared = _new_axes()
        for chart in charts:
            axes = _new_axes() if chart.picture else _wiped(shared)
            figure = axes.get_figure(root=True)
            assert figure is not None
            figure.set_size_inches(INCHES[chart.size])
            draw(chart, pens, axes)
            text = io.StringIO()
            figure.savefig(text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
            svgs[chart.name] = _compact(text.getvalue())
    return svgs


def _new_axes() -> Axes:
    return Figure(frameon=False).add_axes((0, 0, 1, 1), facecolor="none")


def _wiped(axes: Axes) -> Axes:
    for artist in [*axes.lines, *axes.collections, *axes.texts]:
        artist.remove()
    axes.relim()
    axes.autoscale()
    return axes


def _compact(svg: str) -> str:
    svg = svg[svg.index("<svg") :].replace(f' xmlns="{_NAMESPACE}"', "").replace("xlink:href", "href")
    root = fromstring(re.sub(r' transform="rotate\(-?0 [^"]*"', "", svg))
    elements = list(_drawn(root))
    texts = [each for each in elements if each.tag == "text"]
    shapes = _joined(each for each in elements if each.tag != "text")
    page = Element("svg", root.attrib | {"xmlns": _NAMESPACE, "stroke-linejoin": "round"})
    for text in texts:
        page.set("font-family", text.attrib.pop("font-family"))
    for clip, run in groupby(shapes, lambda each: each.attrib.pop("clip-path", None)):
        if clip:
            page.append(group := Element("g", {"clip-path": clip}))
        (group if clip else page).extend(list(run))
    page.extend(texts)
    return tostring(page, "unicode")


def _drawn(parent: Element) -> Iterator[Element]:
    """Without groups that only carry a name, and with styles as attributes, which need no CSS parser."""
    for element in list(parent):
        if element.tag == "g" and set(element.attrib) <= {"id"}:
            yield from _drawn(element)
        elif element.tag != "style" and element.get("style") != "fill: none":
            _tidy(element)
            element[:] = list(_drawn(element))
            if element.tag != "defs" or len(element):
                yield element


def _tidy(element: Element) -> None:
    element.text, element.tail = element.text if element.tag == "text" else None, None
    if element.tag != "image":  # Its style keeps the pixels sharp, which no attribute says in every browser.
        element.attrib |= dict(re.findall(r"([\w-]+): ([^;]+)", element.attrib.pop("style", "")))
    for key in element.attrib.keys() & {"d", "x", "y"}:
        # A hundredth of a point is finer than any printer, and a line's further points need no letter.
        numbers = re.sub(r"(\.\d\d)\d+", r"\1", " ".join(element.attrib[key].split()))
        element.set(key, re.sub(r"(?: L [-\d.]+ [-\d.]+){2,}", lambda run: " L" + run[0].replace(" L", ""), numbers))


def _joined(elements: Iterable[Element]) -> Iterator[Element]:
    """Neighbouring lines of one style, such as the grid's, as one path."""

    def style(element: Element) -> object:
        is_line = element.tag == "path" and element.get("fill") == "none" and "d" in element.attrib
        return element.attrib | {"d": ""} if is_line else element

    for _, (first, *others) in groupby(elements, style):
        if others:
            first.set("d", " ".join(each.attrib["d"] for each in (first, *others)))
        yield first
