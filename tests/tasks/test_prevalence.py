"""Results at the class balance that the model will meet."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics as sk

from reportgen import ReportgenError, compare


def draw(seed, rows=400):
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < 0.4
    return y, expit(rng.normal(size=rows) + 2 * y - 1)


def test_values_are_scikit_learns_with_class_weights_on_top_of_the_rows_own():
    y, scores = draw(0)
    own = np.random.default_rng(0).lognormal(size=400)
    weights = own * np.where(y, 0.02 / own[y].sum(), 0.98 / own[~y].sum())
    results = compare(y, {"a": scores}, prevalence=0.02, weight=own).results
    found = {key: each.value for key, each in results.models["a"].metrics.items()}
    assert found["aupr"] == pytest.approx(sk.average_precision_score(y, scores, sample_weight=weights))
    assert found["brier"] == pytest.approx(sk.brier_score_loss(y, scores, sample_weight=weights))
    assert found["f1"] == pytest.approx(sk.f1_score(y, scores >= 0.5, sample_weight=weights))
    assert (results.data.prevalence, results.data.assumed_prevalence) == (
        pytest.approx(np.average(y, weights=own)),
        0.02,
    )


def test_the_recommendation_follows_it_and_page_one_says_so():
    y, scores = draw(0)
    plain, rare = compare(y, {"a": scores}), compare(y, {"a": scores}, prevalence=0.005)
    assert (plain.verdict.metric, rare.verdict.metric) == ("auroc", "aupr")
    assert "reweighted to 0.5% positive" in rare.to_html()
    assert "reweighted to" not in plain.to_html()
    assert rare.to_frame(intervals=True).query("metric == 'auroc'").se.item() == pytest.approx(
        plain.to_frame(intervals=True).query("metric == 'auroc'").se.item()
    )


def test_the_errors_leave_out_the_noise_in_the_class_counts():
    runs = [
        compare(y, {"a": scores}, prevalence=0.05, metrics=["observed_expected"]).results.models["a"].metrics
        for y, scores in map(draw, range(80))
    ]
    for key in ("observed_expected", "precision", "brier"):
        spread = np.std([run[key].value for run in runs], ddof=1)
        assert np.mean([run[key].se for run in runs]) == pytest.approx(spread, rel=0.2), key


def test_a_threshold_rule_chooses_for_the_stated_balance():
    (y, scores), (held_y, held) = draw(0), draw(1, 2000)
    model = {"score": scores, "threshold": {"min_precision": 0.5}, "validation": (held_y, held)}
    threshold = compare(y, {"a": model}, prevalence=0.05).results.models["a"].threshold
    weights = np.where(held_y, 0.05 / held_y.sum(), 0.95 / (~held_y).sum())
    assert 0.5 <= sk.precision_score(held_y, held >= threshold, sample_weight=weights) < 0.55


def test_it_needs_two_classes():
    with pytest.raises(ReportgenError, match="only one class"):
        compare([1, 1], {"a": [0.2, 0.4]}, prevalence=0.1)
    with pytest.raises(ReportgenError, match="does not apply"):
        compare([1.5, 2.5], {"a": [0.2, 0.4]}, task="regression", prevalence=0.1)


@pytest.mark.parametrize("prevalence", [0.02, 0.002])
def test_intervals_hold_when_each_negative_stands_for_many(prevalence):
    """The top of the list then rests on a few negatives, and most test sets look better than the truth."""

    def measured(seed, rows):
        keys = ["aupr", "recall@precision=0.8"]
        y, scores = draw(seed, rows)
        found = compare(y, {"a": scores}, prevalence=prevalence, metrics=keys).results.models["a"].metrics
        return [found[key] for key in keys]

    truth = measured(0, 500_000)
    held = [
        [own.low <= true.value <= own.high for own, true in zip(measured(seed, 500), truth, strict=True)]
        for seed in range(1, 81)
    ]
    assert np.mean(held, axis=0).min() >= 0.9


def test_heavy_positives_get_the_allowance_that_heavy_negatives_do():
    y, scores = draw(0)
    one = compare(y, {"a": scores}, prevalence=0.98).results.models["a"].metrics["aupr_negative"]
    other = compare(~y, {"a": 1 - scores}, prevalence=0.02).results.models["a"].metrics["aupr"]
    assert (one.value, one.low, one.high) == pytest.approx((other.value, other.low, other.high))


def test_it_may_be_written_as_a_percentage():
    y, scores = draw(0)
    assert compare(y, {"a": scores}, prevalence="0.5%").results.data.assumed_prevalence == 0.005
