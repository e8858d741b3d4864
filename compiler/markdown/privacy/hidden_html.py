"""Cut the raw HTML that a browser would not show. Otherwise search, listings and Notion would show it.

This works on the parsed tokens and only takes away, so it cannot bring to light what a comment or a callout hid.
"""

from collections import defaultdict
from functools import lru_cache
from html import escape
from itertools import groupby

from compiler.document import html_policy as policy
from compiler.document.html_policy import MARKUP, read_attributes
from compiler.document.tree import (
    MAX_HTML_NESTING,
    Token,
    Tree,
    block_end,
    html_token,
    is_lone_comment,
    lines_in,
    too_deep,
)
from compiler.markdown.privacy import browser
from compiler.markdown.privacy.browser import Part, is_raw_html, list_parts

_TABLE_PARTS = ("thead", "tbody", "tr", "th", "td")
_OPTIONAL_END = {*_TABLE_PARTS, *"p li dt dd caption colgroup tfoot option optgroup rt rp".split()}
_HOLDS_NO_PROBE = policy.VOID_TAGS | policy.RAW_TEXT | policy.PLAYERS
_MISSED = ("script", "style", "textarea")
_UNCLOSED = "this <{}> is not closed, so it hides the text after it"
_UNFINISHED = "this tag lacks its > or a closing quote, so it hides the text after it"
_LEAF_TAGS = {"fence": "pre", "code_block": "pre", "math_block": "div", "code_inline": "code"}


def without_hidden_elements(tokens: list[Token], tree: Tree) -> list[Token]:
    """Return the blocks of a page, or of a footnote, less all that is hidden."""
    if not _needs_a_closer_look(tokens):
        return tokens
    blocks, footnotes = _take_out_footnotes(tokens)
    parts = list_parts(blocks)
    shown = _shown_parts(parts)
    _warn(parts, shown, tree)
    _warn_of_removals(parts, tree)
    kept = _Remains(parts, shown, tree).blocks(blocks)
    shown_tokens = {id(part.token) for part in shown}
    for opening, *content, closing in footnotes:
        if id(opening) in shown_tokens:
            kept += [opening, *without_hidden_elements(content, tree), closing]
        else:  # it stays, if only empty, since it may be cited
            kept += [opening, *(token for token in content if token.type.startswith("footnote_definition")), closing]
    return kept


def _needs_a_closer_look(tokens: list[Token]) -> bool:
    """Tell whether any tag may hide something or is unfinished. In most notes with HTML, none is."""
    for token in (each for block in tokens for each in block.children or [block]):
        if token.type == "footnote_ref" and "inline" in token.meta and _needs_a_closer_look(token.meta["inline"][1]):
            return True
        if "<" in token.content and is_raw_html(token) and _has_doubtful_tag(token.content):
            is_dropped_later = token.type == "html_block" and is_lone_comment(token)
            if not is_dropped_later:
                return True
    return False


@lru_cache(maxsize=256)
def _has_doubtful_tag(html: str) -> bool:
    for markup in MARKUP.finditer(html):
        name, attributes = (markup["name"] or "").lower(), read_attributes(markup["attributes"] or "")
        if not markup["end"] or name in policy.RAW_TEXT or browser.may_hide(name, attributes):
            return True
    return False


def _take_out_footnotes(tokens: list[Token]) -> tuple[list[Token], list[list[Token]]]:
    """Return the blocks, in which each footnote's opening token marks its place, and the footnotes."""
    blocks, footnotes, index = [], [], 0
    while index < len(tokens):
        blocks.append(tokens[index])
        if tokens[index].type == "footnote_definition_open":
            start, index = index, block_end(tokens, index)
            footnotes.append(tokens[start : index + 1])
        index += 1
    return blocks, footnotes


def _shown_parts(parts: list[Part]) -> set[Part]:
    starts = (part for part in parts if part.kind == "start" and not part.is_placeholder)
    if not any(browser.may_hide(part.name, part.attributes) for part in starts):
        return set(parts)
    seen = browser.seen_probes(_page(parts))
    shown: set[Part] = set()
    hidden_until = -1
    for index, part in enumerate(parts):
        # A browser may end an element early, as a <p> at the next block. Its author hides all up to its end tag.
        if _hides(part) and part.partner and (part.name == "p" or part.name not in _OPTIONAL_END):
            hidden_until = max(hidden_until, part.partner)
        if index in seen and index >= hidden_until and not _hides(part):
            shown.add(part)
    return shown


def _hides(part: Part) -> bool:
    return part.kind == "start" and not part.is_placeholder and browser.hides(part.name, part.attributes)


