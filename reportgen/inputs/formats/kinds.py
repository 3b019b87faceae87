"""What a file is. Its first bytes say so, and its ending counts only where they do not."""

import re
import zipfile
from contextlib import suppress

from reportgen.config.stores import store_of
from reportgen.config.uris import is_remote
from reportgen.errors import InputError
from reportgen.inputs.formats.packing import DAMAGE, ZIP, start_of, unpacked
from reportgen.inputs.formats.paths import Input

_PICKLE = "a pickle"
_R = "an R data file"
_ARFF = "an ARFF file"
_OLD_EXCEL = "an old or encrypted Excel workbook"
_OTHER_SHEET = "a spreadsheet other than xlsx"
_KINDS = {
    "Parquet": (rb"PAR1\x15", ".parquet .pq"),
    "Feather": (rb"ARROW1\0\0|\xff\xff\xff\xff", ".feather .arrow .ipc"),
    "npy": (rb"\x93NUMPY", ".npy"),
    "npz": (None, ".npz"),
    "xlsx": (None, ".xlsx .xlsm"),
    # A list with more after it on its line is the first field of a row.
    "JSON": (rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*([\[{]|[-\d"][^\]]*+\]?\s*(\n|\Z)))', ".json .jsonl .ndjson"),
    _PICKLE: (rb"\x80[\x02-\x05]|\([dl]p\d\n|c(copy_reg\n|numpy\.|pandas\.)", ".pkl .pickle .joblib .pt .pth"),
    _R: (rb"RD[ABX]\d\n|X\n\0\0\0", ".rds .rda .rdata"),
    _ARFF: (rb"(?i)(\xef\xbb\xbf)?(\s|%[^\n]*+)*+@relation\s", ".arff"),
    _OLD_EXCEL: (rb"\xd0\xcf\x11\xe0", ".xls"),
    _OTHER_SHEET: (None, ".xlsb .ods .numbers"),
    "a MATLAB file": (rb"MATLAB \d\.\d MAT-file", ".mat"),
    "an HDF5 file": (rb"\x89HDF", ".h5 .hdf5"),
    "a tar archive": (rb"(?s).{257}ustar *\0", ".tar .tgz"),
}
"""Each kind's first bytes and its endings."""
_MEMBERS = {
    "xlsx": r"xl/workbook\.xml",
    "npz": r".*\.npy",
    _PICKLE: r"(.*/)?data\.pkl",
    _OTHER_SHEET: r"xl/workbook\.bin|content\.xml|Index/.*\.iwa",
}
"""Kinds that are zip archives, and a file that each holds."""
_READ = ("text", "JSON", "Parquet", "Feather", "npy", "npz", "xlsx")
_ADVICE = {
    _PICKLE: "Pickles can run code and are never loaded. Save it as CSV, Parquet or npy.",
    _R: "Save the table with write.csv.",
    _ARFF: "Save it as CSV: a header of the attributes' names, and the lines below @data.",
}
_PACKED = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zip")


def is_parquet(file: Input) -> bool:
    """Whether it can be read in pieces where it is: a folder, or a Parquet file that is not packed."""
    with file.reading():
        return store_of(file.path).is_dir(file.path) or by_start(start_of(file.path, 4096)) == "Parquet"


def identify(file: Input) -> tuple[str, Input]:
    """A file's kind, and its content unpacked. A kind that has no reader is refused by name.

    Any kind but Parquet is then on disk.
    """
    if is_remote(file.path) and is_parquet(file):
        return "Parquet", file
    kind = _by_content(file := file.on_disk())
    if kind is None:
        file = unpacked(file)
        kind = _by_content(file) or _by_ending(file)
    if kind not in _READ:
        advice = _ADVICE.get(kind, "Save it as CSV, xlsx, Parquet or npy.")
        raise InputError(f"{file.name}: this is {kind}, which is not read. {advice}")
    return kind, file


def by_start(start: bytes) -> str | None:
    return next((kind for kind, (mark, _) in _KINDS.items() if mark and re.match(mark, start)), None)


def _by_content(file: Input) -> str | None:
    start = start_of(file.path)
    if not re.match(ZIP, start):
        return by_start(start)
    with suppress(*DAMAGE, ValueError), zipfile.ZipFile(file.path) as archive:
        for kind, member in _MEMBERS.items():
            if any(re.fullmatch(member, name) for name in archive.namelist()):
                return kind
    return None


def _by_ending(file: Input) -> str:
    path = file.origin
    ending = (path.with_suffix("") if path.suffix.lower() in _PACKED else path).suffix.lower()
    return next((kind for kind, (_, endings) in _KINDS.items() if ending in endings.split()), "text")
