"""Build the parser of a dialect, and turn a note into its public tree."""

import re
from collections.abc import Callable
from functools import cache, lru_cache, partial
from pkgutil import resolve_name
from typing import Any, Literal

from markdown_it import MarkdownIt
from markdown_it.common.normalize_url import normalizeLink
from markdown_it.rules_core import StateCore
from mdit_py_plugins.gfm_autolink import gfm_autolink_plugin
from msgspec import Struct

from compiler.dialects import Dialect
from compiler.document.page import Note, Syntax
from compiler.document.tree import MAX_NESTING, Tree, too_deep
from compiler.markdown import tokenizer
from compiler.markdown.facts import collect_facts
from compiler.markdown.heading_ids import heading_ids
from compiler.markdown.plugin_rules import plugin_fault, use_plugins
from compiler.markdown.privacy import redaction
from compiler.markdown.rules import (
    blocks,
    callouts,
    diagrams,
    embeds,
    emoji,
    fences,
    fields,
    footnotes,
    four_spaces,
    inlines,
    links,
    lookalikes,
    math,
    queries,
    quotes,
)
from compiler.markdown.spaceless import with_word_breaks
from compiler.markdown.tokenizer import ANY_BLOCK
from compiler.markdown.unread import warn_of_unread_marks
from compiler.source.formats import CANVAS_START

# The characters that the library's own rules can match at. A rule with none is tried by other means, or not at all.
_LIBRARY_STARTS = {
    "block": {
        "fence": "`~",
        "blockquote": ">",
        "hr": "*-_",
        "list": "*-+0123456789",
        "reference": "[",
        "html_block": "<",
        "heading": "#",
    },
    "inline": {
        "escape": "\\",
        "backticks": "`",
        "strikethrough": "~",
        "emphasis": "*_",
        "image": "!",
        "autolink": "<",
        "html_inline": "<",
        "entity": "&",
        "gfm_autolink_www": "w",
        "gfm_autolink_protocol": ":",
        "gfm_autolink_email": "@",
    },
}

# Escaping would leave such a URL as it is. It has a plain host or none, and then only what needs no escape or is one.
_PLAIN_URL = re.compile(
    r"(?:[a-z]++://(?:[a-z0-9-]{1,63}+\.){0,3}+[a-z0-9-]{1,63}+(?![^/?#])|data:image/|(?![^/:]*+:|//))"
    r"(?:[a-zA-Z0-9;/?:@&=+$,_.!~*'()#-]++|%[0-9a-fA-F]{2})*+"
)
_escaped_url = lru_cache(maxsize=1024)(normalizeLink)


class Rule(Struct, frozen=True):
    """One of wikic's own syntax rules, with its place among markdown-it's."""

    chain: Literal["core", "block", "inline", "pairs"]
    before: str  # one of markdown-it's rules; ours that name the same one run in the order listed
    function: Callable[..., Any]
    starts: str = ""  # the characters that a block or inline rule can match at
    interrupts: tuple[str, ...] = ()
    enabled: bool = True


