"""Paths that hold {model}, {dataset} or {run}, and the files that they stand for."""

import glob
import itertools
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from reportgen.config.stores import globbed, reaching, store_of
from reportgen.config.uris import check_uri, is_uri, located, split_options
from reportgen.signatures import FILE_NAMES, is_signed
from reportgen.wording import naturally, printable, quoted

PLACEHOLDER = re.compile(r"\{(model|dataset|run)\}")
_MOST_FILES = 100_000
_TOKEN = re.compile(rf"{PLACEHOLDER.pattern}|\*\*/|.", re.DOTALL)
_WILD = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}


@dataclass(frozen=True)
class Match:
    path: str
    fields: Mapping[str, str]
    """What stood for each placeholder that was not known."""


def locate(base: Path, configured: str) -> Path:
    """Where a configured path leads. A config written on Windows may use backslashes."""
    check_uri(configured)
    if is_uri(configured):
        return located(configured)
    path = base / os.path.expanduser(configured)  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    return path if os.path.lexists(path) else base / configured.replace("\\", "/")


def placeholders(path: str, base: Path) -> set[str]:
    """A file that has braces in its name has none."""
    found = set(PLACEHOLDER.findall(path))
    return set() if found and os.path.lexists(locate(base, path)) else found


def matches(pattern: str, base: Path, excluded: Collection[str] = (), **known: str) -> list[Match]:
    """In natural order, less the real paths in `excluded` and what they hold. Raises ValueError, worded for the user.

    Beside the placeholders, * and ? match as they do in a glob.
    """
    if not placeholders(pattern, base):
        return [Match(pattern, {})]
    bare, options = split_options(pattern)
    tokens = list(_TOKEN.finditer(os.path.expanduser(bare.replace("\\", "/"))))  # noqa: PTH111
    text = "".join(
        glob.escape(known[each[1]]) if each[1] in known else "*" if each[1] else each[0].replace("[", "[[]")
        for each in tokens
    )
    with reaching(printable(pattern)):
        paths = list(itertools.islice(globbed(text + options, base, recursive="**/" in pattern), _MOST_FILES + 1))
        if len(paths) > _MOST_FILES:
            raise ValueError(f"{quoted(pattern)} matches over {_MOST_FILES:,} files, which is the limit. Narrow it.")
        if PLACEHOLDER.fullmatch(tokens[-1][0]):  # Beside folders there may be a licence or a readme.
            paths = [path for path in paths if store_of(at := locate(base, path)).is_dir(at)] or paths
    longest, shortest = (_expression(tokens, known, repeat) for repeat in ("+", "+?"))
    found = []
    for path in sorted((path.replace(os.sep, "/") for path in paths if "~$" not in path), key=naturally):
        real = Path(os.path.realpath(locate(base, path)))
        one, other = (each.fullmatch(path.removesuffix(options)) for each in (longest, shortest))
        if not (one and other) or any(str(each) in excluded for each in (real, *real.parents)) or _is_report(real):
            continue
        for name, value in one.groupdict().items():
            if value != other[name]:
                raise ValueError(
                    f"in {printable(path)}, {{{name}}} could be {quoted(other[name])} or {quoted(value)}. Write more "
                    "of the name in the pattern, or give each model a path of its own."
                )
        found.append(Match(path, one.groupdict()))
    return found


def _is_report(path: Path) -> bool:
    """An earlier run may have left its outputs where a pattern finds them."""
    return path.name in FILE_NAMES.values() and path.is_file() and is_signed(path, path.name)


def _expression(tokens: list[re.Match[str]], known: Mapping[str, str], repeat: str) -> re.Pattern[str]:
    parts, seen = [], set()
    for text, name in ((token[0], token[1]) for token in tokens):
        if name in known or not name:
            parts.append(re.escape(known[name]) if name else _WILD.get(text) or re.escape(text))
        else:
            parts.append(f"(?P={name})" if name in seen else f"(?P<{name}>[^/]{repeat})")
            seen.add(name)
    return re.compile(re.sub("/(?!])", "/+", "".join(parts)).replace("/+/+", "/+"), re.DOTALL)


def no_match(pattern: str) -> str:
    other = re.search(r"\{\w*\}", PLACEHOLDER.sub("", pattern))
    hint = f"A path may hold {{model}}, {{dataset}} and {{run}}, but not {other[0]}." if other else ""
    usual = "Check the path." if is_uri(pattern) else "Paths are relative to the config."
    return f"no file matches {quoted(pattern)}. {hint or usual}"
