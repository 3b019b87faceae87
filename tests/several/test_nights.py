"""The gate and the history, for the mean and for each test set."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from project import binormal
from reading import Page
from sklearn.metrics import roc_auc_score

from reportgen import ReportgenError, compare

SETS = ("home", "near", "far")


def night(seed, prevalence=0.3, rows=3000, **separations):
    drawn = {
        name: binormal(separations.get(name, 2), 2, rows=rows + at, prevalence=prevalence, seed=10 * seed + at)
        for at, name in enumerate(SETS)
    }
    truth, a, b = ({name: own[place] for name, own in drawn.items()} for place in range(3))
    return truth, {"a": a, "b": b}


def outcomes(report):
    return {check.dataset: check.status for check in report.gate.checks}


@pytest.mark.parametrize("rule", [{"max_drop": 0.07}, {"against": "b", "max_drop": 0.07}, {"min": 0.85}])
def test_one_set_can_fail_while_the_mean_passes(tmp_path, rule):
    for seed in range(3):
        compare(*night(seed), history=tmp_path)
    report = compare(*night(3, far=1.15), history=tmp_path, gate=[{"model": "a", **rule}])
    assert outcomes(report) == {None: "pass", "home": "pass", "near": "pass", "far": "fail"}
    assert report.gate.failures[0].text.startswith("a, on “far”: ")
    assert [own.gate.status for own in report.datasets.values()] == ["pass", "pass", "fail"]
    changes = Page(report.to_html()).table("Changes by test set")
    assert changes["far"]["a"].numbers == [report.datasets["far"].history.models["a"].pinned.difference]
    assert (changes["far"]["a"].bold, changes["far"]["a"].text[0]) == (True, "−")


@pytest.mark.parametrize(("dataset", "held"), [("mean", [None]), ("each", list(SETS)), ("near", ["near"])])
def test_a_rule_can_name_what_it_holds(dataset, held):
    report = compare(*night(0, rows=100), gate=[{"model": "a", "min": 0.99, "dataset": dataset}])
    assert outcomes(report) == dict.fromkeys(held, "fail")


def test_a_misspelt_test_set_is_refused():
    with pytest.raises(ReportgenError, match="Did you mean 'near'"):
        compare(*night(0, rows=100), gate=[{"min": 0.5, "dataset": "nearr"}])


def test_the_mean_is_held_at_each_sets_pinned_balance(tmp_path):
    settings = {"history": tmp_path, "metric": "aupr", "gate": [{"max_drop": 0.1}]}
    before = compare(*night(0, prevalence=0.3), **settings)
    after = compare(*night(1, prevalence=0.06), **settings)
    assert before.to_frame().aupr["a"] - after.to_frame().aupr["a"] > 0.2
    assert after.gate.failures == []
    assert abs(after.results.history.models["a"].pinned.difference) < 0.04


def test_dropping_a_hard_set_does_not_pass_for_progress(tmp_path):
    truth, models = night(0, far=0.5)
    compare(truth, models, history=tmp_path)
    for own in (truth, *models.values()):
        del own["far"]
    report = compare(truth, models, history=tmp_path, gate=[{"max_drop": 0.1}])
    assert outcomes(report) == {"far": "fail", None: "fail", "home": "pass", "near": "pass"}
    assert all("far" in check.text and "reportgen pin" in check.text for check in report.gate.failures)
    assert outcomes(compare(truth, models, history=tmp_path, gate=[{"min": 0.5}]))["far"] == "fail"


def test_a_set_with_one_class_for_a_night_hides_no_collapse_in_another(tmp_path):
    settings = {"history": tmp_path, "gate": [{"model": "a", "max_drop": 0.07}]}
    compare(*night(0), **settings)
    truth, models = night(1, home=0.2)
    report = compare(truth | {"far": 0 * truth["far"]}, models, **settings)
    assert outcomes(report) == {None: "fail", "home": "fail", "near": "pass", "far": "fail"}
    assert report.datasets["home"].gate.checks[0].change < -0.2
    assert compare(*night(2), **settings).gate.failures == []


def test_a_new_set_leaves_the_rules_on_the_others_alone(tmp_path):
    truth, models = night(0)
    compare(
        {"home": truth["home"], "near": truth["near"]},
        {"a": {name: models["a"][name] for name in SETS[:2]}},
        history=tmp_path,
    )
    report = compare(truth, {"a": models["a"]}, history=tmp_path, gate=[{"max_drop": 0.1, "dataset": "each"}])
    assert outcomes(report) == {"home": "pass", "near": "pass", "far": "inconclusive"}


def test_a_change_in_the_mean_is_paired_whatever_the_order_of_the_rows(tmp_path):
    truth, models = night(0, rows=300)
    rng = np.random.default_rng(0)
    changed = {name: own + 0.02 * truth[name] + 0.01 * rng.normal(size=len(own)) for name, own in models["a"].items()}

    def shuffled(*tables):
        orders = {name: rng.permutation(len(y)) for name, y in truth.items()}
        return [
            {name: pd.Series(own[name]).add_prefix(name).iloc[order] for name, order in orders.items()}
            for own in tables
        ]

    for scores in (models["a"], changed):
        y, a = shuffled(truth, scores)
        change = compare(y, {"a": a}, history=tmp_path, scale="raw").results.history.models["a"].last
    gaps = [roc_auc_score(y, changed[name]) - roc_auc_score(y, models["a"][name]) for name, y in truth.items()]
    pair = compare(truth, {"now": changed, "then": models["a"]}, scale="raw").results.comparisons[0]
    assert (change.paired, change.difference) == (True, pytest.approx(np.mean(gaps)))
    assert (change.low, change.high) == pytest.approx((pair.low, pair.high), rel=0.05)


def test_a_rule_can_hold_each_slice_of_each_set():
    truth, models = night(0)
    halves = {name: np.arange(len(y)) % 2 for name, y in truth.items()}
    models["a"]["near"] = np.where(halves["near"], 0.5, models["a"]["near"])
    report = compare(truth, models, slices={"half": halves}, gate=[{"min": 0.8, "slice": "half"}])
    assert [(check.model, check.dataset, check.slice) for check in report.gate.failures] == [("a", "near", "1")]
    assert [bars.title for bars in Page(report.to_html()).bars("Slices")] == [f"By half in {name}" for name in SETS]


@pytest.mark.parametrize(("floor", "listed"), [(0.0, 10), (1.0, 40)])
def test_the_report_lists_every_failure_but_not_every_pass(floor, listed):
    report = compare(*night(0, rows=100), gate=[{"min": floor}] * 5)
    table = Page(report.to_html()).table("Gate")
    assert (len(table.rows), "30 passed" in table.caption) == (listed, listed < 40)


def test_gate_xml_names_each_checks_test_set(tmp_path):
    compare(*night(0, rows=100), gate=[{"model": "a", "min": 0.5}]).save(tmp_path, formats=["junit"])
    names = [case.get("name") for case in ElementTree.parse(tmp_path / "gate.xml").iter("testcase")]
    assert names == ["a: auroc (limit)", *(f"a: auroc on {name} (limit)" for name in SETS)]
