"""Replay the nightly example: eleven quiet nights, and a twelfth on which the gate must fail."""

import os
import sys
import time
from pathlib import Path

from reportgen.cli import execute

NIGHTS = 12

for record in Path("output/nightly-history").glob("run-*"):
    record.unlink()
for night in range(1, NIGHTS + 1):
    os.environ["SOURCE_DATE_EPOCH"] = str(int(time.time()) - (NIGHTS - night) * 86400)
    arguments = ["run", "configs/nightly.yaml", "--set", f"models.forest.columns.score=night_{night}"]
    status = execute(arguments if night == NIGHTS else [*arguments, "--quiet", "--format", "json"])
    if status != (night == NIGHTS):
        sys.exit(f"Night {night} exited {status}.")
