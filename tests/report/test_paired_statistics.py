"""The parts of a report that rest on the choice of paired test and adjustment.

The models' absolute errors differ by a chosen number of standard errors, so each test knows its t.
"""

import numpy as np
import pytest
from reading import Page, with_t
from scipy.stats import ttest_rel

from reportgen import compare


def by_mae(errors, **settings):
    truth = np.linspace(0, 100, len(errors["a"]))
    models = {name: truth + 10 + own for name, own in errors.items()}
    return compare(truth, models, task="regression", metric="mae", **settings)


@pytest.mark.parametrize("settings", [{}, {"confidence": 0.8}])
def test_a_paired_interval_has_the_level_that_the_page_states(settings):
    level, errors = settings.get("confidence", 0.95), {"a": np.zeros(400), "b": with_t(3)}
    report = by_mae(errors, **settings)
    (pair,) = [pair for pair in report.results.comparisons if pair.metric == "mae"]
    assert (pair.low, pair.high) == pytest.approx(ttest_rel(errors["a"], errors["b"]).confidence_interval(level))
    assert f"{level:.0%} intervals" in Page(report.to_html()).table("Results").caption


def test_the_page_gives_the_adjusted_p_value(built):
    example = built("regression")
    for key in ("rmse", "mae", "mape"):
        cell = example.page.table("Paired differences", key.upper())["forest"]["p"]
        assert cell.numbers == [example.pair(key, "forest", "ridge")["p_holm"]]


@pytest.mark.parametrize(("rivals", "winner", "finding"), [(1, "a", "worse"), (6, None, "unclear")])
def test_a_lead_that_wins_against_one_rival_is_too_close_among_many(rivals, winner, finding):
    report = by_mae({"a": np.zeros(400)} | {f"b{seed}": with_t(2.1, seed=seed) for seed in range(rivals)})
    assert report.verdict.winner == winner
    assert Page(report.to_html()).table("Paired differences", "MAE")["b0"]["Finding"].text == finding


@pytest.mark.parametrize(("t", "marked"), [(2.3, False), (5, True)])
def test_a_slice_is_marked_only_beyond_the_noise_of_all_the_slices(t, marked):
    rival = np.concatenate([with_t(-t if site == 0 else 1, 100, site) for site in range(10)])
    report = by_mae({"a": np.zeros(1000), "b": rival}, slices={"site": np.repeat(list("ABCDEFGHIJ"), 100)})
    names = Page(report.to_html()).table("Slices").names
    assert [name for name in names if "ahead" in name] == ["A b ahead of the leader"] * marked
    assert ("leader_behind" in [note.code for note in report.results.notes]) == marked
