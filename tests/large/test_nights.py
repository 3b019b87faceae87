"""The history and the gate on a cluster."""

import numpy as np
import pytest
from partitioned import MODELS, assert_alike, clicks, save
from project import codes

GATE = """slices: [site]
gate:
  - {max_drop: 0.03}
  - {max_drop: 0.03, slice: site}
  - {model: b, against: a, max_drop: 0.2, slice: site, metric: auroc}
  - {min: 0.6, metric: auroc}
"""


def night(project, frame, where, status=0):
    save(project.folder / "t", frame.assign(site=frame.id % 2))
    cluster = "cluster: local" if where == "large" else ""
    results = project.results(f"{MODELS}{GATE}history: {where}\n{cluster}", status=status)
    del results["provenance"]["config"]["history"]
    return results


@pytest.fixture(autouse=True)
def _one_moment(project, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")


def test_new_rows_at_another_balance_are_judged_as_in_memory(project):
    damaged = clicks(20_000, 0.1, seed=2).assign(a=lambda own: own.a.where(own.id % 2 == 0, 0.5))
    for at, (frame, status) in enumerate([(clicks(20_000), 0), (clicks(20_000, 0.05, seed=1), 0), (damaged, 1)]):
        frame = frame.assign(id=frame.id + 20_000 * at)
        large, small = (night(project, frame, where, status) for where in ("large", "small"))
        assert large["history"]["adjusted"] == (at > 0)
        assert_alike(large, small)


def test_the_same_rows_are_paired_in_any_order(project):
    first = clicks(20_000)
    second = first.assign(a=first.a * np.random.default_rng(0).uniform(0.99, 1, 20_000)).sample(frac=1, random_state=0)
    changes = {}
    for where in ("large", "small"):
        night(project, first, where)
        changes[where] = night(project, second, where)["history"]["models"]["a"]["last"]
    large, small = changes.values()
    assert large["paired"]
    assert large["high"] - large["low"] == pytest.approx(small["high"] - small["low"], rel=0.1)


def test_a_history_goes_on_when_it_moves_to_a_cluster(project):
    save(project.folder / "t", clicks())
    config = f"{MODELS}history: h\ngate: [{{max_drop: 0.2}}]\n"
    project.results(config)
    results = project.results(config + "cluster: local")
    assert results["history"]["run"] == 2
    assert "was made on a cluster" in results["notes"][codes(results).index("test_set_changed")]["text"]


def test_the_gate_keeps_its_metric_when_the_other_class_becomes_rare(project):
    for at, prevalence in enumerate([0.97, 0.1]):
        frame = clicks(6000, prevalence, seed=at).eval(f"id = id + 6000 * {at}")
        save(project.folder / "t", frame)
        config = MODELS + "gate: [{max_drop: 0.2}]\nhistory: "
        large, small = project.results(config + "large\ncluster: local"), project.results(config + "small")
    assert large["history"]["metric"] == "aupr_negative"
    assert [check["text"] for check in large["gate"]["checks"]] == [check["text"] for check in small["gate"]["checks"]]
