"""The values of the keys with which an author finishes a report."""

import math
import re
from pathlib import Path
from typing import Any

from reportgen.wording import quoted

MAX_CONCLUSION = 20_000
MAX_FACTS = 50
_LONGEST_FACT = 300
_DECIMAL = re.compile(r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72.27}
_NARROWEST, _WIDEST = 2, 20

Fact = int | float | str


def names_a_file(conclusion: str) -> bool:
    """
    >>> [names_a_file(text) for text in ("notes/Why.MD", "Ship it.", "Ship it.\\nSee why.md")]
    [True, False, False]
    """
    return "\n" not in conclusion.strip() and conclusion.strip().lower().endswith((".md", ".markdown"))


def read_conclusion(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CONCLUSION + 1)
    except OSError as error:
        raise ValueError(
            f"cannot be read ({error.strerror}). Check the path or, if this is the text, end it with a full stop."
        ) from None
    except ValueError:
        raise ValueError("is not UTF-8 text. Save it as that.") from None
    if len(text) > MAX_CONCLUSION:
        raise ValueError(f"holds over {MAX_CONCLUSION:,} characters, which is the limit. Shorten it.")
    return text


def is_blank(value: Any) -> bool:
    return value is None or str(value).strip() in ("", "nan", "NaN", "NA", "N/A", "<NA>", "NaT", "null")


def fact(value: Any) -> Fact:
    """A number wherever it reads as one, since YAML gives only text.

    >>> [fact(each) for each in ("4", "1e-3", 6.0, "007", True, ["64", "32"])]
    [4, 0.001, 6, '007', 'True', '[64, 32]']
    """
    if isinstance(value, dict):
        raise ValueError("a fact is one number or some text. Give each of these a name of its own, one level up.")
    text = f"[{', '.join(map(str, value))}]" if isinstance(value, list) else str(value).strip()
    if len(text) > _LONGEST_FACT:
        raise ValueError(f"{quoted(text)} is longer than the limit of {_LONGEST_FACT} characters. Shorten it.")
    if not (_DECIMAL.fullmatch(text) and math.isfinite(number := float(text))):
        return text.encode(errors="replace").decode()
    if text.lstrip("+-").isdigit():
        return int(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def inches(width: str) -> float:
    """A point is TeX's, so that what `\\the\\columnwidth` prints can be pasted.

    >>> inches("3.3in"), inches("127 mm"), inches("144.54pt")
    (3.3, 5.0, 2.0)
    """
    if not (parts := re.fullmatch(rf"(\d+(?:\.\d+)?)\s*({'|'.join(_PER_INCH)})", width.strip().lower())):
        raise ValueError(f"{quoted(width)} is not a width in in, cm, mm or pt, such as 3.3in or 85mm.")
    if not _NARROWEST <= (found := float(parts[1]) / _PER_INCH[parts[2]]) <= _WIDEST:
        raise ValueError(f"{quoted(width)} is not between {_NARROWEST}in and {_WIDEST}in. Choose a width that is.")
    return found
