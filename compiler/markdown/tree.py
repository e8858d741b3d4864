"""The public token tree, from which every output is lowered.

Beside markdown-it's own tokens it has these:

| Token | Where | Carries |
|---|---|---|
| `link_open` | inline | `meta["reference"]` if it leads into the wiki, else `href` |
| `embed` | inline, or a block | `meta["reference"]`; an `image` is always an outside one, perhaps with `width` |
| `tag` | inline | `meta["reference"]`, and the name as `content` |
| `mark_open`, `mark_close` | inline | |
| `math_inline`, `math_block` | inline, block | TeX as `content`; `markup` is `$$` for display |
| `callout_open`, `callout_close` | block | the type as `info`; `markup` is `+` or `-` if it folds |
| `callout_title_open`, `callout_title_close` | first in a callout | an `inline` between them |
| `list_item_open` | block | `meta["task"]`, the character in the brackets |
| `html_tag` | inline | `tag`, allowed `attrs`, `info` of `/` if it closes; `meta["references"]` by attribute |
| `html_block` | block | `html_tag` and `text` tokens as `children` |
| `footnote_*` | | as mdit-py-plugins makes them |

A heading, or a block with a `^block-id`, has `meta["id"]`. A reference is an index into `Tree.references`.
"""

from dataclasses import dataclass, field

from markdown_it.token import Token

from compiler.markdown.page import Heading, Outline, Passage, Reference
from compiler.problems import Problem


@dataclass
class Tree:
    tokens: list[Token] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    headings: list[Heading] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    has_raw_html: bool = False
    lines_above: int = 0
    lines_cut: list[tuple[int, int]] = field(default_factory=list)  # after which line, and how many; latest first

    @property
    def outline(self) -> Outline:
        return Outline(self.headings, self.ids)

    def source_line(self, line: int) -> int:
        """The line of the file, counted from 1, that a line of the parsed text came from."""
        for first_after, count in self.lines_cut:
            line += count if line >= first_after else 0
        return line + self.lines_above + 1

    def warn(self, code: str, message: str, line: int) -> None:
        self.problems.append(Problem(code, message, self.source_line(line)))


def block_end(tokens: list[Token], start: int) -> int:
    """The index of the token that closes the one at `start`, which may be that one itself."""
    depth = 0
    for index in range(start, len(tokens)):
        depth += tokens[index].nesting
        if depth == 0:
            return index
    return len(tokens) - 1


def text_token(content: str) -> Token:
    return Token("text", "", 0, content=content)


def visible_text(children: list[Token] | None) -> str:
    """What a reader sees of inline tokens, on one line."""
    return " ".join("".join(map(token_text, children or ())).split())


def token_text(token: Token) -> str:
    if token.type in ("text", "code_inline", "math_inline"):
        return token.content
    if token.type == "tag":
        return f"#{token.content}"
    return " " if token.type in ("softbreak", "hardbreak") or token.meta.get("separates") else ""
