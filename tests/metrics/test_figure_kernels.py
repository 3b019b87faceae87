"""Bands, the smooth calibration curve and AUPR at another prevalence, against known truths."""

import numpy as np
import pytest
from figures import FPRS, RECALLS, Setting
from scipy.special import expit, logit
from sklearn import metrics as sk

from reportgen.kernels import curves
from reportgen.kernels.bands import Bands
from reportgen.kernels.prevalence import PrecisionSteps
from reportgen.kernels.scale import Scale
from reportgen.kernels.smoothing import smooth_calibration
from reportgen.stats.sample import Sample
from reportgen.tasks.binary.metrics import BinaryCase


@pytest.mark.parametrize(
    "setting", [Setting(500, 0.2), Setting(1500, 0.01, drawn_at=0.2), Setting(1500, 0.3, weights=0.6, groups=50)]
)
def test_bands_cover_the_true_curves_without_being_too_wide(setting):
    covered = setting.coverage(300, seed=1)
    assert covered.min() > 0.91
    assert np.median(covered) < 0.98


def test_copies_of_a_row_in_one_group_do_not_narrow_a_band():
    once = Setting(1000, 0.3).case(np.random.default_rng(0))
    groups = np.repeat(np.arange(1000), 4)
    copied = BinaryCase(once.positive[groups], Sample(4000, None, groups), once.scores[groups])
    one, other = (Bands.of(case.ranking, case.tally, case.size, 0.95) for case in (once, copied))
    assert np.array(other.roc(FPRS)) == pytest.approx(np.array(one.roc(FPRS)), abs=0.01)
    assert np.array(other.precision_recall(RECALLS)) == pytest.approx(np.array(one.precision_recall(RECALLS)), abs=0.01)


@pytest.mark.parametrize("kind", ["probability", "logit"])
@pytest.mark.parametrize("centre", [0, -5])
def test_the_smooth_curve_finds_a_bent_truth_through_the_weights(kind, centre):
    def truth(z):
        return 0.7 * z + 0.6 * np.sin(z) - 0.5

    rng = np.random.default_rng(0)
    z = rng.normal(centre, 2, 400_000)
    y = rng.random(len(z)) < expit(truth(z))
    kept = y | (rng.random(len(z)) < 0.25)
    y, z = y[kept], z[kept]
    case = BinaryCase(y, Sample(len(y), np.where(y, 1.0, 4.0)), z if kind == "logit" else expit(z), Scale(kind))
    curve = smooth_calibration(case.ranking, case.scale, case.size)
    inside = np.abs(logit(curve.x) - centre - 1) < 3
    assert inside.sum() > 20
    assert logit(curve.y[inside]) == pytest.approx(truth(logit(curve.x[inside])), abs=0.15)


def test_the_smooth_curve_survives_separated_classes_and_needs_enough_scores():
    scores = np.linspace(0, 1, 200)
    apart, coarse = (BinaryCase(scores > 0.5, Sample(200), each) for each in (scores, scores.round(1) // 0.25 / 4))
    curve = smooth_calibration(apart.ranking, Scale("probability"), apart.size)
    assert np.interp([0.3, 0.7], curve.x, curve.y) == pytest.approx([0, 1], abs=0.01)
    assert smooth_calibration(coarse.ranking, Scale("probability"), coarse.size) is None


@pytest.mark.parametrize(("rows", "decimals", "weights"), [(150, 9, 0), (50_000, 9, 0), (50_000, 2, 1), (50_000, 9, 2)])
def test_aupr_at_a_prevalence_is_scikit_learns_with_class_weights(rows, decimals, weights):
    drawn = Setting(rows, 0.3, weights=weights).case(np.random.default_rng(0))
    y, scores, own = drawn.positive, drawn.scores.round(decimals), drawn.sample.by_unit(None)
    shares = np.array([0.0005, 0.02, 0.3, 0.9])
    reweighted = (own * np.where(y, share / own[y].sum(), (1 - share) / own[~y].sum()) for share in shares)
    expected = [sk.average_precision_score(y, scores, sample_weight=each) for each in reweighted]
    assert PrecisionSteps.of(BinaryCase(y, drawn.sample, scores).tally).area(shares) == pytest.approx(
        expected, abs=1e-5
    )


@pytest.mark.parametrize("decimals", [1, 9])
def test_a_curve_for_a_log_axis_is_true_when_joined_on_that_axis(decimals):
    drawn = Setting(200_000, 0.05, 2.5).case(np.random.default_rng(0))
    scores = drawn.scores.round(decimals)
    curve = curves.roc(BinaryCase(drawn.positive, drawn.sample, scores).tally).for_log_axis()
    fpr, tpr, _ = sk.roc_curve(drawn.positive, scores)
    at = np.geomspace(1.01e-4, 0.99, 200)
    assert len(curve.x) < 700
    assert np.interp(np.log(at), np.log(curve.x.clip(1e-12)), curve.y) == pytest.approx(
        np.interp(at, fpr, tpr), abs=0.01
    )
