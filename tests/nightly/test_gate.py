import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from project import binormal
from reading import numbers
from scipy.stats import norm

from reportgen import ReportgenError, compare

Y = np.arange(4000) % 2
NOISE = np.random.default_rng(0).normal(size=4000)
RULE = "models: {a: a.csv}\nhistory: history\ngate: [{max_drop: 0.01}]"


def scores(auroc):
    return NOISE + Y * np.sqrt(2) * norm.ppf(auroc)


def night(auroc, **others):
    models = {"a": scores(auroc)} if auroc else {}
    return compare(Y, models | others, history="history", gate=[{"max_drop": 0.01}])


def statuses(*aurocs):
    return [night(auroc).gate.status for auroc in aurocs]


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        ({"model": "weak", "against": "strong", "max_drop": 0.01}, "fail"),
        ({"model": "strong", "against": "weak", "max_drop": 0}, "pass"),
        ({"model": "weak", "against": "strong", "max_drop": 0.35}, "inconclusive"),
        ({"model": "strong", "against": "weak", "metric": "log_loss", "max_drop": 0.01}, "pass"),
        ({"against": "strong", "metric": "log_loss", "max_drop": 0.01}, "fail"),
        ({"min": 0.6}, "pass"),
        ({"min": 0.8}, "fail"),
        ({"metric": "fpr", "max": 0.01}, "fail"),
        ({"metric": "cost", "min": 0}, "fail"),
    ],
)
def test_rules_within_one_run(rule, status):
    y, weak, strong = binormal(0.6, 2.2)
    assert compare(y, {"weak": weak, "strong": strong}, gate=[rule]).gate.status == status


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ({"model": "aa", "min": 0}, "Did you mean 'a'"),
        ({"max_drop": 0.1}, "`history`"),
        ({"model": "a"}, "either"),
        ({"min": 0, "max_age": "2h"}, "either"),
        ({"max_age": "26"}, "such as 90m"),
        ({"max_age": "2h", "metric": "auroc"}, "takes no `metric`"),
        ({"max_age": "2h"}, "needs files"),
        ({"min": 0, "slice": "country"}, "not under `slices`"),
    ],
)
def test_a_rule_that_makes_no_sense_is_refused(rule, said):
    with pytest.raises(ReportgenError, match=said):
        compare(Y, {"a": scores(0.8)}, gate=[rule])


def test_a_fall_after_a_gain_fails_until_it_is_fixed(project):
    falls = [0.76 + 0.001 * n for n in range(8)]
    assert statuses(0.75, 0.9, *falls) == ["inconclusive", "pass", *["fail"] * 8]
    assert statuses(0.901) != ["fail"]


def test_a_model_that_sinks_a_little_every_night_fails_until_it_is_pinned(project):
    sinking = statuses(*(0.9 - 0.003 * n for n in range(14)))
    assert sinking[1] == "pass"
    assert set(sinking[sinking.index("fail") :]) == {"fail"}
    assert sinking.index("fail") <= 8
    project.write("config.yaml", RULE)
    assert project.command("pin", "config.yaml") == 0
    assert "fail" not in statuses(0.861, 0.86)


def test_running_again_adds_no_evidence(project):
    values = [0.8, 0.815, 0.79, 0.81, 0.785, 0.805, 0.795]
    statuses(*values, *[values[-1]] * 20)
    assert statuses(0.775, 0.775, 0.775) == ["inconclusive"] * 3


def test_models_may_come_but_a_pinned_one_may_not_go(project):
    night(0.8)
    assert [check.status for check in night(0.8, new=scores(0.9)).gate.checks] == ["pass", "inconclusive"]
    assert night(0.8).gate.status == "pass"
    assert [check.status for check in night(0.8, new=scores(0.8)).gate.checks] == ["pass", "fail"]
    assert "pinned run but not in this one" in night(None, new=scores(0.9)).gate.checks[1].text


