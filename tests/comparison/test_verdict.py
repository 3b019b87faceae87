import numpy as np
import pytest
from project import binormal

from reportgen import ReportgenError, compare


def notes(report):
    return {note.code: note.text for note in report.results.notes}


@pytest.mark.parametrize(
    ("prevalence", "settings", "metric"),
    [
        (0.05, {}, "aupr"),
        (0.2, {}, "aupr"),
        (0.21, {}, "auroc"),
        (0.8, {}, "aupr_negative"),
        (0.2, {"imbalance": 0.1}, "auroc"),
        (0.05, {"focus": "both"}, "auroc"),
        (0.5, {"focus": "positive"}, "aupr"),
        (0.5, {"focus": "negative"}, "aupr_negative"),
        (0.95, {"focus": "positive"}, "auroc"),
        (0.05, {"focus": "negative"}, "auroc"),
    ],
)
def test_the_recommendation_follows_balance_and_focus(prevalence, settings, metric):
    y, a = binormal(1, rows=100, prevalence=prevalence - 1e-9)
    results = compare(y, {"a": a}, **settings).results
    assert (results.recommendation.metric, results.verdict.metric) == (metric, metric)
    assert "%" in results.recommendation.reason


def test_a_clear_lead_wins_and_a_narrow_one_does_not():
    y, weak, strong = binormal(0.3, 2)
    twin = strong + np.cos(np.arange(400)) / 100
    assert compare(y, {"weak": weak, "strong": strong}).verdict.winner == "strong"
    verdict = compare(y, {"weak": weak, "strong": strong, "twin": twin}).verdict
    assert (verdict.winner, set(verdict.contenders)) == (None, {"strong", "twin"})
    assert "Too close to call" in verdict.text
    assert "weak is ruled out" in verdict.text


def test_a_lower_loss_leads():
    y, weak, strong = binormal(0.3, 2)
    assert compare(y, {"weak": weak, "strong": strong}, metric="log_loss").verdict.winner == "strong"


def test_too_few_cases_name_no_winner():
    y, weak, strong = binormal(-1, 9, rows=100, prevalence=0.05)
    report = compare(y, {"weak": weak, "strong": strong})
    assert (report.verdict.contenders, report.verdict.winner) == (["strong", "weak"], None)
    assert {"few_cases", "below_chance"} <= set(notes(report))


def test_models_that_order_rows_alike_tie_in_the_configs_order():
    y, a = binormal(1)
    report = compare(y, {"z": a, "a": a**2})
    assert (report.verdict.contenders, report.results.comparisons[0].p) == (["z", "a"], 1)
    assert "identical_models" in notes(report)


def test_flagging_everything_does_not_win_on_accuracy():
    y = np.repeat([1, 0], [90, 10])
    report = compare(y, {"all": np.ones(100, int), "better": np.repeat([1, 0, 1, 0], [80, 10, 1, 9])})
    assert (report.verdict.metric, report.verdict.leader) == ("balanced_accuracy", "better")
    assert "0.900" in notes(report)["accuracy_paradox"]
    assert "0.890" in notes(report)["accuracy_paradox"]


def test_a_model_without_scores_is_compared_on_what_it_has():
    y, a = binormal(1)
    report = compare(y, {"rule": y, "a": a})
    assert (report.verdict.metric, report.verdict.leader, report.verdict.winner) == ("auroc", "a", None)
    assert {pair.metric: pair.p for pair in report.results.comparisons}["balanced_accuracy"] < 0.001


def test_a_note_says_when_auroc_and_aupr_disagree():
    y = np.repeat([1, 0], [10, 90])
    steady, streaky = np.r_[np.full(10, 80.5), np.arange(90)], np.r_[np.full(5, 99), np.full(5, 30.5), np.arange(90)]
    assert (
        "steady leads on AUROC, but streaky"
        in notes(compare(y, {"steady": steady, "streaky": streaky}))["ranking_differs"]
    )


def test_inverted_scores_are_neither_ranked_nor_flipped_unasked():
    y, a = binormal(2)
    with pytest.raises(ReportgenError, match="direction: lower"):
        compare(y, {"a": 1 - a})
    upright, lower = compare(y, {"a": a}), compare(y, {"a": 1 - a}, direction="lower")
    assert lower.to_frame().to_numpy() == pytest.approx(upright.to_frame().to_numpy(), nan_ok=True)
    points = [report.results.models["a"].operating_points["youden"] for report in (upright, lower)]
    assert points[1].threshold == pytest.approx(1 - points[0].threshold)
    assert compare(y, {"a": 1 - a}, direction="higher").to_frame().auroc.item() < 0.2


def test_single_precision_influences_leave_a_paired_test_as_it_was(monkeypatch):
    y, a, b = binormal(1, 1.1, rows=20_000)
    exact = compare(y, {"a": a, "b": b}).results.comparisons[0]
    monkeypatch.setattr("reportgen.stats.sample._MANY_ROWS", 0)
    assert compare(y, {"a": a, "b": b}).results.comparisons[0].se == pytest.approx(exact.se, rel=1e-8)


def test_models_that_take_turns_give_the_same_results(monkeypatch):
    y, a, b = binormal(1, 1.1)
    usual = compare(y, {"a": a, "b": b}).results
    monkeypatch.setattr("reportgen.parallel._MOST_ROWS", 1)
    in_turn = compare(y, {"a": a, "b": b}).results
    assert (in_turn.models, in_turn.comparisons) == (usual.models, usual.comparisons)
