"""Escape text so that Markdown shows it as text.

A page's own text is escaped as little as its neighbours allow, so that the Markdown copy stays readable. A name that
is filled into a hole has unknown neighbours, so each of its special characters is escaped.
"""

import re

from compiler.document.holes import HOLES

_SPECIAL_IN_TEXT = re.compile(r"[\\`*\[\]<$~&_!](?<!&(?=[^#\w]))(?<![^\W_]_(?=[^\W_]))(?<!!(?=.))")
_SPECIAL_IN_NAME = re.compile(r"[\\`*_\[\]<>&$~|]")
# An unresolved link leaves only its label, so a hole before the text is no protection.
_STARTS_BLOCK = re.compile(
    rf"^{HOLES}[ \t]*+(?:(?:\d{HOLES})++(?=[.)](?![^\s\0]))"
    r"|(?=#++(?![^\s\0])|>|[-+](?![^\s\0])|[-=:| ]++(?![^\n\0])))",
    re.MULTILINE,
)


def escape_text(text: str) -> str:
    """Escape a run of a page's own text."""
    return _escape(_SPECIAL_IN_TEXT, text) if _SPECIAL_IN_TEXT.search(text) else text


def escape_name(name: str) -> str:
    """Escape a name, so that it is safe anywhere within a line."""
    return _escape(_SPECIAL_IN_NAME, name)


def escape_title(title: str) -> str:
    """Put a title on one line, and make it safe in a heading or a link's label."""
    return escape_name(" ".join(title.split())).replace("#", "\\#")


def escape_block_starts(markdown: str) -> str:
    """Escape whatever would turn a line of a paragraph into a heading, a list, a quote or a table."""
    if "\n" in markdown or (not markdown[:1].isalpha() and _STARTS_BLOCK.match(markdown)):
        return _STARTS_BLOCK.sub(lambda start: f"{start[0]}\\", markdown)
    return markdown


def backticks_around(code: str, at_least: int = 1) -> str:
    """Return the run of backticks that opens and closes some code, which is longer than any run inside it."""
    if "`" not in code:
        return "`" * at_least
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", code))])


def _escape(special: re.Pattern[str], text: str) -> str:
    escaped = special.sub(lambda character: f"\\{character[0]}", text)
    # GFM makes a link of a bare URL and takes the backslash of a `\<` along, which would set a tag free.
    return escaped.replace("\\<", "&lt;") if "://" in escaped or "www." in escaped else escaped
