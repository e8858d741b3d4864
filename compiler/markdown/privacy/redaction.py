"""Cut comments and private callouts out of the text before it is parsed, and hidden elements out of its tokens.

A comment can open in one block and close in another, or lie inside a link, a table cell or raw HTML, so it
cannot be a token among others. Instead the block parser says where code is, and the rest is read from left to
right. The page that is then parsed is the one its author would have had without them.
"""

from markdown_it.rules_core import StateCore

from compiler.document.tree import Tree
from compiler.markdown.privacy.block_map import BlockMap, Span, map_blocks
from compiler.markdown.privacy.blocks import PRIVATE_BLOCK, find_private_blocks, may_say_private
from compiler.markdown.privacy.comments import find_comments
from compiler.markdown.rules.queries import POSSIBLE_QUERY
from compiler.patterns import deferred
from compiler.problems import OverLimit
from compiler.source.private_marks import may_have_other_comments

MAX_PASSES = 20

# Also in bold, as a formatter escapes it, and with its first two characters swapped.
PRIVATE_CALLOUT = deferred(r">[^\S\n]*+[*_\\]{0,3}+(?i:\[\\?![^\S\n]*+private(?![^\W_])|!\[private\](?![(\[]))")
# These are loose: they only say where a closer look is needed. In a quote, each line of a tag starts with its mark.
_TAG = deferred(r"""<[a-zA-Z](?:\n[ \t>]*+|=\s*+(?:"[^"]*+"|'[^']*+')|[^<>])*+""")
_MAY_HIDE = deferred(
    r"(?i)hidden|style|display|^<(?:script|template|title|no(?:script|embed|frames)|textarea|datalist|dialog"
    r"|iframe|audio|video|canvas|svg|math)"
)
_COMPONENT = deferred(r"\{\{[<%]|\{%|<[A-Z]\w*+[\s/>]|(?:\A|\n)export ")
# A dialect's own rules hide text by an attribute list, an admonition's class, MDX's &&, or a `///` block's options.
_HIDDEN_BY_RULE = deferred(
    r"(?i)\{[^{}\n]*?(?<![\w-])(?:hidden[\s=}]|style=)|(?:!!!|\?\?\?)[\w +-]*?private|\{[\w.!]++ *+&&"
    r"|/// *+[\w-]++(?:.|\n(?=[ \t>])){0,500}?\b(?:private|hidden|display|script|style|template)\b"
)
_TEX_COMMENT = deferred(r"(?:\D|[\^_]\d+)%")
_DECLARATION = deferred(r"<[!?]|</[^a-zA-Z]")  # which a browser takes for a comment
_UNMARKED_HEADING = deferred(r"(?<=\n)#{1,6} ")
_HIDES_HEADING = "the private callout above hides this heading too; put a blank line or a > before it"


def redact(state: StateCore) -> None:
    """Cut the private text out of the source. That can change what counts as code, so repeat until none is left."""
    openers = ["%%", "<!--"] if state.md.options["dialect"].percent_comments else ["<!--"]
    tree: Tree = state.env.setdefault("tree", Tree())
    for _ in range(MAX_PASSES):
        if not _may_have_private_text(state.src):
            return
        blocks = map_blocks(state.src, state.md)
        spans = _next_to_cut(blocks, openers, tree)
        if not spans:
            return
        if state.md.options["dialect"].is_guessed:
            _warn_of_percent_comments(blocks, spans, tree)
        state.src, lines = blocks.without(spans)
        tree.lines_kept = [tree.lines_kept[line] for line in lines] if tree.lines_kept else lines
    raise OverLimit(f"more than {MAX_PASSES} comments end inside a code block; close the fences within them")


def _next_to_cut(blocks: BlockMap, openers: list[str], tree: Tree) -> list[Span]:
    """Return the comments or, once there are none, the private blocks, and after those the private callouts."""
    spans, warnings = find_comments(blocks, openers)
    if not spans:
        spans, warnings = find_private_blocks(blocks)
    for line, message in warnings:
        tree.warn("unclosed-comment", message, line)
    if not spans:
        spans = blocks.callouts(PRIVATE_CALLOUT)
        for start, end in spans:
            if heading := _UNMARKED_HEADING.search(blocks.text, start, end):
                tree.warn("unclosed-comment", _HIDES_HEADING, blocks.line(heading.start()))
    return spans


def _warn_of_percent_comments(blocks: BlockMap, spans: list[Span], tree: Tree) -> None:
    message = (
        "the text after `%%` is cut as a comment, since the dialect is only guessed; set `dialect` under [content]"
        ' in wikic.toml: to "obsidian" if it is a comment, or else to the name of the tool'
    )
    for start, _ in spans:
        if blocks.text.startswith("%%", start):
            tree.warn("guessed-dialect", message, blocks.line(start))


def redact_hidden_elements(state: StateCore) -> None:
    """Cut hidden HTML. This must precede the gathering of footnotes, which only hidden text may cite."""
    tree: Tree = state.env["tree"]
    if not tree.kinds.isdisjoint(("html_block", "html_inline")):
        from compiler.markdown.privacy.hidden_html import without_hidden_elements  # imports nh3

        state.tokens = without_hidden_elements(state.tokens, tree)


def may_have_private_parts(text: str) -> bool:
    """Tell whether the text has a mark of a comment, a private block, a query, a component or hidden HTML.

    A dialect may hide more. Where there is a compiled page, ask `may_hide_some_of`, which notices that too.
    """
    if _may_have_private_text(text) or any(each.search(text) for each in (POSSIBLE_QUERY, _COMPONENT, _HIDDEN_BY_RULE)):
        return True
    if ("$" in text or "math" in text.lower()) and _TEX_COMMENT.search(text):
        return True
    return bool(_DECLARATION.search(text)) or any(map(_MAY_HIDE.search, _TAG.findall(text)))


def _may_have_private_text(text: str) -> bool:
    """Tell whether there may be something to cut. Looking for one character first is many times faster."""
    if ("%" in text and "%%" in text) or ("<" in text and "<!--" in text) or may_have_other_comments(text):
        return True
    return may_say_private(text) and bool(PRIVATE_CALLOUT.search(text) or PRIVATE_BLOCK.search(text))
