"""tables.tex, the camera-ready figures and the methods paragraph."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib.text import Text
from project import CLEAN, ROOT, binormal
from pypdf import PdfReader
from reading import Page
from sklearn.metrics import confusion_matrix, roc_auc_score

from reportgen import Metric, __version__, compare, run
from reportgen.errors import InputError

Y, A, B, C = binormal(2, 1.9, 0.3)
THREE = {"a": A, "b": B, "c": C}
AWKWARD = [
    "big_1 & 5%",
    r"\input{missing} \\ $x^2$ #1 ~{",
    "[a] *b* <c> | \"d\" -- !` ''",
    "Größe é ñ ł č ą ð β",
    "模型 модель نموذج 🙂",
    "*\n\x00†",
]
needs_latex = pytest.mark.skipif(
    not shutil.which("pdflatex") and not os.environ.get("CI"), reason="LaTeX is not installed"
)


def compiled(report, folder):
    """The text of a paper that inputs tables.tex, and LaTeX's complaints about its layout."""
    report.save(folder, "tex")
    paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}\listoftables\input{tables}\end{document}"
    (folder / "paper.tex").write_text(paper)
    for _ in range(2):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
        assert done.returncode == 0, done.stdout
    text = " ".join(page.extract_text() for page in PdfReader(folder / "paper.pdf").pages)
    return text, re.findall(r"Overfull .*|Float too large.*", done.stdout)


def rows_of(report, folder):
    """Of the first table, by model."""
    report.save(folder, "tex")
    body = re.search(r"(?s)\\midrule\n(.*?)\\bottomrule", (folder / "tables.tex").read_text("utf-8"))[1]
    return {cells[0]: cells[1:] for cells in (line.split(" & ") for line in body.splitlines())}


@needs_latex
def test_any_name_compiles_and_stays_text(tmp_path):
    y, *scores = binormal(*np.linspace(2, 1, len(AWKWARD)))
    about = {name: {name: name, "size_%": at} for at, name in enumerate(AWKWARD)}
    own = Metric("gain_1 (5%)", lambda y_true, y_score: float(np.mean(y_true * y_score)), better="higher")
    settings = {"about": about, "baseline": AWKWARD[4], "metrics": [own], "margin": 1, "prefer": "size_%"}
    text, _ = compiled(compare(y, dict(zip(AWKWARD, scores, strict=True)), **settings), tmp_path)
    assert re.search(r"big.?1 & 5%", text)
    assert all(each in text for each in ("input{missing}", "[a] *b* <c>", "β", "[U+6A21]"))


@needs_latex
@pytest.mark.parametrize("example", ["imbalanced", "multiclass", "regression", "scores"])
def test_an_examples_tables_fit_the_page(tmp_path, example):
    report = run(ROOT / f"configs/{example}.yaml", output=tmp_path, formats="json")
    assert compiled(report, tmp_path)[1] == []


@needs_latex
def test_a_large_sweep_is_continued_and_loses_no_model(tmp_path):
    y, *scores = binormal(*np.linspace(2, 1, 50))
    models = {f"resnet50-augmented-{'wide-' * 4 * (n == 3)}trial{n:02}": each for n, each in enumerate(scores)}
    text, complaints = compiled(compare(y, models, metrics=[]), tmp_path)
    assert complaints == []
    assert len(set(re.findall(r"trial\d\d", text.rpartition("Table 2: AUROC")[0]))) == 50


@pytest.mark.parametrize("metric", ["auroc", "brier"])
def test_the_best_is_bold_and_a_dagger_marks_the_rest_of_the_contenders(tmp_path, metric):
    report = compare(Y, THREE, metric=metric)
    best, close = report.verdict.contenders
    rows = rows_of(report, tmp_path)
    value = report.results.models[best].metrics[metric]
    assert rows[best][:2] == [rf"\textbf{{{value.value:.3f}}}", rf"{{\scriptsize({value.low:.3f}--{value.high:.3f})}}"]
    assert re.fullmatch(r"0\.\d+\\rlap\{\$\^\\dagger\$\}", rows[close][0])
    assert not re.search("dagger|textbf", " ".join(rows["c"]))
    caption = re.search(r"\\caption.*", (tmp_path / "tables.tex").read_text("utf-8"))[0]
    assert all(each in caption for each in ("400 test rows", "not clearly worse", r"95\%", "sign-flip", "2 rivals"))


