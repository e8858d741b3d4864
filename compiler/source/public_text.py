"""Cuts what is private out of a text that is not read as Markdown, such as a value in front matter."""

import re
from collections import defaultdict
from collections.abc import Iterator

from compiler.source.private_marks import COMMENT_SYNTAXES, HIDING_STYLE, NO_FONT_SIZE, may_have_other_comments

# Left for `re` to compile when first needed, which for most notes is never.
_COMMENT = r"(?s) ?(?:%%.*?%%|(?<!\d)%%.*|<!--.*?(?:-->|\Z))"
_CODE_SPAN = r"`[^`]*+`"
_TAG = r"""<(?P<end>/?)(?P<name>[a-zA-Z][\w-]*+)(?P<attributes>(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+)>"""
_QUOTED = r"""=\s*+(?!["']?until-found)(?:"[^"]*+"|'[^']*+')"""
_HIDDEN = r"""(?i)(?<![\w-])hidden(?![\w-]|\s*+=\s*+["']?until-found)"""
_CONTROL = "[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"


def public_text(value: str) -> str:
    """Return a value without its comments, its hidden elements, its control characters and the space around it."""
    if "%%" in value or "<!--" in value:
        value = re.sub(_COMMENT, "", value)
    if may_have_other_comments(value):
        value = _without(value, sorted(_other_comments(value)))
    if "</" in value:
        value = _without(value, sorted(_hidden_elements(value)))
    return (value if value.isprintable() else re.sub(_CONTROL, "", value)).strip()


def with_private_parts_closed(value: str, yaml_comment: str) -> str:
    """Return a value with as much of the YAML comment after it as closes the private parts that it opens.

    YAML ends an unquoted value at ` #`, even within `{# a #}`. The value would show that text, as nothing closes it.
    """
    whole = value + yaml_comment
    return whole[: max([len(value), *(end for start, end in private_spans(whole) if start < len(value))])]


def private_spans(text: str) -> list[tuple[int, int]]:
    """Return where the comments and the hidden elements are that have both their marks, in order."""
    if not ("{" in text or "<" in text or "%%" in text):
        return []
    comments = (comment for comment in re.finditer(_COMMENT, text) if comment[0].endswith(("%%", "-->")))
    closed = [(comment.end() - len(comment[0].lstrip()), comment.end()) for comment in comments]
    return sorted([*closed, *_other_comments(text), *_hidden_elements(text)])


def _other_comments(text: str) -> Iterator[tuple[int, int]]:
    """Yield where other tools' comments are. A mark that nothing closes is only mentioned, as a title may do."""
    for syntax in COMMENT_SYNTAXES:
        if not syntax.closer:
            yield from (comment.span() for comment in re.finditer(syntax.opener, text))
            continue
        starts: list[int] = []
        for mark in re.finditer(f"(?P<opener>{syntax.opener})|{syntax.closer}", text):
            if mark["opener"] and (syntax.nests or not starts):
                starts.append(mark.start())
            elif starts and not mark["opener"]:
                yield starts.pop(), mark.end()


def _hidden_elements(text: str) -> Iterator[tuple[int, int]]:
    """Yield where the elements are that have an end tag, and an attribute that hides them."""
    opened: dict[str, list[re.Match[str]]] = defaultdict(list)
    for tag in re.finditer(_TAG, text):
        start_tags = opened[tag["name"].lower()]
        if not tag["end"]:
            start_tags.append(tag)
        elif start_tags and _hides((start := start_tags.pop())["attributes"]):
            yield start.start(), tag.end()


def _hides(attributes: str) -> bool:
    has_hiding_style = HIDING_STYLE.search(attributes) or NO_FONT_SIZE.search(attributes)
    return bool(has_hiding_style or re.search(_HIDDEN, re.sub(_QUOTED, "", attributes)))


def _without(text: str, spans: list[tuple[int, int]]) -> str:
    """Cut sorted spans, which may overlap, and leave one space of two. One that lies between backticks stays."""
    outside_code = re.sub(_CODE_SPAN, lambda code: "`" * len(code[0]), text)
    kept, position = [], 0
    for start, end in spans:
        if end > position and outside_code[start:end].strip("`"):
            kept.append(text[position:start].removesuffix(" ") if text[end : end + 1] == " " else text[position:start])
            position = end
    return "".join([*kept, text[position:]])
