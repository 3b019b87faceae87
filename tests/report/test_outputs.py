import csv
import io
import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt
from project import CLEAN, ROOT, binormal
from pypdf import PdfReader
from scipy.special import expit, logit

from reportgen import compare

HOSTILE = ["<script>alert(1)</script>", "{{ 7*7 }}", "=cmd|' /c'!A1", "_a$x$ *b* [l](http://x.y) @me", "\x1b[31m\x00|"]
ALL = "html,pdf,json,csv,md"


def test_the_pdf_is_vector_text_with_bookmarks_numbers_and_its_results(project):
    assert project.command("run", str(ROOT / "configs/imbalanced.yaml"), "-o", "out") == 0
    assert "boosting is the best model on AUPR" in project.out
    pdf = PdfReader("out/report.pdf")
    first = pdf.pages[0].extract_text()
    for text in ("boosting is the best model", "Why AUPR", "False positive rate", f"1 / {len(pdf.pages)}"):
        assert text in first
    assert not any(page.images for page in pdf.pages)
    assert {"Verdict", "Paired differences", "Provenance"} <= {
        item.title for item in pdf.outline[1] if not isinstance(item, list)
    }
    assert pdf.attachments["results.json"] == [Path("out/results.json").read_bytes()]


def test_two_runs_give_the_same_bytes_whatever_matplotlibrc_says(project):
    project.write("a.csv", CLEAN)
    environment = os.environ | {"SOURCE_DATE_EPOCH": "1700000000"}
    for folder in ("one", "two"):
        assert (
            project.process("run", "a.csv", "-o", folder, "--format", f"{ALL},tex,figures", env=environment).returncode
            == 0
        )
        project.write("matplotlibrc", "lines.linewidth: 9\ntext.usetex: True\nfont.size: 30")
    assert project.snapshot("one") == project.snapshot("two")
    assert b"14 November 2023" in project.snapshot("one")["summary.md"]


def test_page_one_holds_its_curves_with_many_long_names(project):
    separations = [1 + n / 60 + 2 * (n > 25) for n in range(30)]
    y, *scores = binormal(*separations, prevalence=0.5)
    scores = [expit(separation * logit(each)) for separation, each in zip(separations, scores, strict=True)]
    compare(y, {f"{n} " + "long-name " * 7: each for n, each in enumerate(scores)}).save("out", ["pdf"])
    assert "False positive rate" in PdfReader("out/report.pdf").pages[0].extract_text()


def test_the_html_is_one_small_offline_file_whatever_the_rows():
    y, *scores = binormal(*(1 + n / 10 for n in range(10)), rows=100_000, prevalence=0.1)
    html = compare(y, dict(enumerate(scores)), baseline=0).to_html()
    assert len(html.encode()) < 1_000_000
    assert set(re.findall(r'(?:src|href)="(#|\w+)', html)) == {"#", "data"}


