"""Turns a document's HTML into the Markdown of a note, with its images as files.

A stranger wrote the document, so nothing in it may become an embed, a query, an include or a link into the wiki.
"""

import re
from base64 import b64decode
from collections.abc import Callable
from urllib.parse import quote, urljoin

import nh3
from html_to_markdown import ConversionOptions, PreprocessingOptions, convert
from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from compiler.engine.hashing import digest_bytes
from compiler.markdown.privacy.browser import hiding_test
from compiler.markdown.rules.queries import POSSIBLE_QUERY
from wikic.importing.document import CannotImport, Document

_TAGS = set(
    "a b blockquote br caption code dd del div dl dt em figcaption figure h1 h2 h3 h4 h5 h6 hr i img kbd li mark "
    "ol p pre s section strong sub sup table tbody td tfoot th thead tr ul".split()
)
_SPANS = {"colspan", "rowspan"}
_ATTRIBUTES = {
    "*": set[str](),
    "a": {"href"},
    "img": {"src", "alt"},
    "code": {"class"},
    "ol": {"start"},
    "td": _SPANS,
    "th": _SPANS,
}
_NOT_CONTENT = (
    "nav, body > header, body > footer, button, select, [aria-hidden=true], .sr-only, .visually-hidden, "
    "[role=navigation], [role=banner], [role=contentinfo], [role=search], a.headerlink, .mw-editsection, .noprint, "
    ".interlanguage-link"
)
_NOT_CARRIED = "svg, iframe, video, audio, canvas, object, embed"
_FORMULA_CLASSES = {"katex", "mwe-math-element"}
_OPTIONS = ConversionOptions(
    extract_metadata=False,
    preprocessing=PreprocessingOptions(enabled=False),
    bullets="-",
    autolinks=False,
    compact_tables=True,
    br_in_tables=True,
    sub_symbol="<sub>",
    sup_symbol="<sup>",
)
_IMAGE_SUFFIXES = {rb"\x89PNG": "png", rb"\xff\xd8\xff": "jpg", rb"GIF8": "gif", rb"(?s)RIFF....WEBP": "webp"}

# The converter escapes CommonMark's syntax but for emphasis. A mark before the rest passes through it, and then
# becomes a backslash. A formula passes as a number between two marks of another kind.
_ESCAPE, _FORMULA = "\ue000", "\ue001"
_SYNTAX = re.compile(
    r"(?P<url>https?://[\w./?=&#~+:@-]+)|[*`~$]|\{(?=[{%#.:/=~+>-])|(?<![^\W_])_|_(?![^\W_])|%(?=%)|(?<=%)%|=(?==)|\+(?=\+)|#(?=[^\s\d#])"
    r"|\^(?=[\w\[^])|:(?=::|[\w+-]+:)|!(?=!!)|\?(?=\?\?)|-(?=-8<)|/(?=//)"
)
# Some dialects run these even in code. A word joiner, which cannot be seen, keeps them from it.
_RUNS_IN_CODE = re.compile(r"-(?=-8<--)|\{(?=\{\s*(?:#|[<%]))")
_INLINE_QUERY = re.compile(r"\A\s*(?=\$?=)")
_INLINE_FIELD = re.compile(r"(?<=[^:]:)(?=:\s)")  # Dataview reads one whatever is escaped
_WORD_JOINER = "\u2060"


class Converted(Struct):
    """A note's text, and the images that it shows."""

    title: str
    markdown: str
    images: dict[str, bytes]  # by their paths from the note
    warnings: list[str]


