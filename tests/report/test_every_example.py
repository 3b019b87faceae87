"""What every example says in each format, against its data files."""

import hashlib
import re
from itertools import combinations

import pandas as pd
import pytest
import yaml
from markdown_it import MarkdownIt
from reading import Page, key_of, numbers, text_of


def squeezed(text):
    return "".join(text.split())


def percent_of(element, side):
    return float(re.search(rf"{side}: (-?[\d.]+)%", element["style"])[1])


def forests(example):
    tables = example.page.tables("Paired differences")
    by_key = {key_of(table.title.removesuffix(f" against {example.reference}")): table for table in tables}
    assert next(iter(by_key)) == example.key
    return by_key


def test_the_heading_gives_the_title_and_the_size_of_the_test(example):
    config = yaml.safe_load(example.config.read_text("utf-8"))
    assert example.page.text("h1") == config["title"]
    assert example.page.text(".description") == config["description"]
    assert example.page.text(".facts").startswith(f"{len(example.values)} models · {len(example.truth):,} test ")


def test_the_verdict_names_the_leader_and_its_lead(example):
    first, second = (example.values[model][example.key] for model in example.order[:2])
    verdict = example.page.text(".verdict > *")
    assert verdict == example.results["verdict"]["text"]
    assert re.search("|".join(example.order), verdict)[0] == example.order[0]
    assert abs(first - second) in numbers(verdict)


def test_the_page_explains_the_metric_that_ranks(example):
    (why,) = [title for title in example.page.sections if title.startswith("Why ")]
    assert key_of(why.removeprefix("Why ")) == example.key
    assert example.results["recommendation"]["reason"] in text_of(example.page.sections[why])


def test_the_leaderboard_lists_the_best_first_with_each_gap(example):
    table = example.page.table("Results")
    assert table.names == example.order
    assert key_of(table.header[1]) == example.key
    for model, (_, value, gap, *_) in zip(table.names, table.rows, strict=True):
        assert value.numbers == example.estimate(model, example.key)
        assert gap.numbers == ([] if model == example.reference else example.gap(model, example.key))


def test_the_leaderboard_gives_each_metric_under_its_own_heading(example):
    table = example.page.table("Results")
    for label in (table.header[1], *table.header[3:]):
        key, best = key_of(label), table[example.best(key_of(label))][label]
        for model in example.order:
            cell = table[model][label]
            assert cell.numbers in (example.estimate(model, key), [example.values[model][key]])
            assert cell.bold == (cell.numbers[0].text == best.numbers[0].text)
            assert float(cell.element["data-order"]) == pytest.approx(example.values[model][key])


def test_the_full_table_has_every_metric_with_the_best_in_bold(example):
    table = example.page.table("Every metric")
    assert table.header[1:] == example.order
    assert set(map(key_of, table.names)) == set(example.values[example.reference]) - {"fbeta"}
    for label in table.names:
        key, row = key_of(label), table[label]
        shown = {model: cell.numbers[0].text for model, cell in row.items()}
        for model, cell in row.items():
            assert cell.numbers == example.estimate(model, key), (model, key)
            assert cell.bold == (shown[model] == shown[example.best(key)] and len(set(shown.values())) > 1)


def test_values_keep_three_digits_and_only_relative_errors_are_percentages(example):
    table = example.page.table("Every metric")
    for label in table.names:
        shown = [cell.numbers[0] for cell in table[label].values()]
        assert max(abs(each.value) / each.step for each in shown) >= 100
        assert {each.text.endswith("%") for each in shown} == {key_of(label) in ("mape", "wape")}


def test_arrows_point_the_better_way(example):
    for label in example.page.table("Every metric").names:
        key = key_of(label)
        arrow = "" if key == "bias" else "↑" if example.merit(key, 1) > 0 else "↓"
        assert "".join(re.findall("[↑↓]", label)) == arrow


def test_each_difference_is_the_model_minus_the_reference(example):
    for key, table in forests(example).items():
        assert table.names == [model for model in example.order if model != example.reference]
        for model in table.names:
            assert table[model]["Difference"].numbers == example.gap(model, key)


def test_better_and_worse_follow_the_metrics_direction(example):
    for key, table in forests(example).items():
        ends = ["worse", "better"] if example.merit(key, 1) > 0 else ["better", "worse"]
        assert re.findall(r"\w+", table.header[1]) == ends
        assert re.findall("better|worse", example.plot(f"differences-{key}").labels[0]) == ends
        for model in table.names:
            finding, pair = table[model]["Finding"], example.pair(key, model, example.reference)
            right = ends[int(example.gap(model, key)[0] > 0)]
            assert finding.text in (
                {right} if pair["p"] < 0.001 else {"unclear"} if pair["p"] > 0.2 else {right, "unclear"}
            )
            tones = {"good", "bad"} & set(finding.element["class"])
            assert tones == {"better": {"good"}, "worse": {"bad"}, "unclear": set()}[finding.text]