def _page(parts: list[Part]) -> str:
    """Return the HTML that a browser would be given, with a probe for each part."""
    html: list[str] = []
    depth = 0
    for _, block in groupby(enumerate(parts), lambda numbered: id(numbered[1].block)):
        missing: list[str] = []
        for number, part in block:
            html.append(_with_probe(part, number))
            if part.kind == "start" and not (part.is_empty or part.is_placeholder or part.name in _OPTIONAL_END):
                depth += 1
                if part.ends_with_block:
                    missing.append(f"</{part.name}>")
            elif part.kind == "end" and part.partner is not None and part.name not in _OPTIONAL_END:
                depth -= 1
            if depth > MAX_HTML_NESTING:  # the parser's time grows with the depth
                raise too_deep("HTML elements", MAX_HTML_NESTING)
        html += reversed(missing)
        depth -= len(missing)
    return "".join(html)


def _with_probe(part: Part, number: int) -> str:
    if part.kind == "markdown":
        return _markdown_with_probe(part.token, number)
    html = part.html.replace(browser.PROBE_SIGN, "")
    if part.kind == "raw text":  # only an <xmp> shows it, and only if the parser too takes these tags for text
        return f"{html}<template>{browser.text_probe(number)}</template>" if part.name == "xmp" else html
    if part.kind == "text":
        # The text goes along, since its quotes matter where the parser takes it for part of a tag.
        probe = browser.text_probe(number) if html.strip() else browser.comment_probe(number)
        return probe + html.replace("&", "&amp;").replace("<", "&lt;")
    if part.kind == "comment" or part.is_placeholder:
        return browser.comment_probe(number)
    if part.is_unfinished:
        html = next((html + end for end in (">", '">', "'>") if _is_finished(html + end)), "")
    if part.kind == "start" and part.name in _HOLDS_NO_PROBE:
        html = f"<{part.name}{browser.attribute_probe(number)}{html[len(part.name) + 1 :]}"
    else:
        html += browser.comment_probe(number)
    return f"{html}</{part.name}>" if part.is_empty and part.name not in policy.VOID_TAGS else html


def _is_finished(tag: str) -> bool:
    match = MARKUP.match(tag)
    return bool(match and match["end"])


def _markdown_with_probe(token: Token, number: int) -> str:
    if token.type == "footnote_definition_open":
        return browser.text_probe(number)
    if token.nesting:
        tag = "" if token.hidden else f"<{'/' if token.nesting < 0 else ''}{token.tag or 'div'}>"
        # The newline that a renderer puts after a block makes a browser reopen a <b> or the like that is still open.
        return tag + browser.comment_probe(number) + ("\n" if token.nesting < 0 and token.block else "")
    if token.type in ("hr", "hardbreak", "image"):
        return f"<{token.tag}{browser.attribute_probe(number)}>"
    if token.type == "softbreak" or (token.type == "text" and not token.content.strip()):
        return " " + browser.comment_probe(number)
    name = _LEAF_TAGS.get(token.type)
    text = escape(token.content.replace(browser.PROBE_SIGN, ""), quote=False).replace('"', "&quot;")
    text = browser.text_probe(number) + text
    return f"<{name}>{text}</{name}>" if name else text


def _warn(parts: list[Part], shown: set[Part], tree: Tree) -> None:
    """Report each tag that hides more than its author is likely to have meant."""
    suspect: Part | None = None  # a tag that will be to blame if the next text is hidden
    index = 0
    while index < len(parts):
        part = parts[index]
        if part.is_unfinished:
            tree.warn("unclosed-html", _UNFINISHED, part.line)
        elif part.kind == "start" and (_hides(part) or part.name in policy.PLAYERS):
            if part.partner and _takes_anothers_end(part, parts[index + 1 : part.partner]):
                tree.warn("unclosed-html", _UNCLOSED.format(part.name), part.line)
            index = part.partner or index
            has_no_end = part.is_unclosed or (part.partner and parts[index] not in shown)  # a misplaced one is ignored
            if has_no_end and (suspect is None or part.name in policy.RAW_TEXT):
                suspect = part
        elif suspect and _has_content(part):
            if part in shown:
                if suspect.name not in policy.RAW_TEXT or suspect.ends_with_block:
                    suspect = None
            elif suspect.name not in _OPTIONAL_END or suspect.block is not part.block:
                tree.warn("unclosed-html", _UNCLOSED.format(suspect.name), suspect.line)
                suspect = None
        index += 1


def _warn_of_removals(parts: list[Part], tree: Tree) -> None:
    """Name each kind of element that is cut although its author meant it to act or to be seen."""
    missed = [part for part in parts if part.kind == "start" and part.name in _MISSED and not part.is_unclosed]
    for name in dict.fromkeys(part.name for part in missed):
        first = next(part for part in missed if part.name == name)
        tree.warn("removed-html", policy.REMOVAL.format(f"<{name}>"), first.line)


