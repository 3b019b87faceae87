"""Setting up the command's own process. The Python API does none of this, since its process is the user's."""

import atexit
import codecs
import gc
import io
import logging
import os
import signal
import sys
from typing import Any

_LOOKALIKES = {"−": "-", "–": "-", "’": "'", "“": '"', "”": '"', "·": "|", "↑": "^", "↓": "v", "²": "2", "\u00a0": " "}


class _Pipe(io.FileIO):
    """A reader that stops early, as `head` does, must not change the exit status."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


class _WithoutPandas:
    """pyarrow imports pandas if it can, and the command has no use for it. That is a fifth of a JSON-only run."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def _lookalikes(error: Any) -> tuple[str, int]:
    return "".join(_LOOKALIKES.get(character, "?") for character in error.object[error.start : error.end]), error.end


def _tolerant(stream: Any) -> Any:
    if stream is None or not stream.isatty():
        pipe = _Pipe(os.devnull, "w") if stream is None else _Pipe(stream.fileno(), "w", closefd=False)
        stream = io.TextIOWrapper(io.BufferedWriter(pipe), stream and stream.encoding, line_buffering=True)
    stream.reconfigure(errors="lookalikes")
    return stream


def prepare() -> None:
    codecs.register_error("lookalikes", _lookalikes)
    sys.stdout, sys.stderr = _tolerant(sys.stdout), _tolerant(sys.stderr)
    # Jupyter exports a backend that may not be installed here, and files are drawn without any.
    os.environ.pop("MPLBACKEND", None)
    # With no home to keep its font list in, matplotlib complains on every run and then works all the same.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    # NumPy and SciPy would each start threads that spin while they wait, for linear algebra that is hardly used.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many long-lived objects. Searching them for cycles, then and at exit, is a tenth of a short run.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # Leaving in good order removes temporary copies of the inputs, and lets a nightly run say that it was stopped.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    sys.meta_path.insert(0, _WithoutPandas())


def prepare_for_dask() -> None:
    # Its timers may expire unheard while it shuts down, which does no harm.
    logging.getLogger("asyncio").setLevel(logging.CRITICAL)
    # It needs pandas to join tables.
    sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, _WithoutPandas)]
