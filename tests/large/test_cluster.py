"""A real scheduler with two worker processes on loopback, and what a local cluster opens."""

import json
import os
import subprocess
import sys
import time

import pytest
from distributed import Client
from partitioned import MODELS, apart, clicks, save, shuffled, weighted

from reportgen import pipeline
from reportgen.config.job import load_job
from reportgen.large.cluster import connected
from reportgen.parallel import unwatched

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
WATCHED = """
import sys
from reportgen.cli import main
def watch(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto"):
        assert arguments[1][0] == "127.0.0.1", arguments
        print(event, file=sys.stderr)
sys.addaudithook(watch)
main()
"""


@pytest.fixture
def scheduler(tmp_path_factory):
    """Its address and its workers."""
    folder, started = tmp_path_factory.mktemp("dask"), []

    def start(kind, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", *options, *LOOPBACK]
        environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
        started.append(subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0", "--scheduler-file", "at.json")
        for _ in range(2):
            start("worker", "--scheduler-file", "at.json", "--nthreads", "1", "--no-nanny")
        while not (folder / "at.json").exists() or not (folder / "at.json").read_text().endswith("}"):
            assert started[0].poll() is None
            time.sleep(0.1)
        address = json.loads((folder / "at.json").read_text())["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait()


@pytest.mark.parametrize(("change", "when"), [(lambda own: own, "Measuring, pass 4"), (shuffled, "Checking the rows")])
def test_a_killed_worker_changes_no_number(project, scheduler, monkeypatch, change, when):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    address, workers = scheduler
    config = apart(project, weighted(clicks(20_000)).eval("site = id % 2"), change)
    config += f"columns: {{weight: w}}\nslices: [site]\ncluster: {address}"
    job = load_job([str(project.write("config.yaml", config))])

    def kill(doing, done, steps):
        if (doing, done) == (when, 1):
            workers[0].kill()

    calm = pipeline.dry_run(job, lambda *_: None).results.model_dump_json()
    assert pipeline.dry_run(job, kill).results.model_dump_json() == calm
    assert workers[0].poll() is not None
    assert address.rpartition("/")[2] not in calm


def test_a_local_cluster_keeps_to_loopback(project):
    project.write("config.yaml", apart(project, clicks(), shuffled) + "cluster: local")
    command = [sys.executable, "-c", WATCHED, "run", "config.yaml", "--format", "json", "-q"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert set(done.stderr.split()) == {"socket.bind"}


def test_every_pass_shows_its_progress(project):
    save(project.folder / "t", clicks())
    shown = []
    job = load_job([str(project.write("config.yaml", MODELS + "cluster: local"))])
    pipeline.dry_run(job, lambda *step: shown.append(step))
    for doing in ("Checking the rows", "Measuring, pass 3"):
        assert [step[1:] for step in shown if step[0] == doing] == [(done, 5) for done in range(6)]


def test_an_address_with_no_scheduler(project, monkeypatch):
    monkeypatch.setattr("reportgen.large.cluster._WAIT", 0.5)
    save(project.folder / "t", clicks())
    assert "no Dask scheduler answers" in project.refusal(MODELS + "cluster: tcp://127.0.0.1:1")


@pytest.mark.parametrize("backwards", [False, True])
def test_results_keep_the_partitions_order_whichever_end_the_work_starts_at(project, backwards):
    with connected(load_job(["a.csv"], ["cluster=local"]), unwatched) as cluster:
        found = cluster.total("", lambda item: ([item], {item: time.monotonic()}), range(50), backwards=backwards)
    assert found[0] == list(found[1]) == list(range(50))
    assert (found[1][49] < found[1][0]) == backwards
