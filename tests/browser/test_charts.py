"""Curves that answer, and legends that switch."""

import numpy as np
import pytest
from project import binormal
from sklearn import metrics as sk

from reportgen import compare

Y, *SCORES = binormal(*np.linspace(3, 0.2, 15), prevalence=0.5)
NAMES = ["<script>alert(1)</script>", "{{ 7*7 }}", *(f"m{place}" for place in range(2, 15))]
MODELS = dict(zip(NAMES, SCORES, strict=True))
FEW = [NAMES[0], NAMES[1], NAMES[-1]]
ROC = ".overview .panel:first-child .canvas"


def few():
    return compare(Y, {name: MODELS[name] for name in FEW}, slices={"half": np.arange(len(Y)) % 2})


def many():
    return compare(Y, MODELS)


def answer(tab):
    """The model that is named. Both coordinates must be those of the threshold that is named."""
    (model,), facts = (
        tab.texts(".answering .readout bdi"),
        dict(each.rsplit(" ", 1) for each in tab.texts(".readout p")),
    )
    tn, fp, fn, tp = sk.confusion_matrix(Y, MODELS[model] >= float(facts.pop("Threshold"))).ravel()
    rates = {"False positive rate": fp / (fp + tn), "True positive rate": tp / (tp + fn)}
    assert {label: float(text) for label, text in facts.items()} == pytest.approx(rates, abs=5e-5)
    return model, *rates.values()


def on_curve(tab, model, fpr):
    """Where scikit-learn's curve lies, by the labels on the axes."""
    tab.centre(ROC)
    left, *_, right = tab.each(f"{ROC} .x-ticks text", "(box => box.x + box.width / 2)(it.getBoundingClientRect())")
    low, *_, top = tab.each(f"{ROC} .y-ticks text", "(box => box.y + box.height / 2)(it.getBoundingClientRect())")
    return left + fpr * (right - left), low + np.interp(fpr, *sk.roc_curve(Y, MODELS[model])[:2]) * (top - low)


@pytest.mark.parametrize(("act", "width"), [("point", 1400), ("tap", 390)])
def test_a_pointer_or_a_finger_gets_the_model_its_threshold_and_both_coordinates(tab, url, act, width):
    tab.open(url(few), width)
    for model, fpr in ((FEW[2], 0.4), (FEW[2], 0.9), (FEW[0], 0.03)):
        x, y = on_curve(tab, model, fpr)
        getattr(tab, act)(x, y)
        assert answer(tab)[0] in (FEW[:2] if model == FEW[0] else [model])
        assert answer(tab)[1] == pytest.approx(fpr, abs=0.03)
        assert tab.box(f"{ROC} .cursor")["y"] + 6 == pytest.approx(y, abs=8)
        assert 0 <= tab.box(f"{ROC} .readout")["left"] < tab.box(f"{ROC} .readout")["right"] <= width
    getattr(tab, act)(5, 300)
    assert tab.texts(".readout p") == []


def test_the_keys_walk_along_a_curve_and_between_the_models(tab, url):
    tab.open(url(few))
    tab.press_on(".leaderboard th:last-child button", "Tab")
    model, *before = answer(tab)
    tab.press("ArrowRight")
    assert (model, answer(tab)[0], sum(answer(tab)[1:]) > sum(before)) == (FEW[0], FEW[0], True)
    for expected in FEW[1:]:
        tab.press("ArrowDown")
        assert answer(tab)[0] == expected
    tab.press("End")
    assert answer(tab) == (FEW[2], 1, 1)
    tab.press("Escape")
    assert tab.texts(".readout p") == []


def test_a_mark_gives_its_rule(tab, url):
    tab.open(url(few))
    tab.point(*tab.centre(f'svg[data-name="{FEW[2]}: Youden"] path'))
    assert tab.texts(".answering bdi") == [f"{FEW[2]}: Youden"]
    fpr, tpr, thresholds = sk.roc_curve(Y, MODELS[FEW[2]])
    assert tab.texts(".answering b")[2] == str(thresholds[(tpr - fpr).round(12).argmax()])


def drawn(tab, canvas=ROC):
    lines = tab.each(f"{canvas} g[data-x]", "getComputedStyle(it).display != 'none' && it.dataset.name")
    return [name for name in reversed(lines) if name]


def test_a_legend_switches_a_model_off_everywhere_and_on_again(tab, url):
    tab.open(url(few), 390)
    switch, bars = '.overview [data-switch="1"] button', "it.getBoundingClientRect().width > 0"
    tab.tap(*tab.centre(switch))
    tab.settle()
    assert (drawn(tab), FEW[0] in drawn(tab, ".across-3:has([data-model]) .canvas")) == (FEW[1:], False)
    assert set(tab.each('[data-switch="1"] button', "it.ariaPressed")) == {"false"}
    assert (tab.texts(".dial bdi"), tab.each(".bars circle", bars)[:3]) == (FEW[1:], [False, True, True])
    tab.point(*on_curve(tab, FEW[0], 0.03))
    assert answer(tab)[0] == FEW[1]
    tab.press_on(switch, "Enter")
    assert drawn(tab) == FEW


def test_a_model_beyond_the_eighth_can_be_switched_on(tab, url):
    tab.open(url(many))
    assert (len(drawn(tab)), len(tab.texts(".dial bdi")), "m14" in tab.texts(".overview button")) == (8, 8, False)
    tab.press_on(".overview .more", "Enter")
    assert sorted(tab.texts(".overview [data-switch]")) == sorted(NAMES)
    tab.press_on('.overview [data-switch="15"] button', "Enter")
    assert drawn(tab)[8:] == tab.texts(".dial bdi")[8:] == ["m14"]
    tab.point(*on_curve(tab, "m14", 0.5))
    assert answer(tab)[0] == "m14"
    pens = tab.each(f"{ROC} .line", "getComputedStyle(it).stroke + getComputedStyle(it).strokeDasharray")
    assert len(set(pens)) == len(NAMES)