def _rules(dialect: Dialect) -> list[Rule]:
    shortcuts = not dialect.plugins  # a plugin may read even the plainest text differently
    span_shortcuts = shortcuts and not dialect.rules  # they know only the marks of the rules below
    return [
        Rule("core", "block", redaction.redact),
        Rule("core", "block", _expand_includes, enabled=bool(dialect.includes)),
        *(resolve_name(dialect.rules)(dialect) if dialect.rules else ()),
        Rule("block", "fence", math.math_block, "$", ANY_BLOCK, enabled=dialect.math),
        Rule("block", "fence", callouts.admonition_fence, "`~"),
        Rule("block", "fence", queries.logseq_query, "#{", ("paragraph",), enabled=dialect.inline_queries),
        Rule("block", "blockquote", quotes.vault_quote, ">", enabled=dialect.vault_blocks),
        Rule("block", "hr", blocks.plain_list, "-*1", enabled=shortcuts),
        Rule("block", "reference", footnotes.footnote_definition, "[", ("paragraph", "reference")),
        Rule("block", "heading", blocks.plain_heading, "#", enabled=shortcuts),
        Rule("core", "inline", tokenizer.refuse_too_many_marks),
        Rule("core", "inline", callouts.callouts),
        Rule("core", "inline", blocks.tasks),
        Rule("core", "inline", embeds.block_ids, enabled=dialect.block_ids),
        Rule("core", "linkify", lookalikes.keep_lookalikes),
        Rule("core", "linkify", fields.show_fields, enabled=dialect.inline_fields),
        Rule("core", "linkify", emoji.replace_shortcodes, enabled=dialect.emoji),
        Rule("inline", "newline", inlines.line_break, "\n"),
        Rule("inline", "backticks", inlines.plain_code, "`", enabled=shortcuts),
        Rule("inline", "emphasis", inlines.plain_strong, "*", enabled=span_shortcuts),
        Rule("inline", "link", links.wikilink, "[!", enabled=dialect.wikilinks),
        Rule("inline", "link", links.github_wikilink, "[", enabled=dialect.github_wikilinks),
        Rule("inline", "link", math.math_inline, "$", enabled=dialect.math),
        Rule("inline", "link", inlines.tag, "#", enabled=dialect.tags),
        Rule("inline", "link", inlines.highlight_marks, "=", enabled=dialect.highlights),
        Rule("inline", "link", inlines.plain_link, "[!", enabled=span_shortcuts),
        Rule("inline", "link", tokenizer.link_if_possible, "["),
        Rule("inline", "autolink", links.link_with_spaces, "[!", enabled=not dialect.strict_links),
        Rule("inline", "autolink", footnotes.inline_footnote, "^", enabled=dialect.inline_footnotes),
        Rule("inline", "autolink", footnotes.footnote_citation, "["),
        Rule("pairs", "emphasis", inlines.pair_highlights, enabled=dialect.highlights),
    ]


@cache
def _passes(dialect: Dialect) -> list[tuple[Callable[[Tree], None], set[str]]]:
    """Return the passes that finish a parsed tree. Each runs only if the tree has a token of one of its types."""
    return [
        (partial(queries.replace_queries, inline=dialect.inline_queries), {"fence", "code_inline"}),
        (fences.read_fence_options, {"fence"}),
        (diagrams.cut_diagram_comments, {"fence"}),
        (math.cut_comments, {"fence", "math_block", "math_inline"}),
        (_tokenize_raw_html, {"html_block", "html_inline"}),
        (links.find_references, {"link_open", "image"}),
        (links.strip_pasted_images, {"link_open", "image", "html_block", "html_inline"}),
        (diagrams.find_diagram_links, {"fence"} if dialect.diagram_links else set()),
        (embeds.lift_embeds, {"embed", "image"}),
    ]


def parse(syntax: Syntax, note: Note) -> Tree:
    """Return a note's tree, in which nothing private is left. Raise `OverLimit` if it is too large or too deep."""
    dialect = (note.dialect or syntax.dialect).load()
    tree = Tree(lines_above=note.lines_above, has_plugins=bool(dialect.plugins or dialect.rules), files=note.files)
    tree.templates, tree.fields = note.templates, note.fields
    if note.body.startswith(CANVAS_START):
        from compiler.markdown.canvas import parse_canvas

        parse_canvas(note.body, tree, partial(_parse_text, dialect, tree), partial(_finish, dialect, tree, note))
    else:
        _parse_text(dialect, tree, note.body)
        if syntax.repository:
            links.follow_repository_links(tree, syntax.repository)
        _finish(dialect, tree, note)
    return tree


