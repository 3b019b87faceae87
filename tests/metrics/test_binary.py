import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

from reportgen import arrays
from reportgen.kernels import curves, points
from reportgen.kernels.confusion import count_confusion
from reportgen.kernels.scale import Scale
from reportgen.kernels.sorting import descending
from reportgen.stats.estimate import estimate_metric
from reportgen.stats.intervals import interval
from reportgen.stats.sample import Sample
from reportgen.tasks.binary.metrics import BinaryCase, binary_metrics

METRICS = binary_metrics(beta=2, max_fpr=0.23, costs=(1, 5))
REFERENCE = {
    "auroc": lambda y, s, **w: sk.roc_auc_score(y, s, **w),
    "partial_auroc": lambda y, s, **w: sk.roc_auc_score(y, s, max_fpr=0.23, **w),
    "aupr": lambda y, s, **w: sk.average_precision_score(y, s, **w),
    "aupr_negative": lambda y, s, **w: sk.average_precision_score(~y, -s, **w),
    "accuracy": lambda y, s, **w: sk.accuracy_score(y, s >= 0.5, **w),
    "balanced_accuracy": lambda y, s, **w: sk.balanced_accuracy_score(y, s >= 0.5, **w),
    "precision": lambda y, s, **w: sk.precision_score(y, s >= 0.5, **w),
    "recall": lambda y, s, **w: sk.recall_score(y, s >= 0.5, **w),
    "specificity": lambda y, s, **w: sk.recall_score(~y, s < 0.5, **w),
    "fpr": lambda y, s, **w: 1 - sk.recall_score(~y, s < 0.5, **w),
    "npv": lambda y, s, **w: sk.precision_score(~y, s < 0.5, **w),
    "f1": lambda y, s, **w: sk.f1_score(y, s >= 0.5, **w),
    "fbeta": lambda y, s, **w: sk.fbeta_score(y, s >= 0.5, beta=2, **w),
    "mcc": lambda y, s, **w: sk.matthews_corrcoef(y, s >= 0.5, **w),
    "kappa": lambda y, s, **w: sk.cohen_kappa_score(y, s >= 0.5, **w),
    "brier": lambda y, s, **w: sk.brier_score_loss(y, s, **w),
    "log_loss": lambda y, s, **w: sk.log_loss(y, s, **w),
    "cost": lambda y, s, **w: (sk.confusion_matrix(y, s >= 0.5, normalize="all", **w) * [[0, 1], [5, 0]]).sum(),
}


