"""A job that cannot fit is refused before it is read, and one that can never is."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as parquet
import pytest
from project import CLEAN

from reportgen.config.job import load_job
from reportgen.errors import CLUSTER_ADVICE, INSTALL_DASK, describe
from reportgen.inputs import memory
from reportgen.inputs.formats.extent import extent_of
from reportgen.inputs.roles import opening

ROWS = 20_000
linux = pytest.mark.skipif(sys.platform != "linux", reason="the limits and the peak are Linux's")


def table(rows=ROWS, seed=0, **more):
    y = np.arange(rows) % 101 == 0
    scores = 0.9 * np.random.default_rng(seed).random(rows) + 0.1 * y
    return pa.table({"y_true": y, "y_score": scores, **more})


@pytest.fixture
def room(monkeypatch):
    """Sets what is available, in bytes for each of ROWS."""
    monkeypatch.setattr(memory, "_ALWAYS_FITS", 0)
    monkeypatch.setattr("reportgen.inputs.formats.extent._WORTH_SAMPLING", 100_000)
    return lambda size: monkeypatch.setattr(memory, "available_memory", lambda swap=False: size * ROWS)


@linux
def test_a_job_beyond_the_ulimit_is_refused_with_advice_that_is_posted_whole(project):
    import resource

    Path("a").mkdir()
    parquet.write_table(pa.table({"y_true": np.zeros(2_000_000, bool), "y_score": np.zeros(2_000_000)}), "part")
    for part in range(100):
        Path(f"a/{part}.parquet").hardlink_to("part")
    done = project.process(
        *["run", "a", "--format", "md", "-o", "out", "--set", "history=history"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (4_000_000_000,) * 2),
    )
    said, _, rest = done.stderr.partition(" of memory, and ")
    assert (done.returncode, said) == (2, "Error: these inputs need at least 6.8 GB")
    assert float(rest.split()[0]) < 4 or rest.split()[1] == "MB"
    assert CLUSTER_ADVICE in rest
    assert INSTALL_DASK in Path("out/summary.md").read_text().replace("\\", "")


@pytest.mark.parametrize("command", ["run", "check", "init"])
@pytest.mark.parametrize("columns", [[], ["--set", "columns.model=part"], ["--set", "columns.dataset=part"]])
def test_nothing_is_read_first(project, room, monkeypatch, command, columns):
    pyarrow.csv.write_csv(table(part=np.arange(ROWS) % 2), "a.csv")
    room(20)
    monkeypatch.setattr(opening, "read_table", None)
    assert (project.command(command, "a.csv", *columns), "need at least" in project.err) == (2, True)


def test_only_what_is_held_at_one_time_counts(project, room):
    unused = {f"feature{at}": np.zeros(ROWS) for at in range(50)}
    for seed, name in enumerate(["a-x", "a-y", "a-z"]):
        parquet.write_table(table(seed=seed, keep=np.arange(ROWS) < 500, **unused), f"{name}.parquet")
    room(40)
    assert len(project.results("models: {a: 'a-{dataset}.parquet'}")["datasets"]) == 3
    assert "need at least" in project.refusal("models: 'a-*.parquet'")
    assert len(project.results("models: 'a-*.parquet'\nwhere: {keep: true}")["models"]) == 3


def test_a_cluster_is_not_held_to_this_machine(project, room):
    parquet.write_table(table(), "a.parquet")
    room(0)
    job = load_job(["a.parquet"])
    job.config.__dict__["cluster"] = "local"
    memory.check_memory(job, [("a.parquet", job.config.models["a"])])


def test_running_out_gives_the_same_advice(project, monkeypatch):
    assert describe(MemoryError()).endswith(CLUSTER_ADVICE)
    monkeypatch.setattr("reportgen.inputs.formats.columnar.MAX_ROWS", 10)
    parquet.write_table(table(), "a.parquet")
    assert CLUSTER_ADVICE in project.refusal("models: [a.parquet]")


@pytest.mark.parametrize(
    ("line", "least"),
    [
        (lambda row: f"{row**3},1,0.5\n", 0.8),
        (lambda row: f'"{row}",1,0.5\r\n\r\n', 0.8),
        (lambda row: json.dumps({"id": row, "y_score": 0.5}) + "\n", 0.9),
        (lambda row: f'{row},"one\ntwo\nthree",0.5\n', 0),
        (lambda row: json.dumps({"id": row, "y_score": 0.5}, indent=1) + "\n", 0),
    ],
)
def test_the_rows_of_a_text_file_are_not_overestimated(project, line, least):
    path = project.write("a.txt", "".join(map(line, range(100_000))))
    assert least <= extent_of("a", path).rows / 100_000 <= 1


def test_a_faulty_file_is_left_to_its_reader(project, room):
    room(0)
    assert "cannot be read as Parquet" in project.refusal("models: [a.parquet]", {"a.parquet": b"PAR1\x15" * 9})
    assert project.run("models: [a.csv]", {"a.csv": CLEAN}) == 0


@linux
@pytest.mark.parametrize(
    ("own", "limits"),
    [
        ("0::/\n", {"memory.max": "300000000"}),
        ("0::/jobs/7\n", {"jobs/memory.max": "300000000", "jobs/7/memory.max": "max"}),
        ("5:cpu:/a\n4:memory:/docker/7\n0::/\n", {"memory/memory.limit_in_bytes": "300000000"}),
    ],
)
def test_a_containers_limit_counts(project, monkeypatch, own, limits):
    monkeypatch.setattr(memory, "_OWN_CGROUPS", project.write("own", own))
    monkeypatch.setattr(memory, "_CGROUPS", Path("groups"))
    unlimited = memory.available_memory()
    for name, limit in limits.items():
        project.write(f"groups/{name}", f"{limit}\n")
    assert memory.available_memory() < 300_000_000 < unlimited


PEAK = """
import re, sys
from pathlib import Path
from reportgen import parallel, run

parallel._MOST_THREADS = 1  # As on the largest jobs.
for config in sys.argv[1:]:
    run(config, formats="json")
    print(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
"""


@linux
@pytest.mark.parametrize(
    ("output", "settings"),
    [
        (lambda scores: {"y_score": scores}, ""),
        (lambda scores: {"y_score": scores.round(1)}, ""),
        (lambda scores: {"y_score": scores.astype("f4")}, ""),
        (lambda scores: {"y_pred": scores > 0.89}, ""),
        (lambda scores: {"y_pred": (scores > 0.89).astype("f4")}, ""),
        (lambda scores: {"score": scores > 0.5}, "task: scores"),
        (lambda scores: {"y_score": scores, "keep": np.arange(len(scores)) < len(scores) / 100}, "where: {keep: 1}"),
    ],
    ids=["scores", "ties", "single precision", "labels", "float labels", "right or wrong", "where"],
)
def test_the_estimate_is_under_the_real_peak_and_of_its_order(project, room, output, settings):
    for size, rows in {"small": ROWS, "large": 2_000_000}.items():
        for seed in range(3):
            y, scores = (each.to_numpy() for each in table(rows, seed).columns)
            parquet.write_table(pa.table({"y_true": y, **output(scores)}), f"{size}{seed}.parquet")
        project.write(f"{size}.yaml", f"models: {size}*.parquet\n{settings}")
    before, after = map(int, subprocess.check_output([sys.executable, "-c", PEAK, "small.yaml", "large.yaml"]).split())
    job = load_job(["large.yaml"])
    estimate = memory.least_memory(job, [(model.path, model) for model in job.config.models.values()])
    assert 0.2 < estimate / (1024 * (after - before)) < 1
