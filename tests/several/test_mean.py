"""The mean over test sets and its two verdicts, against scikit-learn and SciPy."""

import gc
import weakref

import numpy as np
import pandas as pd
import pytest
from project import binormal, codes
from reading import numbers
from scipy import stats
from several_verdicts import simulate
from sklearn import metrics as sk

from reportgen import Metric, ReportgenError, compare
from reportgen.several import each
from reportgen.stats.ranks import critical_difference


def binary(prevalences, rows=300):
    """Labels and three models, by test set. The sets differ in length."""
    drawn = [binormal(1.6, 1.2, 0.6, rows=rows + at, prevalence=own, seed=at) for at, own in enumerate(prevalences)]
    truth, *models = ({f"s{at}": own[place] for at, own in enumerate(drawn)} for place in range(4))
    return truth, dict(zip("abc", models, strict=True))


def scores(*lengths, seed=0):
    rng = np.random.default_rng(seed)
    return {
        model: {f"s{at}": rng.normal(rng.normal(lead, 0.4), size=rows) for at, rows in enumerate(lengths)}
        for model, lead in (("a", 1), ("b", 0))
    }


def pair(results, key=None):
    return next(own for own in results.comparisons if (own.metric, own.a, own.b) == (key or own.metric, "a", "b"))


def test_each_set_has_the_results_that_it_has_alone():
    truth, models = binary([0.1, 0.3, 0.5])
    results = compare(truth, models).results
    for name, own in results.datasets.items():
        alone = compare(truth[name], {model: sets[name] for model, sets in models.items()}, metric="auroc").results
        assert own.model_dump(exclude={"provenance"}) == alone.model_dump(exclude={"provenance"})


def test_sets_count_alike_in_the_mean_and_its_ranks():
    truth, models = binary([0.1, 0.3, 0.5, 0.4], rows=40)
    table = pd.DataFrame(
        {model: {at: sk.roc_auc_score(y, own[at]) for at, y in truth.items()} for model, own in models.items()}
    )
    report = compare(truth, models)
    assert report.to_frame()["auroc"].to_dict() == pytest.approx(table.mean().to_dict())
    assert report.to_frame(datasets=True)["auroc"].to_dict() == pytest.approx(table.stack().to_dict())
    ranks = {model: own.mean_rank for model, own in report.results.models.items()}
    assert ranks == pytest.approx(table.rank(axis=1, ascending=False).mean().to_dict())
    found = pair(report.results, "auroc")
    assert (found.wins, found.ties, found.losses) == (sum(table.a > table.b), 0, sum(table.a < table.b))


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_independent_sets_add_their_variances_and_new_ones_get_students_t(direction):
    models = scores(200, 200, 90, 300, 50)
    gaps = [models["a"][name] - own for name, own in models["b"].items()]
    means, results = [own.mean() for own in gaps], compare(None, models, direction=direction).results
    found, test = pair(results), stats.ttest_1samp(means, 0)
    assert (found.difference, found.se) == pytest.approx((np.mean(means), np.linalg.norm([*map(stats.sem, gaps)]) / 5))
    assert (found.beyond.p, found.beyond.low, found.beyond.high) == pytest.approx(
        (test.pvalue, *test.confidence_interval())
    )
    assert found.wins == sum(np.array(means) * (1 if direction == "higher" else -1) > 0) != found.losses
    assert results.verdict.winner == ("a" if direction == "higher" else "b")
    assert results.models["a"].mean_rank == 1 + found.losses / 5
    assert (results.verdict.beyond.winner is not None) == (test.pvalue < 0.05)


def test_sets_that_happen_to_agree_are_no_surer_than_their_rows():
    models = scores(50, 60, 70)
    models["a"] = {name: own - own.mean() + models["b"][name].mean() + 0.1 for name, own in models["a"].items()}
    results = compare(None, models).results
    assert pair(results).beyond.se == pytest.approx(pair(results).se)
    assert results.verdict.beyond.winner is None


def test_two_sets_say_nothing_of_new_ones():
    report = compare(None, scores(50, 60))
    assert (report.verdict.beyond, pair(report.results).beyond) == (None, None)
    assert "It takes 3 test sets" in report.to_html()


@pytest.mark.parametrize("link", ["place", "id", "group"])
def test_a_row_in_several_sets_is_one_case(link):
    rng = np.random.default_rng(0)
    gaps = rng.normal(size=(200, 1)) + 0.3 * rng.normal(size=(200, 4))
    orders = {at: np.arange(200) if link == "place" else rng.permutation(200) for at in range(4)}
    given = (lambda values, order: pd.Series(values, order)) if link == "id" else (lambda values, order: values)
    models = {
        model: {at: given(weight * gaps[order, at], order) for at, order in orders.items()}
        for model, weight in (("a", 1), ("b", 0))
    }
    found = pair(compare(None, models, **({"group": orders} if link == "group" else {})).results)
    assert found.se == pytest.approx(stats.sem(gaps.mean(axis=1)))
    assert found.beyond.se == pytest.approx(found.se, rel=0.05)


