"""Paths as outputs show them. The folders above an input often hold a user's name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import takewhile
from pathlib import PureWindowsPath
from typing import Any

from reportgen.config.authoring import names_a_file
from reportgen.config.patterns import PLACEHOLDER
from reportgen.config.uris import is_uri, split_options


def _leads_outside(path: str) -> bool:
    """Read as on Windows, which takes slashes of both kinds."""
    parsed = PureWindowsPath(path)
    return bool(parsed.anchor) or path.startswith("~") or ".." in parsed.parts or is_uri(path)


def _parsed(path: str) -> PureWindowsPath:
    return PureWindowsPath(split_options(path)[0])


def shown_paths(paths: Iterable[str]) -> dict[str, str]:
    """One that leads outside the config's folder keeps only as many of its last parts as tell it from the others.

    >>> list(shown_paths(["/home/ann/t.csv", "/home/ann/a/p.csv", "../b/p.csv", "data/c.csv"]).values())
    ['t.csv', 'a/p.csv', 'b/p.csv', 'data/c.csv']
    """
    given = list(dict.fromkeys(paths))
    namesakes: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
    for path in filter(_leads_outside, given):
        namesakes[_parsed(path).name][path] = _parsed(path).parts
    shown = {path: path for path in given if not _leads_outside(path)}
    for alike in namesakes.values():
        levels = zip(*(parts[:-1] for parts in alike.values()), strict=False)
        above = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
        endings = Counter(parts[-depth:] for parts in alike.values() for depth in range(1, len(parts) - above + 1))
        for path, parts in alike.items():
            depth = next(
                (depth for depth in range(1, len(parts) - above) if endings[parts[-depth:]] == 1), len(parts) - above
            )
            shown[path] = PureWindowsPath(*parts[-depth:]).as_posix()
            if shown[path] in given and not _leads_outside(shown[path]):
                shown[path] = f"…/{shown[path]}"
    return {path: shown[path] for path in given}


def shown_config(config: dict[str, Any], inputs: Mapping[str, str]) -> dict[str, Any]:
    """A config's plain data with its paths as shown. `inputs` gives those of the input files."""

    def path(given: str) -> str:
        return inputs.get(given) or _shown_pattern(given)

    def file(settings: dict[str, Any]) -> dict[str, Any]:
        changes: dict[str, Any] = {"path": path(settings["path"])} if "path" in settings else {}
        changes |= {"runs": list(map(path, settings["runs"]))} if settings.get("runs") else {}
        return settings | changes | ({"validation": file(own)} if (own := settings.get("validation")) else {})

    changes: dict[str, Any] = {
        key: shown_paths([config[key]])[config[key]] for key in ("history", "templates") if key in config
    }
    if names_a_file(config.get("conclusion", "")):
        changes["conclusion"] = path(config["conclusion"].strip())
    changes |= {"about": file(config["about"])} if isinstance(config.get("about", {}).get("path"), str) else {}
    changes |= {"truth": file(config["truth"])} if "truth" in config else {}
    changes |= {"models": {name: file(own) for name, own in config["models"].items()}} if "models" in config else {}
    if isinstance(sets := config.get("datasets"), dict):
        changes["datasets"] = {name: shown_config(own, inputs) for name, own in sets.items()}
    return config | changes


def _shown_pattern(pattern: str) -> str:
    """
    >>> [_shown_pattern(each) for each in ("/home/ann/{model}/test/{dataset}.csv", "../all.csv", "runs/{model}.csv")]
    ['{model}/test/{dataset}.csv', 'all.csv', 'runs/{model}.csv']
    """
    if not _leads_outside(pattern):
        return pattern
    parts = _parsed(pattern).parts
    return "/".join(parts[next((at for at, part in enumerate(parts) if PLACEHOLDER.search(part)), -1) :])


def without_folders(text: str, paths: Iterable[str]) -> str:
    """
    >>> without_folders("/home/ann lee/a.csv, line 2: 1/2 is no number.", ["/home/ann lee/a.csv"])
    'a.csv, line 2: 1/2 is no number.'
    """
    outside = [split_options(path) for path in paths if _leads_outside(path)]
    folders = {path[: at + 1] for path, _ in outside for at, mark in enumerate(path) if mark in "/\\"}
    for folder in sorted((folders | {options for _, options in outside}) - {"/", "\\"}, key=len, reverse=True):
        text = text.replace(folder, "")
    return text
