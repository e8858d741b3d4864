"""Keeps a stranger's text from being read as syntax, in any dialect.

What a character means depends on what ends up beside it, which only the finished Markdown shows. So `protect` swaps the
text's punctuation for private-use characters, which the converter passes through, and `escape` spells them afterwards.
"""

import re
from string import punctuation

_FIRST = 0x10FF00
_SWAPPED = {ord(mark): _FIRST + ord(mark) for mark in punctuation}
_RESTORED = {swapped: code for code, swapped in _SWAPPED.items()}
_PROTECTED = f"[{chr(_FIRST)}-{chr(_FIRST + 127)}]"
_CLOSING_BRACKET = chr(_FIRST + 128)  # becomes a character reference, since MkDocs reads `\[x\]` as a formula
FORMULA_MARK = chr(_FIRST + 129)
RESERVED = re.compile(f"[{chr(_FIRST)}-{FORMULA_MARK}]")  # these must be taken out of a document first

_SYNTAX = re.compile(
    r"""(?mx)
    [\\*`~$^{\[<|]
    | (?<![^\W_])_ | _(?![^\W_])
    | (?<![\w/])\#(?!\d+\b) | \#$
    | &(?=\#?\w+;)
    | !(?=\[)
    | %(?=%) | (?<=%)% | =(?==) | \+(?=\+) | :(?=::|[\w+-]+[:\[{])
    """
)
_LINE_START = re.compile(r"(?m)^(?:[ >#-]|\d++\. )*+(?:\w++(?=.\s))?")
_OPENS_BLOCK = re.compile(r"(?<!\w)[-+=:>#!?/;]|(?<=\d)[.)]")
_BARE_URL = re.compile(r"(?i)(?:(?<=\w):(?=//)|(?<=www)\.)(?=\S)\S*")
_MDX_STATEMENT = re.compile(r"\A\s*+(?=(?:import|export)\s)")
_INLINE_FIELD = re.compile(r"(?<=[^:]:)(?=:\s)")  # Dataview reads one whatever is escaped

# Some dialects run these even in code. A word joiner, which cannot be seen, keeps them from it.
_RUNS_IN_CODE = re.compile(r"-(?=8<-)|\{(?=\{\s*(?:#|[<%])|%\s*include)")
_INLINE_QUERY = re.compile(r"\A\s*(?=\$?=)")
_WORD_JOINER = "\u2060"


def protect(text: str, *, is_label: bool = False) -> str:
    """Return a text as the converter is to get it. In a link's label, a `]` would end the link."""
    swapped = _MDX_STATEMENT.sub(rf"\g<0>{_WORD_JOINER}", text).translate(_SWAPPED)
    return swapped.replace("]".translate(_SWAPPED), _CLOSING_BRACKET) if is_label else swapped


def escape(markdown: str) -> str:
    """Spell each protected character as itself, with a backslash if it could be syntax where it stands."""
    plain = markdown.translate(_RESTORED)
    risky = {found.start() for found in _SYNTAX.finditer(plain)}
    risky |= {start.end() for start in _LINE_START.finditer(markdown) if _OPENS_BLOCK.match(plain, start.end())}
    risky = {at for at in risky if markdown[at] != plain[at]}
    # A bare URL would take a backslash in, so one that needs any is kept from being a link.
    risky |= {url.start() for url in _BARE_URL.finditer(plain) if not risky.isdisjoint(range(*url.span()))}

    def spelled(found: re.Match[str]) -> str:
        at = found.start()
        joiner = _WORD_JOINER if _INLINE_FIELD.match(plain, at) or plain[max(at - 1, 0) : at + 1] == "[!" else ""
        return joiner + ("\\" if at in risky else "") + plain[at]

    return re.sub(_PROTECTED, spelled, markdown).replace(_CLOSING_BRACKET, "&#93;")


def inert_code(text: str, *, is_inline: bool) -> str:
    """Return code in which nothing is an include, a shortcode or a query."""
    text = _RUNS_IN_CODE.sub(rf"\g<0>{_WORD_JOINER}", text)
    return _INLINE_QUERY.sub(_WORD_JOINER, text) if is_inline else text


def inert_formula(tex: str, *, is_display: bool, is_in_table: bool) -> str:
    """Return a formula in its dollars. Nothing in it ends it, or reads as a link in a dialect without formulas."""
    tex = re.sub(r"(\\.)|%.*|\$|\\$", lambda found: found[1] or "", tex).replace("`", "'")
    tex = " ".join(re.sub(r"(?<=\[)(?=\[)|(?<=\])(?=[(\[:])|(?<=<)|(?<=\{)(?=\{)", " ", tex).split())
    if is_in_table:
        tex = tex.replace("\\|", "\\Vert{}").replace("|", "\\|")
    dollars = "$$" if is_display else "$"
    return tex and dollars + tex + dollars
