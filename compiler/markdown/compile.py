"""The work of the compile and excerpt steps."""

import re

from compiler.markdown.excerpt import Parts
from compiler.markdown.html import HtmlLowering
from compiler.markdown.page import Body, Compiled, Excerpts, Note, Piece, Property, Reference, Syntax, pack
from compiler.markdown.parser import parse
from compiler.markdown.portable import MarkdownLowering
from compiler.markdown.rules.links import is_external, url_reference
from compiler.markdown.rules.wikilinks import WIKILINK, split_wikilink, wiki_reference
from compiler.markdown.tokens import Token
from compiler.markdown.tree import Tree, one_line
from compiler.source.refusal import refusal

OPENING_CHARACTERS = 200
_SAMPLE_CHARACTERS = 300

_LINK_IN_VALUE = rf"{WIKILINK.pattern}|\[([^\[\]]+)\]\(([^\s()]+)\)|https?://[^\s<>]*[^\s<>.,;)]"


def compile_note(syntax: Syntax, note: Note) -> Compiled:
    try:
        return _compile(syntax, note)
    except Exception as error:  # whatever it is, it costs only this page
        return Compiled(refused=True, problems=[refusal(error)])


def _compile(syntax: Syntax, note: Note) -> Compiled:
    tree = parse(syntax, note)
    body = _lower(tree, tree.tokens, syntax)
    # These three add references of their own.
    tags = _tags(tree, note)
    properties = [Property(name, [_pieces(tree, note, value) for value in values]) for name, values in note.properties]
    cover = _cover(tree, note)
    prose = " ".join([passage.text for passage in tree.passages[:8] if passage.kind != "code"])
    return Compiled(
        body=body,
        outline=tree.outline,
        packed_references=pack(tree.references),
        packed_passages=pack(tree.passages),
        tags=tags,
        properties=properties,
        cover=cover,
        title=_title(tree),
        opening=_opening(tree),
        sample=prose[:_SAMPLE_CHARACTERS],
        problems=tree.problems,
    )


def compile_excerpts(syntax: Syntax, note: Note, anchors: list[str]) -> Excerpts:
    """Their holes are numbered as the whole page's are."""
    try:
        tree = parse(syntax, note)
        parts = Parts(tree.tokens)
        return Excerpts({anchor: _lower(tree, parts.select(anchor), syntax) for anchor in anchors})
    except Exception as error:
        return Excerpts(dict.fromkeys(anchors, Body()), problems=[refusal(error)])


def _lower(tree: Tree, tokens: list[Token], syntax: Syntax) -> Body:
    html = HtmlLowering(tree, syntax)
    return Body(pack(html.lower(tokens)), pack(MarkdownLowering(syntax).lower(tokens)), tuple(sorted(html.features)))


def _add(tree: Tree, reference: Reference, line: int = 1) -> int:
    reference.line = line
    tree.references.append(reference)
    return len(tree.references) - 1


def _tags(tree: Tree, note: Note) -> dict[str, int]:
    in_text = [(ref.name, number) for number, ref in enumerate(tree.references) if ref.kind == "tag"]
    first: dict[str, tuple[str, int]] = {}
    for name, number in [(name, _add(tree, Reference("tag", name))) for name in note.tags] + in_text:
        first.setdefault(name.casefold(), (name, number))
    return dict(first.values())


def _pieces(tree: Tree, note: Note, value: str) -> list[Piece]:
    """Markdown in a property is not rendered, but its links work."""
    pieces, position, line = [], 0, note.lines.get(value, 1)
    for match in re.finditer(_LINK_IN_VALUE, value):
        if match[2]:
            target, label = split_wikilink(match[2])
            link = Piece(label or target, _add(tree, wiki_reference(target), line))
        elif match[4] and not is_external(match[4]):
            link = Piece(match[3], _add(tree, url_reference("link", match[4]), line))
        elif (url := match[4] or match[0]).startswith(("http://", "https://", "mailto:")):
            link = Piece(match[3] or url, url=url)
        else:
            continue
        pieces += [Piece(value[position : match.start()]), link]
        position = match.end()
    return [piece for piece in [*pieces, Piece(value[position:])] if piece.text]


def _cover(tree: Tree, note: Note) -> Piece | None:
    value = note.cover
    if value.startswith(("http://", "https://")):
        return Piece("", url=value)
    if not value or is_external(value):
        return None
    wikilink = WIKILINK.fullmatch(value)
    reference = wiki_reference(split_wikilink(wikilink[2])[0] if wikilink else value)
    reference.kind = "source"
    return Piece("", _add(tree, reference, note.lines.get(value, 1)))


def _title(tree: Tree) -> str:
    opens_with_it = bool(tree.tokens) and tree.tokens[0].tag == "h1"
    return tree.headings[0].text if opens_with_it and sum(h.level == 1 for h in tree.headings) == 1 else ""


def _opening(tree: Tree) -> str:
    texts = (passage.text for kind in ("prose", "other") for passage in tree.passages if passage.kind == kind)
    text = one_line(next(texts, ""))
    if len(text) <= OPENING_CHARACTERS:
        return text
    cut = text.rfind(" ", OPENING_CHARACTERS // 2, OPENING_CHARACTERS)
    return text[: cut if cut > 0 else OPENING_CHARACTERS].rstrip(",;:") + "…"
