"""The curves of anomaly maps, and a few of the maps themselves."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.content import Chart, Guide, Line, Panels, Picture, Section
from reportgen.kernels.confusion import Confusion
from reportgen.kernels.curves import roc
from reportgen.kernels.stops import Stops
from reportgen.sections.curves import pr_chart, read_at, roc_chart, with_areas
from reportgen.tasks.segmentation.metrics import STOPS, SegmentationCase
from reportgen.tasks.segmentation.pixels import Defects
from reportgen.tasks.segmentation.read import ImageSet
from reportgen.wording import named, number, when

_IMAGES_SHOWN = 4
_MODELS_SHOWN = 4
_PICTURE_SIDE = 128

Cases = Mapping[str, SegmentationCase]


def curves(board: Leaderboard, cases: Cases, lower: Collection[str], max_fpr: float) -> list[Section]:
    """Page one's, and the ROC curves. `lower` are the models whose low scores mean a defect."""
    return [_overview(board, cases, lower, max_fpr), _roc_curves(board, cases, lower)]


def _overview(board: Leaderboard, cases: Cases, lower: Collection[str], max_fpr: float) -> Section:
    pro = Chart(
        "pro",
        "Per-region overlap. Higher is better.",
        "False positive rate",
        "Mean overlap of a region",
        [Line(case.pro.x, case.pro.y, name) for name, case in cases.items()],
        guides=[Guide((0, 0), (max_fpr, max_fpr), "chance", 0.7)],
        x_limits=(0, max_fpr),
    )
    pr = pr_chart(
        {name: case.precision_recall for name, case in cases.items()}, next(iter(cases.values())).defect_share
    )
    pr = replace(pr, caption="Pixel precision–recall. Up and to the right is better.")
    pro = read_at(pro, {name: case.pro_stops for name, case in cases.items()}, lower, Confusion.fpr, Confusion.recall)
    pr = read_at(pr, _pixel_stops(cases), lower, Confusion.recall, Confusion.precision)
    return Section("Curves", [Panels([with_areas(pro, board, "aupro"), with_areas(pr, board, "pixel_aupr")])])


def _pixel_stops(cases: Cases) -> dict[str, Stops]:
    return {name: case.pixel_stops for name, case in cases.items()}


def _roc_curves(board: Leaderboard, cases: Cases, lower: Collection[str]) -> Section:
    by_pixel = roc_chart({name: case.roc for name, case in cases.items()})
    by_pixel = read_at(by_pixel, _pixel_stops(cases), lower, Confusion.fpr, Confusion.recall)
    charts = [with_areas(replace(by_pixel, caption="By pixel. Up and to the left is better."), board, "pixel_auroc")]
    if scored := [name for name in cases if name in board.values("image_auroc")]:
        by_image = roc_chart({name: roc(cases[name].images.tally).thinned() for name in scored}, "image-roc")
        stops = {name: Stops.of(cases[name].images.tally, STOPS, cases[name].images.ranking) for name in scored}
        by_image = read_at(by_image, stops, lower, Confusion.fpr, Confusion.recall)
        charts.append(with_areas(replace(by_image, caption="By image, from each map’s maximum."), board, "image_auroc"))
    return Section("ROC curves", [Panels(charts)])


def example_maps(
    cases: Cases, defects: Defects, images: ImageSet, map_of: Callable[[str, int], Floats], *, show_ids: bool
) -> Section:
    """The images on which the models differ most or, with one model, those that it does worst on."""
    models, regions = list(islice(cases, _MODELS_SHOWN)), defects.by_image(np.ones(len(defects.region_images)))
    areas = np.stack([defects.by_image(cases[model].region_areas) / regions.clip(min=1) for model in models])
    interest = np.where(regions, np.ptp(areas, axis=0) if len(models) > 1 else 1 - areas[0], -1)
    shown = [image for image in np.argsort(-interest, kind="stable")[:_IMAGES_SHOWN].tolist() if regions[image]]
    rows: list[list[Chart]] = [[] for _ in shown]
    masks = [_shrunk(np.asarray(images.mask(image))) for image in shown]
    for column, model in enumerate(models):
        maps = [map_of(model, image) for image in shown]
        limits = min(float(np.median(each)) for each in maps), max(float(each.max()) for each in maps)
        for place, (image, scores) in enumerate(zip(shown, maps, strict=True)):
            title = named(images.keys[image]) if show_ids else f"Image {image + 1:,}"
            caption = f"{title}: AU-PRO {number(areas[column, image], 2)}"
            name, picture = f"map-{place + 1}-{column + 1}", Picture(_shrunk(scores), limits, masks[place])
            rows[place].append(Chart(name, caption, "", "", picture=picture, size="quarter", model=model))
    caption = "Brighter is more anomalous, on one scale for each model. The white line is the true defect’s outline."
    if len(models) > 2:
        blocks = [Panels(charts, when(charts is rows[-1], caption)) for charts in rows]
    else:
        blocks = [Panels([chart for charts in rows for chart in charts], caption)]
    return Section("Where the models differ most" if len(models) > 1 else "The hardest images", blocks)


def _shrunk(pixels: NDArray[Any]) -> NDArray[Any]:
    """Each square's maximum, so that no small defect or false alarm vanishes."""
    rows, columns = (np.arange(0, side, math.ceil(max(pixels.shape) / _PICTURE_SIDE)) for side in pixels.shape)
    return np.maximum.reduceat(np.maximum.reduceat(pixels, rows), columns, axis=1)
