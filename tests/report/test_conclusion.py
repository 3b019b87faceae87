"""The author's conclusion, and the choice of sections."""

import re
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from project import CLEAN, binormal
from pypdf import PdfReader
from reading import Page

from reportgen import compare
from reportgen.errors import InputError

Y, A, B = binormal(1, 2)
EVERY_KIND = """\
# Why

Ship **b**, *not* ~~a~~: see [the plan](https://example.org/a_(b)) and `` a`b | c ``.\\
It costs $5 or 3 * 2_000.

### Steps

3. First
   - inside
4. Second

> Quoted
>
> twice

| Model | Size |
|---|--:|
| a \\| `b\\|c` | 4 |

```
<b>code</b>
```

---
"""
HOSTILE = [
    "<script>alert(1)</script>",
    '<img src="http://example.org/x.png" onerror="alert(1)">\n\n<!-- unclosed',
    "![logo](http://example.org/x.png) ![logo](data:image/png;base64,AAAA) ![logo](figure:roc) ![logo](a.csv)",
    "![logo][1]\n\n[1]: http://example.org/x.png",
    "[a](javascript:alert(1)) [b](JaVaScRiPt&#58;alert(1)) [c](file:///etc/passwd) [d](a.csv) <javascript:alert(1)>",
    "\\![a](http://example.org/x.png) &#33;[a](http://example.org/x.png) ![!](x)[a](http://example.org/x.png)",
    '```" onclick="alert(1)\nsrc="figure:nothing"',
    '{{ 7*7 }} src="figure:nothing" \x1b[31m &#x202e;',
]


def made(folder, conclusion, **settings):
    """As the page shows it, and as a renderer that allows raw HTML shows summary.md."""
    compare(Y, {"a": A, "b": B}, conclusion=conclusion, **settings).save(folder, ["html", "md"])
    page = BeautifulSoup((folder / "report.html").read_text("utf-8"), "html.parser")
    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    summary = renderer.render((folder / "summary.md").read_text("utf-8"))
    own = re.search(r"(?s)conclusion</h2>(.*)<h2>Results</h2>", summary)[1]
    page.select_one(".conclusion h2").decompose()
    return page.select_one(".conclusion"), BeautifulSoup(own, "html.parser")


def test_markdown_reads_the_same_on_the_page_and_in_the_summary(tmp_path):
    shown, summary = made(tmp_path, EVERY_KIND)
    for each in (shown, summary):
        assert [(tag.name, tag.text) for tag in each.select("h1, h2, h3, h4, h5")] == [("h3", "Why"), ("h4", "Steps")]
        assert (each.strong.text, each.a["href"], each.ol["start"]) == ("b", "https://example.org/a_(b)", "3")
        assert [cell.text for cell in each.select("td")] == ["a | b|c", "4"]
    assert [tag.name for tag in shown.find_all()] == [tag.name for tag in summary.find_all()]
    assert shown.text.split() == summary.text.split()


@pytest.mark.parametrize("text", HOSTILE)
def test_nothing_in_it_fetches_or_runs(tmp_path, text):
    for each in made(tmp_path, text):
        assert {tag.name for tag in each.find_all()} <= {"p", "a", "pre", "code"}
        assert {name for tag in each.find_all() for name in tag.attrs} <= {"href", "rel", "class"}
        assert all(link["href"].startswith("http://example.org") for link in each.select("a"))
        assert not re.search("[\x1b\u202e]|49", each.text)


def test_emphasis_nested_without_end_is_cut_short(tmp_path):
    assert [each.text.strip() for each in made(tmp_path, "*" * 4000 + "a" + "*" * 4000)] == ["a", "a"]


def test_raw_html_is_shown_as_typed(tmp_path):
    assert [each.text.strip() for each in made(tmp_path, "<b>x</b> & y")] == ["<b>x</b> & y"] * 2


