"""From patterns, `datasets`, long tables and Python's dicts to an ordinary job for each test set."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from project import CLEAN, binormal, value
from sklearn.metrics import mean_absolute_error, roc_auc_score

from reportgen import compare
from reportgen.arguments import job_of
from reportgen.config.job import load_job
from reportgen.config.privacy import shown_config
from reportgen.errors import InputError
from reportgen.evaluate import evaluate, ranking_metric
from reportgen.inputs.experiment import open_experiment
from reportgen.inputs.formats import paths
from reportgen.inputs.roles import opening
from reportgen.parallel import unwatched
from reportgen.report.starter import starter_config
from reportgen.rows import Rows
from reportgen.tasks.start import start_task

SETS, MODELS = ["set2", "set10"], ["a", "b"]
LONG = pd.concat(
    pd.DataFrame({"method": model, "site": name, "id": np.arange(len(y)) + 1000 * seed, "y_true": y, "y_score": scores})
    for seed, name in enumerate(SETS)
    for y, *both in [binormal(1, 2, rows=60 + seed, seed=seed)]
    for model, scores in zip(MODELS, both, strict=True)
).reset_index(drop=True)
EXPECTED = {
    name: {model: pytest.approx(roc_auc_score(own.y_true, own.y_score)) for model, own in rows.groupby("method")}
    for name, rows in LONG.groupby("site")
}
SPLIT = "columns: {model: method, dataset: site}\n"


def spread(pattern, columns=("id", "y_true", "y_score"), rows=LONG):
    """The long table's rows in the files that a pattern names."""
    names = [pattern.format(model=model, dataset=name) for model, name in zip(rows.method, rows.site, strict=True)]
    return {name: own[list(columns)].drop_duplicates() for name, own in rows.groupby(np.array(names))}


def opened(project, config, files):
    for name, content in {**files, "config.yaml": config}.items():
        project.write(name, content)
    return open_experiment(load_job(["config.yaml"]), unwatched)


def evaluated(experiment, name):
    kind, task = start_task(experiment.files(name))
    return evaluate(kind, Rows(task, unwatched), ranking_metric(task.job, task), []).results


def values(experiment, key="auroc"):
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(lambda name: evaluated(experiment, name), experiment.sets)
        return {
            name: {model: own.metrics[key].value for model, own in results.models.items()}
            for name, results in zip(experiment.sets, found, strict=True)
        }