def _takes_anothers_end(start: Part, content: list[Part]) -> bool:
    """Tell whether an element such as a script runs on into another that opens in a later block."""
    later = (part for part in content if part.kind == "raw text" and part.block is not start.block)
    return any(part.name == start.name and f"<{start.name}" in part.html.lower() for part in later)


def _has_content(part: Part) -> bool:
    if part.kind == "markdown":
        return not part.token.nesting and bool(part.token.content.strip())
    return part.kind in ("text", "raw text") and bool(part.html.strip())


class _Remains:
    """Makes the tokens again from the parts that are shown."""

    def __init__(self, parts: list[Part], shown: set[Part], tree: Tree) -> None:
        self._parts, self._shown, self._tree = parts, shown, tree
        self._parts_of: defaultdict[int, list[Part]] = defaultdict(list)
        for part in parts:
            self._parts_of[id(part.token)].append(part)
        self._unclosed_players: list[str] = []

    def blocks(self, tokens: list[Token]) -> list[Token]:
        kept: list[Token] = []
        opened: list[int] = []  # each open block's place in `kept`
        content_end = 0  # how much of `kept` comes before the latest text that stays
        for token in tokens:
            if token.type == "footnote_definition_open":
                continue
            if token.nesting > 0:
                opened.append(len(kept))
                kept.append(token)
            elif token.nesting < 0:
                kept.append(token)
                start = opened.pop()
                if content_end <= start and not self._stays_when_empty(kept[start]):
                    del kept[start:]
            elif self._cut_block(token):
                kept.append(token)
                if token.type != "inline" or token.children:
                    content_end = len(kept)
        return kept

    def _stays_when_empty(self, opening: Token) -> bool:
        if opening.tag in _TABLE_PARTS or opening.type == "callout_title_open":
            return True
        return self._is_shown(opening) and (opening.type != "paragraph_open" or bool(opening.meta))

    def _is_shown(self, token: Token) -> bool:
        return self._parts_of[id(token)][0] in self._shown

    def _cut_block(self, block: Token) -> bool:
        """Cut what is hidden out of a block, and tell whether the block stays."""
        if block.type == "inline":
            if not all(part in self._shown for token in block.children or () for part in self._parts_of[id(token)]):
                block.meta["is_cut"] = True  # its `content` still has what is hidden
            block.children = self._inline(block)
            if ends := self._missing_end_tags():
                block.children.append(html_token(ends))
            return True
        if block.type == "html_block":
            block.content = self._html(block) + self._missing_end_tags()
            return bool(block.content.strip())
        return self._is_shown(block)

    def _inline(self, block: Token) -> list[Token]:
        kept: list[Token] = []
        opened: list[bool] = []  # whether each open link or emphasis stays
        lines_cut = 0
        for token in block.children or ():
            lines = lines_in(token)
            if is_raw_html(token):
                token.content = self._html(token)
                stays = bool(token.content)
            else:
                stays = opened.pop() if token.nesting < 0 else self._is_shown(token)
                if token.nesting > 0:
                    opened.append(stays)
            if stays and "inline" in token.meta:  # a footnote in place
                text, children = token.meta["inline"]
                footnote = Token("inline", "", 0, children=children, map=block.map)
                token.meta["inline"] = text, without_hidden_elements([footnote], self._tree)[0].children
            if not stays:
                lines_cut += lines
                continue
            if lines_cut:  # so that later lines are counted right
                kept.append(html_token("<span" + "\n" * lines_cut + "></span>"))
            kept.append(token)
            lines_cut = 0
        return kept

    def _html(self, token: Token) -> str:
        return "".join(map(self._remains_of, self._parts_of[id(token)]))

    def _remains_of(self, part: Part) -> str:
        start = self._parts[part.partner] if part.kind == "end" and part.partner is not None else part
        if start not in self._shown or part.is_unfinished:
            anchor = part.name == "a" and (part.attributes.get("id") or part.attributes.get("name"))
            return f'<a id="{escape(anchor)}"></a>' if anchor and _hides(part) else ""
        if part.is_unclosed and part.name in policy.PLAYERS:  # or the rest of the page would lie in it, unseen
            self._unclosed_players.append(part.name)
        # With what followed it gone, a `<` must not start a tag.
        return part.html.replace("<", "&lt;") if part.kind in ("text", "raw text") else part.html

    def _missing_end_tags(self) -> str:
        names, self._unclosed_players = self._unclosed_players, []
        return "".join(f"</{name}>" for name in reversed(names))
