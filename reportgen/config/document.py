"""YAML as a tree of text, with the place that each key came from."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from reportgen.errors import InputError
from reportgen.wording import printable, quoted

MAX_BYTES = 1_000_000
MAX_NODES = 100_000

Keys = tuple[str | int, ...]


@dataclass
class Document:
    name: str
    tree: dict[str, Any] = field(default_factory=dict)
    places: dict[Keys, str] = field(default_factory=dict)

    def error(self, keys: Keys, message: str) -> InputError:
        """An error at a key, or else at the nearest key above it that was written."""
        written = (keys[:depth] for depth in range(len(keys), 0, -1) if keys[:depth] in self.places)
        place = self.places.get(next(written, ()), self.name)
        return InputError(f"{place}: {message}" if place else message)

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
        dotted, equals, text = assignment.partition("=")
        place = f"--set {printable(assignment)}"
        if not equals or not dotted.strip():
            raise InputError(f"{place}: write KEY=VALUE, such as --set threshold=0.3.")
        keys = tuple(dotted.strip().split("."))
        if keys[0] == "models" and isinstance(models := self.tree.get("models"), dict):
            ends = [end for end in range(len(keys), 1, -1) if ".".join(keys[1:end]) in models]
            keys = ("models", ".".join(keys[1 : ends[0]]), *keys[ends[0] :]) if ends else keys
        structured = text.lstrip().startswith(("[", "{")) and keys[0] not in ("title", "description")
        self.put(keys, _Parser(place).parse(text) if structured else text.strip(), place)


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
            if key == "<<" and isinstance(value_node, yaml.MappingNode):
                merged |= self._value(value_node, keys)
            elif key in own:
                raise InputError(f"{self._at(key_node)}: {quoted(key)} is given twice. Remove or rename one.")
            else:
                self.places[(*keys, key)] = self._at(key_node)
                own[key] = self._value(value_node, (*keys, key))
        return merged | own
