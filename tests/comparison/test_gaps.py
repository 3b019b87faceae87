"""The largest gap between slices."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from gaps import SETTINGS, rates
from project import binormal
from scipy.stats import binomtest

from reportgen import compare

Y, A, B = binormal(2, 1, rows=900)
SITE = np.array(list("pqr"))[np.arange(900) % 3]
AMONG = {"recall": Y == 1, "fpr": Y == 0, "flagged": Y >= 0}


def gaps_of(scores, y=Y, site=SITE, **settings):
    return compare(y, {"a": scores}, slices={"site": site}, **settings).results.slice_gaps["site"]["a"]


def test_it_is_the_greatest_of_every_pairs_interval():
    scores = np.where(SITE == "q", A**3, A)
    for rate, gap in gaps_of(scores).items():
        flags = {name: scores[AMONG[rate] & (name == SITE)] >= 0.5 for name in "pqr"}
        share = {name: own.mean() for name, own in flags.items()}
        ends = {name: binomtest(own.sum(), len(own)).proportion_ci(1 - 0.05 / 3) for name, own in flags.items()}
        pairs = [(a, b, share[a] - share[b]) for a, b in permutations("pqr", 2)]
        low = max(gap - np.hypot(share[a] - ends[a].low, ends[b].high - share[b]) for a, b, gap in pairs)
        high = max(gap + np.hypot(ends[a].high - share[a], share[b] - ends[b].low) for a, b, gap in pairs)
        assert (gap.highest, gap.lowest, gap.slices) == (max(share, key=share.get), "q", 3)
        assert (gap.difference, gap.low, gap.high) == pytest.approx((np.ptp(list(share.values())), low, high))


def test_weights_count_and_their_scale_does_not():
    weights = np.random.default_rng(0).lognormal(size=900)
    weighted, scaled, plain = gaps_of(A, weight=weights), gaps_of(A, weight=weights * 1e9), gaps_of(A)
    for rate, rows in AMONG.items():
        sums = pd.DataFrame({"flagged": (A >= 0.5) * weights, "weight": weights})[rows].groupby(SITE[rows]).sum()
        assert weighted[rate].difference == pytest.approx(np.ptp(sums.flagged / sums.weight))
        assert weighted[rate].high == pytest.approx(scaled[rate].high)
        assert weighted[rate].high - weighted[rate].difference > plain[rate].high - plain[rate].difference


def test_copies_of_a_row_in_one_group_add_nothing():
    copied = gaps_of(np.tile(A, 5), np.tile(Y, 5), np.tile(SITE, 5), group=np.tile(np.arange(900), 5))
    for rate, gap in gaps_of(A).items():
        assert copied[rate].high == pytest.approx(gap.high, rel=0.03)


def test_runs_are_averaged():
    flagged = pd.Series(((A >= 0.5) * 1.0 + (B >= 0.5)) / 2).groupby(SITE).mean()
    assert gaps_of({"runs": [A, B]})["flagged"].difference == pytest.approx(np.ptp(flagged))


def test_a_tiny_slice_is_left_out_and_a_small_one_hides_no_clear_gap():
    site = np.repeat(["high", "low", "small", "tiny"], [2000, 2000, 10, 9])
    flagged = np.concatenate([np.arange(2000) < 400, np.arange(2000) < 200, np.arange(10) < 3, np.ones(9, bool)])
    gap = gaps_of(flagged, np.arange(len(site)) % 2, site)["flagged"]
    assert (gap.highest, gap.lowest, gap.surest, gap.slices) == ("small", "low", ("high", "low"), 3)
    assert 0.05 < gap.low < 0.1


def test_there_is_none_without_a_threshold_a_second_slice_or_two_classes():
    assert not compare(Y, {"a": 9 * A}, slices={"site": SITE}).results.slice_gaps
    assert not compare(Y, {"a": A}, slices={"site": ["p"] * 900}).results.slice_gaps
    assert not compare(A, {"a": B}, slices={"site": SITE}, task="regression").results.slice_gaps


@pytest.mark.parametrize("name", ["20 slices of 100", "rare, with tiny slices", "weights", "groups that pull apart"])
def test_it_covers_and_shows_a_gap_only_where_there_is_one(name):
    assert rates(replace(SETTINGS[name], gap=0), 300)[0] >= 0.93
    assert min(rates(SETTINGS[name], 300)) >= 0.92
