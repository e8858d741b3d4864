"""Render a tree as Markdown with holes, which reads the same on GitHub and in any GFM renderer."""

from functools import lru_cache
from html import escape
from unicodedata import category

from markdown_it.common.html_blocks import block_names
from msgspec import Struct

from compiler.document.escaping import backticks_around, escape_block_starts, escape_text, escape_title
from compiler.document.holes import HOLES, Hole, hole, url_attributes
from compiler.document.kinds import UnknownKind, callout_family, closing_type
from compiler.document.media import remote_medium, stretched_image
from compiler.document.page import Syntax
from compiler.document.tree import Token, fence_language
from compiler.document.typesetting import formula_of, is_formula
from compiler.patterns import deferred

_TEXT_BLOCKS = ("paragraph_open", "heading_open", "callout_title_open", "term_open", "th_open", "td_open")
_AROUND_TEXT = {*_TEXT_BLOCKS, *map(closing_type, _TEXT_BLOCKS)}
_BLANK_LINES = deferred(r"\n\s*\n")
_ALERTS = {"tip": "TIP", "success": "TIP", "warning": "WARNING", "failure": "CAUTION", "danger": "CAUTION"}
_COLUMN_RULES = {"text-align:left": ":--", "text-align:center": ":-:", "text-align:right": "--:"}
_ENDS_IN_BACKTICK = deferred(rf"`\$?{HOLES}$")
_UNSAFE_IN_URL = deferred(r"[\s()<>\\|`&](?<!&(?!#?\w+;))")
_BREAKS = ("softbreak", "hardbreak")
_SPANS = ("em_open", "strong_open", "s_open", "mark_open")
_MARKS = {"em": "*", "strong": "**", "s": "~~"}
_NOTHING = "<span></span>"  # keeps apart what would otherwise be read as one

_Pair = tuple[int, int, str, bool]  # where an element's two tags are, its name, and whether it lies within another


class _Container(Struct):
    """A block that is still open, with the blocks that it holds so far."""

    opening: Token
    blocks: list[str] = []
    starts_with_text: bool = False
    loose: bool = False  # if a list or an item, its blocks need blank lines between them
    heading: str = ""  # a callout's or a tab's title, or the line under a table's first row


class MarkdownRenderer:
    """Renders tokens as portable Markdown, in which text stays text whatever stands beside it."""

    def __init__(self, syntax: Syntax) -> None:
        self._soft_break = "\n" if syntax.strict_line_breaks else "\\\n"

    def render(self, tokens: list[Token]) -> str:
        """Return the Markdown of a page's tokens, or of a part of them."""
        inner = _Container(Token("page", "", 1))
        outer: list[_Container] = []
        for token in tokens:
            if token.type in _AROUND_TEXT:
                opening = token
            elif token.type == "inline":
                self._add_text(inner, opening, token)
            elif token.nesting > 0:
                outer.append(inner)
                inner = _Container(token)
            elif token.nesting < 0:
                closed, inner = inner, outer.pop()
                _add(inner, closed.opening, _close(closed, inner))
            elif token.type != "footnote_anchor":
                # What fills an embed, or follows raw HTML, must not run into its neighbour.
                inner.loose |= token.type in ("embed", "html_block") or "title" in token.meta
                _add(inner, token, _leaf_block(token))
        return "\n\n".join(inner.blocks)

    def _add_text(self, container: _Container, opening: Token, inline: Token) -> None:
        children = inline.children or []
        if opening.type == "paragraph_open":
            text = _paragraph(children, self._soft_break)
            if text and not container.blocks:
                container.starts_with_text = True
            if not opening.hidden:
                container.loose = True
            _add(container, opening, text)
        elif opening.type == "heading_open":
            text = _inline(children, " ", " ")
            if text.endswith("#") and not text.rstrip("#")[-1:].strip():  # it would be read as a closing mark
                text = f"{text[:-1]}&#35;"
            if "block_id" in opening.meta:
                container.blocks.append(_anchor(opening.meta["block_id"]))
            if "needs_anchor" in opening.meta:  # GitHub would give the heading another id
                container.blocks.append(_anchor(opening.meta["id"]))
            container.blocks.append(f"{'#' * int(opening.tag[1])} {text}")
        elif opening.type == "callout_title_open":
            level = opening.tag[1:]
            container.heading = f"{'#' * int(level)} {_inline(children, ' ', ' ')}" if level else _bold(children)
        elif opening.type == "term_open":
            _add(container, opening, _bold(children))
        else:
            cell = _inline(children, "<br>", "<br>").replace("|", "\\|")
            for number in (child.meta["reference"] for child in children if child.type == "embed"):
                cell = cell.replace(hole(Hole.EMBED, number), hole(Hole.CELL, number))
            container.blocks.append(cell)
            if opening.tag == "th":
                container.heading += f"| {_COLUMN_RULES.get(str(opening.attrs.get('style')), '---')} "


