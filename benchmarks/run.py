"""Time reportgen beside its peers, as whole processes on freshly generated inputs, and print Markdown tables.

    python benchmarks/run.py [PART ...]

The parts are script, peers, arrays, classes, segmentation, startup, wide and huge. With none, all but huge are run.
"""

import compileall
import os
import subprocess
import sys
import tempfile
import time
import venv
from dataclasses import dataclass
from pathlib import Path

import inputs
import numpy as np

import reportgen

HERE = Path(__file__).resolve().parent
REPORTGEN = [str(Path(sys.executable).with_name("reportgen"))]
SCRIPT = [sys.executable, HERE / "plain_script.py"]
NO_TELEMETRY = {"DO_NOT_TRACK": "1", "PLOOMBER_STATS_ENABLED": "false", "PLOOMBER_VERSION_CHECK_DISABLED": "1"}
PEERS = {
    "reports": [["evidently>=0.7,<0.8", "pandas<3", "sklearn-evaluation", "six", "mistune<2"]],
    "arrays": [["rapidstats", "scors", "pyarrow", "scipy"], ["--no-deps", "pyaupro"]],
}
# A child's peak memory starts from its parent's, so a small process in between does the measuring.
MEASURE = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), status >> 8 or status)
"""


@dataclass
class Timing:
    seconds: float
    gigabytes: float = 0

    def __str__(self):
        return f"{self.seconds:.3g} s" + f", {self.gigabytes:.1f} GB" * (self.gigabytes > 0.5)


def peer_python(name):
    """Peers that need other versions of our libraries get an environment of their own. pip compiles their bytecode."""
    python = HERE / ".peers" / name / "bin" / "python"
    if not python.exists():
        venv.create(python.parent.parent, with_pip=True)
        for packages in PEERS[name]:
            subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
    return python


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | NO_TELEMETRY, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return done


def timed(*command, repeats=3, status=0):
    """The best of a few runs."""
    timings = []
    for _ in range(repeats):
        done = output_of(sys.executable, "-c", MEASURE, *command)
        seconds, peak, exited = map(float, done.stdout.split())
        if exited != status:
            sys.exit(f"{command} exited {exited}: {done.stderr}")
        timings.append(Timing(seconds, peak / 1e9))
    return min(timings, key=lambda timing: timing.seconds)


def ours(*arguments, **options):
    return timed(*REPORTGEN, "run", *arguments, **options)


def row(work, own, peer, theirs):
    print(f"| {work} | {own} | {peer} | {theirs} | {theirs.seconds / own.seconds:,.2f} |", flush=True)


def script(folder):
    for rows in (10_000, 1_000_000, 10_000_000):
        files, repeats = inputs.binary(folder, rows), 5 if rows < 10**7 else 2
        theirs = timed(*SCRIPT, *files, repeats=repeats)
        row(f"3 x {rows:,} rows", ours(*files, repeats=repeats), "the script", theirs)
        if rows == 10_000:
            row("The same without the PDF", ours(*files, "--format", "html,json,csv,md"), "the script", theirs)
    own, theirs = (
        Timing(float(output_of(sys.executable, HERE / "loading.py", library, files[0]).stdout))
        for library in ("reportgen", "pandas")
    )
    row("Loading and checking one of those files", own, "`pandas.read_csv`", theirs)


def peers(folder):
    files = inputs.binary(folder, 1_000_000)
    own = ours(*files, repeats=5)
    for name, job in (("sklearn-evaluation", "sklearn_evaluation"), ("Evidently", "evidently")):
        row("3 x 1,000,000 rows", own, name, timed(peer_python("reports"), HERE / "peers.py", job, *files, repeats=1))


def arrays(folder):
    def in_memory(library, repeats):
        python = sys.executable if library == "reportgen" else peer_python("arrays")
        return Timing(float(output_of(python, HERE / "in_memory.py", library, str(repeats), "y.npy", "s.npy").stdout))

    for rows, prevalence in ((10_000_000, 0.02), (10_000_000, 0.5), (100_000, 0.05)):
        columns = next(inputs.binary_columns(rows, prevalence=prevalence))
        np.save("y.npy", columns["y_true"] == 1)
        np.save("s.npy", columns["y_score"])
        rivals = (
            {"bootstrap": in_memory("bootstrap", 1)}
            if rows == 100_000
            else {name: in_memory(name, 3) for name in ("rapidstats", "scors")}
        )
        fastest = min(rivals, key=lambda name: rivals[name].seconds)
        peer = "rapidstats' bootstrap of 1,000" if fastest == "bootstrap" else f"{fastest}, values only"
        row(
            f"AUROC and AUPR with intervals, {rows:,} rows, {prevalence:.0%} positive",
            in_memory("reportgen", 5),
            peer,
            rivals[fastest],
        )


def classes(folder):
    truth, *models = inputs.classes(folder, 50_000, 1000)
    theirs = timed(sys.executable, HERE / "peers.py", "sklearn_means", truth, *models, repeats=1)
    row(
        "2 x 50,000 rows x 1,000 classes",
        ours(*models, "--truth", truth, repeats=2),
        "scikit-learn's two means",
        theirs,
    )


def segmentation(folder):
    masks, maps = inputs.segmentation(folder, 300, 512)
    own = ours(maps, "--truth", masks, "--set", "task=segmentation", "--format", "json")
    theirs = timed(peer_python("arrays"), HERE / "peers.py", "mvtec_reference", masks, maps, repeats=1)
    row("300 maps of 512 x 512, JSON only", own, "MVTec's reference, AU-PRO only", theirs)


def startup(folder):
    print(f"| `--help` | {timed(*REPORTGEN, '--help', repeats=5)} | | | |")
    print(f"| A config error | {ours(inputs.config(folder, modls=[]), repeats=5, status=2)} | | | |")


def wide(folder):
    def binary(change=lambda columns: columns, suffix=".csv", models=3, **keys):
        return lambda rows: inputs.config(folder, models=inputs.binary(folder, rows, models, suffix, change), **keys)

    def arrays_of(make, **keys):
        def config(size):
            truth, *models = make(size)
            return inputs.config(folder, truth=truth, models=models, **keys)

        return config

    extras = inputs.with_extras
    jobs = {
        "Binary": (100_000, binary()),
        "Shuffled text ids": (100_000, binary(inputs.shuffled_text_ids)),
        "Heavy ties": (100_000, binary(lambda columns: columns | {"y_score": columns["y_score"].round(2)})),
        "Seven more columns, unused": (100_000, binary(extras)),
        "Weights": (100_000, binary(extras, columns={"weight": "w"})),
        "Groups": (100_000, binary(extras, columns={"group": "g"})),
        "12 folds": (100_000, binary(extras, columns={"fold": "d"})),
        "Five slice columns": (100_000, binary(extras, slices=list("abcde"))),
        "A history and a gate": (100_000, binary(history="history", gate=[{"max_drop": 1}])),
        "50 models": (10_000, binary(models=50)),
        "Parquet": (100_000, binary(suffix=".parquet")),
        "JSON Lines": (100_000, binary(suffix=".jsonl")),
        "xlsx": (10_000, binary(suffix=".xlsx")),
        "Figures as well": (100_000, binary(formats=["html", "pdf", "figures"])),
        "Regression": (100_000, lambda rows: inputs.config(folder, models=inputs.regression(folder, rows))),
        "10 classes": (100_000, arrays_of(lambda rows: inputs.classes(folder, rows, 10))),
        "20 labels": (50_000, arrays_of(lambda rows: inputs.classes(folder, rows, 20, True), task="multilabel")),
        "Maps of 256 x 256": (
            200,
            arrays_of(lambda images: inputs.segmentation(folder, images, 256), task="segmentation"),
        ),
    }
    print(
        "\n| Work | Usual size | Command | Python API | Ten times that: command | Python API "
        "|\n|---|--:|--:|--:|--:|--:|"
    )
    for name, (usual, make) in jobs.items():
        cells = []
        for size in (usual, 10 * usual):
            config = make(size)
            cells.append(ours(config, repeats=1))
            start = time.perf_counter()
            reportgen.run(config, formats=["json"])
            cells.append(Timing(time.perf_counter() - start))
        print(f"| {name} | {usual:,} | {' | '.join(map(str, cells))} |", flush=True)


def huge(folder):
    smaller = ours(*inputs.binary(folder, 10_000_000, suffix=".parquet"), repeats=2)
    larger = ours(*inputs.binary(folder, 100_000_000, suffix=".parquet"), repeats=1)
    print(f"| 3 x 100,000,000 rows from Parquet | {larger} | our own 10,000,000 | {smaller} | |")
    masks, maps = inputs.segmentation(folder, 1000, 1024)
    print(
        f"| 1,000 maps of 1024 x 1024 | {ours(maps, '--truth', masks, '--set', 'task=segmentation', repeats=1)} | | | |"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (script, peers, arrays, classes, segmentation, startup, wide, huge)}
    compileall.compile_dir(Path(reportgen.__file__).parent, quiet=1)
    print("| Work | reportgen | Peer | Its time | Times as fast |\n|---|--:|---|--:|--:|")
    for name in sys.argv[1:] or list(parts)[:-1]:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            parts[name](Path(scratch))
