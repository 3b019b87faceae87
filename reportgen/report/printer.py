"""The PDF, made in a process of its own so that WeasyPrint loads while the metrics are computed."""

import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Container
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from reportgen.errors import ReportgenError
from reportgen.report import pdf_worker
from reportgen.signatures import PDF_IDENTIFIER

_PANGO_COMMANDS = (
    "apt-get install -y libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-dejavu-core",
    "dnf install -y pango dejavu-sans-fonts",
    "apk add pango harfbuzz-subset font-dejavu",
    "pacman -S --needed --noconfirm pango ttf-dejavu",
    "zypper install -y libpango-1_0-0 dejavu-fonts",
)
_NO_COMPILER = {"PATH": os.devnull} if sys.platform == "linux" else {}
"""WeasyPrint tries other systems' names for its libraries first, and ctypes would run the compiler to look for each."""


class Figures(NamedTuple):
    names: list[str]
    pdf: bytes
    """A page for each."""


class Printer:
    """Prints one document. A worker that has died says why in `finish`."""

    def __init__(self) -> None:
        # The worker finds libraries where we do, but a user's csv.py or random.py must not stand in for one.
        users = {Path.cwd(), Path(sys.argv[0]).resolve().parent}
        paths = sorted(map(str, sys.path), key=lambda entry: Path(entry).resolve() in users)
        self._log = TemporaryFile()  # noqa: SIM115 (closed by `close`)
        self._process = subprocess.Popen(
            [sys.executable, "-P", pdf_worker.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)} | _NO_COMPILER,
        )
        # The worker reads only when it is ready, and nothing should wait for that.
        self._sender = ThreadPoolExecutor(1)

    def close(self) -> None:
        self._process.kill()
        self._sender.shutdown()
        self._log.close()
        with suppress(OSError):
            self._process.__exit__(None, None, None)

    def begin(self, html: str, results: str, time: str) -> None:
        """Start the layout. It does not need the figures, so they can be drawn meanwhile."""
        identifier = PDF_IDENTIFIER + hashlib.sha256((html + results).encode()).hexdigest()[:24]
        request = {"html": html, "results": results, "time": time, "identifier": identifier}
        assert self._process.stdin is not None
        self._sender.submit(self._process.stdin.write, json.dumps(request).encode() + b"\n")
        self._sender.submit(self._process.stdin.flush)

    def finish(self, figures: Figures) -> tuple[bytes, set[str]]:
        """The PDF, and the characters that no font has."""
        assert self._process.stdout is not None
        answer, status = self._process.stdout.read(), self._process.wait()
        self._log.seek(0)
        said = self._log.read().decode(errors="replace").strip()
        if status == pdf_worker.NO_PANGO:
            raise ReportgenError(f"report.pdf needs the Pango library. To get it: {install_line()}")
        if status:
            reason = said.rpartition("\n")[2] or "WeasyPrint was killed"
            raise ReportgenError(f"report.pdf could not be made: {reason}")
        return _with_figures(answer, figures), {
            chr(int(code, 16)) for code in re.findall(r"unsupported by fonts.*\(U\+(\w+)\)", said)
        }


def _with_figures(answer: bytes, figures: Figures) -> bytes:
    """WeasyPrint could draw them from SVG, but only after the layout, which adds a sixth to a short run."""
    import pikepdf

    places, _, pdf = answer.partition(b"\n")
    if not figures.names:
        return pdf
    finished = io.BytesIO()
    with pikepdf.open(io.BytesIO(pdf)) as report, pikepdf.open(io.BytesIO(figures.pdf)) as drawn:
        for number, (name, at, corners) in enumerate(json.loads(places)):
            # Not `add_overlay`, whose random names would make two runs' bytes differ.
            page, form = report.pages[at], report.copy_foreign(drawn.pages[figures.names.index(name)].as_form_xobject())
            label = page.add_resource(form, pikepdf.Name.XObject, pikepdf.Name(f"/Figure{number}"))
            page.contents_add(b"q\n", prepend=True)
            page.contents_add(b"Q\n" + page.calc_form_xobject_placement(form, label, pikepdf.Rectangle(*corners)))
        report.save(finished, deterministic_id=True)
    return finished.getvalue()


def printer_for(formats: Container[str], started: Printer | None = None) -> AbstractContextManager[Printer | None]:
    if started and "pdf" not in formats:
        started.close()
    return closing(started or Printer()) if "pdf" in formats else nullcontext()


def install_command() -> list[str] | None:
    commands = ["brew install pango"] if sys.platform == "darwin" else _PANGO_COMMANDS
    return next((words for words in map(str.split, commands) if shutil.which(words[0])), None)


def install_line() -> str:
    """How to install Pango, the one system library that the PDF needs."""
    command = install_command()
    on_linux = " ".join(["sudo", *command]) if command else "install `pango` with your system's package manager"
    on_windows = "install MSYS2, then in its shell: pacman -S mingw-w64-x86_64-pango"
    return {"darwin": "brew install pango", "win32": on_windows}.get(sys.platform, on_linux)
