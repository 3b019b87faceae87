import json
import re
import shlex
import shutil

import numpy as np
import pytest
import yaml
from project import ROOT, binormal
from update_docs import updated

from reportgen.inputs.roles.source import LESSER_NAMES, USUAL_NAMES

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text("utf-8"))


def write_the_guides_files(project):
    """The guide speaks of the reader's own files, with columns that no example under configs/ has."""
    ids = np.arange(400)
    about = {"patient": ids // 4, "fold": ids // 4 % 5, "region": np.where(ids % 3, "north", "south")}
    about |= {
        "amount": 10 + ids % 90,
        "day": (np.datetime64("2027-01-01") + ids // 4).astype(str),
        "age": 20 + ids % 60,
    }
    for model, separation in {"old": 1, "new": 2}.items():
        y, *runs = binormal(*[separation] * 4, rows=len(ids))
        for ending, scores in zip(["", "-seed1", "-seed2", "-seed3"], runs, strict=True):
            project.write(f"{model}{ending}.csv", {"id": ids, "y_true": y, "y_score": scores, **about})
        repeats = {"id": np.tile(ids, 2), "fold": np.r_[ids % 5, ids // 80], "repeat": np.repeat([1, 2], len(ids))}
        project.write(f"{model}-repeated.csv", repeats | {"y_true": np.tile(y, 2), "y_score": np.concatenate(runs[:2])})
        y, scores = binormal(separation, seed=1)
        project.write(f"{model}-validation.csv", {"y_true": y, "y_score": scores})
        project.write(f"{model}-dice.csv", {"id": np.arange(len(scores)), "dice": scores})
        project.write(f"results/{model}/samples_gsm8k_2027-01-0{separation}T10-11-12.5.jsonl", harness_samples(scores))


def harness_samples(scores):
    """As lm-evaluation-harness logs them: every example once for each filter."""
    lines = [
        {"doc_id": place, "doc": {"question": "?", "answer": "3"}, "target": "3", "resps": [["3"]], "filter": name}
        | {"metrics": ["exact_match"], "doc_hash": f"h{place}", "exact_match": float(score > 0.5)}
        for name in ("strict-match", "flexible-extract")
        for place, score in enumerate(scores)
    ]
    return "\n".join(map(json.dumps, lines))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_is_current_and_its_examples_run(project, page):
    text = page.read_text("utf-8")
    assert text == updated(text), "run scripts/update_docs.py"
    assert [link for link in re.findall(r"\]\(([^)#]+)", text) if not (page.parent / link).exists()] == []
    shutil.copytree(ROOT / "configs", "configs")
    shutil.copytree(ROOT / "configs/data/imbalanced", ".", dirs_exist_ok=True)
    write_the_guides_files(project)
    for config in blocks(page, "yaml"):
        if "models" in yaml.safe_load(config):
            assert project.run(config) == 0, project.err
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("reportgen"):
            assert project.command(*shlex.split(line, comments=True)[1:]) == 0, project.err
    exec("\n".join(blocks(page, "python")), {})
    for template, css in zip(blocks(page, "jinja"), blocks(page, "css"), strict=True):
        files = {"look/report.html.j2": template, "look/own.css": css}
        assert project.run("models: [forest.csv]\ntemplates: look", files, formats="html") == 0
        assert b"Internal to Acme" in project.snapshot("out")["report.html"]


def test_every_column_name_is_documented():
    inputs = (ROOT / "docs/inputs.md").read_text("utf-8")
    assert [names for names in [*USUAL_NAMES.values(), *LESSER_NAMES.values()] if ", ".join(names) not in inputs] == []


def test_every_note_code_is_documented_with_a_meaning_and_advice():
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("reportgen/**/*.py"))
    codes = re.findall(r'\bcode="(\w+)"', source)
    assert len(codes) == len(re.findall(r"(?<!class )\bNote\(", source)), "write each note's code as a literal"
    rows = re.findall(r"(?m)^\| `(\w+)` \|([^|]*)\|([^|]*)\|$", (ROOT / "docs/notes.md").read_text("utf-8"))
    assert sorted(code for code, meaning, advice in rows if meaning.strip() and advice.strip()) == sorted(set(codes))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_every_link_to_a_heading_finds_it(page):
    def anchors(target):
        headings = re.findall(r"(?m)^#+ (.*)", (page.parent / target if target else page).read_text("utf-8"))
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    links = re.findall(r"\]\(([^)#]*)#([^)]+)\)", page.read_text("utf-8"))
    assert [(target, anchor) for target, anchor in links if anchor not in anchors(target)] == []
