"""Whether tonight's files are tonight's."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime

from reportgen.config.job import Job
from reportgen.config.schema import duration
from reportgen.config.stores import reaching, store_of
from reportgen.nightly.entries import Entry
from reportgen.nightly.rulings import Ruling
from reportgen.wording import day, printable


def _written(job: Job, configured: str) -> float:
    path = job.locate(configured)
    with reaching(printable(configured)):
        return store_of(path).written(path)


def last_written(job: Job) -> float | None:
    return max((_written(job, path) for path in job.input_paths), default=None)


def within_age(job: Job, model: str, max_age: str) -> Ruling:
    written = min(_written(job, path) for path in job.paths_of(model))
    moment = datetime.fromtimestamp(written, UTC)
    said = f"its predictions were written on {day(moment.isoformat())} at {moment:%H:%M} UTC"
    if time.time() - written > duration(max_age).total_seconds():
        return Ruling("fail", f"{said}, longer ago than the {max_age} allowed")
    return Ruling("pass", f"{said}, within the {max_age} allowed")


def staleness(earlier: Sequence[Entry], tonight: Entry) -> str | None:
    """A sentence, if a run on an earlier day read the very same files. Back-filling makes its runs on one day."""
    if tonight.inputs is None or tonight.written is None:
        return None
    for entry in (entry for entry in earlier if entry.inputs == tonight.inputs):
        before = entry.time[:10] < tonight.time[:10] and min(entry.time, entry.moment)[:10] < tonight.moment[:10]
        # Format 1 has only the time of the run.
        if before and tonight.written <= (entry.written or datetime.fromisoformat(entry.time).timestamp() + 1):
            return (
                f"The inputs are the very files that run {entry.number} read on {day(entry.time)}, and none has "
                "been written since. Check the job that writes them."
            )
    return None
