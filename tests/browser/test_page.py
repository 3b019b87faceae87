"""Tables, narrow screens, the contents, the dark theme, and the page with no script or in a notebook."""

import re
import tempfile
from pathlib import Path

import numpy as np
import pytest
from project import binormal
from scipy.special import softmax

from reportgen import compare

Y, *SCORES = binormal(2, 0.5, 1.2)
MODELS = dict(zip(["first", "last", "second of the three"], SCORES, strict=True))
DOSES = ["-10", "-5", "-1", "0", "0.25", "0.5", "2", "10"]
CLASSES = "airplane automobile bird cat deer dog frog horse ship truck motorcycle submarine".split()  # noqa: SIM905
TRUTH = np.arange(24_000) % 12


def nightly():
    with tempfile.TemporaryDirectory() as folder:
        settings = {"history": f"{folder}/history", "slices": {"dose": DOSES * 50}}
        for day in range(1, 6):
            report = compare(Y, MODELS, date=f"2026-03-0{day}", **settings)
    return report


def classes():
    scores = softmax(np.random.default_rng(0).normal(size=(len(TRUTH), 12)) + 3 * np.eye(12)[TRUTH], axis=1)
    return compare(np.array(CLASSES)[TRUTH], {"a": scores}, classes=CLASSES)


def test_a_third_press_restores_the_order_and_each_press_shows_its_mark(tab, url):
    tab.open(url(nightly))
    best_first, brier = ["first", "second of the three", "last"], ".leaderboard th:last-child"
    for expected, order in ((best_first[::-1], "descending"), (best_first, "ascending"), (best_first, None)):
        tab.press_on(f"{brier} button", "Enter")
        assert (tab.texts(".leaderboard td.model bdi"), tab.one(brier, "it.ariaSort")) == (expected, order)


def test_slices_sort_as_numbers(tab, url):
    tab.open(url(nightly))
    tab.press_on("summary", "Enter")
    for expected in (DOSES, DOSES[::-1]):
        tab.press_on("details th button", "Enter")
        assert tab.texts("details .table:first-of-type td.words bdi") == expected
    tab.press_on(".intervals th button", "Enter")
    _, *values = map(float, tab.texts(".intervals td:nth-child(3) p:first-child"))
    assert (tab.texts(".intervals td.words bdi")[0], values) == ("All rows", sorted(values, reverse=True))


def test_every_table_with_headings_and_several_rows_sorts_but_a_matrix(tab, url):
    tab.open(url(nightly))
    facts = tab.each("table:not(.matrix):has(th):has(tr + tr)", "Boolean(it.querySelector('th button'))")
    assert (len(facts) > 10, all(facts), tab.each(".matrix button", "1")) == (True, True, [])
    table = "#explorer + .table"
    rows = {*tab.texts(f"{table} tbody tr:not(.continued)")}
    tab.press_on(f"{table} th:nth-child(4) button", "Enter")
    recalls = list(map(float, tab.texts(f"{table} td:nth-child(4)")))
    assert (recalls, len(recalls)) == (sorted(recalls, reverse=True), len(tab.texts(f"{table} td.model bdi")))
    assert rows < {*tab.texts(f"{table} tbody tr")}


def test_better_is_said_in_words_and_not_in_arrows(tab, url):
    tab.open(url(nightly))
    assert not re.search("[↑↓]", tab.one("body", "it.innerText"))
    said = tab.each(".leaderboard .better", "[it.parentNode.innerText.trim(), getComputedStyle(it, '::after').content]")
    assert (dict(said)["AUROC"], dict(said)["Brier"]) == ('"higher is better"', '"lower is better"')


@pytest.mark.parametrize("script", [True, False])
def test_on_a_phone_the_trend_is_legible_and_names_stay_in_view(tab, url, script):
    tab.open(url(nightly), 390, script=script)
    assert tab.run("[innerWidth, document.documentElement.scrollWidth <= innerWidth]") == [390, True]
    boxes = tab.each(".chart.wide .x-ticks text", "it.getBoundingClientRect().toJSON()")[:5]
    assert min(box["height"] for box in boxes) >= 11
    assert all(box["right"] < after["left"] for box, after in zip(boxes, boxes[1:], strict=False))  # noqa: RUF007
    before = tab.box(".leaderboard td.model")["x"]
    assert tab.one(".leaderboard .scroll", "(it.scrollLeft = 999, it.scrollLeft)") > 100
    assert tab.box(".leaderboard td.model")["x"] == pytest.approx(before, abs=1)


def test_the_trend_gives_the_date(tab, url):
    tab.open(url(nightly))
    tab.press_on(".chart.wide .canvas", "End")
    auroc, date = f"{compare(Y, MODELS).results.models['first'].metrics['auroc'].value:.4g}", "Date 5 March 2026"
    assert tab.texts(".answering p") == [date, f"AUROC {auroc}"]


@pytest.mark.parametrize("width", [390, 720, 1400])
def test_a_table_has_a_sign_exactly_when_it_is_cut(tab, url, width):
    tab.open(url(nightly), width)
    tab.settle()
    cut = tab.each(".scroll:not(details *)", "it.scrollWidth > it.clientWidth + 1")
    assert (tab.each(".cut-sign:not(details *)", "it.checkVisibility()"), any(cut)) == (cut, width < 1400)


