"""The verdict, and the numbers that stand beside it. No sentence may contradict them."""

import re

import numpy as np
import pytest
from reading import Page, numbers, with_t
from scipy.special import expit, softmax
from scipy.stats import norm
from scipy.stats import t as student

from reportgen import compare


def by_mae(errors, **settings):
    """Differences from `with_t` put two models a chosen number of standard errors apart."""
    truth = np.linspace(0, 100, len(errors["a"]))
    models = {name: truth + 10 + own for name, own in errors.items()}
    return compare(truth, models, task="regression", metric="mae", **settings)


def behind(*gaps, rows=400):
    return {"a": np.zeros(rows)} | {f"b{seed}": with_t(t, rows, seed) for seed, t in enumerate(gaps)}


@pytest.mark.parametrize(
    ("gaps", "confidence", "risk"), [((3,), 0.95, 0.05), ((3,), 0.8, 0.2), ((3, 0.1, 5, 5), 0.95, 0.0125)]
)
def test_page_ones_intervals_have_the_level_that_it_states(gaps, confidence, risk):
    table = Page(by_mae(behind(*gaps, rows=10_000), confidence=confidence).to_html()).table("Results")
    margin = norm.isf(risk / 2) / 100
    assert table["b0"]["vs leader"].numbers == [0.03, 0.03 - margin, 0.03 + margin]
    assert f"{confidence:.0%} intervals" in table.caption
    assert ("adjusted for 4 comparisons" in table.caption) == (len(gaps) == 4)


def test_a_leader_that_beats_every_rival_wins_however_many_there_are():
    report = by_mae(behind(*[2.1] * 12))
    assert (report.verdict.winner, report.verdict.contenders) == ("a", ["a"])
    assert min(pair.p_holm for pair in report.results.comparisons if pair.metric == "mae") > 0.05
    assert Page(report.to_html()).table("Paired differences", "MAE")["b0"]["Finding"].text == "worse"


def test_with_no_winner_a_model_is_ruled_out_only_beyond_the_noise_of_every_rival():
    report = by_mae(behind(0.5, 2.2, 2.6))
    assert (report.verdict.winner, report.verdict.contenders) == (None, ["a", "b0", "b1"])
    assert "b2 is ruled out: it trails a by 0.13" in report.verdict.text
    (pair,) = [each for each in report.results.comparisons if (each.metric, each.a, each.b) == ("mae", "a", "b1")]
    assert Page(report.to_html()).table("Paired differences", "MAE")["b1"]["p"].numbers == [3 * pair.p]


def test_the_sentence_names_the_rival_that_rules_a_model_out():
    errors = behind(0.3)
    report = by_mae(errors | {"c": errors["b0"] + 0.1 * with_t(8, seed=9)})
    assert report.verdict.contenders == ["a", "b0"]
    assert "c is ruled out: it trails b0 by 0.04 (" in report.verdict.text


def test_findings_against_a_baseline_allow_for_the_comparisons_with_it_alone():
    report = by_mae(behind(-2.9, -2.9, *[0] * 6), baseline="a")
    table = Page(report.to_html()).table("Paired differences", "MAE")
    assert [table[name]["Finding"].text for name in ("b0", "b1", "b2")] == ["better", "better", "unclear"]
    assert min(pair.p_holm for pair in report.results.comparisons if pair.metric == "mae") > 0.05


def test_page_one_marks_every_contender():
    errors = behind(*[0.2] * 20, 9, 9)
    report = by_mae(errors | {"noisy": 3 * with_t(2, seed=50).clip(-3, 3)})
    table = Page(report.to_html()).table("Results")
    listed = re.split(", | and ", re.search(r"Contenders too: (.*?)\.", table.caption)[1])
    assert [*table.contenders, *listed] == report.verdict.contenders
    assert len(report.verdict.contenders) == 22


@pytest.mark.parametrize(
    ("margin", "as_good"), [(None, None), (0.05, ["a"]), (0.15, ["a", "b0"]), (0.4, ["a", "b0", "b1"])]
)
def test_a_model_is_as_good_when_its_whole_interval_is_within_the_margin(margin, as_good):
    verdict = by_mae(behind(0.5, 4), margin=margin).verdict
    assert verdict.as_good == as_good
    assert ("margin of" in verdict.text, "No other model" in verdict.text) == (bool(margin), as_good == ["a"])


def test_the_rows_that_would_settle_it_give_a_winner_four_times_in_five():
    verdict = by_mae(behind(1.4, 6)).verdict
    assert verdict.rows_needed == pytest.approx(400 * ((1.96 + 0.84) / 1.4) ** 2, rel=0.05)
    assert f"about {verdict.rows_needed:,} test rows" in verdict.text
    rng, rows = np.random.default_rng(0), verdict.rows_needed
    wins = [by_mae({"a": np.zeros(rows), "b": rng.normal(1.4 / 20, 1, rows)}).verdict.winner == "a" for _ in range(60)]
    assert 0.65 <= np.mean(wins) <= 0.93
    assert by_mae(behind(3)).verdict.rows_needed is None


