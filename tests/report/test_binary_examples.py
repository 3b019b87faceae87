"""The curves, thresholds and slices of the binary examples, against scikit-learn and brute force."""

import numpy as np
import pandas as pd
import pytest
from reading import Svg, numbers, off_curve, text_of
from scipy.integrate import trapezoid
from sklearn import metrics as sk

RULES = {
    "Youden": lambda at: at.recall - at.fpr,
    "Equal error": lambda at: -(at.fpr - (1 - at.recall)).abs(),
    "Closest to corner": lambda at: -np.hypot(at.fpr, 1 - at.recall),
    "Best F1": lambda at: at.f1,
    "Least cost": lambda at: -at.cost,
}


@pytest.fixture
def example(binary_example):
    return binary_example


def counted(example, model, thresholds):
    """One row a threshold, which flags the scores that are at least as high."""
    y, flagged = example.truth, example.outputs[model] >= np.array(thresholds, ndmin=1)[:, None]
    tp, fp = (pd.Series(flagged[:, rows].sum(axis=1)) for rows in (y, ~y))
    fn, tn = y.sum() - tp, (~y).sum() - fp
    rates = {"recall": tp / (tp + fn), "fpr": fp / (fp + tn), "precision": tp / (tp + fp)}
    counts = {"threshold": thresholds, "tp": tp, "fp": fp, "fn": fn, "tn": tn}
    return pd.DataFrame(counts | rates | {"f1": 2 * tp / (2 * tp + fp + fn), "cost": (fp + 5 * fn) / len(y)})


def best_points(example, model):
    at = counted(example, model, np.unique(example.outputs[model])[::-1])
    rules = [rule for rule in RULES if rule != "Least cost" or "cost" in example.values[model]]
    return {rule: at.loc[RULES[rule](at).round(12).idxmax()] for rule in rules}


def test_page_one_gives_the_class_balance(example):
    y = example.truth
    assert numbers(example.page.text(".balance + .caption")) == [y.sum(), y.mean(), (~y).sum()]
    assert f"“{example.positive}”" in example.page.text(".facts")


def test_the_roc_has_false_positives_across_and_true_positives_up(example):
    plot = example.plot("roc")
    assert plot.labels == ("False positive rate", "True positive rate")
    assert [0, 0, 1, 1] in plot.guides
    for model, scores in example.outputs.items():
        fpr, tpr, _ = sk.roc_curve(example.truth, scores, drop_intermediate=False)
        assert off_curve(plot.points(model), fpr, tpr) < 1e-12
        assert plot.area(model) == pytest.approx(example.values[model]["auroc"], abs=1e-3)
        assert numbers(plot.entry(model)) == [example.values[model]["auroc"]]


def test_the_precision_recall_steps_enclose_the_average_precision(example):
    plot, chance = example.plot("precision-recall"), example.truth.mean()
    assert plot.labels == ("Recall", "Precision")
    assert pytest.approx([0, chance, 1, chance]) in plot.guides
    for model, scores in example.outputs.items():
        precision, recall, _ = sk.precision_recall_curve(example.truth, scores)
        assert off_curve(plot.points(model)[1:], recall, precision) < 1e-12
        assert plot.area(model) == pytest.approx(example.values[model]["aupr"], abs=1e-3)
        assert numbers(plot.entry(model)) == [example.values[model]["aupr"]]


def test_the_pages_own_pictures_show_the_same_curves_with_the_ranking_one_first(example):
    names = {"auroc": "roc", "aupr": "precision-recall"}
    figures = example.page.sections["Curves"].select("figure")
    for key, figure in zip(sorted(names, key=lambda key: key != example.key), figures, strict=True):
        svg, plot = Svg(figure), example.plot(names[key])
        assert svg.labels == plot.labels
        assert list(svg.colours) == list(plot.legend)
        for model in example.order:
            x, y = svg.points(plot.entry(model))
            assert trapezoid(y, x) == pytest.approx(example.values[model][key], abs=3e-3)
            assert off_curve(np.column_stack([x, y]), *plot.line(model).get_path().vertices.T) < 3e-3


