"""Adapt the rules that expect a space beside a mark or a URL to Chinese, Japanese and Korean, which put none there."""

from collections.abc import Callable

from markdown_it.rules_inline import StateInline

from compiler.patterns import deferred

# Both are for use within a character class.
WIDE_PUNCTUATION = r"\u3000-\u3003\u3008-\u3011\u3014-\u301f\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65"
SPACELESS = (
    r"\u0e00-\u0eff\u1100-\u11ff\u2e80-\u9fff\ua960-\ua97f\uac00-\ud7ff\uf900-\ufaff\ufe10-\ufe6f\uff00-\uffef"
    r"\U00020000-\U0003ffff"
)

_SPACELESS = deferred(rf"[{SPACELESS}]")
# A path may hold any letters, so only punctuation ends a URL that has one.
_BESIDE_URL = deferred(
    rf"(?a)[{WIDE_PUNCTUATION}\u201c\u201d\u2026]|[{SPACELESS}](?=https?://|www\.|[\w.+-]{{1,64}}+@)"
    rf"|((?://|www\.)[\w.:-]{{1,255}}+(?<=\w))[{SPACELESS}](?!\S{{0,20}}?\.[a-z])"
)
_AFTER_SIGN = deferred(r"""[:>"',;](?=https?://)""")

InlineRule = Callable[[StateInline, bool], bool]


def is_spaceless(text: str) -> bool:
    """Tell whether the text has a character of a script that needs no space between words."""
    return not text.isascii() and bool(_SPACELESS.search(text))


def with_word_breaks(autolink: InlineRule, *, is_loose: bool) -> InlineRule:
    """Return a rule for bare URLs that sees a space wherever a reader of these scripts sees a URL start or end.

    If it is loose, it also sees one in `Source:https://…` and `<br>https://…`.
    """

    def rule(state: StateInline, silent: bool) -> bool:
        source = state.src
        if silent or (source.isascii() and not (is_loose and source.startswith("://", state.pos))):
            return autolink(state, silent)
        spaced = state.env.setdefault("with_word_breaks", {})
        if source not in spaced:
            spaced[source] = _AFTER_SIGN.sub(" ", source) if is_loose else source
            if not source.isascii():
                spaced[source] = _BESIDE_URL.sub(r"\1 ", spaced[source])
        if source[state.pos] == "w" and state.pending:  # or the library would look there for the space
            state.pushPending()
        state.src = spaced[source]
        found = autolink(state, silent)
        state.src = source
        return found

    return rule
