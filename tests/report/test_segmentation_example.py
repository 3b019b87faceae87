"""What the segmentation example says, against a brute-force reading of its images."""

import pytest
from reading import numbers, text_of


@pytest.fixture
def example(built):
    return built("synthetic-segmentation")


def test_page_one_counts_the_defects(example):
    flawed = example.truth.any(axis=(1, 2))
    assert f"{len(example.regions)} defect regions" in example.page.text(".facts")
    assert numbers(example.page.text(".first > .caption")) == [example.truth.mean(), flawed.sum(), (~flawed).sum()]


@pytest.mark.parametrize(
    ("name", "key", "width", "labels"),
    [
        ("pro", "aupro", 0.3, ("False positive rate", "Mean overlap of a region")),
        ("precision-recall", "pixel_aupr", 1, ("Recall", "Precision")),
        ("roc", "pixel_auroc", 1, ("False positive rate", "True positive rate")),
        ("image-roc", "image_auroc", 1, ("False positive rate", "True positive rate")),
    ],
)
def test_each_curve_encloses_the_area_in_its_legend(example, name, key, width, labels):
    plot = example.plot(name)
    assert plot.labels == labels
    for model, values in example.values.items():
        assert numbers(plot.entry(model)) == [values[key]]
        assert plot.area(model) / width == pytest.approx(values[key], abs=2e-3)


@pytest.mark.parametrize("title", ["By defect folder", "By region size"])
def test_each_slice_averages_its_own_regions(example, title):
    table, regions = example.page.table("Slices", title), example.regions
    assert sum(int(table[name]["Regions"].text) for name in table.names) == len(regions)
    for name in table.names:
        sizes = [size.value for size in numbers(name)]
        own = regions[regions.pixels.between(sizes[0], sizes[-1]) if sizes else regions.image.str.startswith(name)]
        assert table[name]["Regions"].numbers == [len(own)]
        for model in example.order:
            assert table[name][model].numbers[0] == own[model].mean()


def test_the_maps_shown_are_those_on_which_the_models_differ_most(example):
    areas = example.regions.groupby("image")[example.order].mean()
    figures = iter(example.page.sections["Where the models differ most"].select("figure"))
    for row, image in enumerate((areas.sharp - areas.smooth).abs().nlargest(4).index, 1):
        for column, model in enumerate(example.order, 1):
            figure = next(figures)
            name, _, area = text_of(figure.figcaption).partition(":")
            assert (text_of(figure.p), name, numbers(area)) == (model, image, [areas[model][image]])
            (drawn,) = example.plot(f"map-{row}-{column}").axes.images
            assert (drawn.get_array() == example.outputs[model][example.names.index(image)]).all()


def test_a_note_says_that_the_other_model_leads_by_pixel(example):
    assert (example.best("aupro"), example.best("pixel_aupr")) == ("sharp", "smooth")
    assert "sharp leads on AU-PRO, but smooth leads on pixel AUPR" in example.page.text(".notes")
