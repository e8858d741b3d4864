"""A parsed page as a flat list of markdown-it tokens, and the helpers for reading one.

compiler.document.kinds lists the tokens that a finished tree can have.
"""

from typing import TYPE_CHECKING

import markdown_it.token
from msgspec import Struct
from msgspec.structs import replace

from compiler.document.kinds import closing_type
from compiler.document.page import Heading, IncludedFile, Outline, Passage, Reference
from compiler.patterns import deferred
from compiler.problems import OverLimit, Problem

__all__ = ["Token"]

# Past one of these limits the page is refused, where markdown-it would silently drop text.
MAX_NESTING = 100  # a list takes two levels
MAX_HTML_NESTING = 250
MAX_ELEMENTS = 600_000  # each takes about 400 bytes while the page compiles

# Options may follow the language with no space, as in `rust,ignore` and `js{1}`, or hold it, as in `{.python}`.
FENCE_LANGUAGE = deferred(r"[\s{.]*+(?<!\{(?=\d))(\w[\w+#./-]*+)(?![ \t]*+=)")

if TYPE_CHECKING:
    from markdown_it.token import Token
else:

    class Token(Struct, array_like=True, omit_defaults=True, gc=False):
        """markdown-it's token as a msgspec struct, which makes compiling an eighth faster.

        Rules get their tokens from the parser's state, so the library's and a plugin's use these as their own.
        """

        type: str
        tag: str
        nesting: int
        content: str = ""
        level: int = 0
        block: bool = False
        map: list[int] | None = None
        children: list["Token"] | None = None
        markup: str = ""
        info: str = ""
        hidden: bool = False
        attrs: dict[str, str | int | float] = {}
        meta: dict[str, object] = {}

        attrGet = markdown_it.token.Token.attrGet
        attrItems = markdown_it.token.Token.attrItems
        attrJoin = markdown_it.token.Token.attrJoin
        attrPush = markdown_it.token.Token.attrPush
        attrSet = markdown_it.token.Token.attrSet
        require_map = markdown_it.token.Token.require_map

        def copy(self, **changes: object) -> "Token":
            """Return a shallow copy, with some fields changed."""
            return replace(self, **changes)


class Tree(Struct):
    """The public tokens of one page, with the facts that were gathered from them."""

    tokens: list[Token] = []
    references: list[Reference] = []
    passages: list[Passage] = []
    as_shown: dict[str, str] = {}  # for a line of a passage with tags or math, the line as readers see it
    headings: list[Heading] = []
    ids: list[str] = []
    problems: list[Problem] = []
    queries: dict[str, str] = {}  # the source of each, by its digest
    kinds: set[str] = set()  # the type of each token that a rule has pushed, except for blocks that hold others
    has_raw_html: bool = False
    has_plugins: bool = False  # if so, a block's source does not tell which tokens it may have
    lines_above: int = 0
    lines_kept: list[int] = []  # if any were cut out, the number that each line had before
    files: dict[str, IncludedFile] = {}  # as in `Note`, like the next two
    templates: dict[str, str] = {}
    fields: dict[str, str] = {}
    # Once includes are expanded, each line has a line in the note, and a file and line where it was typed.
    own_lines: list[int] = []
    origins: list[tuple[str, int]] = []

    @property
    def outline(self) -> Outline:
        """Return the places in the page that a link can lead to."""
        return Outline(self.headings, self.ids)

    def source_line(self, line: int) -> int:
        """Return the line of the file, counted from 1, that a line of the parsed text came from."""
        line = self._before_cuts(line)
        return self.own_lines[min(line, len(self.own_lines) - 1)] if self.own_lines else line + self.lines_above + 1

    def origin(self, line: int) -> tuple[str, int] | None:
        """Return the file and line that a line of the parsed text came from, if that is an included file."""
        place = self.origins[min(self._before_cuts(line), len(self.origins) - 1)] if self.origins else None
        return place if place and place[0] else None

    def warn(self, code: str, message: str, line: int) -> None:
        """Record a problem at a line of the parsed text."""
        path, number = self.origin(line) or ("", self.source_line(line))
        self.problems.append(Problem(code, message, number, path))

    def add_problems(self, path: str, problems: list[Problem]) -> None:
        """Record problems of an included file."""
        self.problems += [replace(problem, path=path) for problem in problems]

    def _before_cuts(self, line: int) -> int:
        return self.lines_kept[min(line, len(self.lines_kept) - 1)] if self.lines_kept else line


