"""Reads front matter that is not quite YAML, where it is plain what its author meant.

People type `title: Soil: a guide` and `- @ann` without quotes. Each entry that does not parse by itself is rewritten
with its values in quotes, line for line. An entry that mentions privacy is never rewritten, so nothing is guessed
about whether a note is public.
"""

import re

from compiler.source.front_matter_syntax import PRIVACY_WORDS, BadFrontMatter, Pairs, RawFrontMatter, read_pairs
from compiler.source.public_text import private_spans, with_private_parts_closed

_ODD_SPACE = "[\xa0\u2000-\u200a\u202f\u3000]"
_ITEM_WITH_ODD_SPACE = rf"(?m)^(?:{_ODD_SPACE}| *+-){_ODD_SPACE}"  # YAML would read the whole list as one text
_ENTRY_START = r"(?m)^(?=\w)"
_KEY_LINE = r"(\w[\w .-]*+)[:：](?!//)(.*)"
_ITEM_LINE = r"\s*-(?:\s(.*))?"
_BLANK_LINE = r"\s*(?:#.*)?"
_TEMPLATE_TAG = r"\{\{|<%"
_MOST_ENTRIES = 1000

_CAUSES = (
    (rf"(?m)(?:^ *+-?|:){_ODD_SPACE}", "a no-break space stands where YAML needs a plain one"),
    (r"(?m)^ *+\t", "a line is indented with a tab"),
    (r"\A[^:：\n]*+(?:：|:\S)", "a key needs a plain colon and a space after it"),
    (r"\A[^:]*+: *+\S.*+\n\s*+-", "a key has both a value and a list"),
    ("", "a value needs quotes around it"),
)


def read_with_repairs(front_matter: RawFrontMatter) -> tuple[Pairs, BadFrontMatter | None]:
    """Return the keys and values, with the first fault that had to be repaired. Raise as `read_pairs` does."""
    try:
        return _read_strictly(front_matter), None
    except BadFrontMatter:
        entries = re.split(_ENTRY_START, front_matter.text)
        if front_matter.toml or not front_matter.is_closed or len(entries) > _MOST_ENTRIES:
            raise
        faults, line = [], 0
        for index, entry in enumerate(entries):
            if not _is_yaml(entry):
                cause = next(cause for pattern, cause in _CAUSES if re.search(pattern, entry))
                if (quoted := _quoted(entry)) is None:
                    raise
                faults.append(BadFrontMatter(cause, line))
                if re.search(PRIVACY_WORDS, entry):
                    raise faults[-1] from None
                entries[index] = quoted
            line += entry.count("\n")
        if not faults:
            raise
    return read_pairs(RawFrontMatter("".join(entries), first_line=front_matter.first_line)), faults[0]


def _read_strictly(front_matter: RawFrontMatter) -> Pairs:
    pairs = read_pairs(front_matter)
    if not front_matter.text.isascii() and re.search(_ITEM_WITH_ODD_SPACE, front_matter.text):
        raise BadFrontMatter(_CAUSES[0][1])
    return pairs


def _is_yaml(entry: str) -> bool:
    try:
        _read_strictly(RawFrontMatter(entry))
    except BadFrontMatter:
        return False
    return True


def _quoted(entry: str) -> str | None:
    """Return a key's line and its list's lines as YAML, or None if the entry is of any other shape."""
    first, *rest = entry.split("\n")
    if not (key := re.fullmatch(_KEY_LINE, first)):
        return None
    items = [re.fullmatch(_ITEM_LINE, line) for line in rest]
    if any(not item and not re.fullmatch(_BLANK_LINE, line) for item, line in zip(items, rest, strict=True)):
        return None
    if not any(items):
        return f"{key[1]}: {_value(key[2])}" + "\n" * len(rest)
    # In brackets, a list can have an item on the key's own line, and each value keeps its line.
    listed = "\n".join(f" {_value(item[1] or '')}," if item else "" for item in items)
    filled = listed.rstrip("\n")
    return f"{key[1]}: [{_value(key[2])},\n{filled}]{listed.removeprefix(filled)}"


def _value(typed: str) -> str:
    """Return a value in quotes, without its comment. A template's unfilled tag stands for no value."""
    text = typed.strip()
    if listed := re.fullmatch(r"\[(?!\[)([^\]]*)\]?(?:\s+#.*)?", _masked(text)):
        items = (text[item.start() : item.end()] for item in re.compile("[^,]+").finditer(listed[0], *listed.span(1)))
        return f"[{', '.join(_in_quotes(item.strip()) for item in items)}]"
    if re.match(_TEMPLATE_TAG, text):
        return "''"
    value = re.sub(r"(?:^|\s)#.*", "", text)
    return _in_quotes(with_private_parts_closed(value, text.removeprefix(value)))


def _masked(text: str) -> str:
    """Return a text with letters in place of its private parts, so that no comma or bracket in them counts."""
    parts: list[str] = []
    position = 0
    for start, end in private_spans(text):
        if end > position:
            parts += text[position:start], "x" * (end - max(start, position))
            position = end
    return "".join([*parts, text[position:]])


def _in_quotes(text: str) -> str:
    bare = re.sub(r"""^(["'])((?:(?!\1).)*+)\1$""", r"\2", text)
    return "'" + bare.replace("'", "''") + "'"
