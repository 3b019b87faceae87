"""The metrics that are computed only when they are named, against independent answers."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.special import expit, logit, softmax
from sklearn import metrics as sk

from reportgen import ReportgenError, compare, metrics
from reportgen.config.metric_names import parse_metric


def values(truth, output, keys, **settings):
    found = compare(truth, {"a": output}, metrics=list(keys), **settings).results.models["a"].metrics
    return {key: found[key].value for key in keys}


def binary(seed, rows=150):
    """Even seeds have tied scores, and every third has whole weights."""
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < 0.3
    scores = expit(rng.normal(size=rows) + 1.5 * y - 1)
    weights = rng.integers(1, 4, rows) if seed % 3 == 0 else np.ones(rows, int)
    return y, scores if seed % 2 else scores.round(1).clip(0.05, 0.95), weights, rng.lognormal(0, 1, rows)


def by_brute_force(y, scores, amounts):
    """On rows that are repeated by their weights."""
    table = pd.DataFrame(
        {
            "recall": flagged[y].mean(),
            "fpr": flagged[~y].mean(),
            "precision": y[flagged].mean(),
            "amount": amounts[flagged & y].sum() / amounts[y].sum(),
        }
        for flagged in (scores >= threshold for threshold in np.unique(scores)[::-1])
    )
    reaching = table[table.recall >= 0.8].iloc[0]

    def top(places):
        ranks = [stats.rankdata(-scores, method) for method in ("min", "max")]
        return np.clip((places - ranks[0] + 1) / (ranks[1] - ranks[0] + 1), 0, 1)

    return {
        "recall@fpr=0.1": max([0, *table.recall[table.fpr <= 0.1]]),
        "recall@fpr=0": max([0, *table.recall[table.fpr == 0]]),
        "recall@specificity=0.75": max([0, *table.recall[table.fpr <= 0.25]]),
        "recall@precision=0.6": max([0, *table.recall[table.precision >= 0.6]]),
        "recall@precision=1": max([0, *table.recall[table.precision == 1]]),
        "fpr@recall=0.8": reaching.fpr,
        "fpr@recall=1": table[table.recall == 1].fpr.iloc[0],
        "specificity@recall=0.8": 1 - reaching.fpr,
        "precision@recall=0.8": reaching.precision,
        "precision@top=1": top(1) @ y,
        "precision@top=25": top(25) @ y / 25,
        "recall@top=12.5%": top(len(y) / 8) @ y / y.sum(),
        "recall@top=100%": 1,
        "amount_recall": amounts[y & (scores >= 0.5)].sum() / amounts[y].sum(),
        "amount_recall@fpr=0.1": max([0, *table.amount[table.fpr <= 0.1]]),
        "amount_recall@top=25": top(25) @ (amounts * y) / amounts[y].sum(),
        "ks": stats.ks_2samp(scores[y], scores[~y], alternative="less", method="asymp").statistic,
        "gini": stats.somersd(y, scores).statistic,
        **dict(zip(("lr_positive", "lr_negative"), sk.class_likelihood_ratios(y, scores >= 0.5), strict=True)),
    }


@pytest.mark.parametrize("seed", range(12))
def test_points_on_the_curves_are_those_of_a_search_over_every_threshold(seed):
    y, scores, weights, amounts = binary(seed)
    expected = by_brute_force(*(each.repeat(weights) for each in (y, scores, amounts)))
    weighted = {"weight": weights} if weights.max() > 1 else {}
    assert values(y, scores, expected, amount=amounts, **weighted) == pytest.approx(expected, abs=1e-12)


def test_a_condition_that_is_met_exactly_is_met_whatever_the_rounding():
    y, scores = np.r_[[0] * 7, 1, [0] * 3, 1], -np.arange(12.0)
    assert values(y, scores, ["recall@specificity=0.3", "recall@fpr=0.7"], direction="higher") == {
        "recall@specificity=0.3": 0.5,
        "recall@fpr=0.7": 0.5,
    }


def test_a_point_is_stored_with_its_threshold_in_the_models_own_units():
    y, scores, _, _ = binary(1)
    model = compare(y, {"a": 5 - scores}, metric="recall@fpr=0.1", direction="lower").results.models["a"]
    point = model.points["recall@fpr=0.1"]
    flagged = 5 - scores <= point.threshold
    assert (point.tp, point.fp) == ((flagged & y).sum(), (flagged & ~y).sum())
    assert model.metrics["recall@fpr=0.1"].value == point.tp / y.sum()


@pytest.mark.parametrize(("key", "rate"), [("recall@fpr=0.05", 0.05), ("fpr@recall=0.9", 0.1)])
def test_the_error_of_a_point_is_the_one_that_theory_gives_for_an_estimated_threshold(key, rate):
    """Hsieh and Turnbull's, for normal scores. With the threshold taken as known it would be 40% smaller or more."""
    rng, rows = np.random.default_rng(0), 40_000
    y = np.arange(2 * rows) < rows
    found = compare(y, {"a": rng.normal(size=2 * rows) + 1.5 * y}, metric=key).results.models["a"].metrics[key]
    z = stats.norm.isf(rate)
    share, slope = stats.norm.cdf(1.5 - z), stats.norm.pdf(1.5 - z) / stats.norm.pdf(z)
    assert found.se == pytest.approx(((share * (1 - share) + slope**2 * rate * (1 - rate)) / rows) ** 0.5, rel=0.08)


