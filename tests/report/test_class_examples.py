"""What the multiclass and multilabel examples say of each class."""

import numpy as np
import pytest
from pypdf import PdfReader
from reading import Svg, key_of, numbers
from sklearn import metrics as sk

from reportgen import compare


@pytest.fixture
def example(classes_example):
    return classes_example


def matrices(example):
    return {model: sk.confusion_matrix(example.labels, own.argmax(axis=1)) for model, own in example.outputs.items()}


def test_each_class_is_scored_against_the_rest(example):
    tables = example.page.tables(f"Results by {example.unit}")
    assert [key_of(table.title) for table in tables] == ["auroc", "f1"]
    for table in tables:
        key = key_of(table.title)
        assert table.names == example.classes
        for place, name in enumerate(example.classes):
            values = {model: own[key][place] for model, own in example.by_class.items()}
            assert table[name]["Rows"].numbers == [example.truth[:, place].sum()]
            for model, value in values.items():
                own = example.results["models"][model]["classes"][name]["metrics"][key]
                assert table[name][model].numbers == [value, own["low"], own["high"]]
            shown = {model: table[name][model].numbers[0].value for model in values}
            best = [model for model in shown if shown[model] == max(shown.values()) > min(shown.values())]
            assert [model for model in shown if table[name][model].bold] == best
            assert not all(table[name][model].bold for model in values)


@pytest.mark.parametrize(("name", "key"), [("roc", "auroc"), ("precision-recall", "aupr")])
def test_the_mean_curves_enclose_the_mean_areas(example, name, key):
    plot = example.plot(name)
    for model, values in example.values.items():
        assert plot.area(model) == pytest.approx(values[key], abs=0.01)
        assert numbers(plot.entry(model)) == [values[key]]


def test_each_class_has_its_own_curves(example):
    for place, name in enumerate(example.classes):
        roc, pr = (example.plot(f"{curve}-{example.unit}-{place + 1}") for curve in ("roc", "precision-recall"))
        y = example.truth[:, place]
        assert roc.title == pr.title == name
        assert pytest.approx([0, y.mean(), 1, y.mean()]) in pr.guides
        for model, scores in example.outputs.items():
            fpr, tpr, _ = sk.roc_curve(y, scores[:, place])
            x, drawn = roc.points(model)[1:].T
            assert drawn == pytest.approx(np.interp(x, fpr, tpr))
            assert pr.area(model) == pytest.approx(example.by_class[model].aupr[place], abs=0.01)


def test_a_class_curves_readings_are_the_rates_at_their_thresholds(example):
    figures = example.page.sections[f"Curves by {example.unit}"].select("figure")
    for place, figure in enumerate(figures):
        column, svg = place % len(example.classes), Svg(figure)
        for model, scores in example.outputs.items():
            *coordinates, thresholds = svg.readings(model)
            y, flagged = example.truth[:, column].astype(bool), scores[:, column] >= thresholds[:, None]
            tp, fp = flagged[:, y].sum(axis=1), flagged[:, ~y].sum(axis=1)
            rates = {"Precision": tp / (tp + fp), "False positive rate": fp / (~y).sum()}
            for label, shown in zip(svg.labels, coordinates, strict=True):
                assert shown == pytest.approx(rates.get(label, tp / y.sum()), rel=5.1e-4)


def test_the_confusion_matrix_has_the_truth_in_rows(built):
    example = built("multiclass")
    for model, matrix in matrices(example).items():
        table = example.page.table("Confusion", model)
        assert table.names == table.header[1:] == example.classes
        assert [[int(cell.text or 0) for cell in row[1:]] for row in table.rows] == matrix.tolist()


def test_wide_matrices_keep_their_names_and_their_heading_on_paper(tmp_path):
    names, y = [f"automobile{place}" for place in range(12)], np.arange(24_000) % 12
    models = {model: np.array(names)[y] for model in "abc"}
    (path,) = compare(np.array(names)[y], models, classes=names).save(tmp_path, "pdf")
    (text,) = [text for page in PdfReader(path).pages if "Confusion" in (text := page.extract_text())]
    assert text.partition("Confusion")[2].count("automobile11") >= 2
    assert text.partition("Confusion")[2].count("2,000") >= 12


def test_the_most_confused_pairs_come_first(built):
    example = built("multiclass")
    table, counts = example.page.table("Confusion", "Most confused"), matrices(example)
    pairs = [(int(row[0].text), int(row[1].text)) for row in table.rows]
    mistakes = sum(counts.values()) * (1 - np.eye(10))
    assert [mistakes[pair] for pair in pairs] == sorted(mistakes.ravel(), reverse=True)[:10]
    for pair, row in zip(pairs, table.rows, strict=True):
        for model, cell in zip(table.header[2:], row[2:], strict=True):
            assert cell.numbers == [counts[model][pair], counts[model][pair] / counts[model][pair[0]].sum()]


def test_the_surest_new_mistakes_are_listed_with_the_class_they_were_taken_for(built):
    example = built("multiclass")
    labels, scores = example.labels.to_numpy(), example.outputs["logistic"]
    was, now = (example.outputs[model].argmax(axis=1) == labels for model in ("forest", "logistic"))
    counts, mistakes = example.page.tables("Disagreements")
    assert counts["logistic"]["Fixes"].numbers == [(now & ~was).sum()]
    assert example.results["disagreements"]["logistic"]["positives"] is None
    assert counts["logistic"]["Breaks"].numbers == [(was & ~now).sum()]
    surest = sorted(np.flatnonzero(was & ~now), key=lambda row: -scores[row].max())[:5]
    expected = [[row + 1, labels[row], scores[row].argmax(), scores[row].max()] for row in surest]
    assert [[cell.numbers[0] for cell in row[1:]] for row in mistakes.rows] == expected


def test_each_label_shows_the_threshold_that_the_config_gives_it(built):
    table = built("multilabel").page.table("Thresholds")
    shown = {name: {cell.text for cell in table[name].values()} for name in table.names}
    assert shown == {"even": {"0.5"}, "prime": {"0.45"}, "square": {"0.4"}, "looped": {"0.45"}}