def test_subsets_of_one_file_share_the_rows_that_they_have_in_common(project):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"kind": np.repeat(["x", "y"], [100, 60]), "a": rng.normal(size=160), "b": 0.0})
    config = "task: scores\nmodels: {a: {path: f.csv, columns: {score: a}}, b: {path: f.csv, columns: {score: b}}}\n"
    results = project.results(config + "datasets: {all: {}, x: {where: {kind: x}}}", {"f.csv": frame})
    whole, part = ((own - own.mean()) / np.sqrt(len(own) * (len(own) - 1)) for own in (frame.a, frame.a[:100]))
    assert results["comparisons"][0]["se"] == pytest.approx(np.linalg.norm(whole.add(part, fill_value=0)) / 2)


def test_errors_in_different_units_are_compared_as_ratios():
    rng = np.random.default_rng(0)
    truth = {at: rng.normal(size=100 + at) for at in range(4)}
    models = {
        model: {at: y + rng.normal(0, rng.uniform(size, 2), len(y)) for at, y in truth.items()}
        for model, size in (("a", 0.1), ("b", 1))
    }
    errors = np.array([[sk.root_mean_squared_error(truth[at], own[at]) for at in truth] for own in models.values()])
    results = compare(truth, models).results
    assert results.models["a"].metrics["rmse"].value == pytest.approx(stats.gmean(errors[0]))
    assert pair(results).ratio == pytest.approx(stats.gmean(errors[0] / errors[1]))
    assert pair(results).beyond.p == pytest.approx(stats.ttest_rel(*np.log(errors)).pvalue)
    assert 1 - pair(results).ratio in numbers(results.verdict.text)
    for own in (truth, *models.values()):
        own[0] = own[0] * 1e6
    rescaled = compare(truth, models).results
    assert (pair(rescaled).p, pair(rescaled).beyond.p) == pytest.approx(
        (pair(results).p, pair(results).beyond.p), rel=1e-9, abs=0
    )


@pytest.mark.parametrize("kept", [0, 10**9])
@pytest.mark.parametrize(
    ("prevalences", "key"),
    [
        ([0.02, 0.3, 0.25], "auroc"),
        ([0.5, 0.15, 0.1], "aupr"),
        ([0.1, 0.4], "auroc"),
        ([0.5, 0.9, 0.9], "aupr_negative"),
    ],
)
def test_the_median_class_balance_chooses_one_metric_for_all(prevalences, key, kept, monkeypatch):
    monkeypatch.setattr(each, "_MOST_KEPT", kept)
    results = compare(*binary(prevalences)).results
    assert {results.recommendation.metric, *(own.verdict.metric for own in results.datasets.values())} == {key}


def test_a_set_with_only_labels_makes_them_rank_all():
    truth, models = binary([0.3, 0.3])
    for own in models.values():
        own["s1"] = {"prediction": own["s1"] > 0.5}
    assert compare(truth, models).verdict.metric == "balanced_accuracy"


def test_two_classes_may_stand_beside_more_but_not_beside_numbers():
    truth, models = binary([0.5, 0.5])
    rng = np.random.default_rng(0)
    truth["more"] = np.arange(90) % 3
    for own in models.values():
        own["more"] = rng.dirichlet([1, 1, 1], 90)
    areas = [sk.roc_auc_score(y, models["a"][name], multi_class="ovr") for name, y in truth.items()]
    report = compare(truth, models)
    assert report.to_frame().auroc["a"] == pytest.approx(np.mean(areas))
    assert "specificity" not in report.to_frame()
    truth["more"] = rng.normal(size=90)
    with pytest.raises(ReportgenError, match=r"'s1' is binary, and 'more' is regression"):
        compare(truth, {model: own | {"more": truth["more"] + 1} for model, own in models.items()})


def test_a_set_that_ranks_no_model_is_left_out_of_every_mean():
    truth, models = binary([0.3, 0.3, 0.3, 0])
    results, without = compare(truth, models).results, compare(*binary([0.3] * 3)).results
    assert (results.models, results.verdict, results.data) == (without.models, without.verdict, without.data)
    assert (results.notes[0].code, list(results.datasets)) == ("test_sets_left_out", list(truth))
    assert "“s3”" in results.notes[0].text


def test_a_model_is_never_ranked_on_fewer_sets_than_the_others():
    truth, models = binary([0.3, 0.3, 0.3])
    models["a"]["s1"] = {"prediction": truth["s1"]}
    results = compare(truth, models).results
    assert results.models["a"].metrics["auroc"].undefined.startswith("on “s1”")
    assert (results.verdict.leader, results.models["a"].mean_rank) == ("b", None)


def test_scores_on_different_scales_are_pointed_out():
    models = scores(50, 60)
    assert "scales_differ" not in codes(compare(None, models).results.model_dump())
    for own in models.values():
        own["s1"] = 100 + own["s1"]
    assert "scales_differ" in codes(compare(None, models).results.model_dump())