@pytest.mark.parametrize("key", ["precision@recall=0.6", "recall@precision=0.6", "recall@top=20%", "precision@top=10%"])
def test_the_error_of_a_point_is_its_spread_over_test_sets(key):
    found = [
        compare(y, {"a": scores}, metric=key).results.models["a"].metrics[key]
        for y, scores, _, _ in (binary(2 * seed + 1, 5000) for seed in range(60))
    ]
    assert np.mean([each.se for each in found]) == pytest.approx(np.std([each.value for each in found]), rel=0.25)


def test_a_target_finer_than_the_test_set_gets_no_lower_bound_and_a_note():
    y, scores, _, _ = binary(1)
    results = compare(y, {"a": scores + y / 4}, metric="recall@fpr=0.001").results
    found = results.models["a"].metrics["recall@fpr=0.001"]
    assert found.low == pytest.approx(0, abs=1e-12)
    assert found.value > 0.3
    assert f"only 0 of the {(~y).sum()} negatives" in next(n.text for n in results.notes if n.code == "coarse_target")


def test_a_top_longer_than_the_list_is_undefined():
    y, scores, _, _ = binary(1)
    found = compare(y, {"a": scores}, metrics=["precision@top=151"]).results.models["a"].metrics["precision@top=151"]
    assert found.undefined == "there are fewer than 151 rows"


def test_a_likelihood_ratio_of_0_still_has_an_interval():
    y = np.arange(100) < 20
    found = compare(y, {"a": {"prediction": np.arange(100) < 40}}, metric="lr_negative").results.models["a"]
    assert found.metrics["lr_negative"].value == 0
    assert found.metrics["lr_negative"].high == pytest.approx(1.96**2 / 20 / 0.75, rel=0.01)


def fitted(y, logits, weights):
    def loss(intercept, slope):
        return weights @ np.logaddexp(0, (1 - 2 * y) * (intercept + slope * logits))

    both = optimize.minimize(lambda each: loss(*each), [0, 1], method="Nelder-Mead", tol=1e-10).x
    return {
        "calibration_slope": both[1],
        "calibration_intercept": optimize.brentq(lambda each: weights @ (y - expit(each + logits)), -50, 50),
        "observed_expected": weights @ y / (weights @ expit(logits)),
    }


@pytest.mark.parametrize(("stretch", "shift"), [(1, 0), (8, 3), (0.05, 0), (1, -12), (-1, 0)])
@pytest.mark.parametrize("seed", [0, 1])
def test_calibration_is_that_of_a_general_optimiser(seed, stretch, shift):
    y, scores, weights, _ = binary(seed)
    logits = stretch * logit(scores) + shift
    expected = fitted(y, logits, weights)
    found = values(y, logits, expected, weight=weights, scale="logit", direction="higher")
    assert found == pytest.approx(expected, rel=1e-5)


def test_probabilities_of_0_and_1_leave_the_slope_alone_unless_they_are_wrong():
    y, scores, weights, _ = binary(1)
    expected = fitted(y, logit(scores), weights)["calibration_slope"]
    sure = values(np.r_[y, 0, 1], np.r_[scores, 0, 1], ["calibration_slope"])
    assert sure["calibration_slope"] == pytest.approx(expected, rel=1e-5)
    assert values(np.r_[y, 1], np.r_[scores, 0], ["calibration_slope"]) == {"calibration_slope": None}
    assert values(y, 0.2 + y / 2 + scores / 9, ["calibration_slope"]) == {"calibration_slope": None}


def classes(seed, rows=120):
    rng = np.random.default_rng(seed)
    y = rng.choice(5, rows, p=[0.1, 0.1, 0.2, 0.25, 0.35])
    return y, softmax(rng.normal(size=(rows, 5)) + 1.2 * np.eye(5)[y], axis=1), rng.lognormal(0, 0.5, rows)


