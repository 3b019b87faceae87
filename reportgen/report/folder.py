"""The output folder: whole files replace whole files, and files that are not ours are never touched."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from reportgen.config.uris import only_local
from reportgen.errors import InputError, ReportgenError
from reportgen.signatures import FIGURE_KINDS, FILE_NAMES, is_signed
from reportgen.storage import locked, replace_together
from reportgen.wording import printable


class AmongInputs(InputError):
    """The output folder is no place to write anything, even an error."""


def _is_ours(folder: Path, name: str) -> bool:
    path = folder / name
    linked = path.is_symlink() or (path.parent != folder and path.parent.is_symlink())
    return not linked and path.is_file() and is_signed(path, name)


def _refuse_a_uri(folder: Path) -> None:
    if re.match(r"\w\w+:/", folder.as_posix()):  # A Path has lost one of the two slashes.
        raise InputError(only_local("the output folder"))


def check_folder(folder: Path, names: Iterable[str], inputs: Iterable[Path]) -> None:
    """Refuse to write over an input or a stranger's file."""
    _refuse_a_uri(folder)
    real_inputs = {Path(os.path.realpath(path)) for path in inputs}
    try:
        if os.path.lexists(folder) and not folder.is_dir():
            raise InputError(f"{printable(str(folder))}: this is a file, not a folder. Choose another output with -o.")
        for name in names:
            path = folder / name
            real = Path(os.path.realpath(path))
            if real_inputs & {real, *real.parents}:
                fault = "an input of this run" if real in real_inputs else "inside an input folder"
                raise AmongInputs(
                    f"{printable(str(path))}: this output would be {fault}. Choose another folder with -o."
                )
            if os.path.lexists(path) and not _is_ours(folder, name):
                raise InputError(
                    f"{printable(str(path))}: this file was not written by reportgen, so it is not replaced. "
                    "Move it, or choose another folder with -o."
                )
    except OSError as error:
        raise _cannot_write(folder, error) from None


def write_folder(folder: Path, files: Mapping[str, bytes], inputs: list[Path]) -> list[Path]:
    """Replace the outputs, and remove those of an earlier run that this one did not make. Gives the latter."""
    real_inputs = {os.path.realpath(path) for path in inputs}
    try:
        with locked(folder):
            check_folder(folder, files, inputs)
            figures = [f"figures/{path.name}" for kind in FIGURE_KINDS for path in folder.glob(f"figures/*.{kind}")]
            stale = [
                folder / name
                for name in [*FILE_NAMES.values(), *figures]
                if name not in files and _is_ours(folder, name)
            ]
            stale = [path for path in stale if os.path.realpath(path) not in real_inputs]
            replace_together(folder, files, stale)
    except OSError as error:
        raise _cannot_write(folder, error) from None
    return stale


def replace_own(folder: Path, files: Mapping[str, bytes]) -> None:
    """Replace some outputs and leave the rest. With no room for the new ones, the old ones go all the same."""
    if not files:
        return
    _refuse_a_uri(folder)
    with locked(folder):
        ours = {
            name: content
            for name, content in files.items()
            if _is_ours(folder, name) or not os.path.lexists(folder / name)
        }
        try:
            replace_together(folder, ours)
        except OSError:
            for name in ours:
                (folder / name).unlink(missing_ok=True)


def _cannot_write(folder: Path, error: OSError) -> ReportgenError:
    return ReportgenError(
        f"{printable(str(folder))}: the outputs cannot be written ({error.strerror}). Make room, or choose "
        "another folder."
    )
