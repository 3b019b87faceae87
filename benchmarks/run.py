"""Time reportgen beside its peers, as whole processes on freshly generated inputs, and print Markdown tables.

    python benchmarks/run.py [PART ...]

The parts are script, peers, arrays, classes, segmentation, startup, huge and wide. With none, all but huge are run.
"""

import os
import sys
import tempfile
from pathlib import Path

import inputs
import numpy as np
from timing import HERE, REPORTGEN, best_of, ours, peer_python, self_timed
from wide import wide


def row(work, own, peer="", theirs=None):
    against = f"{peer} | {theirs} | {theirs.seconds / own.seconds:,.2f}" if theirs else "| |"
    print(f"| {work} | {own} | {against} |", flush=True)


def script(folder):
    for rows, rounds in ((10_000, 7), (1_000_000, 7), (10_000_000, 3)):
        files = inputs.binary(folder, rows)
        plain = [sys.executable, HERE / "plain_script.py", *files]
        theirs, *own = best_of(rounds, plain, ours(*files), ours(*files, "--format", "html,json,csv,md"))
        row(f"3 x {rows:,} rows", own[0], "the script", theirs)
        row("The same without the PDF", own[1], "the script", theirs)
    for order, change in (("ascending", dict), ("shuffled", inputs.shuffled)):
        (file,) = inputs.binary(folder, 10_000_000, models=1, change=change)
        own, theirs = (self_timed(sys.executable, HERE / "loading.py", each, file) for each in ("reportgen", "pandas"))
        row(f"Loading and checking one such file, ids {order}", own, "`pandas.read_csv`", theirs)


def peers(folder):
    files = inputs.binary(folder, 1_000_000)
    for name, job in (("sklearn-evaluation", "sklearn_evaluation"), ("Evidently", "evidently")):
        theirs, own = best_of(4, [peer_python("reports"), HERE / "peers.py", job, *files], ours(*files))
        row("3 x 1,000,000 rows", own, name, theirs)


def arrays(folder):
    def in_memory(library, repeats):
        python = sys.executable if library == "reportgen" else peer_python("arrays")
        return self_timed(python, HERE / "in_memory.py", library, str(repeats), "y.npy", "s.npy")

    for rows, prevalence in ((10_000_000, 0.02), (10_000_000, 0.5), (100_000, 0.05)):
        columns = next(inputs.binary_columns(rows, prevalence=prevalence))
        np.save("y.npy", columns["y_true"] == 1)
        np.save("s.npy", columns["y_score"])
        if rows == 100_000:
            theirs, peer = in_memory("bootstrap", 1), "rapidstats' bootstrap of 1,000"
        else:
            theirs, peer = min((in_memory(name, 5), f"{name}, values only") for name in ("rapidstats", "scors"))
        work = f"AUROC and AUPR with intervals, {rows:,} rows, {prevalence:.0%} positive"
        row(work, in_memory("reportgen", 5), peer, theirs)


def classes(folder):
    truth, *models = inputs.classes(folder, 50_000, 1000)
    peer = [sys.executable, HERE / "peers.py", "sklearn_means", truth, *models]
    theirs, own = best_of(2, peer, ours(*models, "--truth", truth))
    row("2 x 50,000 rows x 1,000 classes", own, "scikit-learn's two means", theirs)


def of_maps(masks, maps, *options):
    return ours(maps, "--truth", masks, "--set", "task=segmentation", *options)


def segmentation(folder):
    stacks = inputs.segmentation(folder, 300, 512)
    peer = [peer_python("arrays"), HERE / "peers.py", "mvtec_reference", *stacks]
    theirs, own = best_of(2, peer, of_maps(*stacks, "--format", "json"))
    row("300 maps of 512 x 512, JSON only", own, "MVTec's reference, AU-PRO only", theirs)


def startup(folder):
    row("`--help`", *best_of(5, [REPORTGEN, "--help"]))
    row("A config error", *best_of(5, ours(inputs.config(folder, modls=[])), status=2))


def huge(folder):
    row("1,000 maps of 1024 x 1024", *best_of(1, of_maps(*inputs.segmentation(folder, 1000, 1024))))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (script, peers, arrays, classes, segmentation, startup, huge, wide)}
    print("| Work | reportgen | Peer | Its time | Times as fast |\n|---|--:|---|--:|--:|")
    for name in sys.argv[1:] or [name for name in parts if name != "huge"]:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            parts[name](Path(scratch))
