"""A dialect says which Markdown syntax a wiki's notes use, and how its files are named.

It is plain data, so a build that compiles nothing reads it without importing the parser.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from compiler import plugins
from compiler.errors import SettingsError

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

DEFAULT_DIALECT = "obsidian"
DIALECTS = {
    "obsidian": "compiler.dialects:OBSIDIAN",
    "github-wiki": "compiler.dialects:GITHUB_WIKI",
    "commonmark": "compiler.dialects:COMMONMARK",
    "mkdocs": "compiler.dialects:MKDOCS",
    "mdbook": "compiler.dialects:MDBOOK",
    "docusaurus": "compiler.dialects:DOCUSAURUS",
    "hugo": "compiler.dialects:HUGO",
}

# Why a dialect that wikic.toml does not name was chosen in place of the default. It is empty if there was no guess.
Guess = Literal["", "by settings", "in a vault"]

# A function that `MarkdownIt.use` takes, or its `"module:function"`, which is imported only when a note is parsed.
MarkdownPlugin = Callable[["MarkdownIt"], None] | str

# The node kinds that a plugin's token can become. The first four hold blocks or a line of text, and the next four
# inline content. The others take the token's `content` as it is.
NodeKind = Literal[
    "callout",
    "callout_title",
    "blockquote",
    "paragraph",
    "em",
    "strong",
    "s",
    "mark",
    "fence",
    "math_block",
    "math_inline",
    "code_inline",
    "text",
]


class Dialect(Struct, frozen=True, kw_only=True, eq=False):
    """A dialect is CommonMark, plus the features that are switched on here, plus markdown-it plugins.

    Every dialect has tables, strikethrough, bare URLs, tasks, footnotes and callouts, and cuts what is private.
    """

    wikilinks: bool = False  # [[Note|label]] and ![[embed]]
    github_wikilinks: bool = False  # [[label|Page]]
    math: bool = False  # $inline$ and $$display$$
    tags: bool = False  # #tag in a note's text
    highlights: bool = False  # ==highlight==
    emoji: bool = False  # :warning:
    inline_fields: bool = False  # Dataview's [key:: value], and Logseq's id:: lines
    block_ids: bool = False  # ^id
    inline_footnotes: bool = False  # ^[text]
    percent_comments: bool = False  # %% comment %%
    inline_queries: bool = False  # Dataview's in backticks, and Logseq's; a query in a fence is one in every dialect
    diagram_links: bool = False  # a Mermaid node of the class `internal-link` leads to a note
    vault_blocks: bool = False  # a callout goes on in lines without `>`, and any indentation nests a list
    loose_marks: bool = False  # **, == and ~~ pair up beside punctuation too, as in **Note:**text
    loose_urls: bool = False  # a bare URL is a link after a tag, a quote or a colon too
    any_task_mark: bool = False  # any character between a task's brackets means done, and not only x
    vault_line_breaks: bool = False  # a line ending is a break, unless the Obsidian vault's settings say otherwise
    hyphens_for_spaces: bool = False  # Get-Started.md is the page "Get Started"
    wiki_frame: bool = False  # _Sidebar.md, _Header.md and _Footer.md are no pages
    four_space_nesting: bool = False  # a list item's content may be indented by four spaces, as in Python-Markdown
    bars_in_code: bool = False  # a | between backticks does not end a table's cell
    strict_links: bool = False  # a link whose path has a bare space is text, as in CommonMark
    no_indented_code: bool = False  # indentation makes no code block, as in MDX

    # Each of these is a `"module:name"`, which is imported only when it is needed.
    rules: str = ""  # a function from the dialect to its further `Rule`s, which make wikic's own node kinds
    heading_ids: str = ""  # a function from the dialect to its `HeadingIds`
    includes: str = ""  # a subclass of `IncludeSyntax`

    component_templates: str = ""  # the folder in templates/ that has the user's templates for its components

    is_guessed: bool = False  # no setting names it, so each `%%` comment that is cut gets a warning
    options: Mapping[str, Any] = {}  # what the tool's own settings say about its Markdown, as plain data

    plugins: tuple[MarkdownPlugin, ...] = ()
    # What a plugin's tokens become, by their type without `_open`. Any other token becomes the HTML that it stands for.
    kinds: Mapping[str, NodeKind] = {}

    def __post_init__(self) -> None:
        for kind in self.kinds.values():
            if kind not in get_args(NodeKind):
                raise ValueError(f"a token cannot become `{kind}`; the kinds are {', '.join(get_args(NodeKind))}")

    def derive(
        self, *plugins: MarkdownPlugin, kinds: Mapping[str, NodeKind] | None = None, **features: bool
    ) -> "Dialect":
        """Return a dialect that has further plugins and kinds, and perhaps some features switched on or off."""
        fields: dict[str, Any] = asdict(self) | features
        fields |= {"plugins": (*self.plugins, *plugins), "kinds": {**self.kinds, **(kinds or {})}}
        return Dialect(**fields)


COMMONMARK = Dialect()
GITHUB_WIKI = Dialect(
    github_wikilinks=True, math=True, emoji=True, loose_urls=True, hyphens_for_spaces=True, wiki_frame=True
)
OBSIDIAN = Dialect(
    wikilinks=True,
    math=True,
    tags=True,
    highlights=True,
    inline_fields=True,
    block_ids=True,
    inline_footnotes=True,
    percent_comments=True,
    inline_queries=True,
    diagram_links=True,
    vault_blocks=True,
    loose_marks=True,
    loose_urls=True,
    any_task_mark=True,
    vault_line_breaks=True,
)
MKDOCS = Dialect(
    math=True,
    highlights=True,
    emoji=True,
    four_space_nesting=True,
    bars_in_code=True,
    rules="compiler.markdown.mkdocs.rules:rules",
    heading_ids="compiler.markdown.mkdocs.ids:heading_ids",
    includes="compiler.markdown.mkdocs.snippets:Snippets",
)
MDBOOK = Dialect(
    strict_links=True,
    rules="compiler.markdown.mdbook.rules:rules",
    heading_ids="compiler.markdown.mdbook.rules:heading_ids",
    includes="compiler.markdown.mdbook.links:Links",
)
DOCUSAURUS = Dialect(
    math=True,
    emoji=True,
    strict_links=True,
    no_indented_code=True,
    rules="compiler.markdown.mdx.rules:rules",
    heading_ids="compiler.markdown.mdx.rules:heading_ids",
    includes="compiler.markdown.mdx.partials:Partials",
    component_templates="components",
)
HUGO = Dialect(
    strict_links=True,
    rules="compiler.markdown.hugo.rules:rules",
    heading_ids="compiler.markdown.hugo.rules:heading_ids",
    component_templates="shortcodes",
)


class DialectChoice(Struct, frozen=True):
    """Names a wiki's dialect in a form that can be hashed, and sent to a worker process."""

    name: str = DEFAULT_DIALECT
    guess: Guess = ""
    options: str = "{}"  # in JSON

    def load(self) -> Dialect:
        """Return the dialect. One that is only guessed still hides all that the default one would."""
        return _configured(self)

    def heeds_private_tags(self) -> bool:
        """Tell whether `#private` in a note's text hides it. Taking up another tool's dialect must not expose it."""
        return self.load().tags or bool(self.guess or self.load().rules)


@cache
def _configured(choice: DialectChoice) -> Dialect:
    options = msgspec.json.decode(choice.options)
    dialect = load_dialect(choice.name)
    if options:
        dialect = replace(dialect, options=options, **options.get("features", {}))
    if choice.guess == "in a vault":
        dialect = replace(dialect, **{name: True for name, value in asdict(OBSIDIAN).items() if value is True})
    if choice.guess:
        # These keep something private: a comment, a query, or the name of a note behind a link's label.
        hiding = {"percent_comments": True, "inline_queries": True, "wikilinks": not dialect.github_wikilinks}
        dialect = replace(dialect, is_guessed=True, **hiding)
    return dialect


@cache
def load_dialect(name: str) -> Dialect:
    """Return the dialect that `content.dialect` names. Each worker process loads it again by that name."""
    dialect = plugins.load("wikic.dialects", name, DIALECTS)
    if not isinstance(dialect, Dialect):
        raise SettingsError(f"the dialect `{name}` cannot be used: its entry point must name a `Dialect`")
    return dialect
