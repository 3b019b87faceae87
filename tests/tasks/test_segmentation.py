import tracemalloc

import numpy as np
import pytest
import tifffile
from PIL import Image
from project import codes, value
from scipy import ndimage
from sklearn import metrics as sk

from reportgen import compare
from reportgen.tasks.segmentation import pixels
from reportgen.tasks.segmentation.metrics import measure_pixels

CONFIG = "task: segmentation\ntruth: masks\nmodels: {a: maps}"


def draw(seed, images=6, side=12, decimals=0):
    rng = np.random.default_rng(seed)
    masks = rng.random((images, side, side)) < 0.12
    masks[0] = False
    return masks, np.round(2 * (rng.normal(size=masks.shape) + masks * rng.uniform(0, 2, (images, 1, 1))), decimals)


def brute_force_aupro(masks, maps, limit, weights=None):
    weights = np.ones(len(masks)) if weights is None else weights
    regions = []
    for mask, scores, weight in zip(masks, maps, weights, strict=True):
        labels, count = ndimage.label(mask, np.ones((3, 3)))
        regions += [(scores[labels == label], weight) for label in range(1, count + 1)]
    fpr, pro = [0.0], [0.0]
    for threshold in np.unique(maps)[::-1]:
        fpr.append(((maps >= threshold) & ~masks).sum((1, 2)) @ weights / ((~masks).sum((1, 2)) @ weights))
        pro.append(np.average([(own >= threshold).mean() for own, _ in regions], weights=[w for _, w in regions]))
    end = np.searchsorted(fpr, limit)
    at_limit = np.interp(limit, fpr[end - 1 : end + 1], pro[end - 1 : end + 1])
    return np.trapezoid([*pro[:end], at_limit], [*fpr[:end], limit]) / limit


def measured(masks, maps):
    defects = pixels.find_defects(masks.__getitem__, len(masks), map)
    return measure_pixels(pixels.count_pixels(defects, maps.__getitem__, map, lambda image: None), 0.3, ())


@pytest.mark.parametrize("seed", range(6))
def test_values_agree_with_the_definitions(seed, monkeypatch):
    monkeypatch.setattr(pixels, "_BATCH", 300)
    masks, maps = draw(seed, decimals=seed % 2)
    limit, defective, maxima = [0.05, 0.3, 1][seed % 3], masks.any((1, 2)), maps.max((1, 2))
    expected = {
        "aupro": brute_force_aupro(masks, maps, limit),
        "pixel_auroc": sk.roc_auc_score(masks.ravel(), maps.ravel()),
        "pixel_aupr": sk.average_precision_score(masks.ravel(), maps.ravel()),
        "image_auroc": sk.roc_auc_score(defective, maxima),
        "image_aupr": sk.average_precision_score(defective, maxima),
    }
    frame = compare(masks, {"a": maps}, task="segmentation", max_fpr=limit).to_frame()
    assert frame.loc["a"].to_dict() == pytest.approx(expected, abs=1e-12)


def test_gradients_are_derivatives_by_image_weight():
    masks, maps = draw(0)
    case = measured(masks, maps)
    for estimate, reference in [
        (case.aupro, lambda w: brute_force_aupro(masks, maps, 0.3, w)),
        (case.pixel_auroc, lambda w: sk.roc_auc_score(masks.ravel(), maps.ravel(), sample_weight=w.repeat(144))),
        (
            case.pixel_aupr,
            lambda w: sk.average_precision_score(masks.ravel(), maps.ravel(), sample_weight=w.repeat(144)),
        ),
    ]:
        expected = [(reference(1 + step) - reference(1 - step)) / 2e-6 for step in np.eye(6) * 1e-6]
        assert estimate.gradient == pytest.approx(expected, abs=1e-8)


def test_bands_barely_move_a_standard_error(monkeypatch):
    masks, maps = draw(0, images=30, side=128, decimals=9)
    banded = measured(masks, maps)
    monkeypatch.setattr(pixels, "_BANDS", 10**9)
    exact = measured(masks, maps)
    for key in ("aupro", "pixel_auroc", "pixel_aupr"):
        assert np.linalg.norm(getattr(banded, key).gradient) == pytest.approx(
            np.linalg.norm(getattr(exact, key).gradient), rel=1e-4
        )


