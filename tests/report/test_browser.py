import os
import shutil

import pytest
from playwright.sync_api import sync_playwright
from project import binormal

from reportgen import compare

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
NAMES = ["<script>alert(1)</script>", "{{ 7*7 }}", "plain"]
Y, *SCORES = binormal(2, 0.5, 1.2)

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not installed")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return compare(Y, dict(zip(NAMES, SCORES, strict=True))).save(tmp_path_factory.mktemp("out"), "html")[0].as_uri()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, report):
    """Whatever a test does, the page may log nothing, ask nothing and fetch nothing."""
    page, events = browser.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda happened: events.append(happened))
    page.on("request", lambda request: request.url.startswith((report, "data:")) or events.append(request))
    page.goto(report)
    yield page
    page.close()
    assert events == []


def names(page):
    return page.locator(".leaderboard td.model").all_inner_texts()


def test_tables_sort_by_keyboard_and_names_stay_text(page):
    best_first = [NAMES[0], NAMES[2], NAMES[1]]
    assert names(page) == best_first
    button = page.locator(".leaderboard th button", has_text="Brier")
    for expected in (best_first[::-1], best_first, best_first):
        button.press("Enter")
        assert names(page) == expected
    assert page.locator("[aria-sort]").count() == 0


def test_the_slider_shows_exact_counts_and_resets(page):
    def counts():
        return [
            int(text.split()[0]) for text in page.locator(".matrix").first.locator("td:not(.words)").all_inner_texts()
        ]

    as_reported = counts()
    for _ in range(13):
        page.get_by_label("Try another threshold").press("ArrowRight")
    flagged = SCORES[0] >= 0.63
    assert counts() == [Y[flagged].sum(), Y[~flagged].sum(), (1 - Y)[flagged].sum(), (1 - Y)[~flagged].sum()]
    assert page.get_by_text("By a score of at least 0.63.").count() == 3
    page.get_by_role("button", name="Reset").press("Enter")
    assert counts() == as_reported


def test_the_contents_lead_to_sections_and_figures_have_alt_text(page):
    page.get_by_role("link", name="Definitions").press("Enter")
    assert page.locator(":target h2").inner_text() == "Definitions"
    assert page.evaluate("[...document.images].every(image => image.alt.length > 20 && image.naturalWidth > 0)")


def test_a_phone_needs_no_sideways_scroll(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_everything_reads_without_javascript(browser, report, page):
    plain = browser.new_page(java_script_enabled=False)
    plain.goto(report)
    assert plain.locator("input, button").count() == 0
    assert plain.locator("table").all_text_contents() == page.locator("table").all_text_contents()


def test_slices_sort_in_their_own_order_and_fit_a_phone(browser, tmp_path):
    values, page = ["-10", "-5", "-1", "0", "0.25"], browser.new_page(viewport={"width": 360, "height": 700})
    page.goto(compare(Y, {"a": SCORES[0]}, slices={"dose": values * 80}).save(tmp_path, "html")[0].as_uri())
    page.get_by_text("Every slice of dose").press("Enter")
    table = page.locator("details table").first
    for expected in (values, values[::-1]):
        table.get_by_role("button", name="Slice").press("Enter")
        assert table.locator("td.words").all_inner_texts() == expected
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
