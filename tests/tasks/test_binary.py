import numpy as np
import pytest
from project import binormal
from scipy import stats

from reportgen import ReportgenError, compare
from reportgen.kernels.scale import Scale
from reportgen.stats.sample import Sample
from reportgen.tasks.binary.metrics import BinaryCase
from reportgen.tasks.binary.summary import summarise_scores

VALIDATION = [0, 0, 1, 0, 1, 1], [0.1, 0.2, 0.35, 0.4, 0.7, 0.9]
TEST = [0, 1, 0, 1, 0, 1], [0.3, 0.32, 0.5, 0.6, 0.1, 0.8]


@pytest.mark.parametrize(
    ("rule", "threshold"),
    [
        ("youden", 0.7),
        ("equal_error", 0.4),
        ("closest_corner", 0.7),
        ("best_fbeta", 0.35),
        ("min_cost", 0.35),
        ({"min_recall": 1}, 0.35),
        ({"min_precision": 0.9}, 0.7),
        ({"max_fpr": 0.4}, 0.35),
    ],
)
def test_a_rule_chooses_on_validation_rows_and_reports_on_test_rows(rule, threshold):
    models = {"a": {"score": TEST[1], "validation": VALIDATION}}
    result = compare(TEST[0], models, threshold=rule, costs={"fp": 1, "fn": 5}).results.models["a"]
    assert result.threshold == threshold
    assert result.confusion["tp"] + result.confusion["fp"] == sum(score >= threshold for score in TEST[1])


def test_a_rule_never_sees_the_test_rows():
    y, a = binormal(1)
    with pytest.raises(ReportgenError, match="`validation`"):
        compare(y, {"a": a}, threshold="youden")
    for rows in (slice(None, None, -1), slice(100)):
        with pytest.raises(ReportgenError, match="are the test rows"):
            compare(y, {"a": {"score": a, "validation": (y[rows], a[rows])}}, threshold="youden")
    for scores, said in ((a.round(3), "are the test rows"), (100 * a[::-1], "one scale")):
        with pytest.raises(ReportgenError, match=said):
            compare(y, {"a": {"score": a, "validation": (y, scores)}}, threshold="youden")


def test_validation_rows_keep_their_weights():
    models = {"a": {"score": TEST[1], "validation": (*VALIDATION, [1, 1, 9, 1, 1, 1])}}
    assert compare(TEST[0], models, threshold="youden").results.models["a"].threshold == 0.35


def test_logits_are_ranked_as_given_where_their_probabilities_would_tie():
    assert compare([0, 1], {"a": [40, 41]}, scale="logit").to_frame().auroc.item() == 1


def test_raw_scores_have_no_threshold_and_no_losses():
    metrics = compare([0, 0, 1, 1], {"a": [40, 41, 42, 43.5]}).results.models["a"].metrics
    assert (metrics["auroc"].value, metrics["f1"].value, metrics["brier"].value) == (1, None, None)


def test_scores_are_compared_exactly(project):
    results = project.results("models: [a.csv]", {"a.csv": "y_true,y_score\n0,0.7\n1,0.7000000000000001\n"})
    assert results["models"]["a"]["operating_points"]["youden"]["threshold"] == 0.7000000000000001


def test_reliability_net_benefit_and_gain_agree_with_counting():
    y, a = binormal(1.5, rows=1000)
    summary = summarise_scores(BinaryCase(y == 1, Sample(1000), a, Scale("probability")), 0.95, negatives_too=False)
    ranked = y[np.argsort(-a)]
    assert summary.top_shares == pytest.approx({f"{n / 1000:g}": ranked[:n].sum() / y.sum() for n in (10, 50, 100)})
    for share, positives in zip(summary.calibration.observed, ranked.reshape(10, -1).sum(1), strict=True):
        assert (share.low, share.high) == pytest.approx(stats.binomtest(positives, 100).proportion_ci(method="wilson"))
    flagged = a >= 0.2
    assert summary.calibration.net_benefit.y[20] == pytest.approx(
        (y[flagged].sum() - (1 - y)[flagged].sum() / 4) / 1000
    )


def test_a_target_missed_on_the_test_set_is_noted():
    report = compare(TEST[0], {"a": {"score": TEST[1], "validation": VALIDATION}}, threshold={"min_recall": 1})
    assert "its recall is 0.667" in {note.code: note.text for note in report.results.notes}["target_missed"]
