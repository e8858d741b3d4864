"""Lowers a tree to Markdown, with holes, that reads the same on GitHub and in any GFM renderer."""

import re
from html import escape

from markdown_it.token import Token

from compiler.markdown.holes import Hole, hole
from compiler.markdown.page import Syntax
from compiler.markdown.rules.callouts import callout_family
from compiler.markdown.tree import block_end

_SPECIAL = re.compile(r"[\\`*\[\]<$~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|!$")
_STARTS_BLOCK = re.compile(
    r"^([ \t]*)(?:(\d+)(?=[.)](?:\s|$))|(?=#{1,6}(?:\s|$)|>|[-+](?:\s|$)|[-=:| ]+$))", re.MULTILINE
)
_BLANK_LINES = re.compile(r"\n\s*\n")
_MARKS = {"em": "*", "strong": "**", "s": "~~"}
_ALERTS = {"tip": "TIP", "success": "TIP", "warning": "WARNING", "failure": "CAUTION", "danger": "CAUTION"}


def escape_text(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text) if _SPECIAL.search(text) else text


def destination(url: str) -> str:
    return re.sub(r"[\s()<>\\|]", lambda match: f"%{ord(match[0]):02X}", url)


def indent(text: str, first: str, rest: str) -> str:
    head, *lines = text.split("\n")
    return "\n".join([(first + head).rstrip(), *(rest + line if line else rest.rstrip() for line in lines)])


class MarkdownLowering:
    def __init__(self, syntax: Syntax) -> None:
        self._line_break = "\n" if syntax.strict_line_breaks else "\\\n"

    def lower(self, tokens: list[Token]) -> str:
        return "\n\n".join(self._blocks(tokens))

    def _blocks(self, tokens: list[Token]) -> list[str]:
        blocks, start = [], 0
        while start < len(tokens):
            token = tokens[start]
            end = start + 2 if token.type == "heading_open" else block_end(tokens, start)
            block = self._block(token, tokens[start + 1 : end]) if token.nesting else self._leaf(token)
            if token.type != "heading_open" and isinstance(token.meta.get("id"), str):
                blocks.append(_anchor(token.meta["id"]))
            if block:
                blocks.append(block)
            start = end + 1
        return blocks

    def _block(self, opening: Token, inside: list[Token]) -> str:
        match opening.type:
            case "paragraph_open":
                return _STARTS_BLOCK.sub(r"\1\2\\", self._inline(inside[0]).strip())
            case "heading_open":
                text = self._inline(inside[0], line_break=" ")
                return f"{'#' * int(opening.tag[1])} {text[:-1] + '&#35;' if text.endswith(' #') else text}"
            case "blockquote_open":
                return indent(self.lower(inside), "> ", "> ")
            case "callout_open":
                return self._callout(opening, inside)
            case "bullet_list_open" | "ordered_list_open":
                return self._list(opening, inside)
            case "table_open":
                return self._table(inside)
            case "footnote_open":
                return indent(self.lower(inside), f"[^{hole(Hole.ID)}{opening.meta['id'] + 1}]: ", "    ")
        return self.lower(inside)

    def _leaf(self, token: Token) -> str:
        match token.type:
            case "fence" | "code_block":
                fence = "~~~" if "`" in token.info else "```"
                while fence in token.content:
                    fence += fence[0]
                return f"{fence}{token.info.strip()}\n{token.content.removesuffix(chr(10))}\n{fence}"
            case "math_block":
                return self._leaf(token.copy(type="fence", info="math"))
            case "embed":
                return hole(Hole.EMBED, token.meta["reference"])
            case "html_block":
                return _raw_block(token.children or [])
        return "***" if token.type == "hr" else ""

    def _callout(self, opening: Token, inside: list[Token]) -> str:
        """GitHub has five kinds of alert and no titles, so the title becomes a bold first line."""
        alert = "IMPORTANT" if opening.info == "important" else _ALERTS.get(callout_family(opening.info), "NOTE")
        title = self._inline(inside[1], line_break=" ")
        title = "" if title.upper() == alert else title if "**" in title else f"**{title}**"
        return indent(f"[!{alert}]\n" + "\n\n".join(filter(None, [title, self.lower(inside[3:])])), "> ", "> ")

    def _list(self, opening: Token, inside: list[Token]) -> str:
        tight = all(
            token.hidden for token in inside if token.type == "paragraph_open" and token.level == opening.level + 2
        )
        gap = "\n" if tight else "\n\n"
        items, start, number = [], 0, int(opening.attrs.get("start", 1))
        while start < len(inside):
            item, end = inside[start], block_end(inside, start)
            marker = f"{number}{opening.markup} " if opening.tag == "ol" else f"{opening.markup} "
            box = "" if "task" not in item.meta else "[ ] " if item.meta["task"] == " " else "[x] "
            anchor = _anchor(item.meta["id"]) if "id" in item.meta else ""
            content = box + anchor + gap.join(self._blocks(inside[start + 1 : end]))
            items.append(indent(content, marker, " " * len(marker)))
            start, number = end + 1, number + 1
        return gap.join(items)

    def _table(self, inside: list[Token]) -> str:
        rows: list[list[str]] = []
        for token in inside:
            if token.type == "tr_open":
                rows.append([])
            elif token.type == "inline":
                rows[-1].append(self._inline(token, line_break="<br>").replace("|", "\\|"))
        sides = [
            str(token.attrs.get("style", "")).removeprefix("text-align:") for token in inside if token.type == "th_open"
        ]
        rule = [{"left": ":--", "center": ":-:", "right": "--:"}.get(side, "---") for side in sides]
        return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], rule, *rows[1:]])

    def _inline(self, inline: Token, line_break: str = "") -> str:
        parts: list[str] = []
        links: list[str] = []  # what will close each open link
        for token in inline.children or ():
            kind = token.type
            if kind == "text":
                parts.append(escape_text(token.content).replace("\n", " "))
            elif kind == "link_open":
                number = token.meta.get("reference")
                parts.append("[" if number is None else hole(Hole.OPEN, number))
                links.append(_outside(token, "href") if number is None else hole(Hole.CLOSE, number))
            elif kind == "link_close":
                parts.append(links.pop())
            elif kind in ("softbreak", "hardbreak"):
                parts.append(line_break or (self._line_break if kind == "softbreak" else "\\\n"))
            else:
                parts.append(_span(token))
        return "".join(parts)


