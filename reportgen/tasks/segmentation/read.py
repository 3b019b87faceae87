"""Pairing each model's anomaly maps with the masks."""

from dataclasses import dataclass, field

from reportgen.arrays import Bools, Floats
from reportgen.config.job import Job
from reportgen.errors import InputError
from reportgen.inputs.formats.images import Images, images_in_memory, open_images
from reportgen.wording import count, printable, when


@dataclass(eq=False)
class ImageSet:
    masks: Images
    maps: dict[str, list[Images]]
    """Each model's runs."""
    keys: list[str]
    _shapes: dict[str, tuple[tuple[int, ...], str]] = field(default_factory=dict)
    _storage: dict[Images, tuple[str, str]] = field(default_factory=dict)

    def mask(self, image: int) -> Bools | None:
        key = self.keys[image]
        if key not in self.masks.places:
            return None
        mask = self.masks.mask(key)
        self._shapes[key] = mask.shape, self.masks.places[key]
        return mask

    def map(self, maps: Images, image: int) -> Floats:
        """One map, checked against its mask, which must have been read, and against the model's other maps."""
        key = self.keys[image]
        scores, storage = maps.map(key)
        shape, other = self._shapes.setdefault(key, (scores.shape, maps.places[key]))
        if scores.shape != shape:
            raise maps.error(
                key,
                f"the map is {scores.shape[1]} x {scores.shape[0]} pixels, but {other} is {shape[1]} x {shape[0]}. "
                "Resize the maps to the masks' size.",
            )
        usual, other = self._storage.setdefault(maps, (storage, maps.places[key]))
        if storage != usual:
            raise maps.error(key, f"the map is stored as {storage}, but {other} as {usual}. Save all on one scale.")
        return scores


def open_image_set(job: Job) -> ImageSet:
    def opened(path: str) -> Images:
        given = job.in_memory
        return images_in_memory(path, given[path]) if given else open_images(printable(path), job.locate(path))

    if job.config.truth is None:
        raise job.error("task", "a segmentation task needs the masks. Give their folder or stack as `truth`.")
    masks = opened(job.config.truth.path)
    maps = {name: [opened(path) for path in model.paths] for name, model in job.config.models.items()}
    first, *others = runs = [run for own in maps.values() for run in own]
    for run in runs:
        _check_against_masks(run, masks)
    for run in others:
        _require_all(run, first, "map")
        _require_all(first, run, "map")
    return ImageSet(masks, maps, list(first.places))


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
        if key not in masks.places and "good" not in key.lower().split("/")[:-1]:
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