def test_each_operating_point_is_the_best_of_all_thresholds(example):
    rows = [
        (rule, [at.threshold, at.recall, at.fpr, at.precision, at.f1])
        for model in example.order
        for rule, at in best_points(example, model).items()
    ]
    table = example.page.table("Operating points")
    assert table.header[2:] == ["Threshold", "Recall", "FPR", "Precision", "F1"]
    assert [name for name in table.names if name] == example.order
    assert [(row[1].text, [cell.numbers[0] for cell in row[2:]]) for row in table.rows] == rows


def test_operating_points_are_marked_where_they_lie(example):
    roc, pr = example.plot("roc-points"), example.plot("precision-recall-points")
    for model, threshold in example.thresholds.items():
        points = best_points(example, model) | {"In use": counted(example, model, threshold).loc[0]}
        for rule, at in points.items():
            if rule not in ("Best F1", "Least cost"):
                assert roc.marks(model, rule) == [pytest.approx([at.fpr, at.recall])]
            if rule in ("Best F1", "Least cost", "In use"):
                assert pr.marks(model, rule) == [pytest.approx([at.recall, at.precision])]


def test_the_sweeps_give_each_rate_at_its_threshold(example):
    labels = {"precision": "Precision", "recall": "Recall", "fbeta": "F1"}
    labels |= {"cost": "Cost per row"} if example.name == "decisions" else {}
    for name, label in labels.items():
        plot = example.plot(f"{name}-by-threshold")
        assert plot.labels == ("Threshold", label)
        for model in example.order:
            x, y = plot.points(model).T
            assert y == pytest.approx(counted(example, model, x)[label.split()[0].lower()].to_numpy())
            assert (x.min(), x.max()) == (example.outputs[model].min(), example.outputs[model].max())


def test_confusion_matrices_have_the_truth_in_rows(example):
    for model, threshold in example.thresholds.items():
        table, at = example.page.table("Confusion matrices", model), counted(example, model, threshold).loc[0]
        assert table["Positive"]["Flagged"].numbers == [at.tp, at.recall]
        assert table["Positive"]["Not flagged"].numbers == [at.fn, 1 - at.recall]
        assert table["Negative"]["Flagged"].numbers == [at.fp, at.fpr]
        assert table["Negative"]["Not flagged"].numbers == [at.tn, 1 - at.fpr]
        assert numbers(table.caption)[0] == threshold
        assert "at least" in table.caption
    assert f"positive is “{example.positive}”" in text_of(example.page.sections["Confusion matrices"])


def test_the_explorer_flags_a_score_that_equals_its_threshold(example):
    for model, dial in zip(example.order, example.page.dials(), strict=True):
        at = counted(example, model, dial["thresholds"])
        assert (dial["tp"], dial["fp"]) == (at.tp.tolist(), at.fp.tolist())
        assert (dial["tp"][-1], dial["fp"][-1]) == (example.truth.sum(), (~example.truth).sum())
        assert dial["start"] == example.thresholds[model]


def test_a_curves_readings_are_the_rates_at_their_thresholds(example):
    rates = {"False positive rate": "fpr", "True positive rate": "recall", "Recall": "recall", "F1": "f1"}
    rates |= {"Precision": "precision", "Threshold": "threshold", "Cost per row": "cost"}
    for section in ("Curves", "Operating points", "Thresholds"):
        for svg in map(Svg, example.page.sections[section].select("figure")):
            for model in example.order:
                *coordinates, thresholds = svg.readings(model)
                at = counted(example, model, thresholds)
                assert len(thresholds) > 5
                for label, shown in zip(svg.labels, coordinates, strict=True):
                    assert shown == pytest.approx(at[rates[label]].to_numpy(), rel=5.1e-4)


def test_reliability_sets_each_bins_outcomes_against_its_probabilities(example):
    plot = example.plot("reliability")
    assert plot.labels == ("Probability", "Share positive")
    for model, bins in example.bins.items():
        assert plot.dots(model) == pytest.approx(bins[["predicted", "observed"]].to_numpy())


