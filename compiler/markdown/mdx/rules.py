"""List the dialect's rules. In MDX, indentation makes no code, and Markdown goes on within HTML elements."""

import re
from html import unescape

from markdown_it.common.html_blocks import block_names
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore

from compiler.dialects import Dialect
from compiler.markdown.heading_ids import GITHUB_IDS, HeadingIds
from compiler.markdown.mdx import code, jsx
from compiler.markdown.mdx.scanner import scan, without_comments
from compiler.markdown.parser import Rule
from compiler.markdown.rules import attributes, directives
from compiler.markdown.rules.blocks import paragraph, paragraph_tokens
from compiler.markdown.rules.containers import line_text
from compiler.markdown.tokenizer import ANY_BLOCK

_TAG = r"""</?[a-zA-Z][\w.-]*+(?:\s(?:"[^"]*+"|[^<>"])*+)?/?>"""
_ONLY_TAGS = re.compile(rf"(?:{_TAG}[ \t]*+)++")
_FIRST_NAME = re.compile(r"</?([a-zA-Z][\w.-]*+)(?![:@])")
_VERBATIM = ("pre", "script", "style", "textarea")
_ID_IN_COMMENT = re.compile(r"(?m)^[ \t>]*+#{1,6} .*?(\{/\*\s*+#([^\s*{}]++)\s*+\*/\}|<!--\s*+#(\S+?)\s*+-->)[ \t]*+$")
_ESCAPED_ID = re.compile(r"\\(?=\{#[^\s{}]++\}\Z)")


def rules(dialect: Dialect) -> list[Rule]:
    """Return the rules of MDX, and of the plugins that Docusaurus adds to it."""
    is_mdx = dialect.no_indented_code  # a note may ask to be read as CommonMark
    return [
        Rule("core", "normalize", read_ids_in_comments),
        Rule("core", "normalize", cut_comments_in_statements, enabled=is_mdx),
        Rule("core", "block", jsx.replace_jsx, enabled=is_mdx),
        Rule("block", "fence", code.npm2yarn, "`~"),
        Rule("block", "fence", directives.directive, ":", ANY_BLOCK),
        Rule("block", "html_block", element, "<", ANY_BLOCK, is_mdx),
        Rule("core", "inline", drop_opening_space),
        Rule("core", "inline", unescape_ids),
        Rule("core", "inline", attributes.heading_attributes),
        Rule("core", "inline", code.read_magic_comments),
        Rule("core", "smartquotes", keep_emoji_names_in_ids),
    ]


def heading_ids(_: Dialect) -> HeadingIds:
    """Return GitHub's way to make ids, with each space of a heading."""
    return GITHUB_IDS._replace(keeps_spaces=True)


def read_ids_in_comments(state: StateCore) -> None:
    """Spell a heading's `{/* #id */}` as `{#id}`, before it is cut as a comment."""
    comments = list(_ID_IN_COMMENT.finditer(state.src)) if "#" in state.src else []
    if comments:
        # A pair of braces in each one's place tells which are outside code.
        probed = _ID_IN_COMMENT.sub(lambda line: line[0].replace(line[1], "{}".ljust(len(line[1]))), state.src)
        in_prose = {each.start for each in scan(probed, has_math=False)}
        state.src = _ID_IN_COMMENT.sub(
            lambda line: (
                line[0].replace(line[1], f"{{#{line[2] or line[3]}}}") if line.start(1) in in_prose else line[0]
            ),
            state.src,
        )


def cut_comments_in_statements(state: StateCore) -> None:
    """Cut the comments in imports and exports, where `{ /*` would be taken for the start of one of MDX's own."""
    if "/*" in state.src and "export" in state.src:
        kept, position = [], 0
        for each in scan(state.src, has_math=False):
            if each.kind == "statement":
                kept += [state.src[position : each.start], without_comments(state.src[each.start : each.end])]
                position = each.end
        state.src = "".join([*kept, state.src[position:]])


def keep_emoji_names_in_ids(state: StateCore) -> None:
    """Make a heading's id of `:smile:` as it is typed. The rule for emoji has left that as the heading's second id."""
    taken = set()
    for token in state.tokens:
        if token.type == "heading_open" and "id" in token.meta and token.meta["id"] not in taken:
            taken.add(token.meta["id"])
            token.meta.setdefault("own_id", token.meta["id"])


def drop_opening_space(state: StateCore) -> None:
    """Drop a first paragraph that is only a space, so that the heading below it is the title and is shown once."""
    if len(state.tokens) > 2 and state.tokens[0].tag == "p" and not unescape(state.tokens[1].content).strip():
        del state.tokens[:3]


def unescape_ids(state: StateCore) -> None:
    r"""Read a heading's `\{#id}` as its id too, as Docusaurus does."""
    for opening, inline in zip(state.tokens, state.tokens[1:], strict=False) if "\\{#" in state.src else ():
        if opening.type == "heading_open":
            inline.content = _ESCAPED_ID.sub("", inline.content)


def element(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Read a line that starts with a tag. Unlike in CommonMark, the lines below it are Markdown again."""
    text = line_text(state, line)
    first = _FIRST_NAME.match(text)
    if not first or first[1] in _VERBATIM:
        return False
    is_block = first[1] in block_names
    if silent:
        return is_block or (first[1][0].isupper() and bool(_ONLY_TAGS.fullmatch(text)))
    if _ONLY_TAGS.fullmatch(text):
        token = state.push("html_block", "", 0)
        token.map, token.content = [line, line + 1], f"{text}\n"
    elif is_block and f"</{first[1]}>" in text:
        state.tokens += paragraph_tokens(text, [line, line + 1], state.level, hidden=True)
    else:
        paragraph(state, line, end, silent)
        state.tokens[-1].hidden = state.tokens[-3].hidden = is_block and state.tokens[-1].tag == "p"
        return True
    state.line = line + 1
    return True
