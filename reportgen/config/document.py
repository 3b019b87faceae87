"""YAML as a tree of text, with the place that each key came from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from reportgen.config.patterns import PLACEHOLDER
from reportgen.config.uris import CREDENTIALS, without_credentials
from reportgen.errors import InputError
from reportgen.wording import printable, quoted

MAX_BYTES = 1_000_000
MAX_NODES = 100_000

_BRACES = 'YAML reads braces as a mapping. Put the path in quotes, as in "{model}/{dataset}.csv".'

Keys = tuple[str | int, ...]


@dataclass
class Document:
    name: str
    tree: dict[str, Any] = field(default_factory=dict)
    places: dict[Keys, str] = field(default_factory=dict)
    unnamed: frozenset[str] = frozenset()
    """The models that were named after their paths."""

    def within(self, dataset: str) -> "Document":
        """With a test set's own keys laid over the top-level ones."""
        above = ("datasets", dataset)
        own = next(own for name, own in self.tree["datasets"].items() if str(name) == dataset)
        places = {keys[2:]: place for keys, place in self.places.items() if keys[:2] == above and keys[2:]}
        # A model that the test set leaves out is its fault, and not that of the top level.
        kept = {keys: place for keys, place in self.places.items() if keys[:1] != ("models",) or "models" not in own}
        return Document(self.places.get(above, self.name), _over(self.tree, own, ()), kept | places, self.unnamed)

    def error(self, keys: Keys, message: str) -> InputError:
        """An error at a key, or else at the nearest key above it that was written."""
        written = (keys[:depth] for depth in range(len(keys), 0, -1) if keys[:depth] in self.places)
        place = self.places.get(next(written, ()), self.name)
        return InputError(f"{place}: {message}" if place else message)

    def refuse_credentials(self) -> None:
        """Under any key, and before anything that might quote a value."""
        for keys, text in _texts(self.tree, ()):
            if without_credentials(text) != text:
                raise self.error(keys, CREDENTIALS)

    def put(self, keys: tuple[str, ...], value: Any, place: str) -> None:
        branch = self.tree
        for depth, name in enumerate(keys[:-1]):
            child = branch.get(name, {})
            # A file given by its path alone can still take settings.
            branch[name] = child = {"path": child} if isinstance(child, str) else child
            if not isinstance(child, dict):
                raise InputError(f"{place}: `{'.'.join(keys[: depth + 1])}` is a list. Set it as a whole.")
            branch = child
        branch[keys[-1]] = value
        self.places = {known: at for known, at in self.places.items() if known[: len(keys)] != keys} | {keys: place}

    def override(self, assignment: str) -> None:
        """Apply KEY=VALUE. The key may be dotted, and the value is text unless it is a YAML list or mapping."""
        if without_credentials(assignment) != assignment:
            raise InputError(f"--set {printable(without_credentials(assignment))}: {CREDENTIALS}")
        dotted, equals, text = assignment.partition("=")
        place = f"--set {printable(assignment)}"
        if not equals or not dotted.strip():
            raise InputError(f"{place}: write KEY=VALUE, such as --set threshold=0.3.")
        keys = tuple(dotted.strip().split("."))
        if keys[0] == "models" and isinstance(models := self.tree.get("models"), dict):
            ends = [end for end in range(len(keys), 1, -1) if ".".join(keys[1:end]) in models]
            keys = ("models", ".".join(keys[1 : ends[0]]), *keys[ends[0] :]) if ends else keys
        structured = text.lstrip().startswith(("[", "{")) and keys[0] not in ("title", "description", "conclusion")
        structured = structured and not PLACEHOLDER.match(text.lstrip())
        self.put(keys, _Parser(place).parse(text) if structured else text.strip(), place)


def _texts(value: Any, keys: Keys) -> Iterator[tuple[Keys, str]]:
    if isinstance(value, str):
        yield keys, value
    elif isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(key, (*keys, key))
            yield from _texts(each, (*keys, key))


