"""Fitting a drawn chart, with its title, labels and legend, to an exact width. Lengths are in inches."""

import textwrap
from collections.abc import Sequence
from typing import cast

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox, ScaledTranslation

from reportgen.wording import printable

_EDGE, _GAP = 0.03, 0.05
_HANDLE = 0.4
"""The room that a legend needs before an entry's text."""
_MOST_COLUMNS = 5
_FEWEST_CHARACTERS = 4


def extent(artist: Artist) -> Bbox:
    return artist.get_window_extent().transformed(cast(Figure, artist.figure).dpi_scale_trans.inverted())


def wrap(text: Text, words: str, room: float) -> str:
    """Sets the words on as few lines as keep them within the room, and gives those."""
    lines = [printable(line).replace("\u2068", "").replace("\u2069", "") for line in words.split("\n")]
    characters = max(*map(len, lines), 1)
    while True:
        text.set_text("\n".join(textwrap.fill(line, characters) for line in lines))
        length = extent(text).height if text.get_rotation() == 90 else extent(text).width
        if length <= room or characters <= _FEWEST_CHARACTERS:
            return text.get_text()
        characters = max(min(characters - 1, int(characters * room / length) + 1), _FEWEST_CHARACTERS)


def wrapped(axes: Axes, names: Sequence[str], room: float) -> list[str]:
    """As they fit in the room when they label ticks."""
    probe = axes.text(0, 0, "", fontsize=7)
    fitted = [wrap(probe, name, room) for name in names]
    probe.remove()
    return fitted


def fit(axes: Axes, title: str = "", entries: Sequence[tuple[Artist, str]] = (), shape: float | None = None) -> Figure:
    """The figure keeps its width, and grows to hold the title above the axes and the legend below.

    The axes keep their height, or else `shape` is their height over their width.
    """
    figure = cast(Figure, axes.figure)
    width, height = float(figure.get_figwidth()), extent(axes).height
    labels = axes.get_xlabel(), axes.get_ylabel()
    # Labels wrap to the axes, which narrow to make room for the labels.
    for _ in range(2):
        _place_labels(axes, title, *labels)
        inner, outer = extent(axes), _with_labels(axes)
        left, right = inner.x0 - outer.x0 + _EDGE, outer.x1 - inner.x1 + _EDGE
        across = width - left - right
        height = shape * across if shape else height
        _place(axes, left, inner.y0 - outer.y0 + _EDGE, across, height, outer.y1 - inner.y1 + _EDGE)
    _thin_ticks(axes)
    _place_labels(axes, title, *labels)
    inner, outer = extent(axes), _with_labels(axes)
    below = inner.y0 - outer.y0 + _EDGE + (_legend(axes, entries, width) + _GAP if entries else 0)
    _place(axes, inner.x0, below, inner.width, inner.height, outer.y1 - inner.y1 + _EDGE)
    return figure


def _place(axes: Axes, left: float, below: float, across: float, up: float, above: float) -> None:
    figure = cast(Figure, axes.figure)
    width, height = figure.get_figwidth(), below + up + above
    figure.set_size_inches(width, height)
    axes.set_position((left / width, below / height, across / width, up / height))


def _tick_labels(axes: Axes) -> tuple[list[Text], list[Text]]:
    return (axes.get_xticklabels(), axes.get_yticklabels()) if axes.axison else ([], [])


def _with_labels(axes: Axes) -> Bbox:
    across, up = _tick_labels(axes)
    texts = [*across, *up, axes.title, axes.xaxis.label, axes.yaxis.label]
    texts += [label for bar in axes.child_axes for label in bar.get_yticklabels()]
    # A mark at the edge hangs over it.
    return Bbox.union([extent(axes).padded(_GAP * axes.axison), *(extent(text) for text in texts if text.get_text())])


def _place_labels(axes: Axes, title: str, x_label: str, y_label: str) -> None:
    """Each lies just beyond the ticks, wherever the axes are then moved to."""
    inner, (across, up) = extent(axes), _tick_labels(axes)
    scale = cast(Figure, axes.figure).dpi_scale_trans
    down = min([inner.y0, *(extent(label).y0 for label in across)]) - inner.y0 - _GAP
    left = min([inner.x0, *(extent(label).x0 for label in up)]) - inner.x0 - _GAP
    axes.xaxis.set_label_coords(0.5, 0, axes.transAxes + ScaledTranslation(0, down, scale))
    axes.yaxis.set_label_coords(0, 0.5, axes.transAxes + ScaledTranslation(left, 0, scale))
    wrap(axes.set_title("", fontsize=8, y=1, pad=4), title, inner.width)
    wrap(axes.xaxis.label, x_label, inner.width)
    wrap(axes.yaxis.label, y_label, max(inner.height, 0.9))


def _thin_ticks(axes: Axes) -> None:
    """Upright labels that would touch give way, counted from the last."""
    labels = [label for label in _tick_labels(axes)[0] if not label.get_rotation()]
    boxes = [extent(label).padded(_GAP / 2) for label in labels]
    steps = range(1, len(labels) + 1)
    step = next((n for n in steps if not any(a.overlaps(b) for a, b in zip(boxes, boxes[n:], strict=False))), 1)
    if step > 1:
        kept = slice((len(labels) - 1) % step, None, step)
        axes.set_xticks(axes.get_xticks()[kept], [label.get_text() for label in labels[kept]])


def _legend(axes: Axes, entries: Sequence[tuple[Artist, str]], width: float) -> float:
    """At the foot of the figure, in as few rows as fit. Gives its height."""
    scale = cast(Figure, axes.figure).dpi_scale_trans
    names = wrapped(axes, [name for _, name in entries], width - 2 * _EDGE - _HANDLE)
    for columns in range(min(len(entries), _MOST_COLUMNS), 0, -1):
        legend = axes.legend(
            [handle for handle, _ in entries],
            ["-"] * len(entries),
            loc="lower center",
            bbox_to_anchor=(width / 2, _EDGE),
            bbox_transform=scale,
            ncols=columns,
            fontsize=7,
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            handlelength=2.4,
            handletextpad=0.5,
            columnspacing=1.2,
            labelspacing=0.35,
        )
        # Set afterwards, since matplotlib hides an entry that starts with an underscore.
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set_text(name)
        if extent(legend).width <= width - 2 * _EDGE:
            break
    return extent(legend).height