def mostly_defect(images, side):
    rng = np.random.default_rng(0)
    masks = np.ones((images, side, side), bool)
    masks[:, :, side // 4 : side // 4 + side // 10] = False
    return masks, rng.standard_normal(masks.shape, np.float32) + np.float32(2) * masks


def test_maps_that_are_mostly_defect_agree_with_the_definitions(monkeypatch):
    monkeypatch.setattr(pixels, "_BANDS", 16)
    monkeypatch.setattr(pixels, "PIECE", 100)
    masks, maps = mostly_defect(3, 30)
    maps = maps.round(2)
    case, flat = measured(masks, maps), (masks.ravel(), maps.ravel())
    expected = brute_force_aupro(masks, maps, 0.3), sk.roc_auc_score(*flat), sk.average_precision_score(*flat)
    assert (case.aupro.value, case.pixel_auroc.value, case.pixel_aupr.value) == pytest.approx(expected, abs=1e-12)
    stops = case.pixel_stops
    assert stops.counts.tp.tolist() == [(maps[masks] >= score).sum() for score in stops.scores]
    assert stops.counts.fp.tolist() == [(maps[~masks] >= score).sum() for score in stops.scores]


def test_maps_that_are_mostly_defect_take_little_memory():
    masks, maps = mostly_defect(30, 256)
    tracemalloc.start()
    try:
        measured(masks, maps)
        assert tracemalloc.get_traced_memory()[1] < 45 * masks.size
    finally:
        tracemalloc.stop()


def test_a_missed_small_defect_halves_pro_but_not_aupr():
    mask = np.zeros((1, 20, 20), bool)
    mask[0, :9, :11] = True
    found = mask.astype(float)
    mask[0, 15, 15], found[0, 15, 15] = True, -1
    results = compare(mask, {"a": found}, task="segmentation").results
    assert [results.models["a"].metrics[key].value for key in ("aupro", "pixel_aupr")] == pytest.approx([0.5, 0.9925])
    by_size = {name: each.models["a"].metrics["aupro"].value for name, each in results.slices["region size"].items()}
    assert list(by_size.values()) == pytest.approx([0, 1])


SAVERS = {
    "8-bit.png": lambda path, scores: Image.fromarray(scores.astype(np.uint8)).save(path),
    "16-bit.png": lambda path, scores: Image.fromarray((scores * 999).astype(np.uint16)).save(path),
    "half.tiff": lambda path, scores: tifffile.imwrite(path, scores.astype(np.float16)),
    "lzw.tif": lambda path, scores: Image.fromarray(scores.astype(np.float32)).save(path, compression="tiff_lzw"),
    "channel-first.npy": lambda path, scores: np.save(path, scores[None]),
}


def mvtec_layout(project, saver="8-bit.png"):
    masks, maps = draw(1)
    for number, (mask, scores) in enumerate(zip(masks, maps + 20, strict=True)):
        folder = ["crack", "hole"][number % 2] if number else "good"
        for root in ("masks", "maps"):
            (project.folder / root / folder).mkdir(parents=True, exist_ok=True)
        SAVERS[saver](f"maps/{folder}/{number}.{saver.partition('.')[2]}", scores)
        if number:
            picture = Image.fromarray(mask.astype(np.uint8) * 255)
            picture.convert(["L", "RGB", "RGBA", "P"][number % 4]).save(f"masks/{folder}/{number}_mask.png")
    return masks, maps


@pytest.mark.parametrize("saver", SAVERS)
def test_folders_in_every_format(project, saver):
    masks, maps = mvtec_layout(project, saver)
    results = project.results(CONFIG)
    assert value(results, "aupro") == pytest.approx(brute_force_aupro(masks, maps, 0.3))
    assert list(results["slices"]["defect folder"]) == ["crack", "hole"]


@pytest.mark.parametrize("order", "CF")
def test_stacks(project, order):
    masks, maps = draw(2)
    files = {"masks.npy": masks, "a.npy": np.array(maps, order=order)}
    results = project.results("task: segmentation\ntruth: masks.npy\nmodels: [a.npy]", files)
    assert value(results, "aupro") == pytest.approx(brute_force_aupro(masks, maps, 0.3))


@pytest.mark.parametrize(
    ("path", "content", "said"),
    [
        ("maps/hole/1.npy", np.zeros((5, 7)), "maps/hole/1.npy: the map is 7 x 5"),
        ("maps/hole/1.npy", np.full((12, 12), np.nan), "maps/hole/1.npy: the map holds NaN"),
        ("maps/hole/1.npy", np.zeros((12, 12), np.uint8), "one scale"),
        ("maps/hole/1.npy", np.arange(432.0).reshape(12, 12, 3), "in colour"),
        ("maps/hole/9.npy", np.zeros((12, 12)), "maps/hole/9.npy: this map has no mask"),
        ("masks/hole/9_mask.npy", np.zeros((12, 12)), "masks/hole/9_mask.npy: this mask has no map"),
        ("masks/good/0.npy", np.arange(144).reshape(12, 12), "and masks/good/0.npy holds 1,"),
        ("masks/hole/1_mask.png", b"not a picture", "masks/hole/1_mask.png: this cannot be read"),
    ],
    ids=lambda case: case if isinstance(case, str) else "",
)
def test_a_faulty_image_is_refused_by_name(project, path, content, said):
    mvtec_layout(project, "channel-first.npy")
    assert said in project.refusal(CONFIG, {path: content})


def test_linked_folders_and_camera_names_are_not_skipped(project):
    mvtec_layout(project)
    (project.folder / "maps/good").rename("elsewhere")
    (project.folder / "elsewhere/0.png").rename("elsewhere/_DSC1.png")
    (project.folder / "maps/good").symlink_to(project.folder / "elsewhere")
    assert project.results(CONFIG)["data"]["rows"] == 6


def save_folders(project, masks, maps, save_mask=np.save, save_map=np.save, endings=("npy", "npy")):
    for root, images, save, ending in zip(
        ("masks", "maps"), (masks, maps), (save_mask, save_map), endings, strict=True
    ):
        (project.folder / root).mkdir(exist_ok=True)
        for number, image in enumerate(images):
            save(f"{root}/{number}.{ending}", image)


def pixel_auroc(masks, maps):
    return pytest.approx(sk.roc_auc_score(np.ravel(masks), np.ravel(maps)))


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "packbits", "zstd"])
@pytest.mark.parametrize("kind", ["i1", ">i2", "f2", "f8"])
def test_compression_changes_no_mask_or_map(project, compression, kind):
    masks, maps = draw(3)

    def save(path, image):
        tifffile.imwrite(path, image, compression=compression, photometric="miniswhite")

    save_folders(project, masks, maps.astype(kind), save, save, ("tif", "png"))
    assert value(project.results(CONFIG), "pixel_auroc") == pixel_auroc(masks, maps)


