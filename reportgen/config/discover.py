"""Models given as paths or globs, named by the part of each path that differs."""

import glob
import itertools
import os
import re
from collections import Counter
from pathlib import Path, PurePath

from reportgen.config.patterns import locate, matches, no_match, placeholders
from reportgen.config.privacy import shown_paths
from reportgen.config.schema import MAX_MODELS
from reportgen.config.stores import globbed, reaching
from reportgen.config.uris import split_options
from reportgen.wording import naturally, printable, quoted

_ENDINGS = re.compile(r"(\.[a-z][a-z0-9]{0,6})?(\.(gz|gzip|bz2|xz|zst|zip))?$", re.IGNORECASE)


def discover(patterns: list[str], base: Path, excluded: set[str], **known: str) -> tuple[dict[str, str], set[str]]:
    """Name to path or pattern, and the names that were made up. Raises ValueError, worded for the user.

    `excluded` are real paths, and `known` what some placeholders stand for.
    """
    found: dict[str, str] = {}
    named: list[tuple[str, str]] = []
    for pattern in patterns:
        if "model" in (fields := placeholders(pattern, base)):
            if not (own := {match.fields["model"] for match in matches(pattern, base, excluded, **known)}):
                raise ValueError(no_match(pattern))
            named += [(name, pattern) for name in sorted(own, key=naturally)]
        else:
            for path in [pattern] if fields else _matches(pattern, base):
                if (real := os.path.realpath(locate(base, path))) not in excluded:
                    found.setdefault(real, path)
        if len(found) + len(named) > MAX_MODELS:
            raise ValueError(f"there are over {MAX_MODELS} files, the most that one report compares. List fewer.")
    if not (found or named):
        raise ValueError("there is no prediction file besides the truth. Add one.")
    shown = shown_paths(found.values())
    bare = [_without_placeholders(each) if placeholders(path, base) else each for path, each in shown.items()]
    made_up = list(map(printable, _distinct_names(bare))) if bare else []
    named += zip(made_up, found.values(), strict=True)
    for name in (name for name, times in Counter(name for name, _ in named).items() if times > 1):
        raise ValueError(f"two paths are of a model {quoted(name)}. Name each model, as in `models: {{a: PATH}}`.")
    return dict(named), set(made_up)


def _without_placeholders(pattern: str) -> str:
    """
    >>> [_without_placeholders(each) for each in ("svm/{dataset}/seed{run}.csv", "svm_{dataset}.csv", "{dataset}.csv")]
    ['svm', 'svm', 'model']
    """
    bare = re.sub(r"[a-z]*[_=-]?\{run\}|\{dataset\}", "", _ENDINGS.sub("", pattern, count=1))
    return "/".join(filter(None, (part.strip("_-. ") for part in bare.split("/")))) or "model"


def _matches(pattern: str, base: Path) -> list[str]:
    if not glob.has_magic(split_options(pattern)[0]) or os.path.lexists(locate(base, pattern)):
        return [pattern]
    with reaching(printable(pattern)):
        matches = globbed(os.path.expanduser(pattern), base, recursive=True)  # noqa: PTH111
    # Excel keeps a lock file, ~$name.xlsx, beside an open workbook.
    if paths := sorted(itertools.islice((path for path in matches if "~$" not in path), MAX_MODELS + 3)):
        return paths
    raise ValueError(no_match(pattern))


def _distinct_names(paths: list[str]) -> list[str]:
    """
    >>> _distinct_names(["runs/a/preds.csv", "runs/b/preds.csv"]), _distinct_names(["a.csv", "a.csv.gz"])
    (['a', 'b'], ['a.csv', 'a.csv.gz'])
    """
    for candidates in ([_ENDINGS.sub("", path, count=1) or path for path in paths], paths):
        parts = [list(PurePath(path).parts) or [path] for path in candidates]
        for end in (0, -1):
            while all(len(each) > 1 and each[end] == parts[0][end] for each in parts):
                parts = [each[1:] if end == 0 else each[:-1] for each in parts]
        names = ["/".join(each) for each in parts]
        if len(set(names)) == len(names):
            return names
    return paths