def _span(token: Token) -> str:
    match token.type:
        case "code_inline":
            ticks = "`" * (1 + max(map(len, re.findall("`+", token.content)), default=0))
            space = (
                " "
                if len(ticks) > 1 or (token.content[0] == " " == token.content[-1] and token.content.strip())
                else ""
            )
            return f"{ticks}{space}{token.content}{space}{ticks}"
        case "math_inline":
            # The backticks keep a renderer without math from reading the TeX as Markdown or HTML.
            return f"$`{' '.join(token.content.replace('`', ' ').split())}`$"
        case "embed":
            return hole(Hole.EMBED, token.meta["reference"])
        case "image":
            return f"![{escape_text(str(token.attrs['alt']))}{_outside(token, 'src')}"
        case "tag":
            return f"#{escape_text(token.content)}"
        case "footnote_ref":
            return f"[^{hole(Hole.ID)}{token.meta['id'] + 1}]"
        case "html_tag":
            return _raw_tag(token)
    return _MARKS.get(token.tag) or ("<mark>" if token.nesting > 0 else "</mark>")


def _outside(token: Token, attribute: str) -> str:
    title = f' "{escape(" ".join(str(token.attrs["title"]).split()))}"' if "title" in token.attrs else ""
    return f"]({destination(str(token.attrs[attribute]))}{title})"


def _anchor(name: str) -> str:
    return f'<a id="{hole(Hole.ID)}{name}"></a>'


def _raw_tag(token: Token) -> str:
    values = {name: escape(" ".join(str(value).split())) for name, value in token.attrs.items()}
    values |= {name: hole(Hole.URL, number) for name, number in token.meta.get("references", {}).items()}
    return f"<{token.info}{token.tag}" + "".join(f' {name}="{value}"' for name, value in values.items()) + ">"


def _raw_block(children: list[Token]) -> str:
    html = "".join(_raw_tag(token) if token.type == "html_tag" else escape(token.content, False) for token in children)
    html = _BLANK_LINES.sub(lambda blank: "&#10;" * (blank[0].count("\n") - 1) + "\n", html.strip())
    # Text that lost its tags would be read as Markdown, links and all.
    return html if html.startswith("<") or not html else f"<p>{html}</p>"