def test_a_seed_that_is_scored_on_every_set_does_not_average_out():
    models, luck = scores(400, 410, 420, 430), np.array([-0.3, 0.0, 0.3])
    plain = pair(compare(None, models).results)
    runs = {
        model: {name: {"runs": [own + shift for shift in luck]} for name, own in sets.items()}
        for model, sets in models.items()
    }
    assert pair(compare(None, runs).results).se ** 2 == pytest.approx(plain.se**2 + 2 * stats.sem(luck) ** 2)


@pytest.mark.parametrize("own", [False, True])
def test_a_sets_rows_are_gone_before_the_next_is_measured(own, monkeypatch):
    tasks, alive, evaluate = [], [], each.evaluate

    def watched(name, rows, *rest):
        gc.collect()
        alive.append(sum(earlier() is not None for earlier in tasks))
        tasks.append(weakref.ref(rows.task.dataset))
        return evaluate(name, rows, *rest)

    monkeypatch.setattr(each, "evaluate", watched)
    metric = Metric("gap", lambda y, scores: np.mean(scores[y == 1]), better="higher") if own else "auroc"
    assert compare(*binary([0.3] * 3, rows=60), metric=metric).verdict.leader == "a"
    assert alive == [0, 0, 0]


def test_the_critical_difference_is_nemenyis():
    for models, sets in ((2, 3), (5, 6), (40, 30)):
        quantile = stats.studentized_range.ppf(0.95, models, np.inf) / np.sqrt(2)
        assert critical_difference(models, sets, 0.95) == pytest.approx(
            quantile * np.sqrt(models * (models + 1) / 6 / sets)
        )


@pytest.mark.parametrize("name", ["3 sets, right or wrong", "6 targets of the same rows, RMSE"])
def test_equal_models_seldom_win(name):
    on_these, on_new, power, _ = simulate(name, 30)
    assert max(on_these, on_new) <= 0.12
    assert power >= 0.5


def test_a_model_with_no_error_on_one_set_is_not_passed_over():
    truth = {name: np.arange(30) / 7 for name in "xy"}
    models = {"a": {"x": truth["x"] + 1, "y": truth["y"]}, "b": {name: y + 2 for name, y in truth.items()}}
    with pytest.raises(ReportgenError, match=r"RMSE of 'a' is 0.*The test set is 'y'"):
        compare(truth, models)
    assert compare(truth, models, metric="r2").verdict.leader == "a"


def test_one_model_has_no_verdict_on_new_sets():
    report = compare(None, {"a": scores(20, 30, 40)["a"]})
    assert report.verdict.beyond is None
    assert "new test sets" not in report.to_html()


def test_too_many_pairs_are_refused_before_any_is_measured():
    with pytest.raises(ReportgenError, match="318,400 pairs"):
        compare(None, {model: dict.fromkeys(range(16), (0, 1)) for model in range(200)})


@pytest.mark.parametrize("positives", [1, 2, 3])
def test_a_set_of_very_few_positives_cannot_make_a_winner(positives):
    """The models are the same but for how they score those few rows."""
    truth, models = binary([0.3, 0.3, 0.3], rows=1000)
    truth["s0"] = (np.arange(1000) < positives).astype(int)
    a, b = (models["a"] | {"s0": np.where(truth["s0"], score, models["a"]["s0"])} for score in (0.99, 0.01))
    results = compare(truth, {"a": a, "b": b}, metric="auroc").results
    assert (pair(results).difference, results.verdict.winner) == (pytest.approx(1 / 3, abs=0.01), None)
    assert pair(results).p > 0.9 / 2 ** (positives - 1)
    assert results.models["a"].metrics["auroc"].low < results.models["a"].metrics["auroc"].value - 0.12


def test_new_sets_are_never_surer_than_these_when_runs_are_few():
    models = scores(*range(400, 410))
    runs = {"a": {"runs": [{at: own + shift for at, own in models["b"].items()} for shift in (0.5, 0.7)]}}
    results = compare(None, runs | {"b": {"runs": [models["b"]] * 2}}).results
    found = pair(results)
    assert found.beyond.low <= found.low < 0 < found.high <= found.beyond.high
    assert (results.verdict.beyond.winner, found.beyond.p >= found.p) == (None, True)


def test_a_few_groups_of_the_same_names_are_pointed_out():
    models = scores(40, 44, 48)
    groups = {name: np.arange(len(own)) % 4 for name, own in models["a"].items()}
    assert "there are 4 and not 12" in compare(None, models, group=groups).results.notes[0].text
    apart = compare(None, models, group={name: own + len(own) for name, own in groups.items()}).results
    assert (apart.data.groups, "groups_shared" in codes(apart.model_dump())) == (12, False)


def test_noise_that_all_sets_share_is_added_to_their_spread():
    rng, leads = np.random.default_rng(0), np.array([0.0, 0.1, 0.5, 0.2])
    common = rng.normal(size=100)
    models = {"a": dict(enumerate(common + leads[:, None])), "b": dict.fromkeys(range(4), np.zeros(100))}
    assert pair(compare(None, models).results).beyond.se == pytest.approx(np.hypot(stats.sem(leads), stats.sem(common)))
