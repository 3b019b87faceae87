"""Anomaly maps and masks: a folder of images or arrays, or one stack. One image is in memory at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Bools, Floats, first_not_finite
from reportgen.errors import InputError
from reportgen.inputs.formats.arrays import load_array
from reportgen.inputs.formats.paths import parts_of, require_file
from reportgen.wording import printable

MAX_PIXELS = 80_000_000

_SUFFIXES = (".png", ".tif", ".tiff", ".npy", ".bmp", ".jpg", ".jpeg")


@dataclass(frozen=True, eq=False)
class Images:
    name: str
    places: dict[str, str]
    """Each image's key, by which it pairs with others, and where it is, for messages."""
    load: Callable[[str], NDArray[Any]]
    is_stack: bool

    def error(self, key: str, message: str) -> InputError:
        return InputError(f"{self.places[key]}: {message}")

    def _pixels(self, key: str) -> NDArray[Any]:
        """Height by width, and by colour if there are colours."""
        pixels = self.load(key)
        while pixels.ndim > 2 and 1 in (pixels.shape[0], pixels.shape[-1]):
            pixels = pixels[0] if pixels.shape[0] == 1 else pixels[..., 0]
        coloured = pixels.ndim == 3 and pixels.shape[2] in (3, 4)
        if not (pixels.ndim == 2 or coloured) or not pixels.size or pixels.dtype.kind not in "biuf":
            raise self.error(key, f"it holds {pixels.dtype} values of shape {pixels.shape}. Save one number a pixel.")
        if coloured and pixels.shape[2] == 4 and np.ptp(pixels[..., 3]) and not np.ptp(pixels[..., :3]):
            raise self.error(key, "the image is all in its transparency. Save it as grey, with no alpha channel.")
        return pixels[..., :3] if coloured else pixels

    def mask(self, key: str) -> Bools:
        pixels = self._pixels(key)
        grey = np.maximum.reduce(pixels.transpose(2, 0, 1).copy()) if pixels.ndim == 3 else pixels
        defect: Bools = grey != 0
        marked = grey[defect]
        if len(marked) and not (0 < marked.min() == marked.max()):
            raise self.error(
                key,
                f"the mask holds {marked.min():g} to {marked.max():g} besides 0, so what is a defect is unclear. "
                "Save it as 0 and 1, or 0 and 255, and resize it only by nearest neighbour.",
            )
        return defect

    def map(self, key: str) -> tuple[Floats, str]:
        """The scores as floats that hold them exactly, and how they were stored."""
        pixels = self._pixels(key)
        if pixels.ndim == 3:
            if (pixels != pixels[..., :1]).any():
                raise self.error(key, "the map is in colour, which has no order. Save the scores themselves.")
            pixels = pixels[..., 0]
        scores = pixels.astype(np.result_type(pixels.dtype.newbyteorder("="), np.float32), copy=False)
        if pixels.dtype.kind == "f" and (pixel := first_not_finite(scores)) is not None:
            row, column = divmod(pixel, scores.shape[1])
            found = "NaN" if np.isnan(scores[row, column]) else "an infinite value"
            raise self.error(key, f"the map holds {found} at row {row}, column {column}. Every score must be finite.")
        return scores, pixels.dtype.name


def open_images(name: str, path: Path) -> Images:
    require_file(name, path)
    if not path.is_dir():
        return _stack(name, path)
    files: dict[str, Path] = {}
    places: dict[str, str] = {}
    for file in parts_of(path):
        if file.suffix.lower() in _SUFFIXES:
            relative = file.relative_to(path)
            key = relative.with_suffix("").as_posix().removesuffix("_mask")
            place = f"{name}/{printable(relative.as_posix())}"
            if key in files:
                raise InputError(f"{place}: it is the same image as {places[key]}. Keep one of them.")
            files[key], places[key] = file, place
    if not files:
        raise InputError(f"{name}: the folder holds no PNG, TIFF or npy files. Check the path.")
    return Images(name, places, lambda key: _read(places[key], files[key]), is_stack=False)


def images_in_memory(name: str, images: Any) -> Images:
    """A stack, or a list of arrays of any sizes."""
    if not hasattr(images, "__len__") or not len(images):
        raise InputError(f"{name}: pass a stack of shape (images, height, width), or a list of images.")

    def load(key: str) -> NDArray[Any]:
        try:
            return np.asarray(images[int(key)])
        except (TypeError, ValueError, KeyError, RuntimeError) as error:
            raise InputError(f"{name}, image {key}: this cannot be read as an array ({error}).") from None

    return Images(name, _numbered(name, len(images)), load, is_stack=True)


def _numbered(name: str, images: int) -> dict[str, str]:
    return {str(number): f"{name}, image {number}" for number in range(images)}


def _stack(name: str, path: Path) -> Images:
    if path.suffix.lower() != ".npy":
        raise InputError(f"{name}: a segmentation task needs a folder of images, or one .npy stack.")
    whole = load_array(name, path)
    shape, dtype, in_order = whole.shape, whole.dtype, whole.flags.c_contiguous
    if whole.ndim < 3 or not whole.size:
        raise InputError(f"{name}: its shape is {shape}. Save a stack of shape (images, height, width).")
    start, pixels = whole.base.offset if isinstance(whole.base, np.memmap) else 0, whole[0].size
    _check_size(name, shape[1:])

    def load(key: str) -> NDArray[Any]:
        if not in_order:
            return np.array(load_array(name, path)[int(key)])
        # Reading through the memory map would leave the whole stack resident.
        return np.fromfile(path, dtype, pixels, offset=start + int(key) * pixels * dtype.itemsize).reshape(shape[1:])

    return Images(name, _numbered(name, shape[0]), load, is_stack=True)


def _check_size(place: str, shape: tuple[int, ...]) -> None:
    if math.prod(shape) > MAX_PIXELS:
        raise InputError(f"{place}: an image has over {MAX_PIXELS:,} pixels, which is the limit. Cut it into tiles.")


def _read(place: str, path: Path) -> NDArray[Any]:
    if path.suffix.lower() == ".npy":
        array = load_array(place, path)
        _check_size(place, array.shape)
        return np.array(array)
    try:
        return _read_tiff(place, path) if path.suffix.lower() in (".tif", ".tiff") else _read_picture(place, path)
    except InputError:
        raise
    except Exception as error:  # Image decoders raise errors of every kind for a damaged file.
        raise InputError(f"{place}: this cannot be read as an image ({error}). Save it again.") from None


def _read_tiff(place: str, path: Path) -> NDArray[Any]:
    """tifffile reads every kind of float, and Pillow every kind of compression."""
    import tifffile

    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        _check_size(place, file.series[0].shape)
        plain = page.compression in (1, 8, 32946) and page.predictor != 3 and page.colormap is None
        return file.asarray() if plain else _read_picture(place, path)


def _read_picture(place: str, path: Path) -> NDArray[Any]:
    from PIL import Image

    with Image.open(path, formats=["PNG", "TIFF", "BMP", "JPEG"]) as image:
        _check_size(place, image.size)
        if image.mode.startswith(("RGB", "LA")) and ";16" in str(image.tile):
            raise InputError(f"{place}: 16-bit colour would be read as 8-bit. Save it as grey.")
        return np.asarray(image.convert("RGBA") if image.mode in ("P", "PA", "LA", "CMYK") else image)
