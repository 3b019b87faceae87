"""The metrics of anomaly maps against masks. The image is the unit of every variance."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.config.metric_names import MetricName
from reportgen.kernels import areas, curves
from reportgen.kernels.curves import Curve
from reportgen.kernels.stops import Stops
from reportgen.stats.metric import UNIT, Metric, catalogue
from reportgen.stats.sample import Sample, Statistic, Undefined
from reportgen.tasks.binary.metrics import BinaryCase
from reportgen.tasks.segmentation.pixels import PixelTally

DEFAULT_MAX_FPR = 0.3
STOPS = 80


@dataclass(frozen=True, eq=False)
class SegmentationCase:
    """What is left of a model's pixels once they are counted."""

    images: BinaryCase
    """Each map's maximum, against whether the image has a defect."""
    aupro: Statistic
    pixel_auroc: Statistic
    pixel_aupr: Statistic
    region_areas: Floats
    """Each region's own AU-PRO, against the false positive rate of all the images."""
    pro: Curve
    roc: Curve
    precision_recall: Curve
    pro_stops: Stops
    pixel_stops: Stops
    defect_share: float
    at_limits: dict[float, Statistic]
    """AU-PRO up to other false positive rates."""
    common_span: tuple[float, float] | None = None
    """The least and greatest score, if every map has the same."""

    @property
    def sample(self) -> Sample:
        return self.images.sample

    @property
    def size(self) -> float:
        return self.sample.size(self.images.positive)


def measure_pixels(tally: PixelTally, max_fpr: float, limits: Iterable[float]) -> SegmentationCase:
    defects = tally.defects
    pixel_aupr = _pixel_aupr(tally)
    tally = tally.merged()
    aupro, region_areas, pro, pro_stops = _per_region_overlap(tally, max_fpr)
    counts = tally.counts(None)
    return SegmentationCase(
        BinaryCase(defects.per_image > 0, Sample(len(defects.places)), tally.maxima),
        aupro,
        _by_image(tally, *areas.roc_area(counts)),
        pixel_aupr,
        region_areas,
        pro,
        curves.roc(counts).thinned(),
        curves.precision_recall(counts).thinned(),
        pro_stops,
        Stops.of(counts, STOPS),
        counts.positives / (counts.positives + counts.negatives),
        {limit: _per_region_overlap(tally, limit)[0] for limit in limits},
    )


def _by_image(tally: PixelTally, value: float, gradient: Floats) -> Statistic:
    return Statistic(value, tally.image_gradient(gradient, None), basis=tally.defects.per_image.astype(float))


def _pixel_aupr(tally: PixelTally) -> Statistic:
    precision = areas.average_precision(tally.counts(None))
    return _by_image(tally, precision.value, precision.row_gradient())


def _per_region_overlap(tally: PixelTally, max_fpr: float) -> tuple[Statistic, Floats, Curve, Stops]:
    """AU-PRO is a partial ROC area in which a defect pixel weighs one over its region's size."""
    defects = tally.defects
    weights = 1 / defects.region_sizes
    counts = tally.counts(weights)
    area, gradient = areas.partial_roc_area(counts, max_fpr)
    gradient /= max_fpr
    value = min(area / max_fpr, 1.0)
    # The area is a mean over regions, so a region's own value is the mean plus its influence on it.
    region_areas = value + counts.positives * tally.by_region(gradient, weights)
    whole = curves.roc(counts)
    end = int(np.searchsorted(whole.x, max_fpr))
    at_limit = np.interp(max_fpr, whole.x[end - 1 : end + 1], whole.y[end - 1 : end + 1])
    curve = Curve(np.append(whole.x[:end], max_fpr), np.append(whole.y[:end], at_limit)).thinned()
    regions = defects.by_image(np.ones(len(region_areas)))
    statistic = Statistic(value, tally.image_gradient(gradient, weights), basis=regions)
    return statistic, region_areas.clip(0, 1), curve, Stops.of(counts, STOPS)


def _of_images(statistic: Callable[[BinaryCase], Statistic]) -> Callable[[SegmentationCase], Statistic]:
    def measure(case: SegmentationCase) -> Statistic:
        if case.common_span:
            raise Undefined("every map has the same minimum and maximum")
        return replace(statistic(case.images), size=case.images.size)

    return measure


def aupro_up_to(name: MetricName) -> Metric[SegmentationCase] | None:
    if not (name.key.startswith("aupro@fpr=") and (limit := float(name.target))):
        return None
    return replace(
        segmentation_metrics(limit)["aupro"],
        key=name.key,
        term=f"AU-PRO to {name.percent} FPR",
        compute=lambda case: case.at_limits[limit],
        depends_on=("", None),
    )


def segmentation_metrics(max_fpr: float) -> dict[str, Metric[SegmentationCase]]:
    return catalogue(
        Metric(
            "aupro",
            "AU-PRO",
            f"The mean overlap with each defect region, averaged over false positive rates up to {max_fpr:g}. "
            f"Guessing scores {max_fpr / 2:g}.",
            lambda case: case.aupro,
            "higher",
            UNIT,
            depends_on=("max_fpr", DEFAULT_MAX_FPR),
        ),
        Metric(
            "pixel_auroc",
            "pixel AUROC",
            "The chance that a random defect pixel outscores a random normal one.",
            lambda case: case.pixel_auroc,
            "higher",
            UNIT,
        ),
        Metric(
            "pixel_aupr",
            "pixel AUPR",
            "Average precision over pixels, in which large defects count most. Guessing scores their share.",
            lambda case: case.pixel_aupr,
            "higher",
            UNIT,
        ),
        Metric(
            "image_auroc",
            "image AUROC",
            "AUROC for telling images with a defect from those without, by each map’s maximum.",
            _of_images(BinaryCase.auroc),
            "higher",
            UNIT,
            widen_below=30,
        ),
        Metric(
            "image_aupr",
            "image AUPR",
            "Average precision for images with a defect, by each map’s maximum.",
            _of_images(BinaryCase.aupr),
            "higher",
            UNIT,
            widen_below=100,
        ),
    )
