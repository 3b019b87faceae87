"""Benchmarks' folders as they are published, and maps that are smaller than their masks."""

import numpy as np
import pytest
from PIL import Image
from project import codes, value
from scipy import ndimage
from sklearn.metrics import roc_auc_score

from reportgen import compare
from reportgen.config.job import load_job
from reportgen.evaluate import evaluate
from reportgen.inputs.experiment import open_experiment
from reportgen.parallel import unwatched
from reportgen.rows import Rows
from reportgen.tasks.start import start_task

MVTEC = "{dataset}/ground_truth", "crack/{:03}_mask.png", "crack/{:03}.npy", "good/{:03}.npy"
VISA = "{dataset}/Data/Masks", "Anomaly/{:03}.png", "Anomaly/{:03}.npy", "Normal/{:04}.npy"


def draw(seed):
    """Masks of 30 x 21 with two kinds of defect, of which the first two are sound, and maps of 8 x 8."""
    rng = np.random.default_rng(seed)
    masks = rng.choice(3, (6, 21, 30), p=[0.9, 0.05, 0.05]).astype(np.uint8) * (np.arange(6) > 1)[:, None, None]
    return masks, rng.random((6, 8, 8), np.float32)


def expected(masks, maps, order):
    scaled = ndimage.zoom(maps, np.divide(masks.shape, maps.shape), order=order, mode="nearest", grid_mode=True)
    return pytest.approx(roc_auc_score(masks.ravel() > 0, scaled.ravel()), abs=1e-5)


def write(project, layout, category, seed):
    truth, mask_name, defective, sound = layout
    for number, (mask, scores) in enumerate(zip(*draw(seed), strict=True)):
        project.write(f"maps/{category}/{(defective if mask.any() else sound).format(number)}", scores)
        if mask.any():
            Image.fromarray(mask).save(
                project.write(f"data/{truth.format(dataset=category)}/{mask_name.format(number)}", "")
            )


@pytest.mark.parametrize("layout", [MVTEC, VISA])
def test_a_benchmark_s_tree_is_read_a_category_at_a_time(project, layout):
    for seed, category in enumerate(["nut", "tile"]):
        write(project, layout, category, seed)
    for stray in ("data/license.txt", "data/split_csv/1cls.csv", "maps/readme.txt"):
        project.write(stray, "")
    config = f'task: segmentation\ntruth: "data/{layout[0]}"\nmodels: {{a: "maps/{{dataset}}"}}\n'
    project.write("config.yaml", f"{config}resize: bilinear\nignore: []")
    experiment = open_experiment(load_job(["config.yaml"]), unwatched)
    rows = {name: Rows(start_task(experiment.files(name))[1], unwatched) for name in experiment.sets}
    found = {name: evaluate("segmentation", own, "aupro", []) for name, own in rows.items()}
    values = {name: own.results.models["a"].metrics["pixel_auroc"].value for name, own in found.items()}
    assert values == {"nut": expected(*draw(0), 1), "tile": expected(*draw(1), 1)}
    pooled = project.refusal("task: segmentation\ntruth: data\nmodels: {a: maps}")
    assert "under each of 'nut' and 'tile'" in pooled
    assert "{dataset}" in pooled


def test_unequal_sizes_point_to_resize(project):
    write(project, MVTEC, "nut", 0)
    config = "task: segmentation\ntruth: data/nut/ground_truth\nmodels: {a: maps/nut}\nignore: []\n"
    assert "`resize: bilinear` or `resize: nearest`" in project.refusal(config)
    results = project.results(f"{config}resize: bilinear")
    assert value(results, "pixel_auroc") == expected(*draw(0), 1)
    assert "scaled to their masks’ size (bilinear)" in results["provenance"]["matching"]


def test_nearest_repeats_each_pixel():
    masks, maps = draw(0)
    masks = masks[:, :16, :24] > 0
    repeated = compare(masks, {"a": maps.repeat(2, 1).repeat(3, 2)}, task="segmentation").to_frame()
    assert compare(masks, {"a": maps}, task="segmentation", resize="nearest").to_frame().equals(repeated)


def test_scaling_does_not_hide_that_each_map_was_stretched_alone(project):
    masks, maps = draw(0)
    maps[:, 3, 3], maps[:, 5, 5] = 0, 1
    config = "task: segmentation\ntruth: masks.npy\nmodels: {a: maps.npy}\nresize: bilinear"
    assert "maps_rescaled" in codes(project.results(config, {"masks.npy": masks > 0, "maps.npy": maps}))
    maps[2, 1, 1] = np.nan
    assert "image 2: a map that is scaled needs finite scores" in project.refusal(config, {"maps.npy": maps})
