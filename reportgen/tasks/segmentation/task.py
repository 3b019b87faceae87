"""The segmentation task: its options, notes and part of the report."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from reportgen.arrays import Floats, Ints, split_rows
from reportgen.comparison import notes
from reportgen.comparison.leaderboard import Leaderboard
from reportgen.config.metric_names import MetricName, parse_metric
from reportgen.config.schema import Config
from reportgen.content import Balance, Footnotes, Outline, Section
from reportgen.errors import InputError
from reportgen.inputs.dataset import Dataset, Output
from reportgen.inputs.roles.opening import Files
from reportgen.kernels.scale import Scale
from reportgen.parallel import Progress, in_parallel
from reportgen.results import InputFile, ModelResult, Note, Recommendation, Scores, Slice
from reportgen.sections.switchable import switchable
from reportgen.stats.chain import mean
from reportgen.stats.estimate import over_runs, with_variance
from reportgen.stats.intervals import interval
from reportgen.stats.metric import Metric
from reportgen.stats.sample import Sample
from reportgen.tasks.segmentation import sections
from reportgen.tasks.segmentation.metrics import (
    DEFAULT_MAX_FPR,
    SegmentationCase,
    aupro_up_to,
    measure_pixels,
    segmentation_metrics,
)
from reportgen.tasks.segmentation.pixels import count_pixels, find_defects
from reportgen.tasks.segmentation.read import open_image_set
from reportgen.tasks.task import Task
from reportgen.wording import count, named, number, percent, printable, when

_MOST_FOLDERS = 30
_WHY_THEY_DIFFER = (
    "AU-PRO counts every defect alike, while pixel AUPR counts every pixel: finding a 99-pixel defect and missing a "
    "1-pixel one scores 0.50 and 0.99."
)


def _span(sizes: Ints) -> str:
    return when(np.ptp(sizes), f"{sizes.min():,} to ") + count(int(sizes.max()), "pixel")


class Segmentation(Task[SegmentationCase, None]):
    options = ("truth", "direction", "max_fpr", "ignore", "resize")
    nameable = ("aupro@fpr=0.05",)

    @staticmethod
    def catalogue(config: Config) -> dict[str, Metric[SegmentationCase]]:
        return segmentation_metrics(config.max_fpr or DEFAULT_MAX_FPR)

    @staticmethod
    def named_metric(config: Config, name: MetricName) -> Metric[SegmentationCase] | None:
        return aupro_up_to(name)

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self.images = images = open_image_set(self.job)
        self.max_fpr, progress = self.config.max_fpr or DEFAULT_MAX_FPR, files.progress
        each = partial(in_parallel, progress, "Reading masks")
        self.defects = find_defects(images.mask, len(images.keys), each)
        if self.config.ignore is None:
            images.refuse_mixed_marks()
        if not len(self.defects.regions):
            keys = "`truth` and `ignore`" if images.void_pixels else "`truth`"
            raise InputError(f"{images.masks.name}: no mask marks a defect, so there is nothing to find. Check {keys}.")
        if void_images := images.drop_void_images():
            self.defects = find_defects(images.mask, len(images.keys), each)
        # One model at a time, so that memory holds one tally.
        self.cases = {
            name: [self._count(name, run, progress) for run in range(len(runs))] for name, runs in images.maps.items()
        }
        parts = [(None, images.masks), *((name, run) for name, runs in images.maps.items() for run in runs)]
        inputs = [
            InputFile(path=part.name, role="model" if name else "truth", model=name, rows=len(part.places), columns={})
            for name, part in parts
        ]
        self.dataset = Dataset(
            truth=np.array([self._checksum(image) for image in range(len(images.keys))]),
            models={name: [Output(case.images.scores) for case in cases] for name, cases in self.cases.items()},
            sample=Sample(len(images.keys)),
            matching=images.matching,
            inputs=inputs,
            notes=list(self._ignored(void_images)),
            ids=pa.chunked_array([list(map(printable, images.keys))]),
        )
        self.data = self.dataset.summary(unit="image", regions=len(self.defects.region_images))
        self.compared = ["aupro", "pixel_auroc", "pixel_aupr"]
        self.columns = list(self.catalogue(self.config))
        self.defect_share = next(iter(self.cases.values()))[0].defect_share
        self.recommendation = Recommendation(
            metric="aupro",
            reason=f"Defects here cover {_span(self.defects.region_sizes)}. {_WHY_THEY_DIFFER} It is taken up to a "
            f"false positive rate of {self.max_fpr:g}, where guessing scores {number(self.max_fpr / 2)}.",
        )

    def _checksum(self, image: int) -> int:
        void = self.images.void(image)
        return zlib.crc32(self.defects.places[image].tobytes() + (b"" if void is None else void.tobytes()))

    def _ignored(self, void_images: int) -> Iterator[Note]:
        if pixels := self.images.void_pixels:
            amount = f"{count(sum(pixels.values()), 'pixel')} in {count(len(pixels), 'mask')}"
            whole = when(void_images, f", and with them {count(void_images, 'whole image')}")
            yield Note(code="labels_ignored", text=f"The ignore setting leaves out {amount}{whole}.")

    def _map(self, model: str, image: int, run: int = 0) -> Floats:
        """Void pixels take the lowest score, so that they are neither an image's maximum nor bright in a picture."""
        scale = Scale(lower=self.job.setting(model, "direction") == "lower")
        scores, void = scale.orient(self.images.map(self.images.maps[model][run], image)), self.images.void(image)
        return scores if void is None else np.where(void, scores[~void].min(), scores)

    def _count(self, model: str, run: int, progress: Progress) -> SegmentationCase:
        each = partial(in_parallel, progress, f"Reading the maps of {named(model)}")
        tally = count_pixels(self.defects, partial(self._map, model, run=run), each, self.images.void)
        if not tally.normal.any():
            raise InputError(f"{self.images.masks.name}: every pixel is marked as a defect. Check `truth`.")
        span = self.images.common_span(self.images.maps[model][run])
        limits = [float(parse_metric(key).target) for key in self.metrics if "@" in key]
        return replace(measure_pixels(tally, self.max_fpr, limits), common_span=span)

    def case(self, model: str, run: int, rows: Ints | None) -> SegmentationCase:
        return self.cases[model][run]

    def details(self, model: str, case: SegmentationCase) -> tuple[ModelResult, None]:
        return ModelResult(), None

    def review(self, board: Leaderboard, summaries: dict[str, None]) -> Iterator[Note]:
        self.refuse_inverted_scores(board, "pixel_auroc", "the maps or the masks are probably inverted")
        for name, cases in self.cases.items():
            if span := next((case.common_span for case in cases if case.common_span), None):
                text = (
                    f"Every map of {named(name)} spans {span[0]:g} to {span[1]:g}, as if each was rescaled alone. Its "
                    "maxima cannot tell the images apart, so it has no image metrics, and its pixel metrics may "
                    "suffer. Save the maps on one scale."
                )
                yield Note(code="maps_rescaled", model=name, text=text)
        yield from notes.unranked(board)
        yield from notes.below_chance(board, "pixel_auroc", "If its low scores mean a defect, set direction: lower.")
        yield from notes.few_cases(board, "images with a defect")
        yield from notes.ranking_differs(board, "aupro", "pixel_aupr", "Small defects count far more in AU-PRO.")
        yield from notes.identical_models(
            board, ("aupro", "pixel_aupr"), lambda one, other: True, "score exactly alike"
        )

    def breakdowns(self) -> dict[str, dict[str, Slice]]:
        """AU-PRO over some of the regions, with the false positive rate of all the images."""
        folders, folder_codes = np.unique(
            [printable(key.rpartition("/")[0]) for key in self.images.keys], return_inverse=True
        )
        by_folder = dict(zip(folders.tolist(), split_rows(folder_codes[self.defects.region_images]), strict=False))
        sizes = self.defects.region_sizes
        quartiles = np.unique(np.quantile(sizes, [0.25, 0.5, 0.75], method="lower"))
        by_size = {_span(sizes[part]): part for part in split_rows(np.searchsorted(quartiles, sizes)) if len(part)}
        fullest = sorted(by_folder, key=lambda name: -len(by_folder[name]))[:_MOST_FOLDERS]
        by_folder = {name or "(top)": part for name, part in by_folder.items() if len(part) and name in fullest}
        cuts = {"defect folder": by_folder, "region size": by_size}
        return {
            cut: {name: self._slice(part) for name, part in parts.items()}
            for cut, parts in cuts.items()
            if len(parts) > 1
        }

    def _slice(self, regions: Ints) -> Slice:
        sample = Sample(len(self.defects.region_images), groups=self.defects.region_images).take(regions)

        def scores(cases: list[SegmentationCase]) -> Scores:
            runs = [
                with_variance(mean(sample, case.region_areas[regions]), sample, sample.size(), paired=True)
                for case in cases
            ]
            value = interval(over_runs(runs), self.metrics["aupro"], self.config.confidence)
            return Scores(metrics={"aupro": value})

        return Slice(rows=len(regions), models={name: scores(cases) for name, cases in self.cases.items()})

    def footnotes(self, board: Leaderboard, summaries: dict[str, None]) -> Footnotes:
        limit = f"AU-PRO is taken up to a false positive rate of {self.max_fpr:g}, over 8-connected defect regions."
        return Footnotes("They treat the image as the unit, never the pixel.", limit)

    def _drawn(self, board: Leaderboard) -> dict[str, SegmentationCase]:
        return {name: self.cases[name][0] for name in board.drawn}

    def _curves(self, board: Leaderboard) -> list[Section]:
        lower = [name for name in self.cases if self.job.setting(name, "direction") == "lower"]
        return sections.curves(board, self._drawn(board), lower, self.max_fpr)

    def overview(self, board: Leaderboard, summaries: dict[str, None]) -> Section:
        return self._curves(board)[0]

    def outline(self, board: Leaderboard, summaries: dict[str, None]) -> Outline:
        (overview, rocs), cases = switchable(board, self._curves), self._drawn(board)
        defective = int(np.count_nonzero(self.defects.per_image))
        balance = (
            f"{percent(self.defect_share)} of pixels are defects · {count(defective, 'image')} with a defect · "
            f"{self.data.rows - defective:,} without"
        )
        return Outline(
            facts=[count(len(self.defects.region_images), "defect region")],
            balance=Balance([self.defect_share, 1 - self.defect_share], balance),
            overview=overview,
            sections=[
                sections.example_maps(cases, self.defects, self.images, self._map, show_ids=self.config.show_ids),
                rocs,
            ],
        )