def to_markdown(document: Document, base_url: str, image_folder: str, load: Callable[[str], bytes]) -> Converted:
    """Convert what a reader would see of the document. `load` gives the image at a `src`, or raises `CannotImport`."""
    page = LexborHTMLParser(document.html, encoding=isinstance(document.html, bytes), scripting=True)
    title, result = page.css_first("head > title"), Converted("", "", {}, list(document.warnings))
    page_title = " ".join(title.text().split()) if title else ""
    _spell_out_formulas(page)
    content = _visible_content(page)
    heading = content.css_first("h1")
    result.title = " ".join(heading.text().split()) if heading and len(content.css("h1")) == 1 else page_title
    if tags := sorted({str(node.tag) for node in content.css(_NOT_CARRIED)}):
        result.warnings.append(f"these elements are left out: {', '.join(tags)}")
    _remove(content.css(_NOT_CARRIED))
    formulas = _take_formulas(content)
    _keep_links_out_of_the_wiki(content, base_url)
    for image in content.css("img"):
        if not base_url and (url := _absolute("", image.attributes.get("src") or "")):
            image.attrs["src"], image.attrs["alt"] = url, _description(image)  # a file must not start a download
        else:
            _store_image(image, image_folder, load, result)
    _mark_syntax(content)
    markdown = (
        convert(nh3.clean(content.html or "", _TAGS, attributes=_ATTRIBUTES, link_rel=None), _OPTIONS).content or ""
    )
    markdown = re.sub(rf"\\?{_ESCAPE}\\?", r"\\", markdown)
    result.markdown = re.sub(rf"{_FORMULA}(\d+){_FORMULA}", lambda number: formulas[int(number[1])], markdown).strip()
    result.warnings = list(dict.fromkeys(result.warnings))
    return result


def _remove(nodes: list[LexborNode]) -> None:
    for node in reversed(nodes):  # those inside another go first, as removing it frees them
        node.decompose()


def _spell_out_formulas(page: LexborHTMLParser) -> None:
    """Replace each formula that comes with its TeX, as KaTeX's and Wikipedia's do, along with its other renderings."""
    for math in page.css("math"):
        annotation = math.css_first("annotation[encoding='application/x-tex']")
        if tex := annotation.text() if annotation else math.attributes.get("alttext"):
            whole = next((node for node in _above(math) if _FORMULA_CLASSES.intersection(_classes(node))), math)
            formula = page.create_node("div" if math.attributes.get("display") == "block" else "span")
            formula.attrs["class"] = "wikic-math"
            formula.insert_child(tex)
            whole.replace_with(formula)


def _above(node: LexborNode) -> list[LexborNode]:
    """Return the elements that hold a node, from the nearest on."""
    holders = []
    while (parent := node.parent) is not None and parent.is_element_node:
        holders.append(node := parent)
    return holders


def _classes(node: LexborNode) -> list[str]:
    return (node.attributes.get("class") or "").split()


def _visible_content(page: LexborHTMLParser) -> LexborNode:
    """Return the page's main part, without its menus and without what a browser would hide."""
    assert page.body
    is_hidden = hiding_test(page)
    _remove([node for node in page.body.css("*") if node.tag != "body" and is_hidden(node)])
    _remove(page.body.css(_NOT_CONTENT))
    for selector in ("article", ":is(main, [role=main])"):
        if len(found := page.body.css(selector)) == 1 and 2 * len(found[0].text()) > len(page.body.text()):
            return found[0]
    return page.body


def _take_formulas(content: LexborNode) -> list[str]:
    for node in content.traverse(include_text=True):
        if (text := node.text_content) and (_ESCAPE in text or _FORMULA in text):
            node.replace_with(text.replace(_ESCAPE, "").replace(_FORMULA, ""))
    formulas: list[str] = []
    for node in reversed(content.css(".wikic-math")):
        # Nothing in it may end the formula, or read as a link should the wiki's dialect have no formulas.
        tex = re.sub(r"(?<!\\)%.*", "", node.text()).replace("\\$", "\\dollar ").replace("$", "").replace("`", "'")
        tex = " ".join(re.sub(r"(?<=\[)(?=\[)|(?<=\])(?=[(\[:])|(?<=<)|(?<=\{)(?=\{)", " ", tex).split())
        dollars = "$" if node.tag == "span" else "$$"
        formulas.append(dollars + tex.replace("\\dollar ", "\\$") + dollars)
        node.inner_html = f"{_FORMULA}{len(formulas) - 1}{_FORMULA}"
    return formulas