def test_each_tested_metric_has_its_own_marks(tmp_path):
    rows = rows_of(compare(Y, {"a": A, "timid": A / 10, "b": B}, metrics=["brier"]), tmp_path)
    assert rows["timid"][0] == rows["a"][0]
    assert ["dagger" in rows[name][2] or "textbf" in rows[name][2] for name in ("a", "b", "timid")] == [1, 1, 0]
    assert f"{roc_auc_score(Y, B):.3f}" in rows["b"][0]


def test_the_folder_knows_its_own_tables_and_figures(project):
    assert (
        project.run(files={"a.csv": CLEAN}, config="models: [a.csv]\nsections: confusion", formats="tex,figures") == 0
    )
    assert {"tables.tex", "roc.pdf", "confusion-a.pdf"} <= set(project.snapshot("out"))
    project.write("out/figures/roc-final.pdf", Path("out/figures/roc.pdf").read_bytes())
    assert project.run(formats="csv") == 0
    assert set(project.snapshot("out")) == {"metrics.csv", "roc-final.pdf"}
    project.write("out/tables.tex", "% Made by hand")
    assert "not written by reportgen" in project.refusal(formats="tex")


def test_a_pdf_figure_is_exactly_as_wide_as_asked_with_no_type_3_font(tmp_path):
    report = compare(Y, THREE, figure_width="85mm", sections=["paired-differences", "confusion-matrices"])
    files = {path.stem: path for path in report.save(tmp_path, "figures") if path.suffix == ".pdf"}
    assert {"roc", "differences-auroc", "confusion-a"} <= set(files)
    for path in files.values():
        (page,) = PdfReader(path).pages
        assert float(page.mediabox.width) == pytest.approx(85 / 25.4 * 72, abs=1e-3)
        assert {font.get_object()["/Subtype"] for font in page["/Resources"]["/Font"].values()} == {"/Type0"}
    assert "False positive rate" in PdfReader(files["roc"]).pages[0].extract_text()


def test_a_pdf_figure_holds_no_picture_but_its_own_and_is_known_however_large(tmp_path):
    rng = np.random.default_rng(0)
    masks = rng.random((3, 128, 128)) < 0.3
    report = compare(masks, {"a": rng.normal(size=masks.shape) + masks}, task="segmentation")
    files = {path.stem: path for path in report.save(tmp_path, "figures") if path.suffix == ".pdf"}
    pictures = {name: path.read_bytes().count(b"/Subtype /Image") for name, path in files.items()}
    assert pictures == {name: int(name.startswith("map")) for name in files}
    assert b"figures/map-1-1.pdf" in files["map-1-1"].read_bytes()[:1000]  # Only the ends of a file are searched.
    report.save(tmp_path, "csv")
    assert not any(path.exists() for path in files.values())


@pytest.mark.parametrize("width", ["2in", "17cm"])
def test_all_text_lies_inside_the_figure_and_is_large_enough(width, monkeypatch):
    monkeypatch.setitem(matplotlib.rcParams, "text.hinting", "no_hinting")  # As in a PDF.
    models = {"a-very-long-model-name-" * 3: A, "W" * 30: B, "c": C}
    days = np.datetime64("2027-01-01") + np.arange(len(Y))
    slices = {"site": np.where(np.arange(len(Y)) % 2, "the northern teaching hospital", "south"), "day": (days, "week")}
    about = {name: {"size": 10**at} for at, name in enumerate(models)}
    sections = ["about-the-models", "paired-differences", "confusion-matrices", "slices"]
    report = compare(Y, models, figure_width=width, slices=slices, about=about, sections=sections, metrics=[])
    for name, figure in report.figures.items():
        (axes,) = figure.axes
        figure.draw_without_rendering()
        texts = [axes.title, axes.xaxis.label, axes.yaxis.label, *axes.get_xticklabels(), *axes.get_yticklabels()]
        texts += axes.get_legend().findobj(Text) if axes.get_legend() else []
        for text in (text for text in texts if text.get_text()):
            corners = text.get_window_extent().corners()
            assert all(figure.bbox.padded(2).contains(*corner) for corner in corners), (name, text)
            assert text.get_fontsize() >= 7
        if axes.get_legend():
            assert axes.get_legend().get_window_extent().y1 <= axes.xaxis.get_tightbbox().y0, name