def with_palette(path, indices, palette=(255, 255, 255, 0, 0, 0)):
    picture = Image.fromarray(indices.astype(np.uint8))
    picture.putpalette(palette)
    picture.save(path)


@pytest.mark.parametrize("ending", ["png", "tif", "bmp"])
def test_a_palette_mask_is_read_by_index_and_a_palette_map_by_its_greys(project, ending):
    masks, maps = draw(3)
    reversed_greys = np.arange(256)[::-1].repeat(3).tolist()
    save_folders(
        project, masks, 99 - maps, with_palette, lambda *map: with_palette(*map, reversed_greys), (ending, ending)
    )
    assert value(project.results(CONFIG), "pixel_auroc") == pixel_auroc(masks, maps)


@pytest.mark.parametrize("planes", ["contig", "separate"])
def test_colour_planes_in_either_order(project, planes):
    masks, maps = draw(3)

    def save(path, mask):
        colours = np.stack([mask, 0 * mask, 0 * mask], axis=0 if planes == "separate" else -1).astype(np.uint8)
        tifffile.imwrite(path, colours, photometric="rgb", planarconfig=planes, compression="lzw")

    save_folders(project, masks, maps, save, endings=("tif", "npy"))
    assert value(project.results(CONFIG), "pixel_auroc") == pixel_auroc(masks, maps)


