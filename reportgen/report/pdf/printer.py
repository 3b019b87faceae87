"""Handing a page to the worker, and taking back its PDF."""

import hashlib
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import TracebackType
from typing import Self

from reportgen.errors import ReportgenError
from reportgen.report.folder import PDF_IDENTIFIER
from reportgen.report.pdf import pango, worker


class Printer:
    """Prints one document."""

    def __init__(self) -> None:
        # -P keeps a user's csv.py or random.py from standing in for a library.
        command = [sys.executable, "-P", worker.__file__]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        # The worker reads only when it is ready, and nothing should wait for that.
        self._sender = ThreadPoolExecutor(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._process.kill()
        self._sender.shutdown()
        with suppress(OSError):
            self._process.__exit__(kind, error, trace)

    def begin(self, html: str, results: str, time: str) -> None:
        """Start the layout, which does not need the figures."""
        identifier = PDF_IDENTIFIER + hashlib.sha256((html + results).encode()).hexdigest()[:24]
        request = json.dumps({"html": html, "results": results, "time": time, "identifier": identifier})
        self._sender.submit(self._send, request)

    def add_figures(self, figures: dict[str, str]) -> None:
        self._answer = self._sender.submit(self._process.communicate, json.dumps(figures).encode())

    def _send(self, line: str) -> None:
        assert self._process.stdin is not None
        with suppress(OSError, ValueError):  # A worker that has died says why through its exit status.
            self._process.stdin.write(line.encode() + b"\n")
            self._process.stdin.flush()

    def finish(self) -> tuple[bytes, set[str]]:
        """The PDF, and the characters that no font has."""
        pdf, log = self._answer.result()
        said = log.decode(errors="replace").strip()
        if self._process.returncode == worker.NO_PANGO:
            raise ReportgenError(f"report.pdf needs the Pango library. To get it: {pango.install_line()}")
        if self._process.returncode:
            raise ReportgenError(
                f"report.pdf could not be made: {said.rpartition(chr(10))[2] or 'WeasyPrint was killed'}"
            )
        return pdf, {chr(int(code, 16)) for code in re.findall(r"unsupported by fonts.*\(U\+(\w+)\)", said)}