def _bold(children: list[Token]) -> str:
    bold = [Token("strong_open", "strong", 1), *children, Token("strong_close", "strong", -1)]
    return _paragraph(bold if children and all(child.tag != "strong" for child in children) else children, " ")


def _add(container: _Container, token: Token, block: str) -> None:
    if token.meta and token.tag != "li" and isinstance(token.meta.get("id"), str):
        container.blocks.append(_anchor(token.meta["id"]))
        container.loose = True
    if block:
        container.blocks.append(block)


def _close(inner: _Container, outer: _Container) -> str:
    opening, blocks = inner.opening, inner.blocks
    match opening.type:
        case "list_item_open":
            outer.loose |= inner.loose
            return _item(inner, int(outer.opening.attrs.get("start", 1)) + len(outer.blocks))
        case "bullet_list_open" | "ordered_list_open":
            return ("\n\n" if inner.loose else "\n").join(blocks)
        case "tr_open":
            return f"| {' | '.join(blocks)} |" + (f"\n{inner.heading}|" if inner.heading else "")
        case "thead_open" | "tbody_open" | "table_open":
            return "\n".join(blocks)
        case "blockquote_open":
            return _indent("\n\n".join(blocks), "> ", "> ")
        case "callout_open":
            return _indent(_alert(inner), "> ", "> ")
        case "footnote_open":
            return _indent("\n\n".join(blocks), f"[^{hole(Hole.ID)}{opening.meta['id'] + 1}]: ", "    ")
        case "footnote_block_open":
            return "\n\n".join(blocks)
        case "tab_open":
            return "\n\n".join([inner.heading, *blocks])
        case "definition_open":
            return _indent("\n\n".join(blocks), "> ", "> ")  # a quote is the only indented block that GFM has
        case "tabs_open" | "definition_list_open":
            outer.loose = True
            return "\n\n".join(blocks)
    raise UnknownKind(opening.type)


def _item(item: _Container, number: int) -> str:
    meta, markup = item.opening.meta, item.opening.markup
    marker = f"{number}{markup} " if markup in ".)" else f"{markup} "
    gap = "\n\n" if item.loose else "\n"
    content = gap.join(item.blocks)
    if meta:
        lead = ""
        if "task" in meta:
            # GFM has only two states, and shows any other as it is typed.
            lead = f"[{'x' if meta['task'] == 'X' else escape_text(meta['task'])}] "
        if "id" in meta:
            lead += _anchor(meta["id"])
        if lead and item.blocks and not item.starts_with_text:
            lead += gap
        content = lead + content
    return _indent(content, marker, " " * len(marker))


def _alert(callout: _Container) -> str:
    """Render a callout. GitHub has five kinds of alert and no titles, so the title becomes a bold first line."""
    kind = callout.opening.info
    alert = "IMPORTANT" if kind == "important" else _ALERTS.get(callout_family(kind), "NOTE")
    titles = [] if callout.heading.upper() in ("", f"**{alert}**") else [callout.heading]
    gap = "\n" if titles or callout.starts_with_text else "\n\n"
    return f"[!{alert}]{gap}" + "\n\n".join(titles + callout.blocks) if titles or callout.blocks else f"[!{alert}]"


def _leaf_block(token: Token) -> str:
    match token.type:
        case "embed":
            return hole(Hole.EMBED, token.meta["reference"])
        case "html_block":
            return _raw_block(token.children or [])
        case "hr":
            return "___"  # the other two spellings can underline a heading, or join a list's marker
        case "math_block" | "fence" if is_formula(token):
            formula = formula_of(token)
            return "" if formula.is_blank else _fence("math", formula.for_github())
        case "fence" | "code_block":
            return _code(token)
    raise UnknownKind(token.type)


