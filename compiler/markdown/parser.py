"""The parser for each dialect, and the one function that turns a note into its public tree."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.gfm_autolink import gfm_autolink_plugin

from compiler.markdown.facts import collect_facts
from compiler.markdown.page import Note, Syntax
from compiler.markdown.rules import (
    block_ids,
    callouts,
    embeds,
    highlights,
    links,
    math,
    nesting,
    raw_html,
    redaction,
    tags,
    tasks,
    wikilinks,
)
from compiler.markdown.tree import Tree

OBSIDIAN = ("obsidian",)
WIKIS = ("obsidian", "github-wiki")
ALL = ("obsidian", "github-wiki", "commonmark")


class Rule(NamedTuple):
    chain: str
    before: str  # one of markdown-it's rules; ours that name the same one run in the order listed
    function: Callable[..., Any]
    dialects: tuple[str, ...]
    interrupts: tuple[str, ...] = ()


RULES = (
    Rule("core", "block", redaction.redact, ALL),
    Rule("block", "fence", math.math_block, WIKIS, interrupts=("paragraph", "reference", "blockquote", "list")),
    Rule("core", "inline", nesting.refuse_deep_nesting, ALL),
    Rule("core", "inline", callouts.callouts, ALL),
    Rule("core", "inline", tasks.tasks, ALL),
    Rule("core", "inline", block_ids.block_ids, OBSIDIAN),
    Rule("inline", "link", wikilinks.wikilink, OBSIDIAN),
    Rule("inline", "link", wikilinks.github_wikilink, ("github-wiki",)),
    Rule("inline", "link", math.math_inline, WIKIS),
    Rule("inline", "link", tags.tag, OBSIDIAN),
    Rule("inline", "link", highlights.highlight_marks, OBSIDIAN),
    Rule("pairs", "emphasis", highlights.pair_highlights, OBSIDIAN),
)

# These finish the tree for wikic's own lowerings, so they are no part of the syntax.
FINISHING = (raw_html.tokenize_raw_html, links.find_references, embeds.lift_embeds, collect_facts)

# Plain text runs until one of these. markdown-it's own set has more, and the autolink plugin adds every "w".
_ENDS_PLAIN_TEXT = re.compile(r"[\n!#$&*:<@\[\\\]^_`~]|==|www\.")


@cache
def parser(syntax: Syntax) -> MarkdownIt:
    options = {"maxNesting": nesting.MAX_NESTING, "breaks": not syntax.strict_line_breaks, "syntax": syntax}
    markdown = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    markdown.use(footnote_plugin, inline=syntax.dialect == "obsidian").use(gfm_autolink_plugin)
    markdown.inline.terminator_re = _ENDS_PLAIN_TEXT
    rulers: dict[str, Any] = {
        "core": markdown.core.ruler,
        "block": markdown.block.ruler,
        "inline": markdown.inline.ruler,
        "pairs": markdown.inline.ruler2,
    }
    for rule in RULES:
        if syntax.dialect in rule.dialects:
            rulers[rule.chain].before(rule.before, rule.function.__name__, rule.function, {"alt": [*rule.interrupts]})
    return markdown


def parse(syntax: Syntax, note: Note) -> Tree:
    """Nothing private is left in the result. Raises `OverLimit`."""
    tree = Tree(lines_above=note.lines_above)
    tree.tokens = parser(syntax).parse(note.body, {"tree": tree})
    for finish in FINISHING:
        finish(tree, syntax)
    return tree