@pytest.mark.parametrize(
    ("mark", "direction"), [(255, "higher"), (4294967295, "higher"), (-1, "lower"), (np.nan, "higher")]
)
def test_void_pixels_are_refused_and_then_left_out_as_advised(project, mark, direction):
    masks, maps = draw(4)
    void = np.zeros_like(masks)
    void[:, :, 9:] = void[2] = True
    scores = np.where(void, 50, maps)
    scores[0, 0, -1] = np.nan
    save_folders(project, np.where(void, mark, masks), scores if direction == "higher" else -scores)
    config = f"{CONFIG}\ndirection: {direction}\n"
    assert f"`ignore: [{mark}]`" in project.refusal(config)
    results = project.results(f"{config}ignore: [{mark}]", formats="json,html")
    masks, maps = (np.delete(each, 2, axis=0)[:, :, :9] for each in (masks, maps))
    assert value(results, "aupro") == pytest.approx(brute_force_aupro(masks, maps, 0.3))
    assert value(results, "pixel_aupr") == pytest.approx(sk.average_precision_score(masks.ravel(), maps.ravel()))
    assert value(results, "image_auroc") == pixel_auroc(masks.any((1, 2)), maps.max((1, 2)))
    note = results["notes"][codes(results).index("labels_ignored")]
    assert (results["data"]["rows"], f"{void.sum()} pixels" in note["text"]) == (5, True)


def test_masks_that_number_their_defects_need_an_empty_ignore(project):
    masks, maps = draw(4)
    save_folders(project, masks * np.arange(6)[:, None, None], maps)
    error = project.refusal(CONFIG)
    assert "masks/5.npy: the mask holds 5 and masks/1.npy holds 1" in error
    assert "`ignore: []`" in error
    results = project.results(CONFIG + "\nignore: []")
    assert (value(results, "pixel_auroc"), "labels_ignored" in codes(results)) == (pixel_auroc(masks, maps), False)
    for faulty, said in {"[void]": "List numbers", "[0]": "normal pixels", "[1, 2, 3, 4, 5]": "`ignore`"}.items():
        assert said in project.refusal(f"{CONFIG}\nignore: {faulty}")


def test_colours_of_one_brightness_are_different_values(project):
    masks, maps = draw(4)
    colours = (masks[..., None] * [255, 0, 0]).astype(np.uint8)
    colours[:, :, 9:] = 0, 255, 0
    save_folders(project, colours, maps)
    assert '"#ff0000" and masks/0.npy holds "#00ff00"' in project.refusal(CONFIG)
    results = project.results(CONFIG + '\nignore: ["#00ff00"]')
    assert value(results, "pixel_auroc") == pixel_auroc(masks[:, :, :9], maps[:, :, :9])


@pytest.mark.parametrize("store", [lambda maps: maps, lambda maps: (255 * maps).astype(np.uint8)])
def test_maps_stretched_one_by_one_have_no_image_metrics(project, store):
    masks, maps = draw(5, decimals=3)
    lows, spans = maps.min((1, 2), keepdims=True), np.ptp(maps, axis=(1, 2), keepdims=True)
    files = {"masks.npy": masks, "a.npy": store((maps - lows) / (spans + 1e-8)), "b.npy": maps}
    config = "task: segmentation\ntruth: masks.npy\nmodels: [a.npy, b.npy]\nmetric: image_auroc"
    results = project.results(config, files, formats="json,html")
    assert [note["model"] for note in results["notes"] if note["code"] == "maps_rescaled"] == ["a"]
    assert (value(results, "image_auroc"), value(results, "image_aupr")) == (None, None)
    assert value(results, "pixel_auroc") == pixel_auroc(masks, files["a.npy"])
    assert value(results, "image_auroc", "b") == pixel_auroc(masks.any((1, 2)), maps.max((1, 2)))
    assert "maps_rescaled" in codes(project.results(config.replace(", b.npy", ""), formats="json,html"))