@pytest.mark.parametrize("width", [390, 720, 1400])
def test_a_matrix_of_twelve_classes_keeps_its_digits_and_names(tab, url, width):
    tab.open(url(classes), width)
    assert tab.texts(".matrix th")[1:] == tab.texts(".matrix td.words") == CLASSES
    assert sum(int(text.replace(",", "") or 0) for text in tab.texts(".matrix td:not(.words)")) == len(TRUTH)
    assert not any(tab.each(".matrix td, .upright bdi", "it.scrollWidth > it.clientWidth"))
    assert tab.run("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("width", [390, 1400])
def test_the_contents_are_at_the_top_and_follow(tab, url, width):
    tab.open(url(nightly), width)
    assert (tab.box("nav")["top"] < 60, tab.texts("[aria-current]")) == (True, ["Summary"])
    tab.run("[...document.querySelectorAll('h2')].find((it) => it.innerText == 'Slices').scrollIntoView()")
    tab.settle()
    box = tab.box("[aria-current]")
    assert (tab.texts("[aria-current]"), 0 <= box["top"] < 600, 0 <= box["left"] < 300) == (["Slices"], True, True)
    tab.press_on("nav a[href='#section-2']", "Enter")
    tab.settle()
    assert tab.texts(":target h2") == tab.texts("[aria-current]") == ["Curves"]


def luminance(tab, selector, part):
    """Of each element's colour, as it is painted."""
    paint = f"(own.fillStyle = getComputedStyle(it).{part}, own.fillRect(0, 0, 1, 1), own.getImageData(0, 0, 1, 1))"
    colours = tab.each(selector, f"[...(own => {paint})(new OffscreenCanvas(1, 1).getContext('2d')).data]")
    return (np.array(colours)[:, :3] / 255) ** 2.2 @ [0.2126, 0.7152, 0.0722] + 0.05


@pytest.mark.parametrize("dark", [False, True])
def test_both_themes_have_contrast_even_with_a_teams_colours(tab, url, tmp_path, dark):
    page = Path(url(nightly).removeprefix("file://")).read_text("utf-8")
    (tmp_path / "a.html").write_text(page.replace("</style>", ":root { --accent: #5b2a86; --tint: #f6f1fa; }</style>"))
    tab.open((tmp_path / "a.html").as_uri(), dark=dark)
    for ground in luminance(tab, "html, .verdict", "backgroundColor"):
        assert (ground < 0.1) == dark
        for selector, part, least in (
            ("h2, .caption, th, summary, .bad", "color", 4.5),
            (".canvas text", "fill", 4.5),
            ("[data-model] .line, .bars circle", "stroke", 2.8),
        ):
            assert np.abs(np.log(luminance(tab, selector, part) / ground)).min() > np.log(least)


def test_everything_reads_without_javascript(tab, url):
    tab.open(url(nightly))
    tables, charts = tab.each("table", "it.textContent"), tab.each(".canvas", "it.offsetHeight")
    tab.open(url(nightly), script=False)
    assert (tab.each("input, button", "1"), tab.each("table", "it.textContent")) == ([], tables)
    assert tab.each(".canvas", "it.offsetHeight") == charts
    assert all(tab.each(".canvas", "it.role == 'img' && it.ariaLabel.length > 15"))


def test_it_works_in_a_notebooks_frame(tab, tmp_path):
    (tmp_path / "notebook.html").write_text('<meta charset="utf-8">' + compare(Y, MODELS)._repr_html_(), "utf-8")
    tab.open((tmp_path / "notebook.html").as_uri(), 900)
    tab.enter_frame()
    tab.press_on("nav a[href='#explorer']", "Enter")
    assert (tab.run("location.href"), 0 < tab.box("#explorer")["top"] < 100) == ("about:srcdoc", True)
    tab.enter(".shared [type=text]", "0.25")
    assert tab.texts("[data-rate=count]")[0] == str((SCORES[0] >= 0.25).sum())


def several():
    drawn = {name: binormal(*own, seed=len(name)) for name, own in {"b": (2, 1), "cc": (0.2, 1), "aaa": (4, 1)}.items()}
    truth, one, other = ({name: own[place] for name, own in drawn.items()} for place in range(3))
    return compare(truth, {"one": one, "other": other})


def test_test_sets_sort_above_their_mean_and_fit_a_phone(tab, url):
    tab.open(url(several), 1000)
    tab.settle()
    assert tab.texts(".cut-sign") == []
    tab.open(url(several), 390)
    assert tab.run("document.documentElement.scrollWidth") <= 390
    tab.press_on(".leaderboard .even th:nth-child(2) button", "Enter")
    assert tab.texts(".leaderboard .even td.words") == ["aaa", "b", "cc", "Mean", "Mean rank"]
    tab.press_on(".beside .canvas", "Home", "ArrowRight", "ArrowRight")
    assert any(text.startswith("Threshold") for text in tab.texts(".answering p"))


@pytest.mark.parametrize(
    ("css", "dark"), [("body { color: #222; }", False), (":root { color-scheme: light dark; }", True)]
)
def test_a_teams_styles_keep_a_light_page_unless_they_ask(tab, tmp_path, css, dark):
    (tmp_path / "own.css").write_text(css)
    tab.open(compare(Y, MODELS, templates=tmp_path).save(tmp_path / "out", "html")[0].as_uri(), dark=True)
    assert (luminance(tab, "html", "backgroundColor")[0] < 0.1) == dark
