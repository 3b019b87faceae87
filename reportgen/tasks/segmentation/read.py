"""Pairing each model's anomaly maps with the masks."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from reportgen.arrays import Bools, Floats, first_not_finite
from reportgen.config.job import Job
from reportgen.config.uris import is_uri, only_local
from reportgen.errors import InputError
from reportgen.inputs.formats.images import Images, Pixels, images_in_memory, open_images
from reportgen.parallel import once
from reportgen.tasks.segmentation.masks import ignored_values, read_mask
from reportgen.wording import count, listing, printable, quoted, when

_SOUND = re.compile(r"(?i)(?:^|/)(?:good|normal)/")
"""The folder of images with no defect, as MVTec AD and VisA name it."""
_LARGEST_SCALED = 1e38


@dataclass(eq=False)
class ImageSet:
    masks: Images
    maps: dict[str, list[Images]]
    """Each model's runs."""
    keys: list[str]
    ignored: list[float]
    resize: str | None = None
    void_pixels: dict[str, int] = field(default_factory=dict)
    """Of the masks that have been read, and have any."""
    _voids: dict[str, Pixels] = field(default_factory=dict)
    """One bit a pixel."""
    _marks: dict[str, dict[str, None]] = field(default_factory=dict)
    _spans: dict[Images, dict[str, tuple[float, float]]] = field(default_factory=dict)
    _shapes: dict[str, tuple[tuple[int, ...], str]] = field(default_factory=dict)
    _storage: dict[Images, tuple[str, str]] = field(default_factory=dict)

    @property
    def matching(self) -> str:
        scaled = when(self.resize, f" Maps are scaled to their masks’ size ({self.resize}).")
        return f"Maps and masks are paired by {'position' if self.masks.is_stack else 'name'}.{scaled}"

    @once
    def _usual_shape(self) -> tuple[int, ...]:
        """Of the masks, once all have been read."""
        return Counter(self._shapes[key][0] for key in self.masks.places).most_common(1)[0][0]

    def mask(self, image: int) -> Bools | None:
        key = self.keys[image]
        if key not in self.masks.places:
            return None
        mask = read_mask(self.masks, key, self.ignored)
        self._shapes[key], self._marks[key] = (mask.defect.shape, self.masks.places[key]), mask.marks
        if mask.void is not None:
            self._voids[key], self.void_pixels[key] = np.packbits(mask.void), int(np.count_nonzero(mask.void))
        return mask.defect

    def void(self, image: int) -> Bools | None:
        """The pixels that have no label, in a mask that has been read."""
        if (key := self.keys[image]) not in self._voids:
            return None
        shape = self._shapes[key][0]
        return np.unpackbits(self._voids[key], count=math.prod(shape)).view(bool).reshape(shape)

    def drop_void_images(self) -> int:
        """An image with no labelled pixel is neither sound nor defective. Gives the number of those."""
        void = {key for key, pixels in self.void_pixels.items() if pixels == math.prod(self._shapes[key][0])}
        self.keys = [key for key in self.keys if key not in void]
        return len(void)

    def refuse_mixed_marks(self) -> None:
        """Of two values above 0, one may well mean void."""
        holders = {mark: key for key in reversed(self.keys) for mark in self._marks.get(key, ())}
        if len(holders) > 1:
            least, *_, most = sorted(holders, key=lambda mark: (math.inf if "#" in mark else float(mark), mark))
            elsewhere = when(holders[least] != holders[most], f"{self.masks.places[holders[least]]} holds ")
            raise self.masks.error(
                holders[most],
                f"the mask holds {most} and {elsewhere}{least}, so what is a defect is unclear. If one marks pixels "
                f"with no label, list it, as in `ignore: [{most}]`. If every value above 0 is a defect, set "
                "`ignore: []`. If the values come from smoothing or JPEG, save the masks again without it.",
            )

    def common_span(self, maps: Images) -> tuple[float, float] | None:
        """The least and greatest score, if all the maps have the same, as when each is stretched to fill a range."""
        spans = np.array(list(self._spans[maps].values()))
        low, high = float(spans.min()), float(spans.max())
        # Stretching often adds a little to the divisor, so that the top falls short by a rounding or by one step.
        slack = 1 if (low, high) in ((0, 255), (0, 65535)) else 1e-5 * (high - low)
        return (low, high) if len(spans) > 1 and low < high and np.ptp(spans, axis=0).max() <= slack else None

    def map(self, maps: Images, image: int) -> Floats:
        """One map, checked against its mask, which must have been read, and against the model's other maps."""
        key = self.keys[image]
        pixels = maps.map(key)
        # As floats that hold them exactly.
        scores = pixels.astype(np.result_type(pixels.dtype.newbyteorder("="), np.float32), copy=False)
        storage = pixels.dtype.name
        # An image with no mask must count for as many pixels as those that have one.
        unmasked = self._usual_shape if self.resize else scores.shape
        shape, other = self._shapes.setdefault(key, (unmasked, maps.places[key]))
        span = scores.min(), scores.max()  # Before scaling, which rounds off the peaks.
        if self.resize and scores.shape != shape:
            if not max(map(abs, span)) <= _LARGEST_SCALED:
                raise maps.error(key, f"a map that is scaled needs finite scores within ±{_LARGEST_SCALED:g}. Fix it.")
            scores = _resized(scores, shape, self.resize)
        if scores.shape != shape:
            raise maps.error(
                key,
                f"the map is {scores.shape[1]} x {scores.shape[0]} pixels, but {other} is {shape[1]} x {shape[0]}. "
                "To scale the maps to the masks' size, set `resize: bilinear` or `resize: nearest`.",
            )
        usual, other = self._storage.setdefault(maps, (storage, maps.places[key]))
        if storage != usual:
            raise maps.error(key, f"the map is stored as {storage}, but {other} as {usual}. Save all on one scale.")
        if not np.isfinite(span).all():
            span = self._labelled_span(maps, image, scores)
        self._spans.setdefault(maps, {})[key] = span
        return scores

    def _labelled_span(self, maps: Images, image: int, scores: Floats) -> tuple[float, float]:
        """A void pixel needs no score."""
        void = self.void(image)
        if (pixel := first_not_finite(scores if void is None else np.where(void, 0, scores))) is not None:
            row, column = divmod(pixel, scores.shape[1])
            found = "NaN" if np.isnan(scores[row, column]) else "an infinite value"
            raise maps.error(
                self.keys[image], f"the map holds {found} at row {row}, column {column}. Every score must be finite."
            )
        finite = scores[np.isfinite(scores)]
        return finite.min(), finite.max()


