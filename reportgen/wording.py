"""Numbers, names and lists as they appear in sentences."""

import datetime
import math
import re
import unicodedata
from collections.abc import Sequence

_ISOLATE, _END_ISOLATE = "\u2068", "\u2069"
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_DIRECTION_OVERRIDES = {"LRO", "RLO", "LRE", "RLE", "PDF"}


def printable(text: str) -> str:
    """Users' text with nothing in it that could drive a terminal or break a line or an XML file."""
    if text.isprintable():
        return text
    return "".join(_printable(character) for character in text)


def _printable(character: str) -> str:
    if character.isspace():
        return character if character == "\u00a0" else " "
    if "\udc80" <= character <= "\udcff":  # A byte of a file name that is not UTF-8.
        return f"\\x{ord(character) - 0xDC00:x}"
    unsafe = unicodedata.category(character) in ("Cc", "Cs") or character in "\ufffe\uffff"
    return "\ufffd" if unsafe or unicodedata.bidirectional(character) in _DIRECTION_OVERRIDES else character


def named(name: str) -> str:
    """A user's name for use in a sentence. Right-to-left names are isolated so that they reorder nothing."""
    right_to_left = any(unicodedata.bidirectional(character) in ("R", "AL") for character in name)
    return f"{_ISOLATE}{printable(name)}{_END_ISOLATE}" if right_to_left else printable(name)


def quoted(value: object) -> str:
    text = str(value)
    return f"'{named(text if len(text) <= 80 else text[:77] + '...')}'"


