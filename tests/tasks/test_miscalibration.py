import numpy as np
import pytest
from figures import Setting
from reading import numbers

from reportgen import compare


def said(case, **models):
    notes = compare(case.positive, {"a": case.scores, **models}, weight=case.sample.weights).results.notes
    return [note.text for note in notes if note.code == "miscalibrated"]


@pytest.mark.parametrize(
    ("prevalence", "distortion", "fault"),
    [
        (0.005, {"shift": 2}, "too high"),
        (0.005, {"shift": -1}, "too low"),
        (0.995, {"shift": -1}, "too low"),
        (0.5, {"stretch": 2}, "overconfident"),
        (0.5, {"stretch": 0.5}, "underconfident"),
        (0.005, {"stretch": 1.6, "shift": -1}, "overconfident"),
    ],
)
def test_the_note_says_which_way_the_probabilities_err(prevalence, distortion, fault):
    (text,) = said(Setting(40_000, prevalence).case(np.random.default_rng(0), **distortion))
    assert text.startswith(f"The probabilities of a are {fault}: ")


def test_the_note_gives_weighted_means():
    case = Setting(4000, 0.005, drawn_at=0.3).case(np.random.default_rng(0), shift=2)
    means = [np.average(each, weights=case.sample.weights) for each in (case.scores, case.positive)]
    assert numbers(*said(case)) == means


def test_a_small_fault_is_not_noted_however_sure_and_nor_is_a_trailing_models():
    case = Setting(200_000, 0.3).case(np.random.default_rng(0), shift=0.2)
    assert said(case, b=np.random.default_rng(1).random(200_000)) == []


@pytest.mark.parametrize(
    "setting", [Setting(50, 0.3), Setting(2000, 0.01), Setting(500, 0.1, weights=1.2), Setting(1000, 0.3, groups=15)]
)
def test_true_probabilities_are_seldom_faulted(setting):
    assert setting.alarms(300, seed=1) < 0.02