def test_more_rows_bring_no_more_folds():
    gaps = np.repeat(with_t(2 * 2.5**0.5, 3), 100)
    verdict = by_mae({"a": np.zeros(300), "b": gaps}, fold=np.arange(300) // 100).verdict
    assert verdict.rows_needed == pytest.approx(300 * (student.ppf([0.975, 0.8], 2).sum() / 2) ** 2, rel=0.03)


@pytest.mark.parametrize(("t", "marked"), [(2.3, False), (5, True)])
def test_a_slice_is_marked_only_beyond_the_noise_of_all_the_slices(t, marked):
    rival = np.concatenate([with_t(-t if site == 0 else 1, 100, site) for site in range(10)])
    report = by_mae({"a": np.zeros(1000), "b": rival}, slices={"site": np.repeat(list("ABCDEFGHIJ"), 100)})
    names = Page(report.to_html()).table("Slices").names
    assert [name for name in names if "ahead" in name] == ["A b ahead of the leader"] * marked
    assert ("leader_behind" in [note.code for note in report.results.notes]) == marked


METRICS = {
    "binary": ["auroc", "aupr", "f1", "accuracy", "recall", "log_loss", "mcc"],
    "multiclass": ["aupr", "balanced_accuracy", "f1", "kappa"],
    "regression": ["rmse", "mae", "r2", "max_error"],
}


def random_job(seed):
    """Models of nearly the same skill, some of them close copies of others, on a test set of any design."""
    rng = np.random.default_rng(seed)
    task, rows = str(rng.choice(list(METRICS))), int(rng.choice([12, 40, 150, 600]))
    y = rng.permutation(rows) % 3
    truth = {"binary": y == 0, "multiclass": y, "regression": y + rng.normal(size=rows)}[task]
    signal = np.eye(3)[y] if task == "multiclass" else truth
    link = {"binary": lambda z: expit(z - 1), "multiclass": lambda z: softmax(z, 1), "regression": lambda z: z / 2}[
        task
    ]
    raw = []
    for _ in range(rng.choice([2, 3, 5, 11])):
        fresh = 2 * signal + rng.uniform(0.7, 1.6) * rng.normal(size=signal.shape)
        raw.append(
            raw[-1] + rng.choice([0, 0.3]) * rng.normal(size=signal.shape) if raw and rng.random() < 0.4 else fresh
        )
    models = {f"m{k}": link(own) for k, own in enumerate(raw)}
    if rng.random() < 0.15:
        models["m0"] = {"runs": [link(raw[0] + 0.2 * rng.normal(size=signal.shape)) for _ in range(3)]}
    designs = [
        {},
        {},
        {"weight": rng.lognormal(size=rows)},
        {"group": rng.integers(0, rng.choice([4, 8, 30]), rows)},
        {"fold": np.arange(rows) % 4},
    ]
    settings = {"task": task, "metric": str(rng.choice(METRICS[task])), **designs[rng.integers(len(designs))]}
    settings |= {"confidence": rng.choice([0.95, 0.95, 0.8]), "margin": rng.choice([0.02, 0.1])}
    return compare(truth, models, baseline="m1" if rng.random() < 0.3 else None, **settings), settings


def sides(cell):
    """The signs of the ends of a cell's interval, as they are printed."""
    return {end.text[0] if end.text[0] in "+−" else "0" for end in cell.numbers[1:]}


def excludes_zero(cell):
    return sides(cell) in ({"+"}, {"−"})


@pytest.mark.parametrize("seed", range(60))
def test_no_sentence_contradicts_the_numbers_beside_it(seed):
    report, settings = random_job(seed)
    verdict, risk, page = report.verdict, 1 - settings["confidence"], Page(report.to_html())
    pairs = {frozenset([each.a, each.b]): each for each in report.results.comparisons if each.metric == verdict.metric}
    for pair in (each for each in report.results.comparisons if each.p is not None):
        assert (pair.p < risk) == (pair.low > 0 or pair.high < 0)
        assert pair.low <= pair.difference <= pair.high
    with_leader = [pair.p for names, pair in pairs.items() if verdict.leader in names and pair.difference is not None]
    assert (verdict.winner is not None) == all(p is not None and p < risk for p in with_leader)
    assert (verdict.winner is not None) == (len(verdict.contenders) == 1) == ("best model" in verdict.headline)
    assert "close" not in verdict.headline or any(p is not None for p in with_leader)

    for loser, rival, quoted in re.findall(r"(m\d+) is ruled out: it trails (m\d+) by (.*?\))", verdict.text):
        assert loser not in verdict.contenders
        few = (report.results.data.groups or report.results.data.rows) <= 40 or "weight" in settings
        assert pairs[frozenset([loser, rival])].p * (1 if few else len(with_leader)) < risk
        assert "less than" in quoted or numbers(quoted)[0] == abs(pairs[frozenset([loser, rival])].difference)
        assert "−" not in quoted

    table = page.table("All models" if "All models" in page.sections else "Results")
    assert table.contenders == (verdict.contenders if len(verdict.contenders) > 1 else [])
    for name in set(table.names) - {verdict.leader} if "vs leader" in table.header else []:
        cell = table[name]["vs leader"]
        if name in verdict.contenders:
            assert not excludes_zero(cell)
        elif f"{name} is ruled out" not in verdict.text and "in the same way" not in verdict.text and cell.numbers:
            assert excludes_zero(cell)
        if ends := [abs(end.value) for end in cell.numbers[1:] if end.text[0] == cell.numbers[0].text[0]]:
            loss = max(ends) - settings["margin"]
            assert abs(loss) <= cell.numbers[0].step or (name in verdict.as_good) == (loss < 0)

    for forest in page.tables("Paired differences"):
        for row in map(forest.__getitem__, forest.names):
            clear = row["Finding"].text in ("better", "worse")
            assert clear == excludes_zero(row["Difference"])
            assert clear == any(p.value < round(risk, 9) for p in row["p"].numbers)