def _parse_text(dialect: Dialect, tree: Tree, text: str) -> None:
    state = StateCore(text, parser(dialect), {"tree": tree})
    try:
        state.md.core.process(state)
        if dialect.plugins:
            from compiler.markdown.plugin_tokens import lower_plugin_tokens  # imports nh3

            lower_plugin_tokens(state, dialect.kinds)
        redaction.redact_hidden_elements(state)
        footnotes.gather_footnotes(state)
    except RecursionError:
        raise too_deep("links, images or footnotes") from None
    except (Exception, SystemExit) as error:
        if fault := plugin_fault(error, state.md.options["plugin_names"]):
            raise fault from None
        raise
    tree.tokens = state.tokens
    for finish, kinds in _passes(dialect):
        if kinds & tree.kinds:
            finish(tree)


def _finish(dialect: Dialect, tree: Tree, note: Note) -> None:
    if not tree.kinds.isdisjoint(("fence", "math_block", "math_inline")):
        math.typeset_formulas(tree, note.preamble)
    collect_facts(tree, heading_ids(dialect))
    warn_of_unread_marks(tree)


@cache
def parser(dialect: Dialect) -> MarkdownIt:
    """Return markdown-it with wikic's tokenizers, the dialect's rules and its plugins."""
    markdown = _Parser()
    markdown.block = block = (
        four_spaces.FourSpaceBlockParser() if dialect.four_space_nesting else tokenizer.BlockParser()
    )
    markdown.inline = inline = tokenizer.InlineParser()
    markdown.configure("commonmark", {"maxNesting": MAX_NESTING, "dialect": dialect})
    markdown.enable(["table", "strikethrough"]).use(gfm_autolink_plugin)
    for name, function in zip(inline.ruler.get_active_rules(), inline.ruler.getRules(""), strict=True):
        if name.startswith("gfm_autolink"):
            inline.ruler.at(name, with_word_breaks(function, is_loose=dialect.loose_urls))
    rulers: dict[str, Any] = {
        "core": markdown.core.ruler,
        "block": block.ruler,
        "inline": inline.ruler,
        "pairs": inline.ruler2,
    }
    starts: tokenizer.Starts = {}
    for chain, by_name in _LIBRARY_STARTS.items():
        for name, function in zip(rulers[chain].get_active_rules(), rulers[chain].getRules(""), strict=True):
            starts[function] = by_name.get(name, "")
    for rule in _rules(dialect):
        if rule.enabled:
            rulers[rule.chain].before(rule.before, rule.function.__name__, rule.function, {"alt": [*rule.interrupts]})
            starts[rule.function] = rule.starts
    markdown.disable(["newline", "link", "text_join"])  # the rules above, and `InlineParser`, do their work
    if dialect.no_indented_code:
        markdown.disable("code")
    markdown.options["plugin_names"] = use_plugins(markdown, dialect.plugins)
    # Every dialect has wikic's own footnotes, tasks and callouts, which the stock ones would get in the way of.
    markdown.disable(["footnote_def", "footnote_inline", "footnote_ref", "footnote_tail"], ignoreInvalid=True)
    markdown.options["tasklists"] = markdown.options["alerts"] = False
    block.dispatch(starts, blocks.table, otherwise=blocks.paragraph)
    inline.dispatch(starts, has_plugins=bool(dialect.plugins))
    return markdown


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return url if _PLAIN_URL.fullmatch(url) else _escaped_url(url)

    def normalizeLinkText(self, link: str) -> str:
        has_nothing_encoded = "%" not in link and "xn--" not in link
        return link if has_nothing_encoded and _PLAIN_URL.fullmatch(link) else super().normalizeLinkText(link)


def _expand_includes(state: StateCore) -> None:
    from compiler.markdown.includes.expansion import expand_includes  # most dialects have no includes

    expand_includes(state)


def _tokenize_raw_html(tree: Tree) -> None:
    from compiler.markdown.rules.raw_html import tokenize_raw_html  # imports nh3

    tokenize_raw_html(tree)