def labels(seed, rows=120):
    rng = np.random.default_rng(seed)
    y = (rng.random((rows, 3)) < [0.15, 0.3, 0.6]).astype(int)
    return y, expit(rng.normal(size=y.shape) + 1.5 * y - 0.8), rng.lognormal(0, 0.5, rows)


def averages(truth, scores, y, decided, weights):
    functions = {"auroc": sk.roc_auc_score, "aupr": sk.average_precision_score}
    of_decisions = {"precision": sk.precision_score, "recall": sk.recall_score, "f1": sk.f1_score}
    return {
        f"{key}_{average}": function(*arguments, average=average, sample_weight=weights)
        for average in ("micro", "weighted")
        for table, arguments in ((functions, (truth, scores)), (of_decisions, (y, decided)))
        for key, function in table.items()
    }


@pytest.mark.parametrize("seed", range(3))
def test_multiclass_metrics_are_scikit_learns(seed):
    y, scores, weights = classes(seed)
    expected = averages(np.eye(5)[y], scores, y, scores.argmax(1), weights) | {
        "accuracy@top=2": sk.top_k_accuracy_score(y, scores, k=2, sample_weight=weights),
        "quadratic_kappa": sk.cohen_kappa_score(y, scores.argmax(1), weights="quadratic", sample_weight=weights),
    }
    assert values(y, scores, expected, weight=weights) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_multilabel_averages_are_scikit_learns(seed):
    y, scores, weights = labels(seed)
    expected = averages(y, scores, y, scores >= 0.5, weights)
    assert values(y, scores, expected, weight=weights, task="multilabel") == pytest.approx(expected)


def test_a_micro_mean_skips_the_cells_that_have_no_label():
    y, scores, _ = labels(0)
    known = np.random.default_rng(0).random(y.shape) < [1, 0.5, 0.7]
    found = values(np.where(known, y, -1), scores, ["aupr_micro"], task="multilabel", ignore=[-1])
    assert found["aupr_micro"] == pytest.approx(sk.average_precision_score(y[known], scores[known]))


def test_multiclass_ece_is_of_the_top_class_in_bins_of_equal_mass():
    y, scores, _ = classes(0)
    order = np.argsort(scores.max(1))
    gaps = (scores.max(1) - (scores.argmax(1) == y))[order].reshape(10, -1).mean(1)
    assert values(y, scores, ["ece"])["ece"] == pytest.approx(np.abs(gaps).mean())


def test_classes_that_tie_share_the_top_places():
    scores = np.tile([0.4, 0.2, 0.2, 0.2], (4, 1))
    assert values(np.arange(4), scores, ["accuracy@top=2"])["accuracy@top=2"] == pytest.approx((1 + 3 * 1 / 3) / 4)


def test_grades_are_in_numeric_order_or_in_that_of_classes():
    y, scores, _ = classes(0)
    expected = sk.cohen_kappa_score(y, scores.argmax(1), weights="quadratic")
    for names, settings in (([-1, 2, 9, 10, 30], {}), (list("edbca"), {"classes": list("edbca")})):
        truth, predicted = np.array(names)[y], {"prediction": np.array(names)[scores.argmax(1)]}
        found = values(truth, predicted, ["quadratic_kappa"], task="multiclass", **settings)
        assert found["quadratic_kappa"] == pytest.approx(expected)
    with pytest.raises(ReportgenError, match="classes"):
        values(truth, predicted, ["quadratic_kappa"])


SMOOTH = [
    (lambda: binary(1, 40)[:3], {}, ["calibration_slope", "calibration_intercept", "observed_expected", "lr_negative"]),
    (lambda: classes(1, 40), {}, ["quadratic_kappa", "f1_weighted", "accuracy@top=2"]),
    (lambda: labels(1, 40), {"task": "multilabel"}, ["f1_micro", "aupr_micro", "aupr_weighted", "precision_weighted"]),
]


@pytest.mark.parametrize(("make", "settings", "keys"), SMOOTH)
def test_standard_errors_are_those_of_finite_differences(make, settings, keys):
    y, scores, weights = make()
    found = compare(y, {"a": scores}, metrics=keys, weight=weights, **settings).results.models["a"].metrics
    nudged = pd.DataFrame(values(y, scores, keys, weight=weights * (1 + 1e-6 * row), **settings) for row in np.eye(40))
    for key in keys:
        influence = (nudged[key] - found[key].value) / 1e-6
        assert found[key].se == pytest.approx((influence @ influence * 40 / 39) ** 0.5, rel=1e-3), key