def _over(top: Any, own: Any, keys: tuple[str, ...]) -> Any:
    """Settings are merged key by key, and any other value is replaced whole."""
    is_file = keys[-1:] in (("truth",), ("validation",)) or keys[:-1] == ("models",)
    if is_file:
        top, own = ({"path": each} if isinstance(each, str) else each for each in (top, own))
    merges = is_file or keys in ((), ("models",)) or keys[-1] in ("columns", "where")
    if not (merges and isinstance(top, dict) and isinstance(own, dict)):
        return own
    if is_file and own.keys() & {"path", "runs"}:
        top = {key: each for key, each in top.items() if key not in ("path", "runs")}
    return top | {key: _over(top.get(key), each, (*keys, key)) for key, each in own.items()}


def read_document(path: Path) -> Document:
    name = printable(str(path))
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{name}: cannot read the config ({error.strerror}). Check the path.") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{name}: a config may hold at most {MAX_BYTES:,} bytes. Is this the right file?")
    parser = _Parser(name)
    tree = parser.parse(content)
    if not isinstance(tree, dict):
        raise InputError(f"{name}: a config is a set of keys, of which `models` is required: models: {{a: a.csv}}")
    return Document(name, tree, parser.places)


class _Parser:
    """Composes nodes rather than loading values, so that `no`, `null` and `01` stay text and lines are known."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.places: dict[Keys, str] = {}
        self.nodes = 0

    def parse(self, content: str | bytes) -> Any:
        try:
            root = yaml.compose(content, Loader=yaml.BaseLoader)
            return None if root is None else self._value(root, ())
        except yaml.MarkedYAMLError as error:
            line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
            text = content if isinstance(content, str) else content.decode(errors="replace")
            faulty = text.splitlines()[error.problem_mark.line :][:1] if error.problem_mark else []
            if PLACEHOLDER.search(re.sub(r"'[^']*'|\"[^\"]*\"", "", "".join(faulty))):
                raise InputError(f"{self.name}{line}: {_BRACES}") from None
            raise InputError(
                f"{self.name}{line}: this is not valid YAML ({error.problem}). "
                "Use plain spaces, not tabs or no-break ones, and put text that holds : # * or \\ in single quotes."
            ) from None
        except (yaml.YAMLError, ValueError, OverflowError):
            raise InputError(f"{self.name}: this is not plain text. Save the config as UTF-8.") from None
        except RecursionError:
            raise InputError(f"{self.name}: the config nests without end. Check its brackets and aliases.") from None

    def _at(self, node: yaml.Node) -> str:
        return f"{self.name}, line {node.start_mark.line + 1}"

    def _value(self, node: yaml.Node, keys: Keys) -> Any:
        self.nodes += 1
        if self.nodes > MAX_NODES:
            raise InputError(f"{self.name}: the config expands to over {MAX_NODES:,} values. Use fewer aliases.")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, keys)
        if isinstance(node, yaml.SequenceNode):
            self.places |= {(*keys, place): self._at(item) for place, item in enumerate(node.value)}
            return [self._value(item, (*keys, place)) for place, item in enumerate(node.value)]
        return node.value

    def _mapping(self, node: yaml.MappingNode, keys: Keys) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key_node, value_node in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise InputError(f"{self._at(key_node)}: a key must be plain text. Put it in quotes.")
            key = key_node.value.strip()
            if (
                PLACEHOLDER.fullmatch(f"{{{key}}}")
                and node.flow_style
                and len(node.value) == 1
                and not value_node.value
            ):
                raise InputError(f"{self._at(key_node)}: {_BRACES}")
            if key == "<<" and isinstance(value_node, yaml.MappingNode):
                merged |= self._value(value_node, keys)
            elif key in own:
                shown = quoted(without_credentials(key))
                raise InputError(f"{self._at(key_node)}: {shown} is given twice. Remove or rename one.")
            else:
                self.places[(*keys, key)] = self._at(key_node)
                own[key] = self._value(value_node, (*keys, key))
        return merged | own