def test_a_file_is_read_from_beside_the_config_and_its_folders_stay_private(project):
    path = project.write("notes/why.md", "\ufeffShip **a**.\r\n\r\nSoon, café.")
    results = project.results(f"models: [a.csv]\nconclusion: {path}", {"a.csv": CLEAN}, formats="json,md")
    assert "Ship **a**.\n\nSoon, café." in Path("out/summary.md").read_text("utf-8")
    assert results["provenance"]["config"]["conclusion"] == "why.md"


@pytest.mark.parametrize(
    ("content", "fault"), [(None, "cannot be read"), (b"caf\xe9", "not UTF-8"), ("x" * 20_001, "over 20,000")]
)
def test_a_bad_file_is_refused_at_its_line(project, content, fault):
    files = {"a.csv": CLEAN} | ({"why.md": content} if content else {})
    assert re.search(f"line 2: .*'why.md'.*{fault}", project.refusal("models: [a.csv]\nconclusion: why.md", files))


def test_no_output_replaces_or_removes_the_file(project):
    assert project.run(files={"a.csv": CLEAN}, formats="md") == 0
    config, before = "models: [a.csv]\nconclusion: out/summary.md", project.snapshot("out")["summary.md"]
    assert "an input of this run" in project.refusal(config, formats="md")
    assert project.run(config, formats="json") == 0
    assert project.snapshot("out")["summary.md"] == before


@pytest.mark.parametrize(("items", "curves_on"), [(1, 0), (7, 0), (30, 1)])
def test_page_one_makes_room_for_it_and_leaves_no_page_half_empty(tmp_path, items, curves_on):
    conclusion = "\n".join(f"- Reason {number}" for number in range(items))
    compare(Y, {"a": A, "b": B}, conclusion=conclusion).save(tmp_path, "pdf")
    pages = [page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages]
    assert f"Reason {items - 1}" in pages[0]
    assert "False positive rate" in pages[curves_on]
    assert "Paired differences" in pages[1]


def later_sections(**settings):
    page = BeautifulSoup(compare(Y, settings.pop("models", {"a": A, "b": B}), **settings).to_html(), "html.parser")
    return [heading.text for heading in page.select("section[id] > h2")]


def test_sections_come_in_the_order_given_and_may_be_empty():
    wanted = ["provenance", "slices", "gate", "Paired differences", "curves", "calibration", "provenance"]
    assert later_sections(sections=wanted) == ["Provenance", "Paired differences", "Calibration and gain"]


def test_every_title_names_its_section():
    titles = later_sections()
    assert later_sections(sections=titles[::-1]) == titles[::-1]


def test_a_name_holds_when_the_title_follows_the_data():
    assert later_sections(models={"raw": 9 * A}, sections="calibration") == ["Cumulative gain"]
    assert later_sections(models={"hard": A > 0.5}, sections="calibration") == []


def test_no_sections_leave_one_page(tmp_path):
    compare(Y, {"a": A, "b": B}, sections=[]).save(tmp_path, "pdf")
    assert len(PdfReader(tmp_path / "report.pdf").pages) == 1


def test_a_misspelt_section_is_an_error_whatever_the_formats(project):
    error = project.refusal("models: [a.csv]\nsections:\n- gate\n- calibraton", {"a.csv": CLEAN})
    assert re.search("line 4: .*'calibraton'. Did you mean 'calibration'", error)
    assert "has no value" in project.refusal("models: [a.csv]\nsections:")
    with pytest.raises(InputError, match=r"Choose from .*'every-metric'"):
        compare(Y, {"a": A}, sections=["zzz"])


def test_page_one_points_to_no_section_that_is_left_out():
    y, *scores = binormal(*range(1, 11))
    settings = {"gate": [{"min": 1.5}]}
    for sections, pointed in ((None, True), ([], False)):
        text = Page(compare(y, dict(enumerate(scores)), sections=sections, **settings).to_html()).text("main")
        assert ("all 10 follow" in text, "under “Gate”" in text) == (pointed, pointed)