SCORES, LABELS = ("id", "y_score"), ("id", "y_true")
LAYOUTS = {
    "folders by model": ('models: "{model}/{dataset}.csv"', spread("{model}/{dataset}.csv")),
    "one folder": ('models: "{dataset}-{model}.csv"', spread("{dataset}-{model}.csv")),
    "twice, with a glob": ('models: "{model}/{model}_{dataset}.*.csv"', spread("{model}/{model}_{dataset}.9.csv")),
    "a list": ('models: ["a/{dataset}.csv", "b/{dataset}.csv"]', spread("{model}/{dataset}.csv")),
    "named": ('models: {a: "{model}_{dataset}.csv", b: "b_{dataset}.csv"}', spread("{model}_{dataset}.csv")),
    "the truth among the models": (
        'truth: "truth/{dataset}.csv"\nmodels: "{model}/{dataset}.csv"',
        spread("{model}/{dataset}.csv", SCORES) | spread("truth/{dataset}.csv", LABELS),
    ),
    "datasets": (
        "datasets:\n  set2: {models: set2/*.csv}\n  set10: {models: {b: set10/b.csv, a: set10/a.csv}}",
        spread("{dataset}/{model}.csv"),
    ),
    "a refined pattern": (
        'models: "{dataset}/{model}.csv"\ndatasets: {set2: {columns: {label: outcome}}}',
        {
            name: own.rename(columns={"y_true": "outcome"} if "set2" in name else {})
            for name, own in spread("{dataset}/{model}.csv").items()
        },
    ),
    "where": (
        "models: [a.csv, b.csv]\ndatasets: {set2: {where: {site: set2}}, set10: {where: {site: set10}}}",
        spread("{model}.csv", LONG.columns[1:]),
    ),
    "long": (f"models: all.csv\n{SPLIT}", {"all.csv": LONG}),
    "long with no ids": (f"models: all.csv\n{SPLIT}", {"all.csv": LONG.drop(columns="id")}),
    "long with a truth of all sets": (
        f"truth: truth.csv\nmodels: all.csv\n{SPLIT}",
        {"all.csv": LONG.drop(columns="y_true")} | spread("truth.csv", LABELS),
    ),
    "long for each model": (
        f"models: [a.csv, b.csv]\n{SPLIT}".replace("model: method, ", ""),
        spread("{model}.csv", LONG.columns[1:]),
    ),
    "long for each set": ('models: "{dataset}.csv"\ncolumns: {model: method}', spread("{dataset}.csv", LONG.columns)),
    "only the truth is long": (
        "truth: truth.csv\nmodels: [a.csv, b.csv]\ncolumns: {dataset: site}",
        spread("{model}.csv", SCORES) | spread("truth.csv", ("site", *LABELS)),
    ),
    "a long truth, and a long table of models": (
        f"truth: truth.csv\nmodels: all.csv\n{SPLIT}",
        {"all.csv": LONG.drop(columns=["site", "y_true"])} | spread("truth.csv", ("site", *LABELS)),
    ),
    "long with a truth of all sets, by position": (
        f"truth: truth.csv\nmodels: all.csv\n{SPLIT}",
        {"all.csv": LONG.drop(columns=["id", "y_true"]), "truth.csv": LONG[LONG.method == "a"][["y_true"]]},
    ),
    "a long truth and a pattern": (
        'truth: truth.csv\nmodels: "{model}/{dataset}.csv"\ncolumns: {dataset: site}',
        spread("{model}/{dataset}.csv", SCORES) | spread("truth.csv", ("site", *LABELS)),
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_test_sets(project, layout):
    config, files = LAYOUTS[layout]
    experiment = opened(project, config + "\nbaseline: b", files)
    assert values(experiment) == EXPECTED
    assert list(experiment.sets) == SETS
    assert [list(job.config.models) for job in (experiment.job, *experiment.sets.values())] == [MODELS] * 3
    assert set(experiment.job.input_paths) == set(files)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_model_that_lacks_a_test_set_is_named_with_it(project, layout):
    config, files = LAYOUTS[layout]
    gone = LONG[(LONG.method == "b") & (LONG.site == "set10")].y_score
    files = {name: own[~own.y_score.isin(gone)] if "y_score" in own else own for name, own in files.items()}
    with pytest.raises(InputError, match=r"\bb\b") as error:  # noqa: PT012
        experiment = opened(project, config, {name: own for name, own in files.items() if len(own)})
        with experiment.blaming("set10"):
            evaluated(experiment, "set10")
    assert "set10" in str(error.value)


@pytest.mark.parametrize("ids", [["id"], []])
def test_one_truth_serves_test_sets_of_the_same_rows(project, ids):
    clean = LONG[LONG.site == "set2"]
    rows = pd.concat([clean, clean.assign(site="turned", y_score=clean.y_score**2)])[
        ["method", "site", "y_score", *ids]
    ]
    files = {"all.csv": rows, "truth.csv": clean[clean.method == "a"][["y_true", *ids]]}
    found = values(opened(project, f"truth: truth.csv\nmodels: all.csv\n{SPLIT}", files))
    assert found == dict.fromkeys(["set2", "turned"], EXPECTED["set2"])


def test_a_labelled_row_that_no_test_set_has_is_missed(project):
    config, files = LAYOUTS["long with a truth of all sets"]
    with pytest.raises(InputError, match=r"lacks 1 id of truth.csv: '7'"):
        values(opened(project, config, files | {"all.csv": files["all.csv"].query("id != 7")}))


def test_a_long_table_is_read_and_hashed_once_and_let_go(project, monkeypatch):
    calls = []
    for module, name in ((opening, "read_table"), (paths, "fingerprint")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, real=real, name=name, **k: calls.append(name) or real(*a, **k))
    experiment = opened(project, *LAYOUTS["long"])
    values(experiment)
    assert calls == ["read_table", "fingerprint"]
    part = weakref.ref(experiment.files("set2").sources.runs[0].table)
    gc.collect()
    assert part() is None


def test_an_error_in_a_long_table_names_the_file_s_own_line(project):
    rows = LONG.astype({"y_score": object})
    rows.loc[200, "y_score"] = "oops"
    experiment = opened(project, LAYOUTS["long"][0], {"all.csv": rows})
    with pytest.raises(InputError, match=r"all.csv \(where method is 'b' and site is 'set10'\), line 202: .*'oops'"):
        evaluated(experiment, "set10")


@pytest.mark.parametrize(
    ("config", "files"),
    [
        ('models: "{model}/{dataset}.csv"\ndatasets: [set2]', spread("{model}/{dataset}.csv")),
        ('models: "{model}/{dataset}.csv"', spread("{model}/{dataset}.csv", rows=LONG[LONG.site == "set2"])),
        ('models: "{model}/set2.csv"', spread("{model}/{dataset}.csv")),
        ("datasets: {only: {models: set2/*.csv}}", spread("{dataset}/{model}.csv")),
        ("models: all.csv\ncolumns: {model: method}\nbaseline: b", {"all.csv": LONG[LONG.site == "set2"]}),
        (f"models: all.csv\n{SPLIT}where: {{site: set2}}", {"all.csv": LONG}),
        (
            "models: {a: '{model}.csv', b: b.csv}",
            {"{model}.csv": spread("{model}{dataset}")["aset2"], "b.csv": spread("{model}{dataset}")["bset2"]},
        ),
    ],
)
def test_one_test_set_is_an_ordinary_comparison_and_init_writes_it_down(project, config, files):
    results = project.results(config, files)
    assert {model: value(results, model=model) for model in results["models"]} == EXPECTED["set2"]
    assert project.command("check", "config.yaml") == project.command("init", "config.yaml") == 0
    assert project.results(project.out)["models"] == results["models"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_init_writes_a_config_that_gives_the_same_test_sets(project, layout):
    experiment = opened(project, *LAYOUTS[layout])
    text = starter_config(SimpleNamespace(job=experiment.job, results=evaluated(experiment, "set2")))
    assert values(opened(project, text, {})) == EXPECTED


def test_runs_come_from_the_path_in_natural_order(project):
    files = dict.fromkeys(["a/seed10.csv", "a/seed2.csv", "b/seed1.csv"], CLEAN)
    models = opened(project, 'models: "{model}/seed{run}.csv"', files).job.config.models
    assert [own.paths for own in models.values()] == [["a/seed2.csv", "a/seed10.csv"], ["b/seed1.csv"]]


def test_validation_files_follow_the_pattern(project):
    config = 'threshold: youden\nmodels: {a: {path: "a/{dataset}.csv", validation: "a/val-{dataset}.csv"}}'
    experiment = opened(project, config, spread("{model}/{dataset}.csv") | spread("{model}/val-{dataset}.csv"))
    assert [job.input_paths for job in experiment.sets.values()] == [[f"a/{s}.csv", f"a/val-{s}.csv"] for s in SETS]


def test_a_model_s_settings_reach_every_test_set(project):
    config = "models: {a: {threshold: 0.3}}\ndatasets: {x: {models: {a: x.csv}}, y: {models: {a: y.csv}}}"
    sets = opened(project, config, dict.fromkeys(["x.csv", "y.csv"], CLEAN)).sets
    assert [(job.input_paths, job.setting("a", "threshold")) for job in sets.values()] == [
        (["x.csv"], 0.3),
        (["y.csv"], 0.3),
    ]


def test_several_targets_in_one_file_are_test_sets(project):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(50, 4)), columns=["height", "mass", "height_pred", "mass_pred"])
    assert "`datasets: {NAME: {columns: {label: NAME" in project.refusal("models: [a.csv]", {"a.csv": table})
    entries = "".join(f"  {t}: {{columns: {{label: {t}, prediction: {t}_pred}}}}\n" for t in ("height", "mass"))
    found = values(opened(project, f"models: [a.csv]\ndatasets:\n{entries}", {"a.csv": table}), "mae")
    assert found == {
        t: {"a": pytest.approx(mean_absolute_error(table[t], table[f"{t}_pred"]))} for t in ("height", "mass")
    }


PATTERN = 'models: "{model}/{dataset}.csv"\n'


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("models: {model}/{dataset}.csv", "line 1: YAML reads braces as a mapping"),
        ("models: {a: a/{dataset}.csv}", "line 1: YAML reads braces as a mapping"),
        (f"{PATTERN}truth: {{dataset}}", "line 2: YAML reads braces as a mapping"),
        ('models: "{model}/{seed}.csv"', "but not {seed}"),
        ('models: "*/{dataset}.csv"', "both a/set2.csv and b/set2.csv match"),
        ('models: "a/{model}{dataset}.csv"', "{model} could be 's' or 'set'"),
        (f'{PATTERN}truth: "{{model}}/set2.csv"', "line 2: `truth` is the same for every model"),
        (f"{PATTERN}baseline: c", "line 2: there is no model 'c'"),
        (f"{PATTERN}datasets: [set3]", "line 2: no test set is called 'set3'"),
        (f"{PATTERN}datasets:\n  set3: {{positive: 1}}", "line 3: no test set is called 'set3'"),
        (f"{PATTERN}datasets:\n  set2:\n    metric: aupr", "line 4: `metric` is of the whole comparison"),
        (f"{PATTERN}datasets:\n  set2:\n    colums: {{}}", "line 4: unknown key 'colums'. Did you mean 'columns'?"),
        (f"{PATTERN}datasets:\n  set2:\n    rows: few", "line 4: `rows` is 'few'"),
        ("datasets:\n  x: {models: a/set2.csv}\n  y: {positive: 1}", "line 3: the test set 'y' has no `models`"),
        ("models: a/set2.csv\ndatasets: {x: {}, y: {}}", "the test sets 'x' and 'y' are the same"),
        ("models: a/set2.csv\ncolumns: {dataset: site}", "there is no column 'site' for the dataset"),
        ("models: all.csv\ncolumns: {model: metod}", "Did you mean 'method'?"),
        ("models: {c: all.csv}\ncolumns: {model: method}", "there is no row where method is 'c'"),
        ("models: many.csv\ncolumns: {dataset: site}", "there are 201 test sets, and the limit is 200"),
    ],
)
def test_mistakes_are_explained_and_posted(project, config, said):
    files = spread("{model}/{dataset}.csv") | {"all.csv": LONG, "many.csv": {"site": range(201), "y_true": 1}}
    assert said in project.refusal(f"{config}\nhistory: history", files, formats="md")
    assert "Gate not run" in (project.folder / "out/summary.md").read_text("utf-8")
    assert project.command("init", "config.yaml") in (0, 2)


