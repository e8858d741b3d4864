"""The Markdown that stands for each component that comes with Docusaurus."""

import re
from collections.abc import Callable

from compiler.markdown.components.tags import Component
from compiler.markdown.components.writing import as_text, container, fenced, html_tag, link
from compiler.markdown.mdx.partials import PARTIAL

_INCLUDED_CODE = re.compile(r"`{12}(?=\n)")


def _tab_item(item: Component) -> str:
    value, of_group = item.text("value"), item.parent.arguments if item.parent else {}
    listed = of_group.get("values") if isinstance(of_group.get("values"), list) else []
    labels = [each.get("label") for each in listed or () if isinstance(each, dict) and each.get("value") == value]
    is_selected = item.tag.arguments.get("default") is True or of_group.get("defaultValue") == value
    title = next(filter(None, labels), None) or item.text("label") or value
    return container("tab", as_text(str(title)), item.inner, "selected" if is_selected else "")


def _code_block(block: Component) -> str:
    title = block.text("title").replace('"', "'")
    options = (
        block.text("language") or block.text("className").removeprefix("language-") or "text",
        title and f'title="{title}"',
        block.text("metastring"),
        "showLineNumbers" if block.tag.arguments.get("showLineNumbers") else "",
    )
    info = " ".join(" ".join(options).replace("`", "").split())
    if fence := _INCLUDED_CODE.search(block.inner):  # which `Partials` has put there
        return f"{block.inner[: fence.end()]}{info}{block.inner[fence.end() :]}"
    return fenced(block.inner.strip(), info)


def _link(anchor: Component) -> str:
    url = anchor.text("to") or anchor.text("href")
    if not url:
        anchor.warnings.append("wikic runs no JavaScript, so this link has only its text")
    return f"{html_tag('a', {'href': url})}{anchor.inner}</a>"


def _image(image: Component) -> str:
    sources = image.tag.arguments.get("sources")
    url = sources.get("light") if isinstance(sources, dict) else image.text("img") or image.text("src")
    if not url:
        image.warnings.append("wikic runs no JavaScript, so it cannot tell which image this is")
    return "!" + link(as_text(image.text("alt")), str(url)) if url else ""


def _details(details: Component) -> str:
    summary = f"<summary>{as_text(details.text('summary'))}</summary>\n" if details.text("summary") else ""
    return f"<details{' open' if details.tag.arguments.get('open') else ''}>\n{summary}{details.inner}\n</details>"


BUILT_IN: dict[str, Callable[[Component], str]] = {
    "Admonition": lambda each: container(each.text("type"), as_text(each.text("title")), each.inner),
    "CodeBlock": _code_block,
    "Details": _details,
    "Link": _link,
    "Mermaid": lambda each: fenced(each.text("value") or each.inner, "mermaid"),
    "TabItem": _tab_item,
    "Tabs": lambda each: container("tabs", "", each.inner),
    **dict.fromkeys(("IdealImage", "ThemedImage"), _image),
    **dict.fromkeys(("Fragment", "React.Fragment", "Translate", PARTIAL), lambda each: each.inner),
    # The one holds no text of the page, and every page has a table of contents already.
    **dict.fromkeys(("Head", "TOCInline"), lambda _: ""),
}
