"""The command and the API among other programs, other users and other settings."""

import os
import select
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from PIL import Image
from project import CLEAN, COMMAND, FRAME, binormal

from reportgen import compare
from reportgen.errors import CLUSTER_ADVICE
from reportgen.report.printer import Figures, printer_for
from reportgen.storage import locked

posix = pytest.mark.skipif(sys.platform != "linux", reason="It needs Linux's users, pipes or file names.")


def environment(**changes):
    return {key: value for key, value in (os.environ | changes).items() if value is not None}


@posix
@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["--help"], 0),
        (["schema"], 0),
        (["run", "a.csv", "--format", "json"], 0),
        (["run", "a.csv", "--format", "json", "--set", "gate=[{min: 0.99}]"], 1),
        (["run", "absent.csv"], 2),
    ],
)
def test_a_reader_that_has_gone_leaves_the_exit_status_alone(project, arguments, status):
    project.write("a.csv", CLEAN)
    reading, writing = os.pipe()
    os.close(reading)
    assert subprocess.run([*COMMAND, *arguments], stdout=writing, stderr=writing, check=False).returncode == status
    os.close(writing)


def test_a_crash_shows_its_traceback_and_is_no_failed_gate(project, monkeypatch):
    monkeypatch.setattr("reportgen.pipeline.run", lambda *arguments, **options: 1 / 0)
    assert project.run(files={"a.csv": CLEAN}) == 3
    assert "Traceback" in project.err


@posix
def test_jupyters_backend_and_no_home_leave_a_quiet_run_quiet(project):
    project.write("a.csv", CLEAN)
    unset = dict.fromkeys(["MPLCONFIGDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"])
    strange = environment(MPLBACKEND="inline-but-not-installed", HOME="/dev/null/home", **unset)
    done = project.process("run", "a.csv", "-q", env=strange)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_narrow_terminal_keeps_the_minus_sign(project, encoding):
    y, *scores = binormal(2, 0.5)
    files = [project.write(f"{name}.csv", {"y_true": y, "score": own}) for name, own in zip("ab", scores, strict=True)]
    shown = project.process(
        "run", *files, "--format=json", env=environment(PYTHONIOENCODING=encoding), encoding=encoding
    )
    assert " -0.2" in shown.stdout
    assert "?" not in shown.stdout


def test_a_pdf_is_made_when_the_libraries_come_through_sys_path(project):
    bare = Path(sys.base_prefix, "bin", f"python{sys.version_info.major}.{sys.version_info.minor}")
    project.write("random.py", "raise SystemExit('a file of the user stood in for a library')")
    script = f"""
import site
for folder in {[entry for entry in sys.path if entry.endswith("site-packages")]}:
    site.addsitedir(folder)
import reportgen
reportgen.compare([0, 1, 1], {{"a": [0.2, 0.7, 0.6]}}).save("out", "pdf")
"""
    subprocess.run([bare if bare.exists() else sys.executable, "-I", "-c", script], check=True)
    assert Path("out/report.pdf").read_bytes().startswith(b"%PDF")


def test_threads_make_the_same_page_and_leave_matplotlib_as_it_was():
    y, a, b = binormal(1, 2)
    report, before = compare(y, {"a": a, "b": b}), dict.copy(matplotlib.rcParams)
    with ThreadPoolExecutor(4) as pool:
        pages = set(pool.map(lambda _: report.to_html(), range(4)))
    assert pages == {report.to_html()}
    assert dict.copy(matplotlib.rcParams) == before


