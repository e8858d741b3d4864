"""Warn of marks that are left in a page's prose, where they show that the author meant some syntax."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from compiler.document.tree import Token, Tree, lines_in
from compiler.patterns import deferred


class _Mark(NamedTuple):
    pattern: re.Pattern[str]
    escaped: re.Pattern[str]  # if the block's source has this, the author wants the mark to be shown
    message: str


def _mark(pattern: str, characters: str, message: str) -> _Mark:
    escaped = rf"\\[{re.escape(characters)}]|&(?:#\w+|ast|l[sb]\w+|equals|dollar|colon|Hat|bsol);"
    return _Mark(deferred(pattern, re.MULTILINE), deferred(escaped), message)


_TEX_WORDS = (
    "alpha|beta|gamma|delta|epsilon|theta|lambda|mu|pi|sigma|phi|omega|Delta|Sigma|Omega|sum|prod|int|lim|infty|frac|sqrt"
    "|cdot|times|leq?|geq?|neq|approx|in|subseteq|forall|exists|partial|nabla|to|[rR]ightarrow|implies|left|right|[lc]?dots"
)
# Each pattern leaves out what prose means as it stands, such as `2**8`, `src/**`, `a == b`, `[[1, 2]]` and `C:\temp`.
_MARKS = (
    _mark(r"(?<!\$)\$\$(?!\$)", "$", "this $$ opens or closes no formula; check its partner, or write \\$"),
    _mark(
        rf"\\(?:[a-zA-Z]{{3,}}+\{{|(?<![\w:.%\\]\\)(?:{_TEX_WORDS})(?![a-zA-Z\\]))",
        "\\",
        "this TeX is outside a formula; put it between dollar signs, with no space just inside them",
    ),
    _mark(
        r"(?<![*/])(?!(?<=[0-9a-z)])\*\*[0-9(]|(?<!\S)\*\*++(?!\S)(?!.*\*\*))\*\*\*?+(?![*/]| ?kw|args|\.\w)",
        "*",
        "this ** makes nothing bold; give it a partner, with no space just inside them, or write \\*",
    ),
    _mark(
        r"(?<![\w=!<>)\]\"'])==(?=[\w\ufffc\u3008-\u3011“])|(?<![\w=])== [^=\n]{1,200}+(?<!\s)==(?![\w=])",
        "=",
        "this == highlights nothing; give it a partner, with no space just inside them, or write \\=",
    ),
    _mark(r"(?<![\w~])~~(?=[^\W\d])", "~", "this ~~ strikes nothing through; give it a partner, or write \\~"),
    _mark(
        r"(?<!\[)\[\[(?![\s\[:'\"]|[-\d.]++\s*+[,\]]|\w{1,2},|[^\[\]\n]*+\],)",
        "[]",
        "this [[ makes no link; close it on its line and outside raw HTML, or write \\[",
    ),
    _mark(
        r"\]\((?=\ufffc|[^()\n]{0,300}?(?:://|\.[a-z]{2,4}\)))",
        "[]()",
        "this […](…) makes no link; check its brackets and write a space as %20, or write \\[",
    ),
    _mark(
        r"(?<!\S)%%(?:[ \t]*+$|(?= [^%\n]++%%(?!\w))|(?=\w[^%\n]*+(?<! )%%(?!\w)))",
        "%",
        "in this dialect %% hides nothing, so this text is public; write a comment as <!-- … -->, or write \\%",
    ),
    _mark(r"\[\^\w++\](?![*+?{(:])", "[]^", "this footnote has no definition; add one, or write \\["),
    _mark(r"(?<=\s)\^[A-Za-z0-9-]{4,}+[ \t]*+$", "^", "this ^id names no block; put it at the block's end"),
    _mark(r"^\[![\w-]++\]", "[]!", "this callout's type is not at the start of a quote; put > before it"),
    _mark(r"^ *+\|? *+:?-++:? *+\|[-:| ]++$", "|-", "this table is not read; give its head one cell for each column"),
    _mark(r"^#{2,6} \S", "#", "this heading is part of the raw HTML above it; put a blank line between them"),
    _mark(r"^ *+```", "`", "this fence opens no code block; put it at the start of a line of its own"),
    _mark(
        r"^ *+(?::::++(?: *+[\w{]| *+$)|(?:!!!|\?\?\?\+?) [a-z]++(?: \"|$))|\{\{[<%] ?/?\w",
        ":!?{%",
        "this is another tool's syntax, which this dialect does not read; see `content.dialect`",
    ),
)
# What any of the marks starts with, which is much quicker to look for.
_ANY = re.compile(r"\$\$|\\[a-zA-Z]|\*\*|==|~~|\[[\[^!]|\]\(|\^[\w-]{4}|-:? ?\||```|## |:::|!!!|\?\?\?|\{\{|%%")
_VERBATIM = ("code", "pre", "kbd", "samp", "tt", "math")
_NO_PROSE = "\ufffc"


def warn_of_unread_marks(tree: Tree) -> None:
    """Warn once for each block that has such a mark, at the line of the mark."""
    if not any(passage.kind != "code" and _ANY.search(passage.text) for passage in tree.passages):
        return
    said = {problem.line for problem in tree.problems}
    for block, prose in _prose(tree.tokens):
        for mark in _MARKS if _ANY.search(prose) else ():
            if (found := mark.pattern.search(prose)) and not mark.escaped.search(block.content):
                line = (block.map[0] if block.map else 0) + prose.count("\n", 0, found.start())
                if tree.source_line(line) not in said:  # another warning there names the cause
                    tree.warn("unread-syntax", mark.message, line)
                    said.add(tree.source_line(line))
                break


def _prose(blocks: list[Token]) -> Iterator[tuple[Token, str]]:
    """Yield each block with its text, in which code, formulas and the labels that wikic made are left out."""
    verbatim = 0
    for block in blocks:
        parts, is_label = [], False
        for token in block.children or ():
            if token.type == "html_tag" and token.tag in _VERBATIM:
                verbatim = max(0, verbatim + (-1 if token.info else 1))
            if token.type == "text" and not (verbatim or is_label):
                parts.append(token.content)
            else:
                parts.append("\n" * lines_in(token) or _NO_PROSE)
            is_label = token.type == "link_open" and token.markup in ("autolink", "wikilink")
        if parts:
            yield block, "".join(parts)
