"""The inline rules for links with spaces, cross-references, keys, carets, tildes and CriticMarkup."""

import re
from collections.abc import Callable
from functools import partial

from markdown_it.rules_inline import StateInline

from compiler.markdown.mkdocs.extensions import is_on, setting
from compiler.markdown.rules.attributes import as_one_element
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
    return not silent and _read(state, silent, _CROSS_REFERENCE, _push_label)


def keys(state: StateInline, silent: bool) -> bool:
    """Read `++ctrl+alt+del++`."""
    return _read(state, silent, _KEYS, _push_keys)


def caret(state: StateInline, silent: bool) -> bool:
    """Read `^^inserted^^` and `^superscript^`."""
    is_inserted = _read(state, silent, _INSERTED, partial(_push_enclosed, "ins"))
    return is_inserted or _read(state, silent, _SUPERSCRIPT, partial(_push_enclosed, "sup"))


def tilde(state: StateInline, silent: bool) -> bool:
    """Read `~subscript~`."""
    return _read(state, silent, _SUBSCRIPT, partial(_push_enclosed, "sub"))


def critic(state: StateInline, silent: bool) -> bool:
    """Read an insertion, a deletion, a highlight or a substitution, and show it as `critic.mode` says."""
    return _read(state, silent, _CRITIC, _push_change)


def _read(
    state: StateInline, silent: bool, pattern: re.Pattern[str], push: Callable[[StateInline, re.Match[str]], None]
) -> bool:
    """If the pattern matches here, push its tokens. An attribute list after it holds for all of them."""
    found = pattern.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if silent:
        state.pos = found.end()
    elif is_on(state.md.options["dialect"].options, "attr_list"):
        with as_one_element(state, found.end()):
            push(state, found)
    else:
        push(state, found)
        state.pos = found.end()
    return True


def _push_label(state: StateInline, found: re.Match[str]) -> None:
    state.env.setdefault("cross_reference", state.src[found.end(1) : found.end()])
    _push_element(state, "", *found.span(1))


def _push_keys(state: StateInline, found: re.Match[str]) -> None:
    for number, key in enumerate(re.findall(_KEY, found[1])):
        name = key.lower().removeprefix("arrow-")
        state.pending += "+" if number else ""
        _push_html(state, "<kbd>")
        state.pending += key[1:-1] if key[0] in "\"'" else _KEY_NAMES.get(name) or name.replace("-", " ").title()
        _push_html(state, "</kbd>")


def _push_change(state: StateInline, found: re.Match[str]) -> None:
    start, end = found.span(2)
    arrow = state.src.find("~>", start, end) if found[1] == "~~" else -1
    parts = [(_CRITIC_TAGS[found[1]], start, end)] if arrow < 0 else [("del", start, arrow), ("ins", arrow + 2, end)]
    left_out = _LEFT_OUT.get(str(setting(state.md.options["dialect"].options, "critic", "mode")))
    for tag, first, last in parts:
        if tag != left_out:
            _push_element(state, "" if left_out else tag, first, last)


def _push_enclosed(tag: str, state: StateInline, found: re.Match[str]) -> None:
    if tag != "ins" and "\\ " in found[1]:
        _push_html(state, f"<{tag}>")
        state.pending += found[1].replace("\\ ", " ")
        _push_html(state, f"</{tag}>")
    else:
        _push_element(state, tag, *found.span(1))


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
