"""What docs/architecture.md promises to someone who adds a metric or a task."""

import gc
import re
import sys
from dataclasses import replace
from types import FunctionType, ModuleType, SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from project import CLEAN, ROOT, binormal
from scipy.special import softmax

from reportgen import Report, ReportgenError, compare, pipeline
from reportgen.arguments import job_of
from reportgen.config.job import load_job
from reportgen.content import Outline
from reportgen.inputs.assemble import assemble
from reportgen.inputs.columns.labels import Classes
from reportgen.inputs.columns.numbers import numbers
from reportgen.inputs.dataset import Output
from reportgen.inputs.roles.opening import Files
from reportgen.parallel import unwatched
from reportgen.results import ModelResult, Recommendation
from reportgen.stats.chain import mean
from reportgen.stats.metric import UNBOUNDED, UNIT, Metric, catalogue
from reportgen.tasks.binary.read import with_output_roles
from reportgen.tasks.regression.metrics import REGRESSION_METRICS
from reportgen.tasks.task import TABLE_OPTIONS, Task

ROWS = 60_000


def jobs():
    rng = np.random.default_rng(0)
    y, classes, masks = rng.random(ROWS) < 0.3, rng.integers(0, 3, ROWS), rng.random((3, 200, 200)) < 0.01
    hot = np.eye(3)[classes]
    return {
        "binary": (y, lambda: rng.random(ROWS) + y),
        "multiclass": (classes, lambda: softmax(rng.normal(size=hot.shape) + hot, axis=1)),
        "multilabel": (hot, lambda: rng.random(hot.shape) + hot),
        "regression": (y + rng.random(ROWS), lambda: rng.random(ROWS) + y),
        "segmentation": (masks, lambda: rng.random(masks.shape) + masks / 2),
    }


def reachable(root):
    """Every object that another keeps alive, through closures but not through modules or classes."""
    found, waiting = {}, [root]
    while waiting:
        each = waiting.pop()
        if id(each) not in found and not isinstance(each, type | ModuleType):
            found[id(each)] = each
            waiting += each.__closure__ or () if isinstance(each, FunctionType) else gc.get_referents(each)
            waiting += [each.base] if isinstance(each, np.ndarray) else []
    return found.values()


@pytest.mark.parametrize("task", jobs())
def test_a_report_holds_no_rows_and_no_later_change_reaches_it(task):
    truth, draw = jobs()[task]
    models = {"a": draw(), "b": draw()}
    untouched = compare(truth.copy(), {name: own.copy() for name, own in models.items()}, task=task)
    report = compare(truth, models, task=task)
    held = reachable(report)
    assert max(each.size for each in held if isinstance(each, np.ndarray)) < ROWS / 3
    assert [each for each in held if isinstance(each, Task | pa.Array | pa.ChunkedArray)] == []
    for array in (truth, *models.values()):
        array[:] = array[::-1].copy() * 0
    pages = [each.to_html().replace(each.results.provenance.time, "") for each in (report, untouched)]
    assert pages[0] == pages[1]


class Latency(Task):
    """It has no truth, and one metric."""

    options = TABLE_OPTIONS

    @staticmethod
    def catalogue(config):
        return catalogue(Metric("ms", "time", "The mean.", lambda case: mean(case.sample, case.ms), "lower", UNBOUNDED))

    def __init__(self, files):
        super().__init__(files)
        sources = files.sources.map(lambda source: source.with_only("score", source.spare()), truth=False)
        outputs = {source: Output(numbers(source.table, source.roles["score"][0])) for source in sources.runs}
        self.dataset, self.compared = assemble(sources, {}, outputs), ["ms"]
        self.data, self.recommendation = self.dataset.summary(), Recommendation(metric="ms", reason="Less is better.")

    def case(self, model, run, rows):
        sample = self.dataset.sample_of(rows)
        return SimpleNamespace(ms=self.dataset.models[model][run].take(rows).scores, sample=sample, size=sample.size())

    def details(self, model, case):
        return ModelResult(), None

    def outline(self, board, summaries):
        return Outline()


def test_a_task_needs_no_truth_and_no_second_metric(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "reportgen.tasks.latency.task", sys.modules[__name__])
    slow = np.arange(100.0)
    settings = {"slices": {"half": slow < 50}, "history": "history", "gate": [{"max": 60}]}
    job = job_of(None, {"slow": slow, "quick": slow / 2}, settings)
    report = Report(pipeline.compare(replace(job, config=job.config.model_copy(update={"task": "latency"}))))
    assert (report.verdict.winner, report.gate.status) == ("quick", "pass")
    assert report.results.slices["half"]["True"].models["slow"].metrics["ms"].value == 24.5
    assert len(report.save("out", ["html", "md", "csv", "figures"])) == 9


@pytest.mark.parametrize(
    ("task", "setting"),
    [
        ("regression", "beta: 2"),
        ("regression", "imbalance: 0.1"),
        ("multiclass", "threshold: 0.3"),
        ("segmentation", "sheet: a"),
    ],
)
def test_a_task_refuses_a_key_that_it_does_not_declare(project, setting, task):
    refusal = project.refusal(f"models: [a.csv]\n{setting}\ntask: {task}", {"a.csv": CLEAN})
    assert f"line 2: `{setting.partition(':')[0]}` does not apply to a {task} task" in refusal


def test_a_metric_states_its_direction_and_range_and_is_held_to_it(monkeypatch):
    with pytest.raises(TypeError, match="'better' and 'range'"):
        Metric("d", "d", "", len)
    too_narrow = Metric("d", "d", "", lambda case: mean(case.sample, case.errors), "higher", UNIT)
    monkeypatch.setitem(REGRESSION_METRICS, "d", too_narrow)
    with pytest.raises(ReportgenError, match="d is 2, outside its range of 0 to 1"):
        compare([0.5, 1.5], {"a": [2.5, 3.5]}, task="regression")


def test_the_worked_metric_works(monkeypatch):
    (code,) = re.findall(r"(?s)```py\n(.*?)```", (ROOT / "docs/architecture.md").read_text("utf-8"))
    scope = dict(vars(sys.modules["reportgen.tasks.regression.metrics"]))
    exec(code.replace("\nMetric(", "\nmetric = Metric("), scope)
    monkeypatch.setitem(REGRESSION_METRICS, scope["metric"].key, scope["metric"])
    y, errors = np.random.default_rng(0).normal(2, 1, (2, 5000))
    value = compare(y, {"a": y + errors}).results.models["a"].metrics[scope["metric"].key]
    assert value.value == pytest.approx(errors.mean() / errors.std())
    assert value.se == pytest.approx(np.sqrt((1 + 2**2 / 2) / 5000), rel=0.05)


def test_choosing_roles_changes_nothing(project):
    y, a = binormal(1)
    job = load_job([str(project.write("a.csv", {"y_true": y, "p0": 1 - a, "p1": a, "pred": a > 0.5}))])
    (source,) = Files(job, unwatched).sources.runs
    for _ in range(2):
        chosen = with_output_roles(source, Classes(["0", "1"]), job.config)
        assert chosen.roles == {"label": (0,), "score": (2,), "other class": (1,), "prediction": (3,)}
        assert source.roles == {"label": (0,)}
    with pytest.raises(TypeError):
        chosen.roles["id"] = (1,)
