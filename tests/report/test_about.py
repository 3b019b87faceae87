"""Facts about the models, and the smallest that is as good as the best."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from project import CLEAN, binormal
from reading import Page, Plot
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from reportgen import compare, run
from reportgen.errors import InputError

TWO = {"a.csv": CLEAN, "b.csv": CLEAN}
CONFIG = "models: [a.csv, b.csv]\nabout: about.csv\n"
FACTS = {"a": {"size": 4, "rate": 0.001, "kind": "tree"}, "b": {"size": 1200.5, "kind": "net"}}
FRAME = pd.DataFrame.from_dict(FACTS, orient="index")
SIZES = {"big": 120, "middle": 40, "small": 4, "tiny": 1}


def family(*separations):
    """Models that err alike, so that small gaps between them are known well."""
    rng = np.random.default_rng(0)
    y, noise = np.arange(2000) % 2, rng.normal(size=2000)
    return y, [expit(noise + each * (y - 0.5) + 0.03 * rng.normal(size=2000)) for each in separations]


def sized(about=None, **settings):
    y, scores = family(2, 1.98, 1.95, 1)
    about = about or {name: {"size_mb": size} for name, size in SIZES.items()}
    return compare(y, dict(zip(SIZES, scores, strict=True)), about=about, **settings)


def about(results):
    return {name: own["about"] for name, own in results["models"].items()}


@pytest.mark.parametrize(
    ("margin", "choice", "words"),
    [(0.02, "small", "is small: 4, against 120 for big."), (0.5, "tiny", "is tiny: 1,"), (0, "big", "is big itself")],
)
def test_the_choice_is_the_least_among_those_as_good(margin, choice, words):
    report = sized(margin=margin, prefer="size_mb")
    assert report.verdict.choice == choice
    assert f"the smallest model that is as good as the best {words}" in Page(report.to_html()).text(".verdict")


def test_the_better_model_takes_a_tie_and_a_worse_one_needs_no_number():
    facts = {"big": {"size": 9}, "middle": {"size": 4}, "small": {"size": 4}}
    assert sized(facts, margin=0.02, prefer="size").verdict.choice == "middle"


def test_prefer_finds_its_fact_whatever_the_case_and_spacing():
    assert sized(margin=0.02, prefer="Size (MB)").verdict.choice == "small"


def test_nothing_is_chosen_unasked():
    assert sized(margin=0.02).verdict.choice is None


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({"prefer": "size_mb"}, "`margin: 0.01`"),
        ({"prefer": "size", "margin": 0.02}, "Did you mean 'size_mb'"),
        ({"prefer": "size", "margin": 0.02, "about": {"big": {"size": 1}}}, "'middle' has none"),
        ({"prefer": "size", "margin": 0.02, "about": {"big": {"size": "4 MB"}}}, "'4 MB', which is not a plain number"),
        ({"about": {"bigg": {"size": 1}}}, "no row for the model 'big'.*Did you mean 'bigg'"),
        ({"about": {"big": {"size": {"disk": 1}}}}, "`about.big.size`: a fact is one number"),
        ({"about": {"big": 4}}, "`about.big` is '4', but should be keys"),
        ({"about": {"big": dict.fromkeys(range(51), 1)}}, "the limit is 50"),
    ],
)
def test_what_cannot_be_meant_is_refused(settings, fault):
    with pytest.raises(InputError, match=fault):
        sized(**settings)


@pytest.mark.parametrize(
    "table",
    [
        "model,size,rate,kind\nb,1200.5,,net\na,4,1e-3,tree\nfailed,1,1,net\n",
        ",size,rate,kind\na,4,0.001,tree\nb,1200.5,NA,net\n",
        ",size,Trial id,rate,kind\n0,4,a,0.001,tree\n1,1200.5,b,,net\n",
        "Sweep 3\n\nName;size;rate;kind\na ;4;0,001;tree\nb;1.200,5;;net\n",
        '[{"model": "a", "size": 4, "rate": 0.001, "kind": "tree"}, {"model": "b", "size": 1200.5, "kind": "net"}]',
    ],
)
def test_a_table_is_read_as_people_save_it(project, table):
    assert about(project.results(CONFIG, TWO | {"about.csv": table})) == FACTS


@pytest.mark.parametrize(
    ("table", "fault"),
    [
        ("model,size\na,1\nb,2\na,3\n", "about.csv, line 4: 'a' has a second row"),
        ("model,size\nx,1\ny,2\n", "no column holds the models’ names"),
        ("model,size\na,1\nbb,2\n", "no row for the model 'b'"),
        ("left,right,size\na,b,1\nb,a,2\n", "both column 'left' and column 'right'"),
        ("model,size,size\na,1,2\nb,2,3\n", "two columns are called 'size'"),
        ("a,1\nb,2\n", "no header"),
    ],
)
def test_an_unclear_table_is_refused(project, table, fault):
    assert fault in project.refusal(CONFIG, TWO | {"about.csv": table})


def test_millions_may_be_grouped_by_spaces(project):
    found = about(project.results(CONFIG, TWO | {"about.csv": "model;size\na;1\u00a0250\u00a0000\nb;900\n"}))
    assert found == {"a": {"size": 1_250_000}, "b": {"size": 900}}


def test_a_number_that_could_be_read_two_ways_stays_text(project):
    found = about(project.results(CONFIG, TWO | {"about.csv": "model;size;depth\na;1.200;None\nb;900;8\n"}))
    assert found == {"a": {"size": "1.200", "depth": "None"}, "b": {"size": 900, "depth": 8}}


def test_a_models_own_facts_win_and_the_table_is_a_private_input(project):
    path = project.write("deep/about.csv", "who,size,depth\na,1,2\nb,3,4\n")
    config = "models:\n  a: {path: a.csv, about: {size: 9, layers: [64, 32], note: ''}}\n  b: b.csv\n"
    results = project.results(config + f"about: {{path: {path}, columns: {{model: who}}}}", TWO)
    assert about(results) == {"a": {"size": 9, "depth": 2, "layers": "[64, 32]"}, "b": {"size": 3, "depth": 4}}
    assert results["provenance"]["config"]["about"]["path"] == "about.csv"
    assert "an input" in project.refusal("models: [a.csv]\nabout: out/results.json")


def test_a_glob_of_models_leaves_the_table_out(project):
    files = TWO | {"about.csv": FRAME.reset_index(names="model")}
    assert about(project.results("models: '*.csv'\nabout: about.csv", files)) == FACTS


@pytest.mark.parametrize(
    "given",
    [FACTS, FRAME, FRAME.reset_index(names="trial id"), pl.from_pandas(FRAME.reset_index(names="model")), "about.csv"],
    ids=["mapping", "index", "column", "polars", "file"],
)
def test_python_takes_a_mapping_a_frame_or_a_file(project, given):
    for name, content in (TWO | {"about.csv": FRAME.reset_index(names="model")}).items():
        project.write(name, content)
    y, a, b = binormal(1, 2)
    for report in (compare(y, {"a": a, "b": b}, about=given), run(list(TWO), about=given, formats="json")):
        assert about(report.results.model_dump()) == FACTS


def test_init_keeps_the_authors_keys(project):
    files = TWO | {"about.csv": FRAME.reset_index(names="model"), "why.md": "Ship."}
    config = CONFIG + "margin: 1\nprefer: size\nconclusion: why.md\nsections: [methods]\nfigure_width: 85mm"
    before = project.results(config, files)
    assert project.command("init", "config.yaml") == 0
    after = project.results(project.out)
    assert after["provenance"]["config"]["figure_width"] == "85mm"
    assert (after["verdict"], about(after)) == (before["verdict"], FACTS)


def test_a_sweep_shows_its_choice_and_every_trial(tmp_path):
    y, scores = family(*np.linspace(2, 1.9, 30), *np.linspace(1.5, 1, 10))
    models, sizes = {f"t{n}": each for n, each in enumerate(scores)}, np.geomspace(1000, 1, 40)
    facts = pd.DataFrame({"depth": np.arange(40) % 7, "size": sizes, "epochs": 30, "kind": "net"}, index=list(models))
    report = compare(y, models, about=facts, margin=0.03, prefer="size")
    assert report.verdict.choice == "t29"
    report.save(tmp_path, ["html", "md"])
    page = Page(Path(tmp_path, "report.html").read_text("utf-8"))
    assert re.search(rf"t29\s*choice\s*{sizes[29]:.3g}", page.text(".leaderboard"))
    assert f"| t29 (choice) | {sizes[29]:.3g} |" in (tmp_path / "summary.md").read_text("utf-8")
    section = page.sections["About the models"]
    assert "epochs = 30 and kind = net" in section.text
    assert len(section.select("tbody tr")) == 40
    assert [name for name in report.figures if name.startswith("about")] == ["about-size", "about-depth"]
    plot = Plot(report.figures["about-size"])
    assert (plot.labels, plot.axes.get_xscale()) == (("size (log scale)", "AUROC"), "log")
    drawn = np.vstack([line.get_xydata() for line in plot.axes.lines if line.get_linestyle() == "None"])
    expected = [(size, roc_auc_score(y, each)) for size, each in zip(sizes, scores, strict=True)]
    assert np.array(sorted(drawn.tolist())) == pytest.approx(np.array(sorted(expected)))
    assert plot.marks("t29", "t29") == [pytest.approx(expected[29])]


def test_any_name_and_any_number_can_be_plotted():
    facts = {"<b>大小</b>": (-1e50, 1e50), "tiny": (5e-324, 1), "huge": (10**200, 3), "wide": (1e-300, 1e30)}
    y, a, b = binormal(1, 2)
    about = {name: {fact: pair[at] for fact, pair in facts.items()} for at, name in enumerate("ab")}
    html = compare(y, {"a": a, "b": b}, about=about).to_html()
    assert ("<b>大小" in html, len(Page(html).sections["About the models"].select("figure"))) == (False, 3)


def test_the_plots_of_very_many_facts_give_way_to_the_size_limit(monkeypatch):
    y, *scores = binormal(*np.linspace(1, 2, 12), rows=20_000)
    rng, models = np.random.default_rng(0), {f"trial {at}": own for at, own in enumerate(scores)}
    about = {name: {f"fact_{at}": rng.random() for at in range(50)} for name in models}
    report = compare(y, models, about=about, weight=rng.random(len(y)))
    whole = len(report.to_html().encode())
    monkeypatch.setattr("reportgen.report.html.MOST_BYTES", whole)
    lighter = report.to_html()
    assert "room for 12 charts, and the PDF has all 50" in lighter
    assert len(lighter.encode()) + 100_000 < whole < 1_000_000
