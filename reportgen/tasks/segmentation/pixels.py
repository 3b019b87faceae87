"""The tally of an image set's pixels, in memory that follows the defect pixels alone.

The defect pixels' distinct scores are sorted first. Normal pixels then stream past and are counted against them:
each ties with one, or falls in the gap between two. A run of normal pixels moves a curve straight across, so every
area is exactly that of a threshold at every distinct score.

Maps may be mostly defect, so arrays as long as the defect pixels are of narrow types, and are worked on in pieces.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Lock
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import PIECE, Bools, Floats, Ints, dot, pieces, totals
from reportgen.kernels.ranking import NEGATIVE, POSITIVE, Counts
from reportgen.kernels.sorting import descending

T = TypeVar("T")

_BATCH = 8_000_000
_BANDS = 2048


class Mapper(Protocol):
    """`map`, perhaps on several threads."""

    def __call__(self, work: Callable[[Any], T], items: Sequence[Any], /) -> Iterable[T]: ...


@dataclass(frozen=True, eq=False)
class Defects:
    """The defect pixels of every image, in order."""

    places: list[Ints]
    """Each image's, as positions in the flattened image."""
    regions: Ints
    """Each pixel's 8-connected region, numbered over all images."""
    region_images: Ints
    pixels: int
    """In the largest mask."""

    @cached_property
    def pieces(self) -> list[slice]:
        """Runs of pixels. None is shorter than the regions' totals that it adds to, which keeps the time linear."""
        length = max(PIECE, len(self.region_images))
        return [slice(start, start + length) for start in range(0, len(self.regions), length)]

    @cached_property
    def region_sizes(self) -> Ints:
        none = np.zeros(len(self.region_images), np.int64)
        return sum((np.bincount(self.regions[piece], minlength=len(none)) for piece in self.pieces), none)

    @cached_property
    def per_image(self) -> Ints:
        return np.array([len(places) for places in self.places])

    def by_image(self, of_regions: Floats) -> Floats:
        return totals(self.region_images, of_regions, len(self.places))

    def by_region(self, of_pixels: Floats, piece: slice = slice(None)) -> Floats:
        return totals(self.regions[piece], of_pixels, len(self.region_images))

    def by_code(self, codes: Ints, of_regions: NDArray[Any], length: int) -> NDArray[Any]:
        """The weight of the pixels with each code, given that of one pixel of each region."""
        sums = np.zeros(length, of_regions.dtype)
        for piece in self.pieces:
            np.add.at(sums, codes[piece], of_regions[self.regions[piece]])
        return sums


def find_defects(mask_of: Callable[[int], Bools | None], images: int, each: Mapper) -> Defects:
    from scipy import ndimage

    def regions_of(image: int) -> tuple[Ints, Ints, int]:
        mask = mask_of(image)
        places = np.flatnonzero(mask).astype(np.int32) if mask is not None else np.empty(0, np.int32)
        if mask is None or not len(places):
            return places, places, 0 if mask is None else mask.size
        # Rows and columns with no defect are dropped, but for one that keeps regions apart.
        rows, columns = (np.convolve(mask.any(axis=axis), [1, 1])[:-1] > 0 for axis in (1, 0))
        compact = mask[rows][:, columns]
        labels, _ = ndimage.label(compact, np.ones((3, 3)))
        return places, labels[compact].astype(np.int32) - 1, mask.size

    places, regions, sizes = zip(*each(regions_of, range(images)), strict=True)
    counts = [int(own.max(initial=-1)) + 1 for own in regions]
    offsets = np.cumsum([0, *counts]).tolist()
    narrow = np.min_scalar_type(offsets[-1])
    numbered = np.concatenate([(own + offset).astype(narrow) for own, offset in zip(regions, offsets, strict=False)])
    return Defects(list(places), numbered, np.repeat(np.arange(images), counts), max(sizes))


