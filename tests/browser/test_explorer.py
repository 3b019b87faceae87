"""The threshold explorer, against scikit-learn."""

import re
from itertools import pairwise

import numpy as np
import pytest
from project import binormal
from reading import numbers
from scipy.special import logit
from sklearn import metrics as sk

from reportgen import compare

Y, A, B = binormal(3, 1.5, rows=6000, prevalence=0.03)
A, B = A**4 / 50, B.round(2)  # Steps of 0.01 would pass over nearly all of the first.
WEIGHTS = np.random.default_rng(1).uniform(0.5, 2, len(Y))
RAW = 100 - 40 * logit(A)
FIRST, SECOND, SHARED = '.dial[data-model="1"]', '.dial[data-model="2"]', ".dial.shared"


def probabilities():
    return compare(Y, {"a": {"score": A, "threshold": 0.004}, "b": {"score": B, "threshold": 0.7}})


def raw():
    return compare(Y, {"a": RAW}, direction="lower", weight=WEIGHTS)


def named(tab, dial):
    """The threshold in the box, which the sentence must name too."""
    threshold = float(tab.one(f"{dial} [type=text]", "it.value"))
    assert numbers(tab.texts(f"{dial} .rule")[0])[0].value == threshold
    return threshold


def check(tab, dial, flagged, weights=None):
    """The rates and the matrix are those of some flagged rows."""
    shown = {label: numbers(text)[0] for label, text in (each.split() for each in tab.texts(f"{dial} dl div"))}
    tn, fp, fn, tp = sk.confusion_matrix(Y, flagged, sample_weight=weights).ravel()
    precision, recall, f1, _ = sk.precision_recall_fscore_support(Y, flagged, average="binary", sample_weight=weights)
    assert shown == {"Precision": precision, "Recall": recall, "FPR": fp / (fp + tn), "F1": f1, "Flagged": tp + fp}
    assert max(shown[label].step for label in ("Precision", "Recall")) < 0.0011
    if cells := tab.texts(f"[data-follows={dial.partition('=')[2]} td:not(.words)"):
        shares = [[tp, recall], [fn, 1 - recall], [fp, fp / (fp + tn)], [tn, tn / (fp + tn)]]
        assert list(map(numbers, cells)) == shares
        assert max(numbers(cell)[1].step for cell in cells) < 0.0011
    return recall, precision


def as_in_use(tab):
    assert (named(tab, FIRST), named(tab, SECOND), tab.one(f"{SHARED} [type=text]", "it.value")) == (0.004, 0.7, "")
    check(tab, FIRST, A >= 0.004)
    check(tab, SECOND, B >= 0.7)


def test_it_starts_at_the_thresholds_in_use_and_returns_to_them(tab, url):
    tab.open(url(probabilities))
    as_in_use(tab)
    at_first = tab.each(".dial input", "it.value"), tab.texts("[data-follows]")
    for go_back in (lambda: tab.press_on("#explorer h3 button", "Enter"), tab.leave_and_return):
        tab.enter(f"{SHARED} [type=text]", "0.01")
        check(tab, FIRST, A >= 0.01)
        check(tab, SECOND, B >= 0.01)
        go_back()
        tab.settle()
        as_in_use(tab)
        assert (tab.each(".dial input", "it.value"), tab.texts("[data-follows]")) == at_first


def test_each_step_is_exact_and_moves_the_models_ring(tab, url):
    tab.open(url(probabilities))
    thresholds = [0.004]
    for _ in range(3):
        tab.press_on(f"{FIRST} [type=range]", *["ArrowRight"] * 7)
        thresholds.append(named(tab, FIRST))
        rates = check(tab, FIRST, thresholds[-1] <= A)
        canvas = "section:has(#explorer) .panel:last-child .canvas"
        ring, box = tab.box(f'{canvas} .ring[data-model="1"]'), tab.box(canvas)
        place = (ring["x"] + 9 - box["x"]) / box["width"], (box["bottom"] - ring["y"] - 9) / box["height"]
        assert place == pytest.approx((np.array(rates) + 0.015) / 1.03, abs=0.004)
    assert all(low < high for low, high in pairwise(thresholds))
    check(tab, SECOND, B >= 0.7)


def test_the_shared_slider_sets_every_model_to_one_threshold(tab, url):
    tab.open(url(probabilities))
    tab.press_on(f"{SHARED} [type=range]", "ArrowLeft", "ArrowLeft")
    assert named(tab, FIRST) == named(tab, SECOND) == float(tab.one(f"{SHARED} [type=text]", "it.value")) < 0.004
    check(tab, FIRST, named(tab, FIRST) <= A)


def test_a_typed_threshold_is_exact_or_says_that_it_snapped(tab, url):
    tab.open(url(probabilities))
    tab.enter(f"{FIRST} [type=text]", "0.00123456")
    assert "nearest stop to 0.00123456" in tab.texts(f"{FIRST} .rule")[0]
    assert 0.0012 <= named(tab, FIRST) <= 0.0013
    check(tab, FIRST, named(tab, FIRST) <= A)
    for typed in ("0.63", "-5"):
        tab.enter(f"{SECOND} [type=text]", typed)
        assert (named(tab, SECOND), "nearest" in tab.texts(f"{SECOND} .rule")[0]) == (float(typed), False)
        check(tab, SECOND, float(typed) <= B)
    tab.enter(f"{SECOND} [type=text]", "0,5")
    assert "not a number" in tab.texts(f"{SECOND} .rule")[0]
    check(tab, SECOND, B >= -5)
    tab.enter(f"{FIRST} [type=text]", "0.7654")
    assert tab.texts(f"{FIRST} dd") == ["—", "0.000", "0.000", "0.000", "0"]


def test_raw_scores_have_it_too(tab, url):
    tab.open(url(raw), 390)
    assert re.fullmatch(r"Flags a score of at most .*no threshold is in use\.", tab.texts(f"{FIRST} .rule")[0])
    check(tab, FIRST, named(tab, FIRST) >= RAW, WEIGHTS)
    tab.enter(f"{FIRST} [type=text]", "300")
    assert named(tab, FIRST) == 300
    check(tab, FIRST, RAW <= 300, WEIGHTS)
    assert tab.run("document.documentElement.scrollWidth") <= 390