def _keep_links_out_of_the_wiki(content: LexborNode, base_url: str) -> None:
    """Make each link absolute. One that would still be relative could lead to a private file, so it becomes text."""
    for link in content.css("a"):
        if url := _absolute(base_url, link.attributes.get("href") or ""):
            link.attrs["href"] = url
        else:
            link.unwrap(delete_empty=True)


def _absolute(base_url: str, url: str) -> str:
    try:
        whole = urljoin(base_url, url.strip())
    except ValueError:
        return ""
    return quote(whole.replace("%%", "%25%"), "/:?#=&%@+,;~") if re.match(r"(?i)https?://|mailto:", whole) else ""


def _store_image(image: LexborNode, folder: str, load: Callable[[str], bytes], result: Converted) -> None:
    """Point an image at a copy beside the note. If there can be none, leave its description."""
    source = (image.attributes.get("data-src") or image.attributes.get("src") or "").strip()
    description = _description(image)
    try:
        data = b64decode(source.partition(";base64,")[2]) if source.startswith("data:") else load(source)
        suffix = next((suffix for start, suffix in _IMAGE_SUFFIXES.items() if re.match(start, data)), None)
        if not suffix:
            raise CannotImport("it is no PNG, JPEG, GIF or WebP")
    except (CannotImport, ValueError) as error:
        result.warnings.append(f"an image is left out: {error}")
        image.replace_with(description)
        return
    path = f"{folder}/{digest_bytes(data)[:12]}.{suffix}"
    result.images[path] = data
    image.attrs["src"], image.attrs["alt"] = quote(path), description


def _description(image: LexborNode) -> str:
    return " ".join(re.sub(rf"[\[\]|\\<`$%{{{_ESCAPE}{_FORMULA}]", " ", image.attributes.get("alt") or "").split())


def _mark_syntax(content: LexborNode) -> None:
    """Mark each character of the text that some dialect would take for syntax, and keep code from being run."""
    in_code = set[int]()
    for code in reversed(content.css("pre, code, kbd")):
        text = _RUNS_IN_CODE.sub(rf"\g<0>{_WORD_JOINER}", "".join(map(_text_in_code, code.traverse(include_text=True))))
        language = _language(code)
        code.inner_html = "<code></code>" if code.tag == "pre" else ""
        holder = code.first_child or code
        holder.attrs["class"] = f"language-{language}" if language else ""
        holder.insert_child(text if code.tag == "pre" or _is_in_pre(code) else _INLINE_QUERY.sub(_WORD_JOINER, text))
    for code in content.css("pre, code, kbd"):
        in_code.update(node.mem_id for node in code.traverse(include_text=True))
    for node in [
        node for node in content.traverse(include_text=True) if node.is_text_node and node.mem_id not in in_code
    ]:
        text = _INLINE_FIELD.sub(_WORD_JOINER, node.text_content or "")
        node.replace_with(_SYNTAX.sub(lambda found: found["url"] or _ESCAPE + found[0], text))


def _text_in_code(node: LexborNode) -> str:
    return "\n" if node.tag == "br" else node.text_content or ""


def _is_in_pre(code: LexborNode) -> bool:
    return any(node.tag == "pre" for node in _above(code))


def _language(code: LexborNode) -> str:
    """Return the language that the classes around some code name, unless wikic would run a block of it."""
    classes = " ".join(name for node in [*code.css("code"), code, *_above(code)[:2]] for name in _classes(node))
    named = re.search(r"(?:language|lang|highlight-source|highlight)-([\w+-]+)", classes)
    is_run = named and (POSSIBLE_QUERY.match(f"```{named[1]}") or named[1].lower().startswith("ad-"))
    return named[1] if named and not is_run else ""