@pytest.mark.parametrize(("classes", "counted"), [(3, True), (12, False)])
def test_a_confusion_matrix_has_the_truth_down_the_side(classes, counted):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=9000)
    predicted = np.where(rng.random(9000) < 0.6, y, y // 2)
    report = compare(y, {"m": predicted}, task="multiclass", sections="confusion", figure_width="2in")
    (axes,) = report.figures["confusion-m"].axes
    expected = confusion_matrix(y, predicted)
    shades = axes.collections[0].get_array()
    assert np.asarray(shades) == pytest.approx(expected / expected.sum(axis=1, keepdims=True))
    assert (axes.get_ylabel(), axes.yaxis_inverted(), bool(axes.child_axes)) == ("Truth", True, not counted)
    printed = {text.get_position(): text.get_text() for text in axes.texts if text.get_text()}
    cells = {(x + 0.5, y + 0.5): f"{n:,}" for (y, x), n in np.ndenumerate(expected) if n and counted}
    assert printed == cells


@pytest.mark.parametrize("width", ["3.3", "wide", "1in", "900mm"])
def test_a_width_needs_a_unit_and_a_sane_size(width):
    with pytest.raises(InputError, match=f"`figure_width`: '{width}' is not"):
        compare(Y, THREE, figure_width=width)


ROWS = np.arange(len(Y))
RULED = {name: {"score": own, "validation": binormal(1, seed=1)} for name, own in THREE.items()}
RUNS = {"a": {"runs": [A, B]}, "c": {"runs": [C, B]}}


@pytest.mark.parametrize(
    ("models", "settings", "said", "unsaid"),
    [
        (THREE, {}, "3 models by AUROC|400 test rows .120 positive|at least 0.5|DeLong|2 rivals", "eight|fold|group"),
        ({"a": A}, {"margin": 0.1}, "one model", "paired|leader"),
        ({"a": A, "b": B}, {"confidence": 0.9}, "90% confidence|10% level|not the retraining", "Bonferroni"),
        (THREE, {"weight": 1 + ROWS % 3}, "weighted", "DeLong"),
        (THREE, {"group": ROWS // 4}, "100 groups|over groups|each group’s", "DeLong"),
        (THREE, {"fold": ROWS % 5}, "5 folds|Nadeau|t-test", "sign-flip|influence|retraining"),
        (THREE, {"fold": ROWS}, "are pooled|sign-flip", "Nadeau"),
        (RUNS, {}, "means over 2 training runs", "retraining"),
        (THREE, {"prevalence": 0.01}, "reweighted to 1% positive", "DeLong"),
        (THREE, {"metric": "ece"}, "paired bootstrap", "sign-flip"),
        (THREE, {"margin": 0.02}, "a loss of more than 0.02", "choose"),
        (RULED, {"threshold": "youden"}, "chosen on its validation rows, for the greatest Youden", r"0\.5\b"),
        ({"a": 9 * A, "b": 9 * B}, {}, "AUROC", "threshold|flagged"),
        (THREE, {"task": "regression", "metric": "max_error"}, "could not be tested", "sign-flip|DeLong|positive"),
    ],
)
def test_the_methods_are_those_of_the_run(models, settings, said, unsaid):
    methods = compare(Y, models, **settings).methods
    assert [each for each in said.split("|") if not re.search(each, methods)] == []
    assert not re.search(unsaid, methods.replace(__version__, ""))


def test_the_methods_are_in_the_report_and_say_which_rows_count(project):
    table = {"y_true": np.where(ROWS < 10, -100, Y), "y_score": A, "split": np.where(ROWS < 300, "test", "train")}
    project.write("a.csv", table)
    report = run("a.csv", where={"split": "test"}, ignore=[-100], formats="html")
    assert re.search("290 test rows.*where split is test.*no label are left out", report.methods)
    assert report.methods in Page(report.to_html()).sections["Methods"].text
