"""What a report says of data that no example has: weights, many models, many classes, lower scores."""

import re

import numpy as np
import pytest
from project import binormal
from reading import Page, Plot, numbers

from reportgen import compare

Y, SCORES = binormal(2, rows=150)


def test_net_benefit_counts_each_row_by_its_weight():
    y, scores = binormal(2)
    weights = np.where(y, 5, 2)
    x, drawn = Plot(compare(y, {"a": scores}, weight=weights).figures["decision-curve"]).points("a").T
    expected = [np.average((scores >= at) * np.where(y, 1, -at / (1 - at)), weights=weights) for at in x]
    assert drawn == pytest.approx(expected)


def test_lower_scores_are_said_to_be_flagged_at_most_at_the_threshold():
    y, scores = binormal(-2)
    scores = scores.round(2)
    table = Page(compare(y, {"a": scores}, direction="lower", threshold=0.4).to_html()).table("Confusion matrices")
    assert "at most 0.4" in table.caption
    assert table["Positive"]["Flagged"].numbers[0] == y[scores <= 0.4].sum()


def test_the_baseline_is_drawn_beside_the_leading_eight_however_it_ranks():
    y, noise = binormal(0)
    models = {f"m{place}": noise + y * (10 - place) / 20 for place in range(10)}
    plot = Plot(compare(y, models, baseline="m9").figures["roc"])
    assert [entry.split()[0] for entry in plot.legend] == [*list(models)[:8], "m9"]


def test_of_many_classes_the_worst_are_listed_worst_first():
    y, place = np.divmod(np.arange(30 * 40), 40)
    misses = np.random.default_rng(0).permutation(30)
    predicted = np.where(place < misses[y], (y + 1) % 30, y)
    table = Page(compare(y, {"a": predicted}, task="multiclass").to_html()).table("Results by class", "Recall")
    worst = np.argsort(-misses)[:10]
    assert table.names == [str(name) for name in worst]
    assert [table[name]["a"].numbers[0] for name in table.names] == (1 - misses[worst] / 40).tolist()


@pytest.mark.parametrize(("shares", "metric"), [([0.05, 0.3, 0.3], "auroc"), ([0.1, 0.1, 0.9], "aupr")])
def test_the_median_label_decides_which_metric_is_recommended(shares, metric):
    rng = np.random.default_rng(0)
    y = (rng.random((400, 3)) < shares).astype(int)
    report = compare(y, {"a": (y + 2 * rng.random(y.shape)) / 3}, task="multilabel")
    assert report.results.recommendation.metric == metric
    assert numbers(report.results.recommendation.reason)[0] == np.median(y.mean(axis=0))


def test_the_twenty_commonest_values_get_slices_and_the_rest_share_one():
    sizes = dict(zip("abcdefghijklmnopqrstuvw", np.random.default_rng(0).permutation(23) + 5, strict=True))
    sites = np.repeat(list(sizes), list(sizes.values()))
    y, scores = binormal(2, rows=len(sites))
    table = Page(compare(y, {"a": scores}, slices={"site": sites}).to_html()).table("Slices")
    expected = {site: size for site, size in sizes.items() if size > 7} | {"(all others)": 5 + 6 + 7}
    assert {name: int(table[name]["Rows"].text) for name in table.names} == expected


def test_a_mistake_keeps_its_id_when_other_rows_are_dropped(project):
    files = {
        "a.csv": {"id": list("pqrst"), "y_true": [0, 1, 0, 1, 0], "y_score": [0.1, 0.9, 0.2, 0.8, 0.3]},
        "b.csv": {"id": list("tsrq"), "y_true": [0, 1, 0, 1], "y_score": [0.1, 0.4, 0.2, 0.7]},
    }
    results = project.results("models: [a.csv, b.csv]\nbaseline: a\nrows: common\nshow_ids: true", files)
    assert [(each["row"], each["id"]) for each in results["disagreements"]["b"]["mistakes"]] == [(4, "s")]


@pytest.mark.parametrize(("scores", "threshold"), [(1 - 1e-7 * (1 - SCORES), "youden"), (1e7 + 30 * SCORES, 10000012)])
def test_a_threshold_is_shown_in_digits_that_flag_the_same_rows(scores, threshold):
    model = {"score": scores, "threshold": threshold} | (
        {"validation": ([0, 1] * 9, scores[9:27] - 1e-11)} if threshold == "youden" else {}
    )
    report = compare(Y, {"a": model})
    result, page = report.results.models["a"], Page(report.to_html())
    shown = [re.search(r"at least ([\d.e+]*\d)", report.methods)[1]]
    shown += [row[2].text for row in page.table("Operating points").rows]
    counts = [
        result.confusion["tp"] + result.confusion["fp"],
        *(own.tp + own.fp for own in result.operating_points.values()),
    ]
    assert [np.sum(scores >= float(text)) for text in shown] == counts


def test_the_methods_say_whose_threshold_is_which():
    models = {
        "fixed": {"score": SCORES, "threshold": 0.3},
        "tuned": {"score": SCORES.round(2), "threshold": {"min_recall": 0.9}, "validation": binormal(2, seed=1)},
        "raw": 5 * SCORES,
    }
    methods = compare(Y, models).methods
    assert "by a score of at least 0.3 for fixed" in methods
    assert "(chosen on validation rows for a recall of at least 0.9) for tuned" in methods
    assert "There is no threshold for raw." in methods


def test_the_explorer_starts_where_the_files_own_predictions_are():
    page = Page(compare(Y, {"a": {"score": SCORES, "prediction": SCORES > 0.2}}).to_html())
    assert list(page.dials()[0]["start"] <= SCORES) == list(SCORES > 0.2)


def test_a_scatter_does_not_give_away_the_order_of_the_rows():
    truth, order = np.linspace(0, 1, 60), np.random.default_rng(0).permutation(60)
    pages = [Page(compare(truth[own], {"a": SCORES[:60][own]}).to_html()) for own in (order, order[::-1])]
    one, other = ([path["d"] for path in page.soup.select("path.scatter")] for page in pages)
    assert one == other != []