@dataclass(frozen=True, eq=False)
class PixelTally:
    defects: Defects
    thresholds: Floats
    mass: NDArray[Any]
    """Normal pixels and defect pixels in each block."""
    blocks: Ints
    """Each defect pixel's block."""
    band_starts: Ints
    """The first block of each band, a run of neighbouring blocks."""
    bands: Ints
    """Normal pixels of each image in each band."""
    maxima: Floats

    @property
    def normal(self) -> NDArray[Any]:
        return np.asarray(self.mass[NEGATIVE])

    def counts(self, weights: Floats | None) -> Counts:
        """With some weight for a pixel of each region."""
        if weights is None:
            return Counts(self.thresholds, self.mass)
        weighted = self.defects.by_code(self.blocks, weights, len(self.normal))
        return Counts(self.thresholds, np.stack([self.normal, weighted]))

    def merged(self) -> "PixelTally":
        """With one block for a band's run of defect scores that no normal pixel parts.

        Such a run moves a ROC curve straight up, so those curves and their areas are the same. Precision varies along
        it, though too little to draw.
        """
        starts = np.append(self.normal > 0, True)
        starts[1:] |= starts[:-1]
        starts[self.band_starts] = True
        places = np.flatnonzero(starts)
        renumbered = np.cumsum(starts, dtype=self.blocks.dtype)
        renumbered -= 1
        return replace(
            self,
            thresholds=self.thresholds[places[1:] - 1],
            mass=np.add.reduceat(self.mass, places[:-1], axis=1, dtype=self.mass.dtype).astype(np.float64),
            blocks=renumbered[self.blocks],
            band_starts=renumbered[self.band_starts],
        )

    def by_region(self, gradient: Floats, weights: Floats | None) -> Floats:
        """The derivative by each region's weight: the sum of its pixels'."""
        sums = np.zeros(len(self.defects.region_images))
        for piece in self.defects.pieces:
            sums += self.defects.by_region(gradient[POSITIVE][self.blocks[piece]], piece)
        return sums if weights is None else sums * weights

    def image_gradient(self, gradient: Floats, weights: Floats | None) -> Floats:
        """The derivative by each image's weight: the sum of its pixels'.

        Normal pixels take the mean slope of their band, which spares a second pass over every image. That is exact
        up to 2,048 distinct defect scores, and beyond that moves a standard error by about 0.01% at most.
        """
        of_defects = self.defects.by_image(self.by_region(gradient, weights))
        ends = [*self.band_starts[1:], len(self.normal)]
        sums = [dot(gradient[NEGATIVE, a:b], self.normal[a:b]) for a, b in zip(self.band_starts, ends, strict=True)]
        of_normal: Floats = np.einsum("ib,b->i", self.bands, sums / self.bands.sum(axis=0).clip(min=1))
        return of_defects + of_normal