def test_the_same_rows_in_any_order_are_paired_and_others_are_not(project):
    def change(rows, auroc):
        results = project.results(RULE, {"a.csv": {"id": rows, "y_true": Y[rows], "y_score": scores(auroc)[rows]}})
        return results["history"]["models"]["a"]["pinned"]

    change(np.arange(4000), 0.8)
    paired = change(np.random.default_rng(0).permutation(4000), 0.801)
    unpaired = change(np.arange(3999), 0.801)
    assert (paired["paired"], unpaired["paired"]) == (True, False)
    assert unpaired["high"] - unpaired["low"] > 50 * (paired["high"] - paired["low"])


def test_the_pinned_runs_metric_and_meaning_hold(project):
    settings = {"history": "history", "gate": [{"max_drop": 0.01}]}
    compare(Y, {"a": scores(0.8)}, metric="partial_auroc", **settings)
    assert compare(Y, {"a": scores(0.9)}, max_fpr=0.1, **settings).gate.checks[0].status == "pass"
    assert "max_fpr has changed" in compare(Y, {"a": scores(0.9)}, max_fpr=0.5, **settings).gate.checks[0].text


@pytest.mark.parametrize("task", ["regression", "multiclass", "multilabel", "segmentation"])
def test_every_task_is_gated_in_its_metrics_direction(project, task):
    rng = np.random.default_rng(0)
    marks = rng.random((60, 8, 8) if task == "segmentation" else (300, 3)) < 0.3
    labels = rng.integers(0, 3, 300)
    truth, signal = {"regression": (labels + 0.5,) * 2, "multiclass": (labels, np.eye(3)[labels])}.get(
        task, (marks, marks)
    )
    noise = rng.normal(size=signal.shape)
    settings = {"task": task, "history": "history", "gate": [{"max_drop": 0.01}]}
    settings |= {"scale": "raw"} if task == "multiclass" else {}
    nights = [compare(truth, {"a": signal + level * noise}, **settings).gate.status for level in (0.8, 0.4, 2)]
    assert nights == ["inconclusive", "pass", "fail"]


def test_the_outcome_reaches_the_exit_status_and_every_output(project):
    def run(auroc, *options):
        status = project.run(
            RULE, {"a.csv": {"y_true": Y, "y_score": scores(auroc)}}, *options, formats="json,md,html,junit"
        )
        return status, [element.tag for element in ElementTree.parse("out/gate.xml").find(".//testcase")][:-1]

    assert run(0.9, "--set", "history=elsewhere") == (0, ["skipped"])
    assert run(0.9, "--strict") == (1, ["failure"])
    assert (run(0.9, "-q"), project.out, project.err) == ((0, []), "", "")
    assert run(0.7, "-q") == (1, ["failure"])
    assert "worse than the pinned run" in project.err
    written = project.snapshot("out")
    assert json.loads(written["results.json"])["gate"]["status"] == "fail"
    assert b"Gate failed" in written["summary.md"]
    assert b"Gate failed" in written["report.html"].partition(b'<div class="details')[0]


def test_broken_nights_and_real_gains_do_not_pass_for_noise(project):
    nights = [level + 0.0003 * (n % 2) + 1e-5 * n for n, level in enumerate([0.9, 0.9, 0.7] * 6)]
    assert statuses(*nights)[2::3] == ["fail"] * 6
    shutil.rmtree("history")
    assert statuses(0.6, 0.7, 0.72, 0.8, 0.81, 0.9, 0.83)[-1] == "fail"


def test_neither_an_ungated_run_nor_a_deleted_record_ends_a_failure(project):
    statuses(0.75, 0.9, 0.76)
    compare(Y, {"a": scores(0.761)}, history="history")
    assert statuses(0.762) == ["fail"]
    (project.folder / "history/run-000002.json").unlink()
    assert statuses(0.763) == ["fail"]


