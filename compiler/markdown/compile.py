"""Compile a note: parse it, render it as HTML and Markdown, and pack what other pages need of it."""

from compiler.document.html import HtmlRenderer
from compiler.document.markdown import MarkdownRenderer
from compiler.document.page import Body, Compiled, Excerpts, Note, Syntax, pack
from compiler.document.tree import Parts, Token, Tree, one_line
from compiler.markdown.facts import all_tags, cover_of, properties_of
from compiler.markdown.parser import parse
from compiler.problems import refusal

_OPENING_CHARACTERS = 200
_SAMPLE_CHARACTERS = 300


def compile_note(syntax: Syntax, note: Note) -> Compiled:
    """Compile a note. One that cannot be compiled is refused, with the reason as its problem."""
    try:
        return _compile(syntax, note)
    except Exception as error:  # whatever it is, it costs only this page
        return Compiled(refused=True, problems=[refusal(error)])


def _compile(syntax: Syntax, note: Note) -> Compiled:
    tree = parse(syntax, note)
    body = render_body(tree, tree.tokens, syntax)
    # These three add references of their own.
    tags, properties, cover = all_tags(tree, note), properties_of(tree, note), cover_of(tree, note)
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
    """Compile the sections and blocks with these ids. Their holes are numbered as the whole page's are."""
    try:
        tree = parse(syntax, note)
        parts = Parts(tree.tokens)
        return Excerpts({anchor: render_body(tree, parts.select(anchor), syntax) for anchor in anchors})
    except Exception as error:
        return Excerpts(dict.fromkeys(anchors, Body()), problems=[refusal(error)])


def render_body(tree: Tree, tokens: list[Token], syntax: Syntax) -> Body:
    """Render some of a tree's tokens as HTML and as Markdown."""
    html = HtmlRenderer(tree, syntax)
    return Body(pack(html.render(tokens)), pack(MarkdownRenderer(syntax).render(tokens)), tuple(sorted(html.features)))


def _title(tree: Tree) -> str:
    opens_with_it = bool(tree.tokens) and tree.tokens[0].tag == "h1" and not _has_query(tree, tree.tokens[1])
    return tree.headings[0].text if opens_with_it and sum(h.level == 1 for h in tree.headings) == 1 else ""


def _has_query(tree: Tree, inline: Token) -> bool:
    """Tell whether a line has an inline query, without whose result its text is only a fragment."""
    embeds = (child for child in inline.children or () if child.type == "embed")
    return any(tree.references[embed.meta["reference"]].kind == "query" for embed in embeds)


def _opening(tree: Tree) -> str:
    texts = (passage.text for kind in ("prose", "other") for passage in tree.passages if passage.kind == kind)
    shown = (one_line(" ".join(tree.as_shown.get(line, line) for line in text.split("\n"))) for text in texts)
    text = next(filter(None, shown), "")
    if len(text) <= _OPENING_CHARACTERS:
        return text
    cut = text.rfind(" ", _OPENING_CHARACTERS // 2, _OPENING_CHARACTERS)
    return text[: cut if cut > 0 else _OPENING_CHARACTERS].rstrip(",;:") + "…"