@posix
@pytest.mark.parametrize("ending", ["csv", "parquet", "feather", "xlsx"])
def test_a_file_name_need_not_be_utf_8(project, ending):
    getattr(FRAME, {"xlsx": "to_excel"}.get(ending, f"to_{ending}"))(f"plain.{ending}")
    names = [os.fsdecode(f"{name}.{ending}".encode("latin-1")) for name in ("café", "cafè")]
    for name in names:
        project.write(name, Path(f"plain.{ending}").read_bytes())
    config = project.write(os.fsdecode(b"\xe9t\xe9.yaml"), f"models: caf*.{ending}\nhistory: history")
    assert project.command("run", config.name, "--format", "html,json,csv,md") == 0, project.err
    assert r"caf\xe9" in project.out
    assert project.command("init", *names) == 0, project.err
    assert list(project.results(project.out)["models"]) == [r"caf\xe9", r"caf\xe8"]


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="Only root can act as two users.")
def test_a_second_user_adds_to_a_shared_history():
    y, a = binormal(1)
    with tempfile.TemporaryDirectory() as warm, tempfile.TemporaryDirectory() as shared:
        for _ in range(2):  # The other users may not be able to read the libraries, so they are loaded first.
            compare(y, {"a": a}, history=warm)
        os.chown(shared, 0, os.getegid())
        Path(shared).chmod(0o775)
        for run, user in enumerate((60001, 60002), 1):
            os.seteuid(user)
            try:
                assert compare(y, {"a": a}, history=shared).results.history.run == run
            finally:
                os.seteuid(0)


def test_a_run_says_when_it_waits_for_another(project):
    project.write("a.csv", CLEAN)
    with locked(Path("history")):
        arguments = [*COMMAND, "run", "a.csv", "-q", "--format=json", "--set", "history=history"]
        waiting = subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True)
        assert waiting.stderr.readline() == "Waiting for another run to finish with history.\n"
    assert (waiting.communicate()[1], waiting.returncode) == ("", 0)


@pytest.mark.parametrize(
    ("reader", "failure", "config"),
    [
        ("pyarrow.parquet.read_metadata", pa.ArrowMemoryError("malloc of size 64 failed"), "models: [a.parquet]"),
        (
            "pyarrow.parquet.read_metadata",
            OSError("ZSTD decompression failed: not enough memory"),
            "models: [a.parquet]",
        ),
        ("numpy.lib.format.read_array", OSError(12, "Cannot allocate memory"), "models: [a.npy]"),
        ("PIL.Image.open", MemoryError(), "{task: segmentation, truth: images, models: {a: images}}"),
    ],
)
def test_no_file_is_blamed_for_running_out_of_memory(project, monkeypatch, reader, failure, config):
    def fail(*arguments, **options):
        raise failure

    FRAME.to_parquet("a.parquet")
    Path("images").mkdir()
    Image.new("L", (4, 4)).save("images/a.png")
    monkeypatch.setattr(reader, fail)
    assert project.run(config, {"a.npy": np.zeros(3)}) == 3
    assert project.err == f"Error: there is not enough memory for these inputs. {CLUSTER_ADVICE}\n"


def test_the_command_reads_nanoseconds_without_pandas(project):
    times = pd.to_datetime(["2026-01-01 00:00:00.000000001"] * 3 + ["2026-01-02 00:00:00.000000000"] * 2)
    FRAME.assign(day=times).to_parquet("a.parquet")
    done = project.process("run", "a.parquet", "--set", "slices.day=each", "--format", "json", "-o", "out")
    assert done.returncode == 0, done.stderr
    assert b'"2026-01-01 00:00:00.000000001"' in project.snapshot("out")["results.json"]
    assert b'"2026-01-02 00:00:00"' in project.snapshot("out")["results.json"]


@posix
def test_a_pause_does_not_cut_the_pdf_short(monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    with printer_for(["pdf"]) as printer:
        more_than_a_pipe_holds = np.random.default_rng(0).bytes(1 << 20).hex()
        printer.begin("<p>a</p>", more_than_a_pipe_holds, "2026-01-01T00:00:00+00:00")
        worker = printer._process
        select.select([worker.stdout], [], [], 120)
        worker.send_signal(signal.SIGSTOP)
        os.waitpid(worker.pid, os.WUNTRACED)
        worker.send_signal(signal.SIGCONT)
        pdf, _ = printer.finish(Figures([], b""))
    assert pdf.rstrip().endswith(b"%%EOF")
