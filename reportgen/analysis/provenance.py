"""When a run was made, with what, and from which files."""

import os
import platform
from collections.abc import Mapping
from datetime import UTC, datetime

import numpy as np
import pyarrow
import scipy

from reportgen import __version__
from reportgen.config.job import Job
from reportgen.errors import InputError
from reportgen.inputs.dataset import Dataset
from reportgen.results import Provenance
from reportgen.wording import printable, quoted


def provenance(job: Job, dataset: Dataset, digests: Mapping[str, str]) -> Provenance:
    """`digests` are by each path as configured. Arrays given to the Python API have none."""
    shown = {printable(path): digest for path, digest in digests.items()}
    return Provenance(
        time=_now().strftime("%Y-%m-%dT%H:%M:%SZ"),
        versions=_versions(),
        config=job.config.model_dump(mode="json", exclude_none=True, exclude={"output", "formats"}),
        inputs=[file.model_copy(update={"sha256": shown.get(file.path, "")}) for file in dataset.inputs],
        matching=dataset.matching,
    )


def _now() -> datetime:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        return datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise InputError(
            f"SOURCE_DATE_EPOCH is {quoted(epoch)}. Set it to whole seconds since 1970, or unset it."
        ) from None


def _versions() -> dict[str, str]:
    libraries = {module.__name__: module.__version__ for module in (np, scipy, pyarrow)}
    return {"reportgen": __version__, "python": platform.python_version(), **libraries}