def listing(items: Sequence[str], last: str = "and", most: int = 6) -> str:
    """
    >>> listing(["a", "b", "c"]), listing(["a", "b", "c", "d"], most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    shown = list(items) if len(items) <= most + 1 else [*items[:most], f"{len(items) - most:,} more"]
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def names(items: Sequence[str], most: int = 3) -> str:
    return listing([named(item) for item in items], most=most)


def count(amount: float, noun: str, plural: str | None = None) -> str:
    return f"{tallied(amount)} {noun if amount == 1 else plural or noun + 's'}"


def tallied(amount: float) -> str:
    """A count, which weights can make fractional."""
    return f"{amount:,.0f}" if amount == round(amount) or amount >= 100 else f"{amount:.3g}"


def number(value: float, decimals: int = 3, *, signed: bool = False) -> str:
    """
    >>> number(-0.0344), number(1234.5, 1, signed=True), number(-1e-9)
    ('−0.034', '+1,234.5', '0.000')
    """
    form = ".3g" if abs(value) >= 1e12 or decimals > 8 else f",.{decimals}f"
    return format(value, f"{'+' if signed and value else 'z'}{form}").replace("-", "−")


def score(value: float, digits: int = 6) -> str:
    """A threshold, in as many digits as a reader can use."""
    return f"{value:z.{digits}g}".replace("-", "−")


def exact(value: float) -> str:
    """
    >>> exact(10000012.0), exact(-0.1), exact(1 - 2**-23)
    ('10000012', '−0.1', '0.9999998807907104')
    """
    return score(value, next(digits for digits in range(6, 18) if float(f"{value:.{digits}g}") == value))


def rounded(value: float) -> str:
    """
    >>> rounded(77.006), rounded(1234567.8), rounded(-0.012345)
    ('77', '1,234,568', '−0.0123')
    """
    return number(value, 0) if abs(value) >= 100 else f"{value:z.3g}".replace("-", "−")


def amount(value: float) -> str:
    """A fact about a model, such as its size. Years and seeds get no thousands separator.

    >>> amount(2024), amount(1234567), amount(0.00123456789), amount(-12.345)
    ('2024', '1,234,567', '0.00123', '−12.345')
    """
    if abs(value) >= 10_000:
        return number(value, 0)
    typed = float(f"{value:.5g}") == value
    return score(value, 5 if typed or abs(value) >= 999 else 3)


def percent(share: float) -> str:
    """
    >>> percent(0.0303), percent(0.00004), percent(0.5)
    ('3.0%', '0.004%', '50%')
    """
    if 0 < share < 0.001:
        return f"{100 * share:.2g}%"
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.1 else f"{share:.0%}"


def chance(share: float) -> str:
    """A probability as a percentage, with two significant digits of its distance from the nearer end.

    >>> chance(0.31), chance(0.0052), chance(0.9995), chance(0), chance(1e-12)
    ('31%', '0.52%', '99.95%', '0%', '0%')
    """
    distance = 100 * min(share, 1 - share)
    decimals = min(max(1 - math.floor(math.log10(distance)), 0), 6) if distance > 0 else 0
    digits = f"{100 * share:z.{decimals}f}"
    return f"{digits.rstrip('0').rstrip('.') if decimals else digits}%"


def level(confidence: float) -> str:
    return f"{100 * confidence:.6g}%"


def p_value(p: float | None, risk: float = 0.05) -> str:
    """It is never rounded onto or across the level that it is judged at.

    >>> p_value(0.0004), p_value(0.0312), p_value(0.04996), p_value(0.46)
    ('< 0.001', '0.031', '0.04996', '0.46')
    """
    if p is None or p < min(0.001, risk):
        return "—" if p is None else f"< {min(0.001, risk):.6f}".rstrip("0")
    forms = (f"{p:.{decimals}f}" for decimals in range(3 if p < 0.1 else 2, 17))
    return next(form for form in forms if (float(form) < round(risk, 12)) == (p < round(risk, 12)))


def when(condition: object, text: str) -> str:
    """Words that belong in a sentence only sometimes."""
    return text if condition else ""


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def tick(places: Sequence[float]) -> list[str]:
    """Short labels for evenly spaced ticks.

    >>> tick([0, 0.25, 0.5]), tick([-20000, 0, 20000])
    (['0.00', '0.25', '0.50'], ['−20k', '0', '20k'])
    """
    largest = max(map(abs, places), default=0)
    unit, suffix = next(
        (each for each in ((1e9, "bn"), (1e6, "M"), (1e3, "k")) if 1e12 > largest >= 5 * each[0]), (1, "")
    )
    shown = [place if abs(place) > 1e-12 * largest else 0 for place in places]
    labels = [f"{place / unit:.7g}" for place in shown]
    if "e" not in "".join(labels) and not suffix:
        decimals = max((len(label.partition(".")[2]) for label in labels), default=0)
        labels = [f"{place:.{decimals}f}" for place in shown]
    return [f"{label}{suffix if place else ''}".replace("-", "−") for label, place in zip(labels, shown, strict=True)]


def power_of_ten(exponent: int) -> str:
    """
    >>> [power_of_ten(exponent) for exponent in (0, -3, -4)]
    ['1', '0.001', '10⁻⁴']
    """
    return f"{10.0**exponent:g}" if abs(exponent) < 4 else "10" + str(exponent).translate(_SUPERSCRIPTS)


def day(moment: str, *, year: bool = True) -> str:
    """
    >>> day("2027-01-04T02:30:00Z"), day("2027-01-04", year=False)
    ('4 January 2027', '4 January')
    """
    date = datetime.date.fromisoformat(moment[:10])
    return f"{date.day} {date:%B}{when(year, f' {date.year}')}"


def days(moments: Sequence[str]) -> str:
    """
    >>> days(["2027-01-04", "2026-12-30"]), days(["2027-01-04", "2027-01-04"])
    ('from 30 December 2026 to 4 January 2027', 'on 4 January 2027')
    """
    first, last = min(moments)[:10], max(moments)[:10]
    start = str(int(first[8:])) if first[:7] == last[:7] else day(first, year=first[:4] != last[:4])
    return f"on {day(last)}" if first == last else f"from {start} to {day(last)}"


def naturally(text: str) -> str:
    """A key that sorts seed2 before seed10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text)
