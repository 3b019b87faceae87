import re
import shlex
import shutil

import pytest
import yaml
from project import ROOT
from update_docs import updated

from reportgen.inputs.roles.source import LESSER_NAMES, USUAL_NAMES

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text("utf-8"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_is_current_and_its_examples_run(project, page):
    text = page.read_text("utf-8")
    assert text == updated(text), "run scripts/update_docs.py"
    assert [link for link in re.findall(r"\]\(([^)#]+)", text) if not (page.parent / link).exists()] == []
    shutil.copytree(ROOT / "configs", "configs")
    shutil.copytree(ROOT / "configs/data/imbalanced", ".", dirs_exist_ok=True)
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


def test_every_column_name_and_note_code_is_documented():
    inputs, outputs = ((ROOT / f"docs/{name}.md").read_text("utf-8") for name in ("inputs", "outputs"))
    assert [names for names in [*USUAL_NAMES.values(), *LESSER_NAMES.values()] if ", ".join(names) not in inputs] == []
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("reportgen/**/*.py"))
    assert [code for code in re.findall(r'code="(\w+)"', source) if f"`{code}`" not in outputs] == []
