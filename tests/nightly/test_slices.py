"""Rules within slices, and the note on a dead one."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from reportgen import ReportgenError, compare

COUNTRY = np.repeat(["US", "GB", "IN", "LU"], [6000, 3000, 997, 3])


def rows(seed, shift=2.0, prevalence=0.3):
    rng = np.random.default_rng(seed)
    y = (rng.random(len(COUNTRY)) < prevalence) & (COUNTRY != "LU")
    return y, rng.normal(size=len(y)) + y * shift


def outcomes(report):
    return {check.slice: check.status for check in report.gate.checks}


@pytest.mark.parametrize("rule", [{"max_drop": 0.08}, {"against": "b", "max_drop": 0.08}, {"min": 0.8}])
def test_one_dead_country_fails_alone(tmp_path, rule):
    settings = {"slices": {"country": COUNTRY}, "history": tmp_path}
    for seed in range(3):
        y, sound = rows(seed)
        compare(y, {"a": sound, "b": sound}, **settings)
    (y, sound), (_, dead) = rows(3), rows(3, np.where(COUNTRY == "IN", 0, 2))
    report = compare(y, {"a": dead, "b": sound}, gate=[{"model": "a", "slice": "country", **rule}], **settings)
    assert outcomes(report) == {"GB": "pass", "IN": "fail", "LU": "inconclusive", "US": "pass"}
    (failure,) = report.gate.failures
    assert (failure.slice_column, failure.text.partition(":")[0]) == ("country", "a, where country is “IN”")
    drawn = {line.get_ydata()[-1] for line in report.figures["trend"].axes[0].lines}
    assert pytest.approx(roc_auc_score(y[COUNTRY == "IN"], dead[COUNTRY == "IN"])) in list(drawn)


def test_each_slice_is_held_at_its_own_pinned_balance(tmp_path):
    settings = {"slices": {"country": COUNTRY}, "history": tmp_path, "metric": "aupr"}
    for seed, prevalence in enumerate([np.where(COUNTRY == "US", 0.4, 0.1), np.where(COUNTRY == "US", 0.1, 0.4)]):
        y, scores = rows(seed, 1.0, prevalence)
        report = compare(y, {"a": scores}, gate=[{"max_drop": 0.01, "slice": "country"}], **settings)
    assert report.gate.status == "inconclusive"
    assert max(abs(check.change or 0) for check in report.gate.checks) < 0.08


def test_a_model_that_flags_nothing_in_a_large_slice_cannot_pass():
    y, scores = rows(0)
    rule = {"metric": "precision", "min": 0, "slice": "country"}
    report = compare(y, {"a": (scores > 1) & (COUNTRY == "US")}, slices={"country": COUNTRY}, gate=[rule])
    assert outcomes(report) == {"GB": "fail", "IN": "fail", "LU": "inconclusive", "US": "pass"}


def test_a_pinned_slice_that_has_gone_is_no_pass(tmp_path):
    (y, scores), rule = rows(0), [{"max_drop": 0.1, "slice": "country"}]
    for kept in (COUNTRY != "LU", np.isin(COUNTRY, ["US", "GB"])):
        report = compare(y[kept], {"a": scores[kept]}, slices={"country": COUNTRY[kept]}, history=tmp_path, gate=rule)
    assert outcomes(report) == {"GB": "pass", "IN": "inconclusive", "US": "pass"}


@pytest.mark.parametrize("kind", ["scores", "labels", "regression"])
@pytest.mark.parametrize(("shift", "dead"), [(0, True), (1.5, False)])
def test_a_slice_at_chance_is_named_though_no_rule_asks(kind, shift, dead):
    y, scores = rows(0, np.where(COUNTRY == "IN", shift, 2.5), prevalence=0.1)
    truth, output = {"scores": (y, scores), "labels": (y, scores > 1.2)}.get(
        kind, (y * 2.5, scores * 0.2 + y * 0.8 * np.where(COUNTRY == "IN", shift, 2.5))
    )
    report = compare(
        truth, {"a": output}, slices={"country": COUNTRY}, task="regression" if kind == "regression" else None
    )
    notes = [note for note in report.results.notes if note.code == "dead_slice"]
    assert [(note.model, "country is “IN”" in note.text) for note in notes] == [("a", True)] * dead


def test_a_model_that_is_weak_everywhere_or_a_tiny_slice_gets_no_such_note():
    for shift, prevalence in ((0.2, 0.3), (np.where(COUNTRY == "IN", 0, 2.5), np.where(COUNTRY == "IN", 0.004, 0.3))):
        y, scores = rows(0, shift, prevalence)
        notes = compare(y, {"a": scores}, slices={"country": COUNTRY}).results.notes
        assert "dead_slice" not in [note.code for note in notes]


def test_fifths_of_a_column_of_numbers_are_followed_though_their_edges_move(tmp_path):
    for seed, dead in enumerate([False, False, True]):
        age = np.random.default_rng(seed + 10).uniform(20, 70, len(COUNTRY))
        y, scores = rows(seed, np.where(dead & (age > 61), 0, 2))
        report = compare(
            y, {"a": scores}, slices={"age": age}, history=tmp_path, gate=[{"max_drop": 0.1, "slice": "age"}]
        )
    assert outcomes(report) == {f"fifth {n}": "pass" if n < 5 else "fail" for n in range(1, 6)}
    assert f"“{list(report.results.slices['age'])[-1]}”" in report.gate.failures[0].text


def dates(days):
    return np.datetime64("2026-01-01") + np.arange(len(COUNTRY)) % days


def test_a_rule_never_follows_a_period_that_the_dates_chose():
    (y, scores), rule = rows(0), [{"min": 0.8, "slice": "day"}]
    assert len(outcomes(compare(y, {"a": scores}, slices={"day": dates(20)}, gate=rule))) == 20
    with pytest.raises(ReportgenError, match=r"same period every night.*`slices: \{day: week\}`"):
        compare(y, {"a": scores}, slices={"day": dates(21)}, gate=rule)
    report = compare(y, {"a": scores}, slices={"day": (dates(40), "month")}, gate=rule)
    assert outcomes(report) == {"2026-01": "pass", "2026-02": "pass"}


@pytest.mark.parametrize(("gate", "stored"), [([], False), ([{"max_drop": 0.1, "slice": "day"}], True)])
def test_the_history_holds_many_slices_only_for_a_rule_and_no_further_metrics(tmp_path, gate, stored):
    y, scores = rows(0)
    compare(y, {"a": scores}, slices={"day": (dates(30), "day"), "country": COUNTRY}, history=tmp_path, gate=gate)
    record = (tmp_path / "run-000001.json").read_text()
    assert ('"2026-01-30"' in record, '"GB"' in record, '"gaps"' in record) == (stored, True, False)
    assert '"brier"' not in record.partition('"GB"')[2]
