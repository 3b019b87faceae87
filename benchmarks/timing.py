"""Timing whole processes, and their peak memory."""

import compileall
import os
import subprocess
import sys
import venv
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPORTGEN = str(Path(sys.executable).with_name("reportgen"))
NO_TELEMETRY = {"DO_NOT_TRACK": "1", "PLOOMBER_STATS_ENABLED": "false", "PLOOMBER_VERSION_CHECK_DISABLED": "1"}
PEERS = {
    "spark": [["pyspark", "numpy"]],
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


@dataclass(order=True)
class Timing:
    seconds: float
    gigabytes: float = 0

    def __str__(self):
        return f"{self.seconds:{'.3g' if self.seconds < 100 else ',.0f'}} s" + f", {self.gigabytes:.1f} GB" * (
            self.gigabytes > 0.5
        )


def peer_python(name):
    """Peers that need other versions of our libraries get an environment of their own. pip compiles their bytecode."""
    python = HERE / ".peers" / name / "bin" / "python"
    if not python.exists():
        venv.create(python.parent.parent, with_pip=True)
        for packages in PEERS[name]:
            subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
    return python


def _completed(command):
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | NO_TELEMETRY, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return done


def self_timed(*command):
    """A script that prints its own time, in seconds."""
    return Timing(float(_completed(command).stdout))


def timed(command, status=0):
    done = _completed([sys.executable, "-c", MEASURE, *command])
    seconds, peak, exited = map(float, done.stdout.split())
    if exited != status:
        sys.exit(f"{command} exited {exited}: {done.stderr}")
    return Timing(seconds, peak / 1e9)


def best_of(rounds, *commands, status=0):
    """Each command's best time. They take turns, so that a slow spell of the machine falls on all alike."""
    compileall.compile_dir(HERE.parent / "reportgen", quiet=1)  # As pip does for the peers.
    os.sync()  # Or the inputs would still be on their way to the disk.
    timings = [[timed(command, status) for command in commands] for _ in range(rounds)]
    return [min(own) for own in zip(*timings, strict=True)]


def ours(*arguments):
    return [REPORTGEN, "run", *arguments]