def test_net_benefit_weighs_false_alarms_by_the_odds(example):
    plot, prevalence = example.plot("decision-curve"), example.truth.mean()
    for name in (*example.order, "Flag every row"):
        x, drawn = plot.points(name).T
        at = counted(example, name, x) if name in example.order else counted(example, example.reference, 0 * x)
        benefit = ((at.tp - at.fp * x / (1 - x)) / len(example.truth)).to_numpy()
        floor = plot.axes.get_ylim()[0]
        assert drawn.clip(floor) == pytest.approx(benefit.clip(floor))
        assert drawn[0] == pytest.approx(prevalence)


def test_gain_is_the_share_of_the_positives_in_the_top_rows(example):
    plot, table = example.plot("gain"), example.page.table("Calibration and gain")
    assert plot.labels == ("Share of rows flagged", "Share of positives")
    for model, scores in example.outputs.items():
        at = counted(example, model, np.append(np.inf, np.unique(scores)[::-1]))
        flagged = (at.tp + at.fp) / len(scores)
        assert off_curve(plot.points(model), flagged, at.recall) < 1e-12
        assert table[model]["ECE ↓"].numbers == [example.values[model]["ece"]]
        for top in (1, 5, 10):
            assert table[model][f"In top {top}%"].numbers == [np.interp(top / 100, flagged, at.recall)]


def test_each_class_has_its_own_histogram_beside_the_threshold(example):
    for place, model in enumerate(example.order, 1):
        plot = example.plot(f"scores-{place}")
        assert plot.title == model
        assert [example.thresholds[model]] * 2 in [guide[::2] for guide in plot.guides]
        for name, rows in (("Positives", example.truth), ("Negatives", ~example.truth)):
            edges, shares = plot.points(name).T
            assert shares[:-1] == pytest.approx(np.histogram(example.outputs[model][rows], edges)[0] / rows.sum())


def test_disagreements_count_and_list_the_rows_that_change(example):
    right = {model: (example.outputs[model] >= at) == example.truth for model, at in example.thresholds.items()}
    counts, mistakes = example.page.tables("Disagreements")
    assert counts.names == [model for model in example.order if model != example.reference]
    for model in counts.names:
        fixed, broken = right[model] & ~right[example.reference], ~right[model] & right[example.reference]
        stored, expected = example.results["disagreements"][model], []
        assert (stored["fixes"], stored["breaks"]) == (fixed.sum(), broken.sum())
        for kind, among in (("positives", example.truth == 1), ("negatives", example.truth == 0)):
            fixes, breaks = (fixed & among).sum(), (broken & among).sum()
            assert stored[kind] == {"fixes": fixes, "breaks": breaks}
            expected += [fixes, breaks, breaks - fixes]
        assert [cell.numbers[0] for cell in counts[model].values()] == expected
        scores = pd.Series(example.outputs[model], example.labels.index)[broken]
        sureness = (scores - example.thresholds[model]).abs()
        rows = mistakes.rows[mistakes.names.index(model) :][:5]
        ids = [example.labels.index[int(row[1].text) - 1] for row in rows]
        assert sureness[ids].tolist() == pytest.approx(sureness.nlargest(5).tolist())
        for id_, (_, _, label, taken_for, score) in zip(ids, rows, strict=True):
            assert label.text == str(example.labels[id_]) != taken_for.text
            assert score.numbers == [scores[id_]]


@pytest.mark.parametrize("column", ["size", "texture"])
def test_each_slice_is_scored_on_the_rows_that_its_name_describes(built, column):
    example = built("decisions")
    table, values, covered = example.page.table("Slices", f"By {column}"), example.rows[column], 0
    for name in table.names:
        ends = [end.value for end in numbers(name)]
        rows = values.between(*ends, inclusive="right" if "over" in name else "both") if ends else values == name
        rows = rows.to_numpy()
        areas = {model: sk.roc_auc_score(example.truth[rows], own[rows]) for model, own in example.outputs.items()}
        assert table[name]["Rows"].numbers == [rows.sum()]
        for model, area in areas.items():
            own = example.results["slices"][column][name]["models"][model]["metrics"]["auroc"]
            assert table[name][model].numbers == [area, own["low"], own["high"]]
            assert table[name][model].bold == (area == max(areas.values()))
        covered = covered + rows
    assert set(covered) == {1}
