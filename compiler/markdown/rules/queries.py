"""Take each query out of its page. Its author sees the result, while its source can name private notes.

A query in a language that wikic runs leaves an embed, which its result fills. Any other leaves a stand-in.
"""

from markdown_it.rules_block import StateBlock

from compiler.document.page import Reference
from compiler.document.tree import Token, Tree, lines_in
from compiler.engine.hashing import digest
from compiler.markdown.rules.blocks import paragraph_tokens
from compiler.patterns import deferred

STAND_IN = "[query not shown]"

# The fences that Obsidian or one of its plugins fills with what it finds in the vault, or in the author's accounts.
_LANGUAGES = (
    *"base query tasks dataview dataviewjs datacore datacorejs datacorejsx datacorets datacoretsx".split(),
    *"tracker habittracker contributiongraph heatmap-tracker mapview sqlseal qatt js-engine expander".split(),
    *"folder-overview folderv ccard yaml:dbfolder page-gallery img-gallery todoist jira-search".split(),
    *"meta-bind meta-bind-js-view meta-bind-embed meta-bind-button logseq-query".split(),
)
_RUN_EVERYWHERE = ("dataview", "base")
_RUN_IN_VAULTS = (*_RUN_EVERYWHERE, "query", "tasks")  # elsewhere these two words name other things too
_LANGUAGE = rf"\{{?(?i:{'|'.join(_LANGUAGES)})(?![\w-])"
_INFO = deferred(rf"\s*+({_LANGUAGE})")
POSSIBLE_QUERY = deferred(rf"(?:```|~~~)[ \t]*+{_LANGUAGE}|` ?\$?=(?![=`])|\{{\{{query|BEGIN_QUERY")
_LOGSEQ_QUERY = deferred(r"(?i)\{\{query\s.*\}\}|(?P<advanced>#\+BEGIN_QUERY\b)")
_LOGSEQ_END = "#+END_QUERY"
_LOGSEQ_EXAMPLE = deferred(r"(?i)#\+BEGIN_(?:SRC|EXAMPLE)\b")

# Code such as `=SUM(A1:A3)` or `= 0` starts alike, so an expression counts only if it reads a note or the clock.
_INLINE_QUERY = deferred(
    r"""\$=(?!["'][^"']*+["']\]?$).*?\w[.(]"""
    r"|=(?![=>~]).*?(?:\bthis(?:[.\[,)]|$)|\[\[[^\[\]]*+\]\]|\b(?:date|dateformat|dur|choice|e?link|embed)\()"
)
_CODE_SPAN = deferred(r"(?s)(?<!`)(`++)\s*+(\$?=.*?)(?<!`)\1(?!`)")


def logseq_query(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Read Logseq's `{{query …}}` line or `#+BEGIN_QUERY` block as a fence."""
    opener = _LOGSEQ_QUERY.match(state.src, state.bMarks[first] + state.tShift[first], state.eMarks[first])
    if not opener or (first and _LOGSEQ_EXAMPLE.search(state.src, state.bMarks[first - 1], state.eMarks[first - 1])):
        return False
    if silent:
        return True
    last = first
    while opener["advanced"] and last + 1 < end and _LOGSEQ_END not in state.getLines(last, last + 1, 0, False).upper():
        last += 1
    token = state.push("fence", "code", 0)
    token.info, token.content, token.map = "logseq-query", state.getLines(first, last + 1, 0, True), [first, last + 1]
    state.line = last + 1
    return True


def replace_queries(tree: Tree, *, inline: bool) -> None:
    """Put an embed or a stand-in in the place of each query block and inline query."""
    tokens: list[Token] = []
    for token in tree.tokens:
        if token.type == "fence" and (language := _INFO.match(token.info)):
            name = language[1].lstrip("{").lower()
            if name in (_RUN_IN_VAULTS if inline else _RUN_EVERYWHERE):
                tokens.append(_embed(token, name, token.content, tree))
            else:
                tokens += _block_stand_in(token, name, tree)
            continue
        if inline and token.children and "=" in token.content:
            _replace_inline_queries(token.children, token.map[0] if token.map else 0, tree)
        tokens.append(token)
    tree.tokens = tokens


def without_inline_queries(markdown: str) -> str:
    """Return a block's source with a stand-in for each inline query."""
    if "`" not in markdown:
        return markdown
    return _CODE_SPAN.sub(lambda span: STAND_IN if _INLINE_QUERY.match(span[2].strip()) else span[0], markdown)


def _embed(code: Token, language: str, source: str, tree: Tree) -> Token:
    key, is_block = digest(source), code.type == "fence"
    tree.queries[key] = source
    reference = Reference("query", language, key, block=is_block)
    meta = code.meta | {"reference": reference}
    return Token("embed", "", 0, level=code.level, block=is_block, map=code.map, meta=meta)


def _block_stand_in(fence: Token, language: str, tree: Tree) -> list[Token]:
    lines = fence.map or [0, 1]
    tree.warn("unsupported", f"`{language}` blocks are not run, so this one is left out", lines[0])
    opening, inline, closing = paragraph_tokens(STAND_IN, lines, fence.level)
    opening.meta, inline.children = fence.meta, [_stand_in()]
    return [opening, inline, closing]


def _replace_inline_queries(children: list[Token], line: int, tree: Tree, *, in_image: bool = False) -> None:
    for index, token in enumerate(children):
        if token.type == "code_inline" and _INLINE_QUERY.match(source := token.content.strip()):
            if source[0] == "=" and not in_image:
                children[index] = _embed(token, "inline", source[1:], tree)
            else:
                kind = "queries in an image's label" if in_image else "inline queries in JavaScript"
                tree.warn("unsupported", f"{kind} are not run, so this one is left out", line)
                children[index] = _stand_in()
        elif token.children:
            _replace_inline_queries(token.children, line, tree, in_image=True)
        line += lines_in(token)


def _stand_in() -> Token:
    return Token("text", "", 0, content=STAND_IN, meta={"stand_in": True})
