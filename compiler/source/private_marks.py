"""The marks that make text private in a note's body and in its front matter alike: other tools' comments, and CSS."""

from typing import NamedTuple

from compiler.patterns import deferred

_ZERO = r"[+-]?(?:0++\.?+0*+|\.0++)(?:%|[a-z]++)?+(?![\w.])"
HIDING_STYLE = deferred(
    r"(?i)(?<![\w-])(?:display\s*+:\s*+none|(?:content-)?visibility\s*+:\s*+(?:hidden|collapse)"
    rf"|opacity\s*+:\s*+{_ZERO})"
)
NO_FONT_SIZE = deferred(rf"(?i)(?<![\w-])font(?:-size)?\s*+:\s*+{_ZERO}")


class CommentSyntax(NamedTuple):
    """The patterns of one other tool's comments.

    An opener starts with `{` or `<%` anywhere, or with `#+` or `[` at the start of a line.
    """

    opener: str
    closer: str = ""  # none if `opener` matches the whole comment
    nests: bool = False
    needs_closer: bool = False  # without one it is text, where any other hides what follows it


def liquid_tag(name: str) -> str:
    return rf"\{{%[-+]?\s*+{name}\b[^{{}}%]*+%\}}"


# The title of a link's definition may run over the lines of its paragraph.
_TITLE = "|".join(rf"[\s>]*+\{a}(?:\\.|[^\{a}\{b}\n]|\n(?![ \t>]*+\n))*+\{b}" for a, b in ("()", '""', "''"))
_HUGO_COMMENT = r"\{\{[<%]\s*+comment(?![\w/-])"
_HUGO_END = r"\{\{[<%]\s*+/\s*+comment\s*+[>%]\}\}"

# Nobody types these as prose, so they are cut in every dialect, whichever tool the folder belongs to. `%%` and `<!--`
# do turn up in prose and code, so each reader has finer rules for them.
COMMENT_SYNTAXES = (
    # MDX and Docusaurus. `{/*,/a}` and `{/**/*.js}` are file patterns.
    CommentSyntax(r"\{\s*+/\*++(?![,./}])", r"\*/\s*+\}"),
    # Liquid, as in Jekyll and Eleventy; also Markdoc and Django.
    CommentSyntax(liquid_tag("comment"), liquid_tag("endcomment"), nests=True),
    CommentSyntax(r"\{%-?\s*+#", r"%\}"),
    # kramdown
    CommentSyntax(r"\{::comment\}", r"\{:/(?:comment)?\}"),
    # Jinja, Nunjucks and Tera. `{#name}` is a heading's id, and `{#each a}` is Svelte's.
    CommentSyntax(r"\{#(?:-?(?=\s)|(?=[^{}]*+(?<=#)\}))", r"#\}", needs_closer=True),
    # Hugo's shortcode, with its text between two tags or in one, and Go's templates. `{{</* a */>}}` shows a shortcode.
    CommentSyntax(_HUGO_COMMENT + r"[^{}]*+(?<!/[>%])\}\}", _HUGO_END, needs_closer=True),
    CommentSyntax(_HUGO_COMMENT + r"\s*+[^\s{}>%][^{}]*+\}\}"),
    CommentSyntax(_HUGO_COMMENT + r"\s*+[>%]\}\}", _HUGO_END),
    CommentSyntax(r"\{\{-?\s*+/\*", r"\*/\s*+-?\}\}"),
    # Handlebars
    CommentSyntax(r"\{\{!--", r"--\}\}"),
    CommentSyntax(r"\{\{!(?=\s)", r"\}\}"),
    # CriticMarkup
    CommentSyntax(r"\{>>", r"<<\}"),
    # Templater's scripts, and the comments of EJS and ERB
    CommentSyntax(r"<%[-_]?[*#]", r"%>"),
    # Org and Logseq
    CommentSyntax(r"#\+(?i:begin_comment)\b", r"#\+(?i:end_comment)\b"),
    CommentSyntax(r"#\+(?i:begin_private)\b", r"#\+(?i:end_private)\b"),
    # A link's definition that is only there to hold a remark. The parser would drop only a well-formed one.
    CommentSyntax(rf"\[(?://\]:[ \t]*+\S*+|(?i:comment)\]:[ \t]*+(?:#|<>)(?![\w-]))(?:{_TITLE})?.*+"),
)

COMMENT_OPENER = deferred("|".join(syntax.opener for syntax in COMMENT_SYNTAXES))


def may_have_other_comments(text: str) -> bool:
    """Tell whether a comment of one of these syntaxes may open in the text. Most notes need no pattern for this."""
    return ("{" in text or "<%" in text or "#+" in text or "]:" in text) and bool(COMMENT_OPENER.search(text))
