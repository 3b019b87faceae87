"""The Jinja environment, and the checks on a team's templates."""

from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from reportgen.content import Cell
from reportgen.errors import InputError, suggest
from reportgen.sections.cells import ARROWS
from reportgen.wording import printable, quoted

BUILT_IN = Path(str(files("reportgen.templates")))
_OURS = "built-in"
_BETTER = {arrow: way for way, arrow in ARROWS.items()}


class _Environment(SandboxedEnvironment):
    """Sandboxed, since a config and its templates may come from anyone's pull request."""

    def join_path(self, template: str, parent: str) -> str:
        """A team's template that extends its own name means the built-in one."""
        return f"{_OURS}/{template}" if template == parent else template


def _shown(value: Any) -> Any:
    return printable(value) if type(value) is str else value


def _longest_word(text: str) -> int:
    return max(map(len, text.split()), default=0)


def _in_words(label: str, on_screen: bool) -> str:
    """On a screen, the arrow after a metric's name would pass for a sort mark, so the style sheet spells it out."""
    way = on_screen and _BETTER.get(label[-2:])
    marked = Markup('{}<span class="better {}"><i>{}</i></span>')
    return marked.format(printable(label[:-2]), way, label[-2:]) if way else label


def _interval_widths(rows: Iterable[Sequence[Cell]], on_the_line: bool = True) -> list[float]:
    """For each column, the room in ems that its longest interval needs."""
    longest = (max(len(cell.small) * (not cell.words) for cell in column) for column in zip(*rows, strict=True))
    return [0.57 * length + 0.3 if length and on_the_line else 0 for length in longest]


def environment_for(own: list[Path]) -> jinja2.Environment:
    built_in = jinja2.FileSystemLoader(BUILT_IN)
    environment = _Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PrefixLoader({_OURS: built_in}), jinja2.FileSystemLoader(own, "utf-8-sig"), built_in]
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # Folding constants takes far longer than it saves in one or two pages.
    )
    environment.policies["json.dumps_kwargs"] = {"sort_keys": True, "separators": (",", ":")}
    environment.filters.update(longest_word=_longest_word, interval_widths=_interval_widths, in_words=_in_words)
    return environment


def check_blocks(environment: jinja2.Environment, folder: Path) -> None:
    """Jinja ignores a block that the parent template lacks, so a misspelt one would vanish in silence."""
    known = set(environment.get_template(f"{_OURS}/report.html.j2").blocks)
    overridden: dict[str, str] = {}
    for path in sorted(folder.glob("*.j2")):
        tree = environment.parse(path.read_text("utf-8-sig"), path.name)
        blocks = list(tree.find_all(nodes.Block))
        inner = {each.name for block in blocks for each in block.find_all(nodes.Block)}
        known |= inner if tree.find(nodes.Extends) else {block.name for block in blocks}
        overridden |= {block.name: f"{path.name}, line {block.lineno}" for block in blocks}
    for name in sorted(overridden.keys() - known):
        raise InputError(f"{overridden[name]}: there is no block {quoted(name)}. {suggest(name, sorted(known))}")
