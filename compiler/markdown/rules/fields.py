"""Show Dataview's inline fields as Dataview does, and drop the lines in which Logseq keeps its own records."""

from markdown_it.rules_core import StateCore

from compiler.document.tree import Token, text_token
from compiler.markdown.inline_fields import find_fields
from compiler.patterns import deferred

_BREAKS = ("softbreak", "hardbreak")
_LOGSEQ_RECORD = deferred(
    r"id:: [0-9a-f]{8}-[0-9a-f-]{27}|(?:collapsed|query-table|query-sort-desc):: (?:true|false)|heading:: (?:true|\d)"
    r"|(?:logseq\.[\w.-]+|card-(?:last|next|repeats|ease)[\w-]*|query-(?:properties|sort-by)|ls-type|hl-\w+):: .*"
    r"|(?:created|updated)-at:: \d{13}|background-color:: \S+"
    r"|:LOGBOOK:|CLOCK: \[\d{4}-.*|:END:"
)
# Prose about code has the same signs, in `(std::vector)`, `(x :: Int)`, `a[1::2]` and `[fe80::1]`.
_MEANT_AS_FIELD = deferred(r".(?![0-9a-f]{4}::\S)[^:]*?[^\W\d][^:]*+(?<!\s)::(?![A-Za-z_~*{<:])")
_OTHER_TOKEN = "\0"


def show_fields(state: StateCore) -> None:
    """Show `[key:: value]` as its key and value, and `(key:: value)` as its value alone."""
    if not _may_have_fields(state.src):
        return
    for block in state.tokens:
        if block.children and _may_have_fields(block.content):
            block.children = _with_fields(_without_records(block.children))


def _may_have_fields(text: str) -> bool:
    return "::" in text or ":LOGBOOK:" in text


def _without_records(tokens: list[Token]) -> list[Token]:
    kept: list[Token] = []
    is_dropped = False
    for index, token in enumerate(tokens):
        if is_dropped:
            kept.append(text_token("\n"))  # in place of the line's break, so that later lines are counted right
        neighbours = [*tokens[max(index - 1, 0) : index], *tokens[index + 1 : index + 2]]
        fills_line = token.type == "text" and all(other.type in _BREAKS for other in neighbours)
        follows_record, is_dropped = is_dropped, fills_line and bool(_LOGSEQ_RECORD.fullmatch(token.content))
        if not (is_dropped or follows_record):
            kept.append(token)
    while is_dropped and kept and (kept[-1].type in _BREAKS or kept[-1].content == "\n"):
        kept.pop()
    return kept


def _with_fields(tokens: list[Token]) -> list[Token]:
    """Find the fields in the text, where each other token counts as one character, so that a value may hold links."""
    text = "".join(token.content if token.type == "text" else _OTHER_TOKEN for token in tokens)
    others = (token for token in tokens if token.type != "text")
    shown: list[Token] = []

    def take(start: int, end: int) -> list[Token]:
        first, *rest = text[start:end].split(_OTHER_TOKEN)
        taken = [text_token(first), *(token for part in rest for token in (next(others), text_token(part)))]
        return [token for token in taken if token.content or token.type != "text"]

    position = 0
    for field in find_fields(text):
        if not (field.bracket and _MEANT_AS_FIELD.match(text, field.start, field.end)):
            continue
        separator = text.index("::", field.start)
        value_start = text.index(field.value, separator + 2)
        shown += take(position, field.start)
        key = take(field.start + 1, separator)
        if not _is_whole(key):
            shown += [text_token(field.bracket), *key, text_token(":: ")]
            position = value_start
            continue
        if field.bracket == "[":
            opening = Token("strong_open", "strong", 1, attrs={"class": "field-key"})
            shown += [opening, *key, Token("strong_close", "strong", -1), text_token(" ")]
        shown += take(value_start, value_start + len(field.value))
        position = field.end
    return shown + take(position, len(text)) if position else tokens


def _is_whole(key: list[Token]) -> bool:
    """Tell whether a key is only text and emphasis that ends within it, so that it can be wrapped or left out."""
    depth = 0
    for token in key:
        depth += token.nesting
        if depth < 0 or not (token.nesting or token.type == "text"):
            return False
    return not depth