def block_end(tokens: list[Token], start: int) -> int:
    """Return the index of the token that closes the one at `start`, which may be that one itself."""
    depth = 0
    for index in range(start, len(tokens)):
        depth += tokens[index].nesting
        if depth == 0:
            return index
    return len(tokens) - 1


def text_token(content: str) -> Token:
    """Return an inline token of plain text."""
    return Token("text", "", 0, content=content)


def html_token(html: str) -> Token:
    """Return an inline token that stands for HTML as an author might type it."""
    return Token("html_inline", "", 0, content=html)


def fence_language(token: Token) -> str:
    """Return a fence's language in lower case, or an empty string if it names none."""
    language = FENCE_LANGUAGE.match(token.info)
    return language[1].lower() if language else ""


def lines_in(token: Token) -> int:
    """Return how many lines further down the text after an inline token is."""
    return 1 if token.type in ("softbreak", "hardbreak") else token.content.count("\n")


def visible_text(children: list[Token] | None) -> str:
    """Return what a reader sees of inline tokens, on one line."""
    return one_line("".join(map(token_text, children or ())))


def one_line(text: str) -> str:
    """Return the text with single spaces between its words."""
    # Most text is so already, which is quicker to see than to make.
    return text.strip() if text.isprintable() and "  " not in text else " ".join(text.split())


def token_text(token: Token) -> str:
    """Return what a reader sees of one inline token."""
    if token.type in ("text", "code_inline", "math_inline"):
        return token.content
    if token.type == "tag":
        return f"#{token.content}"
    return " " if token.type in ("softbreak", "hardbreak") or token.meta.get("separates") else ""


def is_lone_comment(block: Token) -> bool:
    """Tell whether a block of raw HTML is one comment and nothing else."""
    html = block.content.strip()
    return html.startswith("<!--") and html.find("-->", 2) == len(html) - 3


def footnote_block(notes: list[Token]) -> list[Token]:
    """Return the footnotes inside the block that ends a page."""
    return [Token("footnote_block_open", "", 1), *notes, Token("footnote_block_close", "", -1)]


def too_deep(what: str, levels: int = MAX_NESTING) -> OverLimit:
    """Return the error for a page in which something nests too deeply."""
    return OverLimit(f"{what} nest deeper than {levels} levels; flatten them")


def too_many_elements() -> OverLimit:
    """Return the error for a page that has too many tokens."""
    return OverLimit(f"the note has more than {MAX_ELEMENTS:,} elements and marks; split it")


class Parts:
    """Cuts out the part of a page that `![[Note#Heading]]` or `![[Note#^id]]` shows."""

    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = tokens
        self._places: dict[str | int, tuple[int, Token]] = {}  # by id, where a block starts and what holds it
        opened = [Token("page", "", 1)]
        for index, token in enumerate(tokens):
            if token.nesting < 0:
                opened.pop()
                continue
            if token.meta and token.type != "footnote_anchor":
                for name in ("id", "block_id"):
                    self._places.setdefault(token.meta.get(name, ""), (index, opened[-1]))
            if token.nesting:
                opened.append(token)

    def select(self, anchor: str) -> list[Token]:
        """Return the section or block with this id, followed by the footnotes that it cites."""
        if anchor not in self._places:  # a raw HTML element whose id looks like a block's
            return []
        start, holder = self._places[anchor]
        first = self._tokens[start]
        is_section = first.type == "heading_open" and first.meta["id"] == anchor
        part = self._section(start) if is_section else self._block(start)
        if first.type == "list_item_open":
            opening = holder.copy(meta={}, attrs={"start": int(first.info)} if first.info else {})
            part = [opening, *part, Token(closing_type(holder.type), holder.tag, -1, block=True)]
        return part + self._footnotes(part)

    def _block(self, start: int) -> list[Token]:
        return self._tokens[start : block_end(self._tokens, start) + 1]

    def _section(self, start: int) -> list[Token]:
        tokens, depth = self._tokens, 1
        for end in range(start + 1, len(tokens)):
            token = tokens[end]
            is_peer = token.type == "heading_open" and not depth and token.tag <= tokens[start].tag
            depth += token.nesting
            if is_peer or depth < 0 or token.type == "footnote_block_open":
                return tokens[start:end]
        return tokens[start:]

    def _footnotes(self, part: list[Token]) -> list[Token]:
        notes: dict[int, list[Token]] = {}
        waiting = list(part)
        while waiting:
            for child in waiting.pop().children or ():
                if child.type == "footnote_ref" and (number := child.meta["id"]) not in notes:
                    notes[number] = self._block(self._places[number][0])
                    waiting += notes[number]
        return footnote_block([token for number in sorted(notes) for token in notes[number]]) if notes else []
