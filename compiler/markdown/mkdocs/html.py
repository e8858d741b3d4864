"""The rule for blocks of HTML. In Python-Markdown one runs to its end tag, and `markdown` says what it holds."""

from collections import defaultdict

from markdown_it.common.html_blocks import block_names
from markdown_it.rules_block import StateBlock

from compiler.document.tree import MAX_HTML_NESTING
from compiler.markdown.rules.blocks import paragraph, paragraph_tokens
from compiler.markdown.rules.containers import fence_after, line_text, read_blocks
from compiler.patterns import deferred

_ATTRIBUTES = r"""(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+"""
_START_TAG = deferred(rf"<([a-zA-Z][a-zA-Z0-9]*+)(?=[\s>])({_ATTRIBUTES})>")
_END_TAGS = deferred(r"(?:</[a-zA-Z][a-zA-Z0-9]*+>[ \t]*+)++")
_MARKDOWN = deferred(r"""(?<!\S)markdown(?![\w-])(?!=["']?0)""")
_SPAN_MODE, _BLOCK_MODE = (deferred(rf"""markdown=["']?{mode}""") for mode in ("span", "block"))
_QUOTED = deferred(r"""(?<!markdown)=(?:"[^"]*+"|'[^']*+')""")
_TAG = deferred(r"`[^`]*+`|<(/?)([a-zA-Z][a-zA-Z0-9]*+)(?=[\s>]|$)")
_HOLDS_A_LINE = {*"p h1 h2 h3 h4 h5 h6 li dt dd td th summary figcaption legend address".split()}
_WITHIN_A_LINE = {*"a b br em font i img small span strong sub sup u".split()}
_BLOCKS = {*block_names, "video", "picture"}


def html_element(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Read an element that starts a block, or a line of end tags. Whatever this declines is read as in CommonMark."""
    text = line_text(state, line)
    if silent or _END_TAGS.fullmatch(text):
        return not silent and text[2 : text.index(">")].lower() in _BLOCKS and _push_html(state, line, line + 1)
    start = state.bMarks[line] + state.tShift[line]
    tag = _START_TAG.match(state.src, start)
    if not tag:
        return False
    if (name := tag[1].lower()) not in _BLOCKS:  # such as <br>, after which CommonMark would read no Markdown
        is_before_text = line + 1 < end and line_text(state, line + 1)[:1] not in ("", "<")
        return is_before_text and name in _WITHIN_A_LINE and paragraph(state, line, end, silent)
    closing = _closing_lines(state).get((line, name), end)
    if closing >= end or any(0 <= state.sCount[at] < state.blkIndent for at in _filled(state, line, closing + 1)):
        return False
    if not _MARKDOWN.search(_QUOTED.sub("", tag[2])):
        return _push_html(state, line, _end_of_raw_html(state, line, closing))
    body = line + 1 + tag[0].count("\n")
    if _SPAN_MODE.search(tag[2]) or (name in _HOLDS_A_LINE and not _BLOCK_MODE.search(tag[2])):
        _push_line(state, line, closing + 1)
    elif state.src[tag.end() : state.eMarks[body - 1]].strip():
        _push_line(state, line, body)
    else:
        _push_html(state, line, body)
        indents = [state.sCount[at] for at in _filled(state, body, closing)]
        if indents and min(indents) > state.blkIndent and line_text(state, closing).startswith("</"):
            read_blocks(state, body, closing, min(indents))
    return True


def _filled(state: StateBlock, first: int, end: int) -> list[int]:
    return [line for line in range(first, end) if not state.isEmpty(line)]


def _end_of_raw_html(state: StateBlock, first: int, closing: int) -> int:
    """Return the line after an element. Markdown after a blank line ends it early, as its author surely meant."""
    for line in range(first + 1, closing + 1):
        if not state.isEmpty(line):
            text, is_indented = line_text(state, line), state.sCount[line] > state.sCount[first]
            if fence_after(text, "") or (state.isEmpty(line - 1) and not (text[0] == "<" or is_indented)):
                return line
            if (tag := _START_TAG.match(text)) and _MARKDOWN.search(_QUOTED.sub("", tag[2])) and not is_indented:
                return line
    return closing + 1


def _push_html(state: StateBlock, first: int, end: int) -> bool:
    token = state.push("html_block", "", 0)
    token.map, token.content = [first, end], state.getLines(first, end, state.blkIndent, True)
    state.line = end
    return True


def _push_line(state: StateBlock, first: int, end: int) -> None:
    """Push lines as inline Markdown that has no paragraph around it."""
    text = state.getLines(first, end, state.blkIndent, False)
    state.tokens += paragraph_tokens(text, [first, end], state.level, hidden=True)
    state.line = end


def _closing_lines(state: StateBlock) -> dict[tuple[int, str], int]:
    """Return where each element is closed, by the line where it opens and its name. One pass serves the whole note."""
    if "closing_lines" not in state.env:
        found = state.env["closing_lines"] = {}
        opened, fence = defaultdict[str, list[int]](list), ""
        for number, text in enumerate(state.src.split("\n")):
            fence = fence_after(text, fence)
            for slash, name in _TAG.findall(text) if "<" in text and not fence else ():
                starts = opened[name.lower()]
                if not slash:
                    starts.append(number)
                elif len(starts) > MAX_HTML_NESTING:  # each element's lines are read again, which would take too long
                    starts.pop()
                elif starts:
                    found[starts.pop(), name.lower()] = number
    lines: dict[tuple[int, str], int] = state.env["closing_lines"]
    return lines