def count_pixels(
    defects: Defects, map_of: Callable[[int], Floats], each: Mapper, void_of: Callable[[int], Bools | None]
) -> PixelTally:
    """`map_of` gives an image's scores, higher meaning more anomalous. Images with a defect are asked for twice.

    `void_of` gives the pixels to leave out, none of which may score above the rest of its image.
    """
    images = len(defects.places)
    defective = np.flatnonzero(defects.per_image).tolist()
    levels, ranks = _levels(
        np.concatenate(list(each(lambda image: map_of(image).ravel()[defects.places[image]], defective)))
    )
    edges = _band_edges(defects, ranks, len(levels))
    # Normal pixels below the lowest level, up to and with it, below the next, and so on.
    cumulative = np.zeros(2 * len(levels) + 1, _integers(images * defects.pixels))
    bands, maxima, lock = np.empty((images, 2 * len(edges) + 1), np.int32), np.empty(images), Lock()

    def normal_scores(image: int) -> Floats:
        own = map_of(image).ravel()
        maxima[image] = own.max()
        marked, void = defects.places[image], void_of(image)
        normal = np.delete(own, marked if void is None else np.append(marked, np.flatnonzero(void)))
        normal.sort()
        bands[image] = np.diff(_count_up_to(normal, levels[edges]), prepend=0)[::-1]
        return normal

    def count(batch: Sequence[int]) -> None:
        normal = np.concatenate([normal_scores(image) for image in batch])
        normal.sort()
        for piece in pieces(len(levels)):
            counted = _count_up_to(normal, levels[piece])
            with lock:
                cumulative[2 * piece.start : 2 * piece.stop] += counted[:-1]
        with lock:
            cumulative[-1] += len(normal)

    # A batch is no smaller than the levels that it is searched for, which keeps the time linear.
    per_batch = max(1, max(_BATCH, 2 * len(levels)) // defects.pixels)
    for _ in each(count, [range(start, min(start + per_batch, images)) for start in range(0, images, per_batch)]):
        pass

    cumulative[1:] -= cumulative[:-1]
    return _in_blocks(defects, levels, ranks, cumulative[::-1], edges, bands, maxima)


def _integers(most: int) -> type[np.integer[Any]]:
    return np.int32 if most < 2**31 else np.int64


def _levels(scores: Floats) -> tuple[Floats, Ints]:
    """The distinct scores from the lowest, and each one's place among them. np.unique takes twice the memory."""
    ranked, order = descending(scores, np.broadcast_to(False, len(scores)))[:2]
    ranked, order = ranked[::-1], order[::-1]
    new = np.append(True, ranked[1:] != ranked[:-1])
    ranks = np.empty(len(scores), _integers(2 * len(scores)))
    ranks[order] = np.cumsum(new, dtype=ranks.dtype)
    ranks -= 1
    return ranked[new], ranks


def _in_blocks(
    defects: Defects, levels: Floats, ranks: Ints, normal: Ints, edges: Ints, bands: Ints, maxima: Floats
) -> PixelTally:
    """From the top, `normal` counts a gap, a level, a gap, and so on. Empty gaps are dropped, and `ranks` is reused."""
    kept = normal > 0
    kept[1::2] = True
    level_blocks = np.cumsum(kept[:-1:2] + np.int8(1), dtype=ranks.dtype)[::-1]
    level_blocks -= 1
    for piece in defects.pieces:
        ranks[piece] = level_blocks[ranks[piece]]
    # Each edge level is a band of its own, and so is each stretch between two of them.
    edge_blocks = level_blocks[edges[::-1]]
    starts = np.append(0, np.column_stack([edge_blocks, edge_blocks + 1]))
    del level_blocks
    # A gap has no one score, and borrows a neighbouring level's.
    thresholds = np.append(np.repeat(levels[::-1], 2), levels[:1])[kept]
    mass = np.empty((2, len(thresholds)), normal.dtype)
    mass[NEGATIVE] = normal[kept]
    mass[POSITIVE] = defects.by_code(ranks, np.ones(len(defects.region_images), mass.dtype), len(thresholds))
    return PixelTally(defects, thresholds, mass, ranks, starts, bands, maxima)


def _count_up_to(ascending: Floats, levels: Floats) -> Ints:
    """How many scores lie below each level and how many at or below it, in turn, and then how many there are."""
    counted = np.empty(2 * len(levels) + 1, np.int64)
    counted[0:-1:2] = below = np.searchsorted(ascending, levels)
    counted[1::2], counted[-1] = below, len(ascending)
    if len(ascending):
        tied = np.flatnonzero(ascending.take(below, mode="clip") == levels)
        counted[2 * tied + 1] = np.searchsorted(ascending, levels[tied], "right")
    return counted


def _band_edges(defects: Defects, ranks: Ints, levels: int) -> Ints:
    """Levels spaced evenly through the defect pixels, and evenly through the regions' overlap."""
    if levels <= _BANDS:
        return np.arange(levels)

    def spaced(weights: Floats) -> Ints:
        running = defects.by_code(ranks, weights, levels)
        np.cumsum(running, out=running)
        return np.searchsorted(running, np.linspace(0, running[-1], _BANDS // 2))

    return np.unique(np.concatenate([spaced(np.ones(len(defects.region_images))), spaced(1 / defects.region_sizes)]))