def test_the_pages_bars_span_each_difference_on_one_scale(example):
    for key, table in forests(example).items():
        places, values = [], []
        for model, row in zip(table.names, table.rows, strict=True):
            zero, point, bar = (row[1].element.select_one(part) for part in (".zero", ".point", ".span"))
            ends = [
                percent_of(point, "left"),
                percent_of(bar, "left"),
                percent_of(bar, "left") + percent_of(bar, "width"),
            ]
            assert 0 <= ends[1] < ends[2] <= 100
            places += [end - percent_of(zero, "left") for end in ends]
            values += example.gap(model, key)
        scale = max(map(abs, places)) / max(map(abs, values))
        assert places == pytest.approx([scale * value for value in values], abs=0.05)


def test_the_figures_bars_span_each_difference(example):
    for key, table in forests(example).items():
        axes = example.plot(f"differences-{key}").axes
        assert [label.get_text() for label in axes.get_yticklabels()] == table.names
        for height, model in zip(axes.get_yticks(), table.names, strict=True):
            drawn = [x for line in axes.lines if set(line.get_ydata()) == {height} for x in line.get_xdata()]
            assert sorted(drawn) == pytest.approx(sorted(example.gap(model, key)))


def test_a_model_has_one_colour_of_its_own_everywhere(example):
    table = example.page.table("Results")
    colours = {name: row[0].element.path["stroke"] for name, row in zip(table.names, table.rows, strict=True)}
    assert len(set(colours.values())) == len(example.order)
    for key in example.page.soup.select(".legend span, td.model, th.model"):
        if (model := text_of(key).split()[0]) in colours:
            assert key.path.get("stroke", key.path.get("fill")) == colours[model]
    for plot in map(example.plot, example.report.figures):
        for model in {text.split()[0] for text in plot.legend} & set(colours):
            assert plot.colour(model) == colours[model]


def test_the_contents_lead_to_their_sections(example):
    links = example.page.soup.select("nav a[href^='#section']")
    assert len(links) >= 5
    assert [text_of(link) for link in links] == [example.page.text(f"{link['href']} h2") for link in links]


def test_every_note_is_on_the_page_and_in_the_summary(example):
    notes = [note["text"] for note in example.results["notes"]]
    summary = Page(MarkdownIt().render(example.read("summary.md")))
    assert [note for note in notes if note in example.page.text("section")] == notes
    assert [note for note in notes if note in summary.text("li")] == notes


def test_provenance_gives_each_files_checksum_and_rows(example):
    rows = example.page.table("Provenance").rows
    assert set(example.order) <= {name for row in rows for name in re.findall(r"\w+", row[0].text)}
    for _, file, count, *_ in rows:
        path = example.config.parent / file.text.split()[0]
        if path.is_dir():
            assert count.numbers == [len(list(path.rglob("*.png")))]
        else:
            assert count.numbers == [len(pd.read_csv(path))]
            assert hashlib.sha256(path.read_bytes()).hexdigest()[:16] in file.text


def test_the_csv_holds_every_value_inside_its_interval(example):
    table = pd.read_csv(example.folder / "metrics.csv", index_col=["model", "metric"])
    expected = {(model, key): value for model, own in example.values.items() for key, value in own.items()}
    assert table.value.dropna().to_dict() == pytest.approx(expected, rel=1e-9)
    assert table.undefined.notna().equals(table.value.isna())
    for (model, key), row in table.dropna(subset="low").iterrows():
        own = example.results["models"][model]["metrics"][key]
        assert row.low < row.value < row.high
        assert [row.se, row.low, row.high] == pytest.approx([own["se"], own["low"], own["high"]])
    assert table.low.notna().equals(table.se.notna())


def test_the_json_subtracts_b_from_a_for_every_pair(example):
    pairs = example.results["comparisons"]
    assert [(pair["a"], pair["b"]) for pair in pairs if pair["metric"] == example.key] == list(
        combinations(example.values, 2)
    )
    for pair in pairs:
        a, b = (example.values[pair[side]][pair["metric"]] for side in "ab")
        assert pair["difference"] == pytest.approx(a - b)
        assert pair["low"] < a - b < pair["high"]


def test_the_summary_repeats_page_one(example):
    summary, table = (
        Page(MarkdownIt().enable("table").render(example.read("summary.md"))),
        example.page.table("Results"),
    )
    assert summary.text("h1") == example.page.text("h1")
    for said in (example.results["verdict"]["text"], example.results["recommendation"]["reason"]):
        assert said in summary.text("p")
    assert [text_of(cell) for cell in summary.soup.table.select("th")] == table.header
    cells = [(re.sub("[()]", "", text_of(cell)), bool(cell.strong)) for cell in summary.soup.table.select("td")]
    assert cells == [(cell.text, cell.bold) for row in table.rows for cell in row]


def test_the_pdfs_first_page_holds_the_verdict_the_results_and_the_figures(example):
    first = squeezed(example.pdf[0])
    for element in example.page.soup.select("h1, .verdict, .gate, .leaderboard tr, .overview .legend"):
        assert squeezed(element.get_text()) in first
    for name in list(example.report.figures)[:2]:
        assert all(squeezed(label) in first for label in example.plot(name).labels)


def test_the_pdf_holds_every_heading_and_row_of_the_page(example):
    printed = squeezed("".join(example.pdf))
    unfolded = example.page.soup.select(":is(h2, h3, tbody tr, figcaption):not(details *)")
    rows = [squeezed(each.get_text()) for each in unfolded]
    assert len(rows) > 30
    assert [row for row in rows if row not in printed] == []