def _code(token: Token) -> str:
    """Render code with only its language in the first word, where GitHub looks for it. Its title is a line above."""
    options = ["{" + ",".join(map(str, lines)) + "}"] if (lines := token.meta.get("marked_lines")) else []
    if "first_line" in token.meta:
        options.append(f"showLineNumbers={token.meta['first_line']}")
    fence = _fence(" ".join([fence_language(token) or ("text" if options else ""), *options]), token.content)
    title = escape_title(token.meta.get("title", ""))
    return f"**{title}**\n{fence}" if title else fence


def _fence(info: str, code: str) -> str:
    fence, lines = backticks_around(code, at_least=3), code.removesuffix("\n")
    return f"{fence}{info}\n{lines}\n{fence}" if code else f"{fence}{info}\n{fence}"


def _indent(text: str, first: str, rest: str) -> str:
    if "\n" not in text:
        return (first + text).rstrip()
    head, *lines = text.split("\n")
    return "\n".join([(first + head).rstrip(), *[rest + line if line else rest.rstrip() for line in lines]])


def _anchor(name: str) -> str:
    return f'<a id="{hole(Hole.ID)}{escape(name)}"></a>'


def _raw_block(children: list[Token]) -> str:
    html = "".join(_raw_tag(token) if token.type == "html_tag" else escape(token.content, False) for token in children)
    html = _BLANK_LINES.sub(lambda blank: "&#10;" * (blank[0].count("\n") - 1) + "\n", html.strip())
    # Unless it opens as a block of HTML does, its text would be read as Markdown, links and all.
    first = next((token for token in children if token.type == "html_tag" or token.content.strip()), None)
    if first is None or first.tag in block_names:
        return html
    is_lone_tag = first.type == "html_tag" and first.tag != "pre" and html.partition("\n")[0] == _raw_tag(first)
    return html if is_lone_tag else f"<div>{html}</div>"


def _raw_tag(token: Token) -> str:
    values = {name: escape(" ".join(str(value).split())) for name, value in token.attrs.items()}
    values |= url_attributes(token.meta.get("references", {}), token.meta.get("srcset", ()))
    return f"<{token.info}{token.tag}" + "".join(f' {name}="{value}"' for name, value in values.items()) + ">"


def _paragraph(tokens: list[Token], soft_break: str) -> str:
    return escape_block_starts(_inline(tokens, soft_break, "\\\n"))


def _inline(tokens: list[Token], soft_break: str, hard_break: str) -> str:
    if len(tokens) == 1 and tokens[0].type == "text":
        return escape_text(tokens[0].content).replace("\n", " ").strip()
    parts: list[str] = []
    opened: list[int] = []  # where in `parts` each open element starts, links aside
    pairs: list[_Pair] = []
    closers: list[str] = []  # of the open links
    for index, token in enumerate(tokens):
        kind = token.type
        if kind == "text":
            if text := _text(token.content, parts[-1] if parts else "\n"):
                parts.append(text)
        elif kind == "link_open":
            opening, closing = _around_reference(token.meta["reference"]) if token.meta else _around_url(token)
            parts.append(opening)
            closers.append(closing)
        elif kind == "link_close":
            parts.append(closers.pop())
        elif kind in _SPANS:
            opened.append(len(parts))
            parts.append(f"<{token.tag}>")
        elif token.nesting < 0:
            pairs.append((opened.pop(), len(parts), token.tag, bool(opened)))
            parts.append(f"</{token.tag}>")
        elif kind not in _BREAKS:
            if text := _leaf(token):  # a formula may show nothing
                parts.append(_separated(text, parts, tokens, index))
        elif parts and parts[-1][-1] != "\n":
            parts.append(soft_break if kind == "softbreak" else hard_break)
    return _joined(parts, pairs, (soft_break, hard_break))


def _joined(parts: list[str], pairs: list[_Pair], breaks: tuple[str, str]) -> str:
    """Join the parts without trailing space, and with marks in place of tags where that is safe."""
    while parts and (parts[-1] in breaks or parts[-1].isspace()):
        parts.pop()
    for start, end, tag, is_nested in pairs:
        if tag in _MARKS and _can_use_marks(parts, start, end, is_nested):
            parts[start] = parts[end] = _MARKS[tag]
    return "".join(parts).strip()


