"""When a run can be held to an earlier one, and at what level."""

import numpy as np
import pytest
from project import binormal
from reading import with_t

from reportgen import compare

TRUTH = np.linspace(0, 100, 400)


@pytest.mark.parametrize(
    ("t", "against_a_model", "against_history"),
    [(1.5, "inconclusive", "inconclusive"), (1.8, "fail", "inconclusive"), (2.1, "fail", "fail")],
)
def test_the_two_references_in_a_history_share_the_risk(tmp_path, t, against_a_model, against_history):
    """One side at 95% is 1.65 standard errors, and at 97.5% it is 1.97."""
    before, after, settings = TRUTH + 10, TRUTH + 10 + with_t(t), {"task": "regression", "metric": "mae"}
    report = compare(TRUTH, {"a": after, "b": before}, gate=[{"against": "b", "max_drop": 0}], **settings)
    assert report.gate.status == against_a_model
    for predicted in (before, after):
        report = compare(TRUTH, {"a": predicted}, history=tmp_path, gate=[{"max_drop": 0}], **settings)
    assert report.gate.status == against_history


def test_a_changed_positive_label_fails_the_gate_though_the_value_is_the_same(tmp_path):
    y, scores = binormal(2)
    labels, settings = np.where(y, "cat", "dog"), {"history": tmp_path, "gate": [{"max_drop": 0.5}]}
    compare(labels, {"a": scores}, positive="cat", **settings)
    (check,) = compare(labels, {"a": 1 - scores}, positive="dog", **settings).gate.checks
    assert check.status == "fail"
    assert "positive label" in check.text