def test_a_metric_that_nobody_names_is_not_computed():
    y, scores, _, _ = binary(1)
    plain, named = (compare(y, {"a": scores}, **own).results.models["a"].metrics for own in ({}, {"metrics": ["ks"]}))
    assert set(named) - set(plain) == {"ks"}


def test_every_spelling_gives_our_key_in_the_ranking_the_pairs_and_the_gate():
    y, scores, _, _ = binary(1)
    report = compare(
        y,
        {"a": scores, "b": np.round(scores, 1)},
        metric="Sensitivity @ FPR=10%",
        metrics="roc_auc, ppv@tpr=.50",
        gate=[{"model": "a", "metric": "tpr@top=0.25", "min": 0.99}],
    )
    assert report.verdict.metric == "recall@fpr=0.1"
    assert {"recall@fpr=0.1", "precision@recall=0.5"} <= {pair.metric for pair in report.results.comparisons if pair.p}
    assert [(check.metric, check.status) for check in report.gate.checks] == [("recall@top=25%", "fail")]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("recall@fpr=5", "from 0 to 1"),
        ("recall@fpr=-0.1", "needs a number"),
        ("recall@fpr=nan", "needs a number"),
        ("recall@fpr=0,01", "needs a number"),
        ("recall@0.01", "recall@fpr=0.01"),
        ("recall@top=2.5", "whole number"),
        ("recall@top=0", "whole number"),
        ("recall@top=150%", "whole number"),
        ("recall@recall=0.5", "no metric"),
        ("recal@fpr=0.01", "Did you mean 'recall@fpr=0.01'"),
        ("f1_micro", "no metric"),
        ("amount_recall@top=5", "columns: {amount: NAME}"),
        ("calibration_slope", "cannot rank"),
    ],
)
def test_a_name_that_cannot_be_used_says_why(name, said):
    with pytest.raises(ReportgenError) as error:
        compare([0, 1], {"a": [0.2, 0.7]}, metric=name)
    assert said in str(error.value)


def test_a_key_is_its_own_spelling():
    keys = ["recall@top=0.001%", "recall@top=1000000", "recall@fpr=0.0000001", "recall@top=100%", "aupr_negative"]
    assert [parse_metric(key).key for key in keys] == keys


def test_max_fpr_beside_a_metric_at_a_fixed_threshold_is_refused_unless_it_has_a_use():
    y, scores, _, _ = binary(1)
    with pytest.raises(ReportgenError, match=r"recall@fpr=0\.05"):
        compare(y, {"a": scores}, metric="recall", max_fpr=0.05)
    assert compare(y, {"a": scores}, metric="recall", max_fpr=0.05, metrics=["partial_auroc"]).verdict.leader == "a"


def test_only_positives_need_an_amount():
    y, scores, _, amounts = binary(1)
    expected = values(y, scores, ["amount_recall"], amount=amounts)
    assert values(y, scores, ["amount_recall"], amount=np.where(y, amounts, np.nan)) == expected
    for fault in (np.nan, -1):
        with pytest.raises(ReportgenError, match="a positive row needs an amount"):
            values(y, scores, ["amount_recall"], amount=np.where(np.arange(150) == y.argmax(), fault, amounts))


def test_the_metrics_module_takes_the_names_too():
    y, scores, _, _ = binary(1)
    keys = ["recall@fpr=0.1", "calibration_slope", "lr_positive"]
    assert {key: each.value for key, each in metrics.score_binary(y, scores, keys).items()} == values(y, scores, keys)


@pytest.mark.parametrize("classes", [2, 3])
def test_ece_on_many_rows_is_tested_without_resampling_and_to_the_same_effect(classes, monkeypatch):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=4000)
    logits = {name: rng.normal(size=(4000, classes)) + np.eye(classes)[y] for name in "ab"}
    models = {name: softmax(sharpness * logits[name], axis=1) for name, sharpness in (("a", 3), ("b", 0.4))}
    models = {name: own[:, 1] if classes == 2 else own for name, own in models.items()}

    def pair():
        return next(each for each in compare(y, models, metric="ece").results.comparisons if each.metric == "ece")

    resampled = pair()
    monkeypatch.setattr("reportgen.tasks.binary.metrics.MOST_ROWS", 100)
    monkeypatch.delattr("reportgen.measure.bootstrapped")
    assert (pair().difference, pair().se) == (resampled.difference, pytest.approx(resampled.se, rel=0.12))