def test_the_whole_config_shows_patterns_and_no_private_folder(project):
    config = (
        f'models: "{project.folder}/{{model}}/{{dataset}}.csv"\ndatasets: {{set2: {{truth: "{project.folder}/t.csv"}}}}'
    )
    job = opened(project, config, spread("{model}/{dataset}.csv")).job
    shown = shown_config(job.config.model_dump(mode="json", exclude_none=True), {})
    assert shown["models"]["a"]["path"] == "{model}/{dataset}.csv"
    assert shown["datasets"] == {"set2": {"truth": {"path": "t.csv"}}}


def test_no_output_replaces_a_file_that_a_pattern_matches(project):
    project.write("out/metrics.csv", CLEAN)
    assert "out/metrics.csv" in project.refusal('models: "{model}/metrics.csv"', formats="csv")


def test_an_earlier_report_is_no_model(project):
    for _ in range(2):
        assert list(project.results('models: "{model}/{run}.*"', {"a/1.csv": CLEAN}, formats="json,csv")["models"]) == [
            "a"
        ]


def by_set(column, model="a"):
    return {name: LONG[(LONG.site == name) & (LONG.method == model)][column].to_numpy() for name in SETS}


def test_python_takes_a_dict_of_test_sets_or_a_long_frame():
    models = {model: by_set("y_score", model) for model in MODELS}
    groups = {name: ids // 2 for name, ids in by_set("id").items()}
    settings = {"group": groups, "slices": {"set2": {"odd": by_set("id")["set2"] % 2}}}
    experiment = open_experiment(job_of(by_set("y_true"), models, settings), unwatched)
    assert values(experiment) == EXPECTED
    datasets = {name: start_task(experiment.files(name))[1].dataset for name in SETS}
    assert [list(each.slices) for each in datasets.values()] == [["odd"], []]
    for name, dataset in datasets.items():
        assert dataset.group_values.take(dataset.sample.groups).to_pylist() == list(groups[name])
    by_column = job_of(by_set("y_true"), models, {"slices": {"pair": groups}})
    assert [list(job.config.slices) for job in open_experiment(by_column, unwatched).sets.values()] == [["pair"]] * 2
    long = job_of(None, LONG, {"columns": {"model": "method", "dataset": "site"}})
    assert values(open_experiment(long, unwatched)) == EXPECTED


@pytest.mark.parametrize(
    ("models", "settings", "said"),
    [
        ({"a": {"set2": [0.5] * 60}}, {}, "the model 'a' lacks the test set 'set10'"),
        ({"a": [0.5] * 60}, {}, "needs a dict with an entry for each test set"),
        ({"a": by_set("y_score") | {"set3": []}}, {}, "has a test set 'set3', which the truth lacks"),
        ({"a": by_set("y_score")}, {"weight": np.ones(60)}, "`weight` needs a dict"),
    ],
)
def test_python_s_mistakes_are_explained(models, settings, said):
    with pytest.raises(InputError, match=said):
        compare(by_set("y_true"), models, **settings)
