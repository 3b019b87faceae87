"""What a team's template can and cannot do."""

from pathlib import Path

import pytest
from project import CLEAN, binormal

from reportgen import compare
from reportgen.report.html import Html


def check(project, template, **others):
    files = {"a.csv": CLEAN, "config.yaml": "models: [a.csv]\ntemplates: look", "look/report.html.j2": template}
    for name, content in (files | {f"look/{name}.j2": text for name, text in others.items()}).items():
        project.write(name, content)
    return project.command("check", "config.yaml")


def footer(body):
    return '{% extends "report.html.j2" %}{% block footer %}' + body + "{% endblock %}"


@pytest.mark.parametrize(
    "call",
    [
        "results.parse_raw('.', proto='pickle', allow_pickle=true)",
        "results.verdict.model_dump()",
        "page.overview.blocks[0].items[0].lines[0].x.tofile('written')",
        "page.leaderboard.rows[0][1].order.tofile('written')",
    ],
)
def test_a_template_reaches_no_method_of_a_model_or_an_array(project, call):
    assert check(project, footer("{{ " + call + " }}")) == 2
    assert "has no attribute" in project.err
    assert not Path("written").exists()


def test_everything_that_a_template_is_given_is_plain_data(monkeypatch):
    given = {}
    monkeypatch.setattr("jinja2.Template.render", lambda self, **own: given.update(self.globals | own) or "")
    y, a, b = binormal(1, 2)
    Html(compare(y, {"a": a, "b": b}, slices={"half": a > 0.5}, gate=[{"min": 0}])._evaluation).render(printed=False)

    def kinds(value):
        parts = getattr(value, "__dict__", value)
        parts = parts.values() if isinstance(parts, dict) else parts if isinstance(parts, list) else []
        return {type(value).__name__}.union(*map(kinds, parts))

    found = kinds([given[name] for name in ("page", "results", "pens", "neutral")])
    assert found == {"SimpleNamespace", "dict", "list", "str", "int", "float", "bool", "NoneType"}


def test_results_has_the_fields_of_the_json_file(project):
    loop = "{% for name, own in results.models.items() %}{{ name }} {{ own.metrics.recall.value }}{% endfor %}"
    assert check(project, footer("Schema {{ results.schema }}: " + loop)) == 0
    assert project.command("run", "config.yaml", "-o", "out", "--format", "html") == 0
    assert b"Schema 1: a 1.0" in project.snapshot("out")["report.html"]


def test_a_misspelt_block_is_refused_and_a_teams_own_are_not(project):
    assert check(project, '{% extends "report.html.j2" %}\n{% block foter %}{% endblock %}') == 2
    assert "report.html.j2, line 2: there is no block 'foter'. Did you mean 'footer'?" in project.err
    assert check(project, footer("{% block logo %}{% endblock %}")) == 0
    assert (
        check(project, '{% extends "base.j2" %}{% block own %}{% endblock %}', base="{% block own %}{% endblock %}")
        == 0
    )
