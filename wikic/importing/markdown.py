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
from wikic.importing.escaping import FORMULA_MARK, RESERVED, escape, inert_code, inert_formula, protect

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
    _protect_text(content)
    html = nh3.clean(content.html or "", _TAGS, attributes=_ATTRIBUTES, link_rel=None)
    markdown = escape(convert(html, _OPTIONS).content or "").strip()
    result.markdown = re.sub(rf"{FORMULA_MARK}(\d+){FORMULA_MARK}", lambda number: formulas[int(number[1])], markdown)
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
            for name, value in whole.attributes.items():  # these may hide it
                formula.attrs[name] = value or ""
            formula.attrs["class"] = " ".join(["wikic-math", *_classes(whole)])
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
    if not page.body:
        raise CannotImport("it only holds frames; import the page of each")
    is_hidden = hiding_test(page)
    _remove([node for node in page.body.css("*") if node.tag != "body" and is_hidden(node)])
    _remove(page.body.css(_NOT_CONTENT))
    for selector in ("article", ":is(main, [role=main])"):
        if len(found := page.body.css(selector)) == 1 and 2 * len(found[0].text()) > len(page.body.text()):
            return found[0]
    return page.body


def _inside(content: LexborNode, selector: str) -> set[int]:
    """Return the `mem_id` of each element that the selector finds, and of all that it holds."""
    found = set[int]()
    for element in content.css(selector):
        if element.mem_id not in found:
            found.update(node.mem_id for node in element.traverse(include_text=True))
    return found


def _take_formulas(content: LexborNode) -> list[str]:
    """Return the formulas as Markdown, and leave in each one's place its number, which the converter cannot spoil."""
    for node in list(content.traverse(include_text=True)):
        if RESERVED.search(text := node.text_content or ""):
            node.replace_with(RESERVED.sub("", text))
    formulas, in_table = list[str](), _inside(content, "table")
    for node in reversed(content.css(".wikic-math")):
        formulas.append(inert_formula(node.text(), is_display=node.tag != "span", is_in_table=node.mem_id in in_table))
        node.inner_html = f"{FORMULA_MARK}{len(formulas) - 1}{FORMULA_MARK}"
    return formulas


def _keep_links_out_of_the_wiki(content: LexborNode, base_url: str) -> None:
    """Make each link absolute. One that would still be relative could lead to a private file, so it becomes text."""
    for link in content.css("a"):
        href = (link.attributes.get("href") or "").strip()
        # A link within the page would get the page's own address, whose query may be a key to it.
        if href.partition("#")[0] and (url := _absolute(base_url, href)):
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
    """Return an image's description, without a `|`, after which Obsidian expects a size."""
    return " ".join(RESERVED.sub("", image.attributes.get("alt") or "").replace("|", " ").split())


def _protect_text(content: LexborNode) -> None:
    """Keep the text from being taken for syntax, and the code from being run."""
    in_one_line = _inside(content, "table, a, h1, h2, h3, h4, h5, h6")
    in_block = _inside(content, "pre") - in_one_line
    for code in reversed(content.css("pre, code, kbd")):
        text, language = "".join(map(_text_in_code, code.traverse(include_text=True))), _language(code)
        code.inner_html = "<code></code>" if code.tag == "pre" else ""
        holder = code.first_child or code
        holder.attrs["class"] = f"language-{language}" if language else ""
        holder.insert_child(inert_code(text, is_inline=code.mem_id not in in_block))
    in_code, in_link = _inside(content, "pre, code, kbd"), _inside(content, "a")
    for node in list(content.traverse(include_text=True)):
        if node.is_text_node and node.mem_id not in in_code:
            node.replace_with(protect(node.text_content or "", is_label=node.mem_id in in_link))
        elif node.tag == "img":
            node.attrs["alt"] = protect(node.attributes.get("alt") or "", is_label=True)


def _text_in_code(node: LexborNode) -> str:
    return "\n" if node.tag == "br" else node.text_content or ""


def _language(code: LexborNode) -> str:
    """Return the language that the classes around some code name, unless wikic would run a block of it."""
    classes = " ".join(name for node in [*code.css("code"), code, *_above(code)[:2]] for name in _classes(node))
    named = re.search(r"(?:language|lang|highlight-source|highlight)-([\w+-]+)", classes)
    is_run = named and (POSSIBLE_QUERY.match(f"```{named[1]}") or named[1].lower().startswith("ad-"))
    return named[1] if named and not is_run else ""