def test_one_positive_decides_nothing():
    models = {"a": [0.1, 0.2, 0.3, 0.25], "b": [0.1, 0.2, 0.3, 0.8]}
    assert compare([0, 0, 0, 1], models, gate=[{"against": "b", "max_drop": 0.01}]).gate.status == "inconclusive"


@pytest.mark.parametrize("way", ["fold", "group", "runs"])
def test_a_collapse_in_some_folds_groups_or_runs_cannot_widen_its_own_allowance(way):
    part, rng = np.arange(4000) // 2 % 6, np.random.default_rng(1)

    def status(auroc):
        sound, collapsed = (scores(each) + 0.1 * rng.normal(size=4000) for each in (0.9, auroc))
        model = {"runs": [sound, collapsed]} if way == "runs" else np.where(part < 2, collapsed, sound)
        rule = {"model": "a", "against": "b", "max_drop": 0.01}
        return compare(
            Y, {"a": model, "b": scores(0.9)}, gate=[rule], **{way: part} if way != "runs" else {}
        ).gate.status

    assert status(0.5) == "fail"
    assert status(0.9) != "fail"


def test_one_miss_beside_a_flawless_reference_is_no_collapse():
    y, fold = np.arange(60) % 2, np.arange(60) // 2 % 5
    missed = np.where(np.arange(60) == 1, 0, y)
    rule = {"model": "a", "against": "b", "metric": "recall", "max_drop": 0.01}
    assert compare(y, {"a": missed, "b": y}, fold=fold, gate=[rule]).gate.status == "inconclusive"


@pytest.mark.parametrize("rule", [{"against": "b"}, {}])
def test_an_inconclusive_check_says_what_drop_would_have_failed(tmp_path, rule):
    truth, wobble = np.linspace(0, 100, 400), np.random.default_rng(0).normal(size=(2, 400))

    def check(drop, folder):
        settings = {"task": "regression", "metric": "mae", "history": tmp_path / folder}
        compare(truth, {"a": truth + 10 + wobble[0]}, **settings)
        models = {"a": truth + 10 + wobble[1] - np.diff(wobble.mean(axis=1)) + drop, "b": truth + 10 + wobble[0]}
        return compare(truth, models, gate=[{"model": "a", "max_drop": 0.1, **rule}], **settings).gate.checks[0]

    open_ = check(0.11, "first")
    assert (open_.status, open_.change) == ("inconclusive", pytest.approx(0.11))
    assert numbers(open_.text)[-1] == open_.detectable
    assert check(open_.detectable * 1.01, "over").status == "fail"
    assert check(open_.detectable * 0.99, "under").status == "inconclusive"


@pytest.mark.parametrize("truth", [True, False])
def test_a_model_must_score_nearly_all_of_the_labelled_rows(project, truth):
    rows = pd.DataFrame({"id": range(4000), "y_true": Y, "y_score": scores(0.9)})
    extra = pd.DataFrame({"id": range(4000, 9000), "y_score": 0.5}) if truth else None
    files = {"t.csv": rows[["id", "y_true"]], "a.csv": rows[:600], "b.csv": rows[10:]}
    files |= {"c.csv": pd.concat([rows.drop(columns="y_true"), extra]) if truth else rows}
    config = "models: [a.csv, b.csv, c.csv]\nrows: common\ngate: [{min: 0.5}]" + "\ntruth: t.csv" * truth
    checks = project.results(config, files, status=1)["gate"]["checks"]
    assert [check["text"] for check in checks if check["status"] == "fail"] == [
        "a: it scored 15% of the labelled rows, where min_coverage asks for 99%."
    ]
    assert project.run(config + "\nmin_coverage: 0.15") == 0


def test_one_wild_prediction_cannot_hide_in_its_own_variance():
    truth, errors = np.random.default_rng(0).normal(size=(2, 3000))
    models = {"a": np.where(np.arange(3000) == 5, 1e6, truth + errors), "b": truth + errors}
    assert compare(truth, models, gate=[{"against": "b", "max_drop": 0.05}]).gate.status == "fail"
