"""The inline rules for links with spaces, cross-references, keys, carets, tildes and CriticMarkup."""

import re

from markdown_it.rules_inline import StateInline

from compiler.markdown.mkdocs.extensions import setting
from compiler.markdown.rules.links import push_link_with_spaces
from compiler.patterns import deferred

_KEY = r"""[\w-]++|"(?:\\.|[^\\"])++"|'(?:\\.|[^\\'])++'"""
_KEYS = deferred(rf"\+\+((?:{_KEY})(?:\+(?:{_KEY}))*+)\+\+")
# Any other key shows its own name, with capitals.
_KEY_NAMES = dict(
    pair.split(":", 1)
    for pair in r"""
        command:Cmd control:Ctrl delete:Del escape:Esc windows:Win opt:Option insert:Ins return:Enter spc:Space
        plus:+ minus:- equal:= comma:, period:. slash:/ backslash:\ semicolon:; colon:: grave:` tilde:~ question:?
        pipe:| bracket-left:[ bracket-right:] brace-left:{ brace-right:} less:< greater:>
    """.split()
)

_SPACED_LINK = deferred(r"""(?P<image>!?)\[(?P<label>[^\[\]`]*+)\]\((?P<path>[^\s()<>"']++(?: [^\s()<>"']++)++)\)""")
# After a word or a bracket it is an index, as in `rows[i][j]`.
_CROSS_REFERENCE = deferred(r"(?<![\w\])])\[((?:`[^`]*+`|[^\[\]`])++)\]\[(?:[^\W\d][^\s\[\]]*+)?\]")
_INSERTED = deferred(r"(?<!\w)\^\^(?=[^\s^])((?:[^^]|\^(?!\^)){1,1000}?)(?<!\s)\^\^(?!\w)")
_SUPERSCRIPT = deferred(r"(?<![\[^])\^((?:\\ |[^\s^\[\]`])++)\^")
_SUBSCRIPT = deferred(r"(?<!~)~((?:\\ |[^\s~\[\]`])++)~(?!~)")
_CRITIC = deferred(r"\{(\+\+|--|==|~~)((?:(?!\{\1).){1,2000}?)\1\}", re.DOTALL)
_CRITIC_TAGS = {"++": "ins", "--": "del", "==": "mark", "~~": "del"}
_LEFT_OUT = {"accept": "del", "reject": "ins"}  # by mode


def spaced_link(state: StateInline, silent: bool) -> bool:
    """Read `[label](a file.md)`, whose destination may have spaces in Python-Markdown, or such an image."""
    found = _SPACED_LINK.match(state.src, state.pos, state.posMax)
    if not found or (state.linkLevel and not found["image"]) or not state.md.validateLink(found["path"]):
        return False
    if not silent:
        push_link_with_spaces(state, found)
    state.pos = found.end()
    return True


def cross_reference(state: StateInline, silent: bool) -> bool:
    """Read `[label][name]` or `[name][]` with no definition, which autorefs would look up, and keep its label."""
    found = None if silent else _CROSS_REFERENCE.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    state.env.setdefault("cross_reference", state.src[found.end(1) : found.end()])
    _push_element(state, "", *found.span(1))
    state.pos = found.end()
    return True


def keys(state: StateInline, silent: bool) -> bool:
    """Read `++ctrl+alt+del++`."""
    found = _KEYS.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    for number, key in enumerate(() if silent else re.findall(_KEY, found[1])):
        name = key.lower().removeprefix("arrow-")
        state.pending += "+" if number else ""
        _push_html(state, "<kbd>")
        state.pending += key[1:-1] if key[0] in "\"'" else _KEY_NAMES.get(name) or name.replace("-", " ").title()
        _push_html(state, "</kbd>")
    state.pos = found.end()
    return True


def caret(state: StateInline, silent: bool) -> bool:
    """Read `^^inserted^^` and `^superscript^`."""
    return _element(state, _INSERTED, "ins", silent) or _element(state, _SUPERSCRIPT, "sup", silent)


def tilde(state: StateInline, silent: bool) -> bool:
    """Read `~subscript~`."""
    return _element(state, _SUBSCRIPT, "sub", silent)


def critic(state: StateInline, silent: bool) -> bool:
    """Read an insertion, a deletion, a highlight or a substitution, and show it as `critic.mode` says."""
    found = _CRITIC.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    start, end = found.span(2)
    arrow = state.src.find("~>", start, end) if found[1] == "~~" else -1
    parts = [(_CRITIC_TAGS[found[1]], start, end)] if arrow < 0 else [("del", start, arrow), ("ins", arrow + 2, end)]
    left_out = _LEFT_OUT.get(str(setting(state.md.options["dialect"].options, "critic", "mode")))
    for tag, first, last in () if silent else parts:
        if tag != left_out:
            _push_element(state, "" if left_out else tag, first, last)
    state.pos = found.end()
    return True


def _element(state: StateInline, pattern: re.Pattern[str], tag: str, silent: bool) -> bool:
    found = pattern.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent and tag != "ins" and "\\ " in found[1]:
        _push_html(state, f"<{tag}>")
        state.pending += found[1].replace("\\ ", " ")
        _push_html(state, f"</{tag}>")
    elif not silent:
        _push_element(state, tag, *found.span(1))
    state.pos = found.end()
    return True


def _push_element(state: StateInline, tag: str, start: int, end: int) -> None:
    """Push the Markdown between two positions, inside an element unless `tag` is empty."""
    _push_html(state, tag and f"<{tag}>")
    outer_end, state.pos, state.posMax = state.posMax, start, end
    state.md.inline.tokenize(state)
    state.posMax = outer_end
    _push_html(state, tag and f"</{tag}>")


def _push_html(state: StateInline, html: str) -> None:
    if html:
        state.push("html_inline", "", 0).content = html
