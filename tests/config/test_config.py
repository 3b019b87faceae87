import json

import jsonschema
import pytest
import yaml
from project import CLEAN, CLEAN_AUROC, ROOT, value

FILES = {"a.csv": CLEAN, "b.csv": CLEAN}


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("models: {a: a.csv}\ntreshold: 0.3", ["line 2", "'treshold'", "Did you mean 'threshold'"]),
        ("models:\n  a:\n    path: a.csv\n    colums: {}", ["line 4", "Did you mean 'columns'"]),
        ("models: {a: a.csv}\ncolumns:\n  lable: x", ["line 3", "Did you mean 'label'"]),
        ("models: {a: a.csv}\ngate:\n  - {mn: 1}", ["line 3", "Did you mean 'min'"]),
        ("models:\n  a: a.csv\n  a: b.csv", ["line 3", "twice"]),
        ("models: {a: a.csv}\nbeta: 0,5", ["line 2", "'0,5'", "number"]),
        ("models: {a: a.csv}\nthreshold: nan", ["line 2", "'nan'"]),
        ("models: {a: a.csv}\nconfidence: 95", ["line 2", "less than"]),
        ("models: {a: a.csv}\npositive:", ["line 2", "no value"]),
        ("models: {a: a.csv}\nbaseline: aa", ["line 2", "Did you mean 'a'"]),
        ("models: {a: a.csv}\nmetric: aucroc", ["line 2", "Did you mean 'auroc'"]),
        ("models:\n\ta: a.csv", ["line 2", "spaces"]),
        ("models: {a: nowhere.csv}", ["nowhere.csv", "no such file"]),
        ("models: 'x*.csv'", ["line 1", "no file matches"]),
        ("models: {a: a.csv}\ncolumns[1]: x", ["line 2", "unknown key"]),
        ("models: {a: a.csv}\ncolumns: {score: [a, b]}", ["line 2", "`columns.score` is"]),
        ("title: x", ["`models` is missing"]),
        ("", ["`models` is required"]),
        ("models: &self [*self]", ["without end"]),
        ("#" * 1_000_001, ["1,000,000 bytes"]),
        ("models: {" + ", ".join(f"m{n}: a.csv" for n in range(201)) + "}", ["limit is 200"]),
        ("x0: &x0 [a]\n" + "".join(f"x{n + 1}: &x{n + 1} [{f'*x{n},' * 9}]\n" for n in range(12)), ["aliases"]),
    ],
    ids=lambda case: str(case)[:30],
)
def test_a_bad_config_names_its_line_and_the_fix(project, config, said):
    error = project.refusal(config, FILES)
    assert [text for text in said if text not in error] == []


def test_names_stay_as_typed(project):
    results = project.results("models: {no: a.csv, null: a.csv, 01: a.csv, 1.10: a.csv}", FILES)
    assert list(results["models"]) == ["no", "null", "01", "1.10"]


def test_a_windows_config_with_merged_settings(project):
    config = "\ufeffmodels:\r\n  a: &a {path: 'p\\a.csv', threshold: 0.7}\r\n  b: {<<: *a, threshold: 0.2}\r\n"
    results = project.results(config, {"p/a.csv": CLEAN})
    assert [model["threshold"] for model in results["models"].values()] == [0.7, 0.2]


def test_paths_are_relative_to_the_config_and_options_to_the_working_folder(project):
    project.write("exp/fraud.yaml", "models: {a: a.csv}")
    project.write("exp/a.csv", "y_score\n0.1\n0.8\n0.6\n0.5\n0.3\n")
    project.write("t.csv", "y_true\n0\n1\n0\n1\n0\n")
    assert project.command("run", "exp/fraud.yaml", "--truth", "t.csv", "--format", "json") == 0
    text = (project.folder / "output/fraud/results.json").read_text()
    assert value(json.loads(text)) == pytest.approx(CLEAN_AUROC)
    assert str(project.folder) not in text


def test_set_reaches_any_key(project):
    options = ["title=Run: #7", "models.v1.2.threshold=0.7", "costs={fp: 1, fn: 2}", "costs.fn=3"]
    results = project.results("models: {v1.2: a.csv}", FILES, *(f"--set={each}" for each in options))
    assert (results["title"], results["models"]["v1.2"]["threshold"]) == ("Run: #7", 0.7)
    assert value(results, "cost", "v1.2") == pytest.approx(3 / 5)
    assert "--set beta=x" in project.refusal("models: {a: a.csv}", FILES, "--set", "beta=x")


def test_a_glob_names_models_by_what_differs_and_skips_the_truth(project):
    files = {f"runs/{name}/preds.csv": CLEAN for name in ("x", "y", "truth")}
    assert list(project.results("models: runs/*/*.csv\ntruth: runs/truth/preds.csv", files)["models"]) == ["x", "y"]


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*.yaml")), ids=lambda path: path.stem)
def test_the_examples_are_valid_by_the_schema_and_by_check(project, path):
    assert project.command("schema") == 0
    jsonschema.validate(yaml.safe_load(path.read_text()), json.loads(project.out))
    assert project.command("check", str(path)) == 0
    assert list(project.folder.iterdir()) == []


def test_check_refuses_a_history_in_the_output_folder(project):
    project.write("a.csv", CLEAN)
    project.write("config.yaml", "models: {a: a.csv}\nhistory: out\noutput: out")
    assert project.command("check", "config.yaml") == 2
    assert "separate folders" in project.err


def test_a_rule_that_could_never_pass_is_refused(project):
    assert "`min` is above `max`" in project.refusal(
        "models: {a: a.csv}\ngate: [{min: 0.9, max: 0.1}]", {"a.csv": CLEAN}
    )
