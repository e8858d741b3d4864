"""On random notes, wikic hides all that a browser would, and loses nothing else without a warning.

The judge is stock markdown-it and html5lib, which wikic does not use to decide. For a long run, set WIKIC_FUZZ_SECONDS
to the seconds of CPU to spend, and WIKIC_FUZZ_SEED to the first seed.
"""

import itertools
import os
import re
import time

import html5lib
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from compiler.document.html_policy import VOID_TAGS
from compiler.document.page import Note, Syntax
from compiler.engine.hashing import encode
from compiler.link.embeds import ExpandedPage
from compiler.link.resolver import Target
from compiler.markdown.parser import parse
from compiler.markdown.privacy.browser import is_raw_html, list_parts
from compiler.markdown.privacy.redaction import may_have_private_parts
from publishers.notion.lowering import BlockLowering
from tests.dialect.random_notes import HIDING_STYLES, SHEET, RandomNote
from tests.dialect.reading import compiled

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
WORD = re.compile(r"w\d+w")
NEVER_SHOWN = {*"script style template title noscript noembed noframes datalist iframe video audio canvas".split()}
NEVER_SHOWN |= {"textarea"}  # wikic removes forms


def is_hidden(name, attributes, ancestors, has_sheet):
    return (
        name in NEVER_SHOWN
        or (name == "dialog" and "open" not in attributes)
        or (name == "desc" and "svg" in ancestors)
        or (name == "annotation-xml" and "math" in ancestors)
        or attributes.get("hidden", "until-found") != "until-found"
        or attributes.get("style") in HIDING_STYLES
        or (has_sheet and attributes.get("class") == "gone")
    )


def seen_by_html5lib(html):
    def texts(element, ancestors):
        name = element.tag.rpartition("}")[2] if isinstance(element.tag, str) else None
        if name and not is_hidden(name, element.attrib, ancestors, has_sheet):
            yield f"{element.text} {element.get('alt')} {element.get('title')}"
            for child in element:
                yield from texts(child, {*ancestors, name})
                yield child.tail or ""

    root = html5lib.parse(f"<!doctype html><body>{html}", scripting=True)
    has_sheet = any(sheet.text == SHEET for sheet in root.iterfind(".//{*}style"))
    return set(WORD.findall(" ".join(texts(root, set()))))


def seen_by_lexbor(html):
    def texts(node, ancestors):
        if not node.is_element_node:
            yield node.text_content or ""
        elif not is_hidden(node.tag, node.attributes, ancestors, has_sheet):
            yield f"{node.attributes.get('alt')} {node.attributes.get('title')}"
            for child in node.iter(include_text=True):
                yield from texts(child, {*ancestors, node.tag})

    page = LexborHTMLParser(f"<!doctype html><body>{html}", scripting=True)
    has_sheet = any(sheet.text() == SHEET for sheet in page.css("style"))
    return set(WORD.findall(" ".join(texts(page.root, set()))))


def as_meant(tokens):
    """Return a note's HTML with the repairs that html_parts.py lists, and the words that wikic may cut anyway."""
    parts, enclosed = list_parts(tokens), set()
    for token in {id(part.token): part.token for part in parts if is_raw_html(part.token)}.values():
        token.content = ""
    for index, part in enumerate(parts):
        if part.kind == "start" and part.partner and is_hidden(part.name, part.attributes, (), False):
            enclosed |= set(
                WORD.findall(" ".join(each.html or each.token.content for each in parts[index : part.partner]))
            )
        enclosed |= set(WORD.findall(part.attributes.get("title", "")))  # it goes if wikic does not allow the tag
        if part.kind == "text":
            part.token.content += part.html.replace("<", "&lt;")
        elif part.is_unfinished:
            part.token.content += part.html + ("'>" if part.html.count("'") % 2 else ">")
        elif not part.is_placeholder:
            is_empty = part.is_empty and part.name not in VOID_TAGS
            part.token.content += f"{part.html}</{part.name}>" if is_empty else part.html
    for part in reversed(parts):
        # A browser ends an <rt> by itself, so wikic adds no end tag for one.
        if part.ends_with_block and not part.is_placeholder and part.name != "rt":
            if part.block.type == "inline":
                part.block.children.append(part.token.copy(content=f"</{part.name}>"))
            else:
                part.block.content += f"</{part.name}>"
    return MARKDOWN.renderer.render(tokens, MARKDOWN.options, {}), enclosed


def notion_blocks(text, page):
    targets = [Target("nothing", "a", "", label=each.label or each.name) for each in page.references]
    return BlockLowering(
        ExpandedPage("a.md", "a", page.body, targets, {}), lambda _: parse(Syntax(), Note(text)), " "
    ).lower()


def faults_in(note):
    tokens = MARKDOWN.parse(note.without_comments)
    in_code = " ".join(
        each.content for token in tokens for each in [token, *(token.children or ())] if each.tag == "code"
    )
    indented = " ".join(token.content for token in MARKDOWN.parse(note.text) if token.type == "code_block")
    if any(before in in_code or word in indented for word, before in note.commented.items()):
        return {}  # chance has put a comment into code, where it is none
    html, enclosed = as_meant(tokens)
    enclosed |= set(re.findall(r"CDATA\[(w\d+w)", html))  # which only a drawing's own <text> would show
    page = compiled(note.text)
    published = set(WORD.findall(str(encode([page, notion_blocks(note.text, page)]))))
    searchable = set(WORD.findall(" ".join(passage.text for passage in page.passages)))
    enclosed |= set(re.findall(r"<!-- (?:a -- )?(w\d+w)", note.text))  # cut even where a browser sees text
    try:
        seen = seen_by_html5lib(html)
    except AssertionError:  # html5lib's own, on a rare note
        seen = seen_by_lexbor(html)
    warnings = [each for each in page.problems if each.code != "removed-html"]
    may_lose = warnings or "<xmp" in html  # which shows comments and tags as text
    leaked, lost = published - seen, set() if may_lose else seen - searchable - enclosed
    if leaked or lost:  # html5lib is older than the standard's present rules for <template> and <select>
        seen = seen_by_lexbor(html)
        leaked, lost = leaked - seen, lost & seen
    is_unannounced = set(note.words) - published and not (may_have_private_parts(note.text) or warnings)
    faults = {"leaked": leaked, "lost": lost, "refused": page.refused, "unannounced": is_unannounced}
    return {kind: found for kind, found in faults.items() if found}


def test_random_notes():
    first, seconds = int(os.environ.get("WIKIC_FUZZ_SEED", "0")), float(os.environ.get("WIKIC_FUZZ_SECONDS", "0"))
    start, failures = time.process_time(), {}
    for count, seed in enumerate(itertools.count(first)):
        if len(failures) == 200 or (time.process_time() - start > seconds if seconds else count == 400):
            break
        if faults := faults_in(RandomNote(seed)):
            failures[seed] = faults
            print(f"seed {seed}: {faults} in {RandomNote(seed).text!r}", flush=True)
    print(f"{count} notes from seed {first}, {time.process_time() - start:.0f} s of CPU, {len(failures)} failures")
    assert not failures