def _resized(scores: Floats, shape: tuple[int, ...], method: str) -> Floats:
    """In single precision, with the pixels' centres lined up, as PyTorch does without `align_corners`."""
    from PIL import Image

    image = Image.fromarray(np.ascontiguousarray(scores, np.float32))
    return np.asarray(image.resize((shape[1], shape[0]), Image.Resampling[method.upper()]))


def open_image_set(job: Job) -> ImageSet:
    def opened(path: str) -> Images:
        given = job.in_memory
        if is_uri(path):
            raise job.error("task", only_local("a segmentation task's masks and maps"))
        return images_in_memory(path, given[path]) if given else open_images(printable(path), job.locate(path))

    if job.config.truth is None:
        raise job.error("task", "a segmentation task needs the masks. Give their folder or stack as `truth`.")
    masks = opened(job.config.truth.path)
    maps = {name: [opened(path) for path in model.paths] for name, model in job.config.models.items()}
    first, *others = runs = [run for own in maps.values() for run in own]
    for images in (masks, *runs):
        _refuse_several_categories(images)
    for run in runs:
        _check_against_masks(run, masks)
    for run in others:
        _require_all(run, first, "map")
        _require_all(first, run, "map")
    return ImageSet(masks, maps, list(first.places), ignored_values(job), job.config.resize)


def _refuse_several_categories(images: Images) -> None:
    """Each has its own scale of scores, so pooling them can move a method from first to last."""
    categories = list(dict.fromkeys(key[: found.start()] for key in images.places if (found := _SOUND.search(key))))
    if len(categories) > 1:
        raise InputError(
            f"{images.name}: it has a folder of images with no defect under each of "
            f"{listing([quoted(each or '.') for each in categories], most=3)}, and categories cannot be pooled. Make "
            'each a test set with {dataset} in the paths, such as "masks/{dataset}" and "maps/{dataset}".'
        )


def _check_against_masks(maps: Images, masks: Images) -> None:
    if maps.is_stack != masks.is_stack:
        raise InputError(
            f"{maps.name}: a stack and a folder cannot be paired by name. Save it as {masks.name} is saved."
        )
    if maps.is_stack and len(maps.places) != len(masks.places):
        raise InputError(
            f"{maps.name}: it has {count(len(maps.places), 'map')}, but {masks.name} has "
            f"{count(len(masks.places), 'mask')}. Save one map for each mask, in the same order."
        )
    _require_all(maps, masks, "mask")
    for key in maps.places:
        if key not in masks.places and not _SOUND.search(key):
            raise maps.error(
                key,
                f"this map has no mask in {masks.name}. Add it, or move the map to a folder named good if it has "
                "no defect.",
            )


def _require_all(maps: Images, others: Images, what: str) -> None:
    if lacking := [key for key in others.places if key not in maps.places]:
        more = when(len(lacking) > 1, f", nor have {len(lacking) - 1:,} more")
        raise others.error(
            lacking[0],
            f"this {what} has no map of the same name in {maps.name}{more}. Score every model on every image.",
        )
