"""The numbers that the page holds for its script, and the page's size."""

import numpy as np
import pytest
from project import binormal
from reading import Page, Svg
from scipy.special import logit, softmax

from reportgen import compare

Y, P = binormal(2.5, rows=5000, prevalence=0.02)
SCORES = {
    "tiny probabilities": P**6 / 1000,
    "single precision": P.astype(np.float32),
    "ties in single precision": P.round(2).astype(np.float32),
    "raw": 1e6 + 3 * logit(P),
    "far apart": np.sinh(100 * logit(P)),
}


def counts(y, scores, thresholds, sign=1):
    flagged = np.array([sign * scores >= sign * float(threshold) for threshold in thresholds])
    return flagged[:, y == 1].sum(axis=1), flagged[:, y == 0].sum(axis=1)


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("kind", SCORES)
def test_the_stops_are_exact_and_follow_the_scores(kind, direction):
    y, scores, sign = (Y, SCORES[kind], 1) if direction == "higher" else (1 - Y, SCORES[kind], -1)
    page = Page(compare(y, {"a": scores}, direction=direction).to_html())
    (dial,) = page.dials()
    tp, fp = counts(y, scores, dial["thresholds"], sign)
    assert (dial["tp"], dial["fp"], dial["lower"]) == (tp.tolist(), fp.tolist(), sign < 0)
    assert (tp[-1], fp[-1]) == (y.sum(), (1 - y).sum())
    if "ties" not in kind:
        assert np.diff(tp if sign > 0 else fp).max() <= 2
        assert np.isin(np.array(dial["thresholds"], scores.dtype), scores).sum() <= (40 if "single" in kind else 1)
    # Where negatives are rare, the curves are about them.
    svg = Svg(page.sections["Operating points"].select("figure")[1])
    recall, precision, thresholds = svg.readings("a")
    tp, fp = counts(y, scores, thresholds, sign)
    found, mistaken = (tp, fp) if sign > 0 else ((1 - y).sum() - fp, y.sum() - tp)
    assert recall == pytest.approx(found / Y.sum(), rel=5.1e-4)
    assert precision == pytest.approx(found / (found + mistaken), rel=5.1e-4)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_pixel_curves_readings_are_the_rates_at_their_thresholds(sign):
    rng = np.random.default_rng(0)
    masks = rng.random((6, 16, 16)) < 0.1
    maps = (sign * (masks + rng.normal(size=masks.shape))).astype(np.float32)
    report = compare(masks, {"a": maps}, task="segmentation", direction="higher" if sign > 0 else "lower")
    fpr, tpr, thresholds = Svg(Page(report.to_html()).sections["ROC curves"].figure).readings("a")
    tp, fp = counts(masks.ravel(), maps.ravel(), thresholds, sign)
    assert np.array([fpr, tpr]) == pytest.approx(np.array([fp / (~masks).sum(), tp / masks.sum()]), rel=5.1e-4)


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression", "scores"])
def test_up_to_forty_models_are_in_the_charts_and_eight_are_on(task):
    rng, y = np.random.default_rng(0), np.arange(60) % (3 if task == "multiclass" else 2)
    signal = np.eye(3)[y] if task == "multiclass" else y
    outputs = {f"m{place}": signal + rng.normal(size=signal.shape) for place in range(42)}
    outputs = {name: softmax(own, axis=1) if task == "multiclass" else own for name, own in outputs.items()}
    page = Page(compare(None if task == "scores" else y, outputs, task=task).to_html())
    lines = page.soup.select_one(".overview figure").select("g[data-x]")
    assert (len(lines), sum(not line.get("class") for line in lines)) == (40, 8)
    assert "The tables have all 42 models." in page.text(".overview .legend")


@pytest.mark.parametrize(("columns", "kept"), [(1, (True, True)), (2, (False, True)), (5, (False, False))])
def test_twelve_models_stay_under_a_megabyte_however_they_are_sliced(columns, kept):
    y, *scores = binormal(*np.linspace(1, 3, 12), rows=3000)
    rng = np.random.default_rng(0)
    slices = {f"c{place}": rng.choice(list("abcdefghijklmnopqrst"), len(y)) for place in range(columns)}
    html = compare(y, dict(enumerate(scores)), slices=slices, baseline=0, weight=rng.random(len(y))).to_html()
    assert len(html.encode()) < 1_000_000
    assert ("<details>" in html, "no room for the other metrics" not in html) == kept
