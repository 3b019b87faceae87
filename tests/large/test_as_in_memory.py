"""A cluster gives the results that memory does."""

import re

import numpy as np
import pandas as pd
import pytest
from partitioned import MODELS, apart, assert_alike, clicks, on_both, save, shuffled, weighted
from project import codes, value
from scipy.special import logit
from sklearn.metrics import average_precision_score, roc_auc_score

from reportgen.config.job import load_job
from reportgen.evaluate import evaluate
from reportgen.large.start import rows_on_cluster
from reportgen.parallel import unwatched

rng = np.random.default_rng(7)
WEIGHTED = "columns: {weight: w}\n"
POINTS = "recall@fpr=0.05, recall@precision=0.5, precision@top=100, fpr@recall=0.9, precision@recall=0.6"


def changed(frame, change):
    return frame.assign(a=change(frame.a), b=change(frame.b))


BINARY = {
    "plain": (clicks(), ""),
    "ties": (clicks(digits=2), "costs: {fp: 1, fn: 7}\nthreshold: 0.3"),
    "few positives": (clicks(prevalence=0.004), "baseline: b\nshow_ids: true"),
    "many positives": (clicks(60_000, 0.4), ""),
    "weights": (weighted(clicks(digits=3)), WEIGHTED),
    "heavy negatives": (clicks().eval("w = 20 - 19 * y_true"), WEIGHTED),
    "sorted by label": (clicks().sort_values("y_true"), ""),
    "sorted by score": (clicks().sort_values("a").drop(columns="id"), ""),
    "single precision": (changed(clicks(), np.float32), "threshold: 0.7"),
    "logits": (changed(clicks(), logit), "scale: logit"),
    "one score that is no probability": (clicks().eval("a = a + 3 * (id == 1234)"), ""),
    "low is positive": (changed(clicks(), lambda own: 1 - own), "direction: lower"),
    "zeros and ones": (clicks(digits=1), "metrics: [log_loss, brier, f1, recall, mcc, partial_auroc]"),
    "twins": (clicks().eval("b = a ** 2"), ""),
    "near twins": (clicks().eval("b = a * (1 - 1e-4 * b)"), "metrics: [brier]"),
    "named": (clicks(), "metrics: [ks, gini, lr_positive, lr_negative, observed_expected]"),
    "points": (clicks(60_000), f"metrics: [{POINTS}]"),
    "weighted points": (weighted(clicks(60_000, digits=4)), f"{WEIGHTED}metrics: [{POINTS}]"),
    "words": (clicks().replace({"y_true": {0: "ok", 1: "fraud"}}).sort_values("y_true"), "positive: fraud"),
}


@pytest.mark.parametrize("name", BINARY)
def test_binary(project, name):
    frame, config = BINARY[name]
    save(project.folder / "t", frame)
    assert assert_alike(*on_both(project, MODELS + config)) == {"aupr_negative"}


@pytest.mark.parametrize("config", ["", WEIGHTED, "metrics: ['recall@fpr=0.1', 'precision@recall=0.5']"])
def test_rare_negatives_are_the_class_that_is_collected(project, config):
    save(project.folder / "t", weighted(clicks(40_000, prevalence=0.97)))
    large, small = on_both(project, MODELS + config)
    assert large["verdict"]["metric"] == "aupr_negative"
    assert assert_alike(large, small) == {"aupr"}


def test_the_areas_are_scikit_learns(project):
    save(project.folder / "t", frame := weighted(clicks(50_000, 0.02, digits=4)), parts=40)
    results = project.results(f"{MODELS}{WEIGHTED}cluster: local")
    for key, reference in (("auroc", roc_auc_score), ("aupr", average_precision_score)):
        assert value(results, key) == pytest.approx(reference(frame.y_true, frame.a, sample_weight=frame.w), rel=1e-12)


def test_predictions_with_and_without_scores(project):
    save(project.folder / "t", clicks().eval("p = a > 0.3").eval("q = b > 0.4"))
    config = "models: {a: {path: t, columns: {score: a, prediction: p}}, b: {path: t, columns: {prediction: q}}}"
    assert_alike(*on_both(project, config))


