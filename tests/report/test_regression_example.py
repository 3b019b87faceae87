"""The regression example's figures, against its data files."""

import numpy as np
import pandas as pd
import pytest
from reading import numbers, text_of


@pytest.fixture
def example(built):
    return built("regression")


def dots(plot):
    """Each dot is a short stroke, and a gap follows it."""
    return max((line.get_xydata() for line in plot.axes.lines), key=len)[::3]


def test_the_reason_gives_the_truths_range_and_the_score_of_its_mean(example):
    y = example.truth
    assert numbers(text_of(example.page.sections["Why RMSE"]))[:3] == [y.min(), y.max(), y.std()]


def test_predictions_are_drawn_against_the_truth(example):
    for place, model in enumerate(example.order, 1):
        plot = example.plot(f"predicted-{place}")
        assert (plot.title, *plot.labels) == (model, "Truth", "Prediction")
        assert dots(plot) == pytest.approx(np.array(sorted(zip(example.truth, example.outputs[model], strict=True))))


def test_residuals_are_drawn_against_the_predictions(example):
    for place, model in enumerate(example.order, 1):
        plot, predicted = example.plot(f"residuals-{place}"), example.outputs[model]
        assert (plot.title, *plot.labels) == (model, "Prediction", "Prediction − truth")
        assert dots(plot) == pytest.approx(np.array(sorted(zip(predicted, predicted - example.truth, strict=True))))


def test_the_error_distribution_counts_every_row(example):
    plot = example.plot("error-distribution")
    assert plot.labels == ("Prediction − truth", "Share of rows")
    for model, predicted in example.outputs.items():
        centres, shares = plot.points(model).T
        nearest = np.abs((predicted - example.truth)[:, None] - centres).argmin(axis=1)
        assert shares == pytest.approx(np.bincount(nearest, minlength=len(centres)) / len(predicted))


def test_errors_are_averaged_within_each_tenth_of_the_truth(example):
    plot, y = example.plot("error-by-size"), example.truth
    assert plot.labels == ("Truth", "Mean absolute error")
    for model, predicted in example.outputs.items():
        means = pd.DataFrame({"truth": y, "error": np.abs(predicted - y)}).groupby(pd.qcut(y, 10, labels=False)).mean()
        assert plot.points(model) == pytest.approx(means.to_numpy())