def draw(seed, rows=200):
    """Labels, probabilities with more or fewer ties, and weights for odd seeds."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(rows) < rows * rng.uniform(0.15, 0.85)
    s = np.round(stats.norm.cdf(rng.normal(size=rows) + y - 0.5), rng.choice([1, 2, 12]))
    return y, s, rng.lognormal(size=rows) if seed % 2 else None


def case_of(y, s, weights=None, groups=None):
    y, s = np.asarray(y, dtype=bool), np.asarray(s, dtype=float)
    sample = Sample(len(y), weights, groups)
    return BinaryCase(y, sample, s, Scale("probability"), count_confusion(y, s >= 0.5, sample))


def value_of(key, case):
    return interval(estimate_metric(METRICS[key], case), METRICS[key], 0.95)


@pytest.mark.parametrize("key", REFERENCE)
def test_values_agree_with_scikit_learn(key):
    for seed in range(20):
        y, s, w = draw(seed)
        assert value_of(key, case_of(y, s, w)).value == pytest.approx(REFERENCE[key](y, s, sample_weight=w), abs=1e-12)


@pytest.mark.parametrize("key", REFERENCE)
@pytest.mark.parametrize("seed", [1, 3, 5])
def test_gradients_are_derivatives_by_row_weight(key, seed):
    y, s, w = draw(seed, rows=30)
    # One group a row leaves out DeLong's per-class factor, which is no part of the derivative.
    gradient = METRICS[key].compute(case_of(y, s, w, np.arange(30))).row_gradient()
    value = lambda weights: METRICS[key].compute(case_of(y, s, weights)).value  # noqa: E731
    expected = [(value(w + step) - value(w - step)) / 2e-6 for step in np.eye(30) * 1e-6]
    assert gradient == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("key", REFERENCE)
@pytest.mark.parametrize("seed", [0, 1])
def test_variance_from_cells_equals_variance_from_rows(key, seed):
    case = case_of(*draw(seed))
    estimate = estimate_metric(METRICS[key], case, paired=True)
    assert estimate.variance == pytest.approx((estimate.influence**2).sum())


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_auroc_variance_is_delongs(seed):
    y, s, _ = draw(seed)
    wins = (np.sign(s[y][:, None] - s[~y]) + 1) / 2
    delong = wins.mean(1).var(ddof=1) / y.sum() + wins.mean(0).var(ddof=1) / (~y).sum()
    assert value_of("auroc", case_of(y, s)).se ** 2 == pytest.approx(delong, rel=1e-12)


@pytest.mark.parametrize(("found", "missed"), [(17, 8), (25, 0), (0, 25)])
def test_proportions_take_wilsons_interval(found, missed):
    recall = value_of("recall", case_of([1] * 25 + [0] * 60, [0.9] * found + [0.1] * (missed + 60)))
    assert (recall.low, recall.high) == pytest.approx(stats.binomtest(found, 25).proportion_ci(method="wilson"))


def test_copies_within_a_group_add_no_certainty():
    y, s, _ = draw(0)
    once = value_of("aupr", case_of(y, s))
    copied = value_of("aupr", case_of(y.repeat(5), s.repeat(5), groups=np.arange(200).repeat(5)))
    assert copied.se == pytest.approx(once.se)
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high), abs=0.005)


def test_a_few_groups_of_independent_rows_give_an_interval_as_narrow_as_students():
    y, s, _ = draw(0, rows=4000)
    area = value_of("auroc", case_of(y, s, groups=np.arange(4000) % 8))
    assert area.high - area.low == pytest.approx(2 * stats.t.ppf(0.975, 7) * area.se, rel=0.01)


def test_a_perfect_model_still_has_an_interval():
    auroc = value_of("auroc", case_of([0] * 50 + [1] * 50, np.linspace(0, 1, 100)))
    assert (auroc.value, auroc.high) == (1, 1)
    assert 0.9 < auroc.low < 0.95


def test_no_value_is_undefined_and_never_zero():
    assert estimate_metric(METRICS["precision"], case_of([0, 1], [0.1, 0.2])).undefined == "no row is flagged"
    assert estimate_metric(METRICS["aupr"], case_of([1, 1], [0.1, 0.2])).undefined == "only one class is present"
    assert value_of("auroc", case_of([0, 0, 1], [0.1, 0.3, 0.2])).low is None


def test_ece_uses_ten_bins_of_equal_mass():
    rng = np.random.default_rng(0)
    s = np.sort(rng.random(500))
    y = rng.random(500) < s**2
    expected = np.abs(s.reshape(10, -1).mean(1) - y.reshape(10, -1).mean(1)).mean()
    assert value_of("ece", case_of(y, s)).value == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("seed", range(0, 20, 2))
def test_operating_points_agree_with_trying_every_threshold(seed):
    y, s, _ = draw(seed, rows=60)
    case = case_of(y, s)
    thresholds = np.unique(s)[::-1]
    flagged = s >= thresholds[:, None]
    tpr, fpr, precision = flagged[:, y].mean(1), flagged[:, ~y].mean(1), flagged[:, y].sum(1) / flagged.sum(1)
    fbeta = np.array([sk.fbeta_score(y, row, beta=2) for row in flagged])
    for rule, target, merit in [
        ("youden", 0, tpr - fpr),
        ("equal_error", 0, -abs(fpr - (1 - tpr))),
        ("closest_corner", 0, -np.hypot(fpr, 1 - tpr)),
        ("best_fbeta", 0, fbeta),
        ("min_cost", 0, -(flagged[:, ~y].sum(1) + 5 * (~flagged[:, y]).sum(1))),
        ("min_recall", 0.8, np.where(tpr >= 0.8, precision, -1)),
        ("min_precision", 0.15, np.where(precision >= 0.15, tpr, -1)),
        ("max_fpr", 0.5, np.where(fpr <= 0.5, tpr, -1)),
    ]:
        point = points.choose(case.ranking, case.tally, rule, target, beta=2, costs=(1, 5))
        assert point.threshold == thresholds[np.argmax(np.round(merit, 12))]
        assert point.counts.tp == (y & (s >= point.threshold)).sum()


def test_thinned_curves_are_short_and_keep_their_areas():
    y, s, _ = draw(4, rows=100_000)
    tally = case_of(y, s + np.random.default_rng(0).random(len(s)) * 1e-3).tally
    roc, pr = curves.roc(tally), curves.precision_recall(tally)
    short_roc, short_pr = roc.thinned(), pr.thinned()
    assert max(len(short_roc.x), len(short_pr.x)) <= 650
    assert np.trapezoid(short_roc.y, short_roc.x) == pytest.approx(np.trapezoid(roc.y, roc.x), abs=1e-3)
    assert np.diff(short_pr.x) @ short_pr.y[1:] == pytest.approx(np.diff(pr.x) @ pr.y[1:], abs=3e-3)


def test_flagging_least_can_cost_least():
    case = case_of([0, 0, 0, 1], [0.9, 0.8, 0.7, 0.1])
    assert points.choose(case.ranking, case.tally, "min_cost", beta=1, costs=(1, 1)).threshold == 0.9


@pytest.mark.parametrize("kind", ["normal", "ties", "neighbours", "single", "constant", "one row"])
def test_the_quick_sort_sorts(kind):
    values = np.random.default_rng(0).normal(size=150_000)
    scores = {
        "normal": np.r_[values, 0.0, -0.0, 1e308, -1e308, 5e-324],
        "ties": values.round(1),
        "neighbours": np.sign(values) * (1 + np.abs(values) * 1e-11),
        "single": values.astype(np.float32),
        "constant": np.zeros(5),
        "one row": np.ones(1),
    }[kind]
    labels = np.arange(len(scores)) % 3 == 0
    ranked, order, positive = descending(scores, labels)
    assert np.array_equal(np.sort(order), np.arange(len(scores)))
    assert np.array_equal(ranked, np.sort(scores)[::-1])
    assert np.array_equal(scores[order], ranked)
    assert np.array_equal(labels[order], positive)


@pytest.mark.parametrize("seed", range(8))
def test_the_size_of_the_pieces_changes_nothing(seed, monkeypatch):
    def estimates():
        case = case_of(*draw(seed))
        return [estimate_metric(METRICS[key], case, paired=True) for key in METRICS]

    whole = estimates()
    monkeypatch.setattr(arrays, "PIECE", 3)
    monkeypatch.setattr("reportgen.parallel._WORTH_THREADS", 0)
    for in_pieces, expected in zip(estimates(), whole, strict=True):
        assert in_pieces.value == pytest.approx(expected.value, abs=1e-14)
        assert in_pieces.influence == pytest.approx(expected.influence, abs=1e-14)


@pytest.mark.parametrize("seed", range(8))
def test_bins_keep_equal_scores_together(seed):
    y, s, w = draw(seed)
    w = np.ones(len(y)) if w is None else w
    middles = np.array([w[s > score].sum() + w[s == score].sum() / 2 for score in s])
    bins = (10 * middles / w.sum()).astype(int)
    expected = np.abs(np.bincount(bins, w * (s - y))).sum() / w.sum()
    assert value_of("ece", case_of(*draw(seed))).value == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("found", [30, 24])
def test_balanced_accuracy_adds_wilsons_margins_in_squares(found):
    case = case_of([1] * 30 + [0] * 500, [0.9] * found + [0.1] * (30 - found + 450) + [0.9] * 50)
    lows = [stats.binomtest(*each).proportion_ci(method="wilson").low for each in ((found, 30), (450, 500))]
    margin = np.hypot(found / 30 - lows[0], 0.9 - lows[1]) / 2
    assert value_of("balanced_accuracy", case).low == pytest.approx((found / 30 + 0.9) / 2 - margin)


def test_a_light_row_keeps_its_bin_beside_a_very_heavy_one():
    assert value_of("ece", case_of([1, 1], [0.9, 0.1], np.array([1e17, 1]))).value == pytest.approx(0.1)


def test_the_scale_of_the_weights_moves_no_row_to_another_bin():
    rng = np.random.default_rng(0)
    s = rng.random(205)
    y = rng.random(205) < s
    assert value_of("ece", case_of(y, s, np.full(205, 0.1))).value == pytest.approx(
        value_of("ece", case_of(y, s)).value
    )