def _text(text: str, before: str) -> str:
    """Escape text for its place. After a footnote's citation, `(` would make a link and `:` a definition."""
    text = escape_text(text)
    if "\n" in text:
        text = text.replace("\n", " ")
    if before[-1] == "\n":
        return text.lstrip()
    return f"\\{text}" if before[-1] == "]" and before.startswith("[^") and text[:1] in ("(", ":") else text


@lru_cache(maxsize=1024)
def _around_reference(number: int) -> tuple[str, str]:
    return hole(Hole.OPEN, number), hole(Hole.CLOSE, number)


def _around_url(link: Token) -> tuple[str, str]:
    return "[", _destination(link, "href")


def _separated(text: str, parts: list[str], tokens: list[Token], index: int) -> str:
    """Return a leaf's text, kept from joining what comes before it."""
    before = parts[-1][-1] if parts else "\n"
    if tokens[index].type == "html_tag":
        is_alone = all(other.type in _BREAKS or other.content.isspace() for other in tokens[index + 1 : index + 2])
        would_join = before == "\n" and (tokens[index].meta["separates"] or is_alone)  # it would open a block
    else:
        would_join = before in "`$\0" and text[0] in "`$" and _ENDS_IN_BACKTICK.search("".join(parts[-4:])[-80:])
    return _NOTHING + text if would_join else text


def _can_use_marks(parts: list[str], start: int, end: int, is_nested: bool) -> bool:
    """Tell whether stars or tildes in place of these two tags are sure to pair up again."""
    before = parts[start - 1][-1] if start else " "
    after = parts[end + 1][0] if end + 1 < len(parts) else " "
    first, last = parts[start + 1][0], parts[end - 1][-1]
    return end > start + 1 and _is_unambiguous(before, first, is_nested) and _is_unambiguous(after, last, is_nested)


@lru_cache(maxsize=4096)
def _is_unambiguous(outside: str, inside: str, is_nested: bool) -> bool:
    """Tell whether a mark between these two characters can only open, or only close, as intended."""
    if inside.isspace() or inside in "*~" or outside in "*~<>":  # a tag beside it may yet become a mark
        return False
    if outside.isspace():
        return True
    is_in_word, is_by_punctuation = category(inside)[0] in "LMN", category(outside)[0] == "P"
    return is_in_word and is_by_punctuation if is_nested else is_in_word or is_by_punctuation


def _leaf(token: Token) -> str:
    match token.type:
        case "code_inline":
            code, ticks = token.content, backticks_around(token.content)
            space = " " if len(ticks) > 1 or (code[0] == " " == code[-1] and code.strip()) else ""
            return f"{ticks}{space}{code}{space}{ticks}"
        case "math_inline":
            # The backticks keep a renderer without math from reading the TeX as Markdown or HTML.
            formula = formula_of(token)
            return "" if formula.is_blank else f"$`{' '.join(formula.for_github().replace('`', '‘').split())}`$"
        case "embed":
            return hole(Hole.EMBED, token.meta["reference"])
        case "image":
            url, label = str(token.attrs["src"]), str(token.attrs["alt"])
            if remote_medium(url) == "image" and "height" in token.attrs:
                return stretched_image(url, label, token.attrs["width"], token.attrs["height"])
            if remote_medium(url) == "image":
                return f"![{escape_text(label)}{_destination(token, 'src')}"
            return f"[{escape_text(label or url)}{_destination(token, 'src')}"
        case "tag":
            return f"#{escape_text(token.content)}"
        case "footnote_ref":
            return f"[^{hole(Hole.ID)}{token.meta['id'] + 1}]"
        case "html_tag":
            return _raw_tag(token)
    raise UnknownKind(token.type)


def _destination(token: Token, attribute: str) -> str:
    url = _UNSAFE_IN_URL.sub(lambda m: "&amp;" if m[0] == "&" else f"%{ord(m[0]):02X}", str(token.attrs[attribute]))
    title = escape_text(" ".join(str(token.attrs.get("title", "")).split())).replace('"', "&quot;")
    return f']({url} "{title}")' if title else f"]({url})"