def test_users_text_stays_text_in_every_format(project):
    y, *scores = binormal(1, 1.1, 1.2, 1.3, 1.4)
    report = compare(
        y, dict(zip(HOSTILE, scores, strict=True)), title=HOSTILE[0], description="# " + HOSTILE[3], gate=[{"min": 1}]
    )
    report.save("out", ["html", "csv", "md", "json", "junit", "tex", "figures"])
    written = {name: content.decode(errors="replace") for name, content in project.snapshot("out").items()}
    assert (written["report.html"].count("<script"), "{{ 7*7 }}" in written["report.html"]) == (1, True)
    rendered = MarkdownIt("commonmark").enable("table").render(written["summary.md"])
    assert set(re.findall(r"<(\w+)", rendered)) <= {
        "h1",
        "p",
        "strong",
        "ul",
        "li",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert (rendered.count("<h1"), "@me" in rendered) == (1, False)
    assert not any(row[0][0] in "=+-@" for row in csv.reader(io.StringIO(written["metrics.csv"])))
    assert len(ElementTree.fromstring(written["gate.xml"]).findall(".//failure")) == 5
    assert "_a$x$ *b*" in "".join(ElementTree.fromstring(written["roc.svg"]).itertext())
    assert list(json.loads(written["results.json"])["models"]) == HOSTILE
    assert not any("\x1b" in text for name, text in written.items() if not name.endswith((".png", ".pdf")))


def test_an_earlier_runs_outputs_go_and_strangers_stay(project):
    project.run(files={"a.csv": CLEAN}, formats="html,json,csv,md,junit,figures")
    assert {"roc.svg", "roc.png"} <= set(project.snapshot("out"))
    project.write("out/figures/roc-final.svg", Path("out/figures/roc.svg").read_bytes())
    project.write("out/report.pdf", "someone else's")
    assert project.run(formats="csv") == 0
    assert set(project.snapshot("out")) == {"metrics.csv", "report.pdf", "roc-final.svg"}
    assert "removed an earlier run's report.html" in project.out
    assert "not written by reportgen" in project.refusal(formats="pdf")


def test_an_output_never_overwrites_an_input(project):
    project.write("out/metrics.csv", CLEAN)
    error = project.refusal("models: [out/metrics.csv]", formats="csv")
    assert "an input of this run" in error


def test_without_pango_the_rest_is_written_and_the_old_pdf_goes(project, monkeypatch):
    assert project.run(files={"a.csv": CLEAN}, formats=ALL) == 0
    project.write("broken/weasyprint.py", "print('advice on stdout'); raise OSError('cannot load library pango')")
    monkeypatch.syspath_prepend(project.folder / "broken")
    assert project.run(formats=ALL) == 3
    assert re.search("Pango.*install.*pango", project.err)
    assert set(project.snapshot("out")) == {"report.html", "results.json", "metrics.csv", "summary.md"}


def test_a_missing_glyph_names_a_font_to_install(project):
    with pytest.warns(UserWarning, match="fonts-noto"):
        compare([0, 1], {"\U0010fffd": [0.2, 0.7]}).save("out", "pdf")


def test_a_team_overrides_one_block_and_a_few_styles(project):
    files = {
        "a.csv": CLEAN,
        "look/report.css": ":root { --accent: teal; }",
        "look/report.html.j2": '{% extends "report.html.j2" %}{% block footer %}<p>Acme: {{ results.title }}</p>'
        '<link rel="attachment" href="file://' + str(project.folder / "a.csv") + '">{% endblock %}',
    }
    config = "models: [a.csv]\ntemplates: look\npaper: letter"
    assert project.run(config, files, formats="html,pdf") == 0
    html, pdf = Path("out/report.html").read_text(), PdfReader("out/report.pdf")
    assert html.index("--accent: teal") > html.index(".verdict")
    assert "Acme: config" in pdf.pages[-1].extract_text()
    assert (pdf.pages[0].mediabox.width, list(pdf.attachments)) == (612, ["results.json"])
    assert "line 1" in project.refusal(config, {"look/report.html.j2": "{% block %}"}, formats="html")
    assert "unsafe" in project.refusal(config, {"look/report.html.j2": "{{ page.__class__.__mro__ }}"}, formats="html")


@pytest.mark.parametrize(
    ("truth", "output", "task"),
    [
        ([1, 1, 1], [0.2, 0.5, 0.9], "binary"),
        ([0], [0.5], "binary"),
        ([0, 1, 0], [7.5, 7.5, 7.5], "binary"),
        ([0, 1, 0, 1], [-1e308, 1e308, 5e-324, 0.5], "binary"),
        ([0, 1, 0], [0, 1, 1], "binary"),
        ([3, 3, 3], [3, 3, 3], "regression"),
        ([0.0], [1e50], "regression"),
        ([2, 2], [2, 2], "multiclass"),
        ([0, 0], [[0.5, 0.3, 0.2], [0.2, 0.3, 0.5]], "multiclass"),
        ([[0, 0], [0, 0]], [[0.5, 3], [0.2, 0.3]], "multilabel"),
        ([[[0, 1], [0, 0]]], [[[4, 4], [4, 4]]], "segmentation"),
    ],
)
def test_degenerate_data_still_makes_a_report(truth, output, task):
    html = compare(truth, {"a": output, "b": output}, task=task).to_html()
    assert "Provenance" in html
    assert not re.search(r"\b(nan|None|inf)\b", re.sub(r'(?s)<script>.*|src="[^"]*"', "", html))


def test_the_pdf_gives_every_metric_of_the_drawn_models_and_the_html_of_all(tmp_path):
    y, *scores = binormal(*np.linspace(0.2, 2.4, 12))
    report = compare(y, {f"model{number:02}": each for number, each in enumerate(scores)})
    report.save(tmp_path, ["html", "pdf"])
    printed = "".join(page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages)
    shown = (tmp_path / "report.html").read_text("utf-8")
    assert "model00" in printed.partition("All models")[2].partition("Every metric")[0]
    assert "model00" not in printed.partition("Every metric")[2].partition("Definitions")[0]
    assert "model00" in shown.rpartition("Every metric")[2].partition("Definitions")[0]
