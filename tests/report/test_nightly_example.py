"""What the nightly example says on its twelfth night, when the forest breaks."""

from xml.etree import ElementTree

import pytest
from reading import numbers
from sklearn.metrics import average_precision_score


@pytest.fixture
def example(built):
    return built("nightly")


@pytest.fixture
def forest(example):
    return {night: average_precision_score(example.truth, example.nights[f"night_{night}"]) for night in range(1, 13)}


def test_the_gate_lists_each_check_with_its_figures(example, forest):
    rows = example.page.table("Gate").rows
    assert [(outcome.text, check.text.split(":")[0], check.numbers) for outcome, check in rows] == [
        ("fail", "forest", [forest[1] - forest[12], 1, 0.02]),
        ("pass", "logistic", [1, 0.02]),
        ("pass", "forest", [example.values["forest"]["auroc"], 0.9]),
    ]
    assert "worse" in rows[0][1].text


def test_the_failure_stands_on_page_one_in_the_summary_and_in_junit(example):
    failure = example.page.table("Gate").rows[0][1].text
    for text in (example.page.text(".gate.fail"), example.read("summary.md")):
        assert "Gate failed: 1 of 3 checks." in text
        assert failure in text
    junit = ElementTree.parse(example.folder / "gate.xml")
    assert [each.get("message") for each in junit.iter("failure")] == [failure]
    assert len(list(junit.iter("testcase"))) == 3


def test_the_trend_draws_every_night_and_marks_the_pin_and_the_failure(example, forest):
    plot = example.plot("trend")
    assert plot.labels == ("Run", "AUPR")
    assert dict(plot.points("forest")) == pytest.approx(forest)
    assert dict(plot.points("logistic")) == pytest.approx(dict.fromkeys(forest, example.values["logistic"]["aupr"]))
    assert plot.marks("forest", "Pinned") == [pytest.approx([1, forest[1]])]
    assert plot.marks("forest", "Failed the gate") == [pytest.approx([12, forest[12]])]
    assert plot.marks("logistic", "Failed the gate") == []


def test_the_trend_gives_the_change_since_the_last_and_the_pinned_run(example, forest):
    table, changes = example.page.table("Trend"), example.results["history"]["models"]["forest"]
    expected = {
        "AUPR ↑": example.estimate("forest", "aupr"),
        "Since the last run": [forest[12] - forest[11], changes["last"]["low"], changes["last"]["high"]],
        "Since the pinned run (1)": [forest[12] - forest[1], changes["pinned"]["low"], changes["pinned"]["high"]],
    }
    assert {heading: cell.numbers for heading, cell in table["forest"].items()} == expected
    assert [cell.text for cell in table["logistic"].values()][1:] == ["no change"] * 2
    row = [line for line in example.read("summary.md").splitlines() if line.startswith("| forest")][-1]
    assert [numbers(cell) for cell in row.split("|")[2:-1]] == list(expected.values())


def test_a_note_sets_accuracy_against_calling_every_row_negative(example):
    (note,) = [note["text"] for note in example.results["notes"] if note["code"] == "accuracy_paradox"]
    own = example.values["forest"]
    assert numbers(note) == [1 - example.truth.mean(), own["accuracy"], own["balanced_accuracy"]]
