"""Take a note's JavaScript out, spell its JSX elements as HTML, and replace its components."""

import re
from collections.abc import Iterator
from html import unescape
from typing import Any

from markdown_it.rules_core import StateCore

from compiler.document.html_policy import VOID_TAGS
from compiler.markdown.components.rewriting import Components, rewrite
from compiler.markdown.components.tags import Edit, Tag
from compiler.markdown.components.writing import as_text, html_tag
from compiler.markdown.mdx.built_in import BUILT_IN
from compiler.markdown.mdx.partials import PARTIAL, default_imports
from compiler.markdown.mdx.scanner import Expression, Found, scan
from compiler.markdown.mdx.values import Values

_NOT_RUN = "wikic runs no JavaScript, so what stands in these braces is left out"
_UNCLOSED = "this export never ends, so it hides the rest"
_COMMENTS = re.compile(r"(?:\s|//.*+|/\*(?s:.*?)\*/)*+")
_HTML_NAMES = {"className": "class", "htmlFor": "for"}
_HIDING_STYLE = re.compile(r"""(?i)display\W{,9}none|visibility\W{,9}hidden""")
_UNITLESS = ("opacity", "fontWeight", "lineHeight", "flex", "zoom")
_HOLD_CODE = ("CodeBlock", "Mermaid")


def replace_jsx(state: StateCore) -> None:
    """Leave nothing but Markdown and HTML in the source."""
    text = state.src
    found = list(scan(text, has_math=state.md.options["dialect"].math))
    statements = "\n".join(text[each.start : each.end] for each in found if each.kind == "statement")
    values = Values(statements, default_imports(text, found), state.env["tree"].fields)
    rewrite(state, list(_replacements(text, found, values)), Components(BUILT_IN, needs_closing=True))


def _replacements(text: str, found: list[Found], values: Values) -> Iterator[Tag | Edit]:
    is_in_code = False
    for each in found:
        if each.kind == "expression":
            yield from _expression(each, text[each.start + 1 : each.end - 1], values, is_in_code=is_in_code)
        elif each.kind == "statement" or each.kind == "fence" or not each.name:
            is_unclosed = (
                each.end == len(text) and "\n\n" in text[each.start :].strip() and text.strip()[-1] not in ";})"
            )
            yield Edit(each.start, each.end, warning=_UNCLOSED if is_unclosed else "")
        elif each.name[0].isupper() or "." in each.name:
            arguments = _arguments(each, values)
            yield Tag(each.start, each.end, each.name, each.kind, arguments)
            is_in_code = each.name in _HOLD_CODE and each.kind == "opening"
            if each.name == PARTIAL:
                values.props = [*values.props, arguments] if each.kind == "opening" else values.props[:-1] or [{}]
        elif each.attributes or each.kind == "whole":
            yield _element(each, _arguments(each, values))


def _expression(found: Found, source: str, values: Values, *, is_in_code: bool) -> Iterator[Edit]:
    if _COMMENTS.fullmatch(source):
        yield Edit(found.start, found.end)
    elif type(value := values.of(source)) in (str, int, float):
        yield Edit(found.start, found.end, str(value) if is_in_code else as_text(str(value)))
    elif not values.is_prose(source):
        yield Edit(found.start, found.end, warning=_NOT_RUN)


def _arguments(tag: Found, values: Values) -> dict[str, Any]:
    """Return a tag's attributes. One that only running it would tell is None, and a style that hides adds `hidden`."""
    arguments = {name: _argument(value, values) for name, value in tag.attributes.items()}
    style = f"{tag.attributes.get('style')} {arguments.get('style')}"
    return arguments | {"hidden": True} if _HIDING_STYLE.search(style) else arguments


def _argument(value: str | bool, values: Values) -> Any:
    if isinstance(value, Expression):
        return values.of(value)
    return unescape(value) if isinstance(value, str) else value


def _element(tag: Found, arguments: dict[str, Any]) -> Edit:
    attributes = {_HTML_NAMES.get(name, name): _attribute(name, value) for name, value in arguments.items()}
    is_lacking = any(arguments.get(name, "") is None for name in ("src", "href", "dangerouslySetInnerHTML"))
    end_tag = f"</{tag.name}>" if tag.kind == "whole" and tag.name not in VOID_TAGS else ""
    return Edit(tag.start, tag.end, html_tag(tag.name, attributes) + end_tag, _NOT_RUN if is_lacking else "")


def _attribute(name: str, value: object) -> str:
    if name == "style" and isinstance(value, dict):
        return "; ".join(_declaration(key, each) for key, each in value.items() if isinstance(each, str | int | float))
    if value is True or (name == "hidden" and value is not False):
        return name
    return str(value) if type(value) in (str, int, float) else ""


def _declaration(name: str, value: str | float) -> str:
    unit = "" if isinstance(value, str) or name in _UNITLESS else "px"
    return f"{re.sub('(?=[A-Z])', '-', name).lower()}: {value}{unit}"
