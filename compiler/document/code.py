"""Lay out a block of code as HTML, with its title, its marked lines and its line numbers."""

from html import escape

from compiler.document.tree import Token
from compiler.patterns import deferred

_SPAN = deferred(r'(<span class="\w+">)([^<]*+)</span>')


def code_html(fence: Token, language: str, code: str) -> str:
    """Return the element that shows a fence. `code` is its content as HTML, which may be coloured."""
    if fence.meta.get("marked_lines") or "first_line" in fence.meta:
        code = _by_line(code, set(fence.meta.get("marked_lines", ())), fence.meta.get("first_line"))
    css_class = f' class="language-{escape(language)}"' if language else ""
    block = f"<pre><code{css_class}>{code}</code></pre>"
    if title := fence.meta.get("title"):
        block = f'<figure class="titled-code"><figcaption>{escape(title)}</figcaption>{block}</figure>'
    return f"{block}\n"


def _by_line(code: str, marked: set[int], first_number: int | None) -> str:
    """Give each line an element. A number is an attribute, so that it is not copied with the code."""
    code = _SPAN.sub(lambda span: "\n".join(part and f"{span[1]}{part}</span>" for part in span[2].split("\n")), code)
    lines = []
    for index, line in enumerate(code.removesuffix("\n").split("\n")):
        tag = "mark" if index + 1 in marked else "span"
        number = "" if first_number is None else f' data-line="{first_number + index}"'
        lines.append(f'<{tag} class="line"{number}>{line}\n</{tag}>')
    return "".join(lines)
