"""The author's Markdown, for the page and for summary.md. Nothing in it can fetch anything or run a script."""

import re
from collections.abc import Iterator
from itertools import chain

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode
from markupsafe import Markup

from reportgen.report.escaping import escaped
from reportgen.wording import printable

_TOP_LEVEL = 3
"""Of its headings, which stand under the report's title and the conclusion's own."""
_DEEPEST = 20
_LINKED = re.compile(r"(?i)https?://|mailto:")
_ALIGNED = {"text-align:center": ":-:", "text-align:right": "--:"}


class Conclusion:
    def __init__(self, text: str) -> None:
        self._parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
        self._tokens = self._parser.parse("\n".join(printable(line.expandtabs(4)) for line in text.splitlines()))
        headings = [token for token in self._tokens if token.type in ("heading_open", "heading_close")]
        levels = sorted({token.tag for token in headings})
        for token in headings:
            token.tag = f"h{min(_TOP_LEVEL + levels.index(token.tag), 6)}"
        for token in (token for token in self._tokens if token.children):
            token.children = list(_harmless(token.children or []))

    def as_html(self) -> Markup:
        return Markup(self._parser.renderer.render(self._tokens, self._parser.options, {}))

    def as_markdown(self) -> str:
        """Written anew from what was parsed, so that another renderer finds no markup that this one took for text."""
        return _blocks(SyntaxTreeNode(self._tokens))

    def lines(self) -> list[str]:
        """The text of each paragraph, heading, item, row of a table and line of code."""
        lines: list[str] = []
        for before, token in zip(self._tokens[-1:] + self._tokens, self._tokens, strict=False):
            if token.type in ("fence", "code_block"):
                lines += token.content.splitlines()
            elif token.type in ("tr_open", "hr"):
                lines.append("")
            elif token.type == "inline":
                parts = ("\n" if each.type == "hardbreak" else each.content or " " for each in token.children or ())
                text = "".join(parts)
                lines += [lines.pop() + text] if before.type in ("th_open", "td_open") else text.split("\n")
        return lines


def _harmless(tokens: list[Token]) -> Iterator[Token]:
    """An image becomes its description. A link stays one only if it leads to the web or to an email address."""
    linked = False
    for token in tokens:
        if token.type == "image":
            yield from _harmless([each for each in token.children or () if not each.type.startswith("link_")])
            continue
        if token.type == "link_open":
            linked = bool(_LINKED.match(str(token.attrs["href"])))
            token.attrs = {"href": token.attrs["href"], "rel": "noreferrer"}
        if token.type in ("text", "text_special"):  # An entity can stand for a control character.
            token.type, token.content = "text", printable(token.content)
        too_deep = token.nesting and token.level > _DEEPEST
        if not too_deep and (linked or not token.type.startswith("link_")):
            yield token


def _blocks(parent: SyntaxTreeNode) -> str:
    tight = any(node.type == "paragraph" and node.hidden for node in parent.children)
    return ("\n" if tight else "\n\n").join(map(_block, parent.children))


def _block(node: SyntaxTreeNode) -> str:
    match node.type:
        case "heading":
            return f"{'#' * int(node.tag[1])} {' '.join(_inline(node).splitlines())}"
        case "bullet_list" | "ordered_list":
            return "\n".join(_item(item) for item in node.children)
        case "blockquote":
            return "\n".join(f"> {line}".rstrip() for line in _blocks(node).split("\n"))
        case "fence" | "code_block":
            fence = _backticks(node.content, 3)
            return f"{fence}\n{node.content.rstrip()}\n{fence}"
        case "table":
            head, *body = chain.from_iterable(part.children for part in node.children)
            rule = [_ALIGNED.get(str(cell.attrs.get("style")), ":--") for cell in head.children]
            cells = [[re.sub(r"\\?\|", r"\\|", _inline(cell)) for cell in row.children] for row in (head, *body)]
            return "\n".join(f"| {' | '.join(row)} |" for row in (cells[0], rule, *cells[1:]))
        case "hr":
            return "___"
    return _inline(node)


def _item(item: SyntaxTreeNode) -> str:
    marker = f"{item.info}{item.markup} "
    return marker + _blocks(item).replace("\n", "\n" + " " * len(marker))


def _backticks(code: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", code))])


def _inline(node: SyntaxTreeNode) -> str:
    inside = "".join(map(_inline, node.children))
    match node.type:
        case "text":
            # A ! before a link would make an image of it.
            text = re.sub("!$", r"\\!", escaped(node.content))
            return node.content.replace(node.content.strip(), text, 1)
        case "code_inline":
            ticks, pad = _backticks(node.content, 1), " " * ("`" in node.content)
            return f"{ticks}{pad}{node.content}{pad}{ticks}"
        case "em" | "strong" | "s":
            return f"{node.markup}{inside}{node.markup}"
        case "link":
            return f"[{inside}](<{node.attrs['href']}>)"
        case "softbreak":
            return " "
        case "hardbreak":
            return "\\\n"
    return inside