def with_slices(frame):
    rows = len(frame)
    return frame.assign(
        site=np.sort(rng.choice(list("abcdefghijklmnopqrstuvwxyz"), rows)),
        age=np.where(np.arange(rows) < 500, np.nan, rng.lognormal(3, 1, rows).round(1)),
        time=pd.Timestamp("2027-01-01", tz="Asia/Tokyo") + pd.to_timedelta(np.arange(rows) * 1500, "s"),
        day=(pd.Timestamp("2027-03-01") + pd.to_timedelta(np.arange(rows) // 200, "D")).strftime("%d/%m/%Y"),
        size=rng.integers(100, size=rows),
    )


@pytest.mark.parametrize(
    "config", ["slices: [site]", "slices: [age, time]", WEIGHTED + "slices: {day: week, size: [10, 50]}"]
)
def test_slices(project, config):
    save(project.folder / "t", with_slices(weighted(clicks())))
    large, small = on_both(project, MODELS + config)
    assert large["slices"]
    assert large["slice_gaps"]
    assert_alike(large, small)


def test_the_fifths_of_many_numbers_are_exact(project):
    save(project.folder / "t", clicks(250_000).assign(amount=np.sort(rng.lognormal(size=250_000))), parts=2)
    large, small = on_both(project, MODELS + "slices: [amount]")
    assert [own["rows"] for own in large["slices"]["amount"].values()] == [50_000] * 5
    assert_alike(large, small)


def prices(rows=3000):
    own = np.random.default_rng(3)
    y = own.lognormal(size=rows)
    return weighted(pd.DataFrame({"y_true": y, "a": y + own.normal(size=rows), "b": y + own.standard_t(2, rows)}))


@pytest.mark.parametrize(
    ("frame", "config"),
    [
        (prices(), "metrics: [r2, wape, bias, max_error]"),
        (prices().eval("y_true = y_true.round()"), WEIGHTED),
        (with_slices(prices()), "slices: [age]"),
        (prices(300).eval("b = a"), ""),
    ],
)
def test_regression(project, frame, config):
    save(project.folder / "t", frame)
    large, small = on_both(project, MODELS.replace("score", "prediction") + config)
    assert large["task"] == "regression"
    assert assert_alike(large, small) == set()


@pytest.mark.parametrize(
    ("frame", "config"),
    [
        (prices(), "direction: lower"),
        (changed(prices(), lambda own: own > 1), WEIGHTED),
        (with_slices(changed(prices(), lambda own: own.clip(1, 5).round())), "slices: [time]"),
    ],
)
def test_scores(project, frame, config):
    save(project.folder / "t", frame)
    assert assert_alike(*on_both(project, f"{MODELS}task: scores\n{config}")) == set()


def test_tables_in_one_order_are_not_joined(project, monkeypatch):
    monkeypatch.delattr("reportgen.large.joining._shuffled")
    assert_alike(*on_both(project, apart(project, clicks())))


@pytest.mark.parametrize("ids", [lambda own: own, lambda own: "u" + own.astype(str)])
def test_tables_in_another_order_are_joined(project, ids):
    frame = with_slices(weighted(clicks()))
    config = apart(project, frame.assign(id=ids(frame.id)), shuffled)
    assert_alike(*on_both(project, f"{config}{WEIGHTED}slices: [time]\nshow_ids: true"))


def test_ids_that_are_text_in_one_table_only(project):
    config = apart(project, clicks(), lambda own: shuffled(own).astype({"id": str}))
    save(project.folder / "b", pd.read_parquet(project.folder / "b").replace({"id": {"7": "seven"}}), 6)
    large, small = on_both(project, f"{config}rows: common")
    assert large["data"]["rows"] == 2999
    assert_alike(large, small)


def test_rows_that_are_left_out_are_counted_over_all_partitions(project):
    frame = weighted(clicks()).eval("y_true = y_true - 100 * (1 - y_true) * (1000 < id < 2200) * (id % 50 != 0)")
    frame = frame.assign(split=np.where(frame.id < 900, "train", "test"), w=frame.w * (frame.id < 2600))
    config = apart(project, frame, lambda own: shuffled(own).iloc[5:])
    config += f"{WEIGHTED}where: {{split: test}}\nignore: [-100]\nrows: common\ngate: [{{min: 0.1}}]"
    large, small = on_both(project, config)
    assert {"labels_ignored", "rows_dropped", "zero_weights"} <= set(codes(large))
    assert_alike(large, small)


def test_whole_partitions_may_be_left_out(project):
    frame = clicks().assign(split=np.where(np.arange(3000) // 30 == 52, "test", "train"))
    frame.loc[1575:1589, "y_true"] = -1
    save(project.folder / "t", frame, parts=300)
    large, small = on_both(project, MODELS + "where: {split: test}\nignore: [-1]")
    assert large["data"]["rows"] == 15
    assert_alike(large, small)


@pytest.mark.parametrize("task", ["task: regression", "task: scores", WEIGHTED + "task: scores"])
def test_the_page_is_the_same(project, monkeypatch, task):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    save(project.folder / "t", prices(400 if WEIGHTED in task else 3000))
    pages = []
    for cluster in ("", "cluster: local"):
        assert project.run(f"{MODELS}{task}\n{cluster}", formats="html") == 0
        pages.append(re.sub(r"(\.\d{9})\d+", r"\1", (project.folder / "out/report.html").read_text("utf-8")))
    assert pages[0] == pages[1]


def test_the_thresholds_to_try_have_exact_counts(project):
    save(project.folder / "t", frame := changed(clicks(100_000, 0.01), logit))
    job = load_job([str(project.write("config.yaml", f"{MODELS}cluster: local"))])
    with rows_on_cluster(job, unwatched) as (name, rows):
        tried = evaluate(name, rows, "aupr", []).summaries["a"].tried
    flagged = frame.a.to_numpy() >= tried.thresholds[:, None]
    assert len(tried.thresholds) > 100
    assert flagged[-1].all()
    assert tried.counts.tp.tolist() == (flagged @ frame.y_true.to_numpy()).tolist()
    assert tried.counts.fp.tolist() == (flagged @ (1 - frame.y_true.to_numpy())).tolist()


@pytest.mark.parametrize("config", ["metrics: [aupr_negative]\nslices: [y]", "metric: aupr_negative"])
def test_the_commoner_class_has_an_aupr_when_it_is_named(project, config):
    save(project.folder / "t", clicks().eval("y = id % 2"))
    assert assert_alike(*on_both(project, MODELS + config)) == set()
