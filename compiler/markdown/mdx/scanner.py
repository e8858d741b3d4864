"""Find the JavaScript and the JSX in a note, outside its code. This must not import the parser."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Literal, NamedTuple

from compiler.markdown.mdx.containers import Containers

_STATEMENT = (
    r"""import[ \t]++(?:["'{*]|[\w$]++(?:\s*+,|\s++from\s*+["'])|type\s++\{)"""
    r"|export[ \t]++(?:[{*]|(?:const|let|var|function|class|default|async)\b)"
)
_LANDMARK = re.compile(
    r"^(?:[ \t>]|[-*+][ \t]|\d{1,9}[.)][ \t])*+(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)(?P<info>.*+)"
    rf"|^[ \t]*+(?P<statement>{_STATEMENT})"
    r"|^[ \t>]*+:::++[\w-]++(?:\[.*\])?\{[^{}\n]*+\}|\{#[^\s{}]++\}|\]\(<[^<>\n]*+>|\\[^\n]|<!--|`++|\$\$?|[<{]",
    re.MULTILINE,
)
_TAG_NAME = re.compile(r"<(/?)([A-Za-z][\w.-]*+(?![:@])|(?=>))")
_BLOCK_COMMENT = r"/\*(?:[^*/]|\*(?!/)|/(?!\*))*+\*/"
_ATTRIBUTE = re.compile(
    rf"(?:\s|(?<=\s)//[^\n]*+|{_BLOCK_COMMENT})*+"
    r"""(?:(/?>)|(?=\{)|([\w:-]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(?=\{)|([\w%#]++)))?)"""
)
_IN_JAVASCRIPT = re.compile(
    r"""(?<![\w>])(?:"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')|`(?:\\.|[^`\\])*+`"""
    rf"|(?<![:\w])//[^\n]*+|{_BLOCK_COMMENT}|[{{}}]",
    re.DOTALL,
)
_BRACE = re.compile("[{}]")
_BRACE_OR_GAP = re.compile(rf"{_IN_JAVASCRIPT.pattern}|[()\[\]]|\n[ \t]*+\n|\n(?=```)", re.DOTALL)
_PARAGRAPH_END = re.compile(r"\n[ \t>]*+(?:\n|```)|\Z")
_INLINE_MATH = re.compile(r"\$(?!\s)(?:\\.|[^\\$`\n])++(?<!\s)\$(?!\d)")
_MOST_PARSED = 500_000  # characters, in looking for the ends of one note's statements

UNWRAPPED = "mdx-code-block"  # such a fence only keeps other editors from reading the MDX in it


class Expression(str):
    """The JavaScript between an attribute's braces."""


class Found(NamedTuple):
    """One piece of JavaScript or JSX, or a line of a fence that is no code block."""

    kind: Literal["statement", "expression", "opening", "closing", "whole", "fence"]
    start: int
    end: int
    name: str = ""
    attributes: dict[str, str | bool] = {}


def scan(text: str, *, has_math: bool) -> Iterator[Found]:
    """Yield all that is no Markdown, in order."""
    return _Scanner(text, has_math).scan()


def without_comments(javascript: str) -> str:
    """Return JavaScript or JSX without its `/* */` comments. Their lines stay, and do not turn blank."""
    return _IN_JAVASCRIPT.sub(
        lambda token: "//\n" * token[0].count("\n") if token[0].startswith("/*") else token[0], javascript
    )


@cache
def _fence_end(marks: str) -> re.Pattern[str]:
    return re.compile(rf"(?m)^[ \t>]*+({marks}{marks[0]}*+)[ \t]*+$|\Z")


class _Scanner:
    def __init__(self, text: str, has_math: bool) -> None:
        self._text, self._has_math = text, has_math
        # By the pattern that found them, so that no text is read again for each unclosed brace.
        self._brace_ends: dict[re.Pattern[str], dict[int, int | None]] = {_IN_JAVASCRIPT: {}, _BRACE: {}}
        self._fence_closers: dict[str, re.Match[str] | None] = {}  # by their marks, for the same reason
        self._containers = Containers(text)
        self._paragraph_end, self._parsing_left = 0, _MOST_PARSED
        self._wrapper = ""  # the marks of the `mdx-code-block` fence that is open

    def scan(self) -> Iterator[Found]:
        position = 0
        while mark := _LANDMARK.search(self._text, position):
            found = self._read(mark)
            if isinstance(found, Found):
                yield found
            position = found.end if isinstance(found, Found) else found

    def _read(self, mark: re.Match[str]) -> Found | int:
        """Return what starts at this mark, or else where to read on."""
        text, (start, end) = self._text, mark.span()
        if mark["fence"]:
            return self._fence(mark)
        if mark["statement"]:
            return Found("statement", start, self._statement_end(start)) if self._starts_statement(start) else end - 1
        if mark[0] == "<":
            return self._tag(start) or end
        if mark[0] == "{":
            return Found("expression", start, closer) if (closer := self._brace_end(start)) else end
        if mark[0] == "$" and self._has_math and (formula := _INLINE_MATH.match(text, start)):
            return formula.end()
        if mark[0][0] == "`" or (mark[0] == "$$" and self._has_math):
            return self._literal_end(mark[0], end)
        if mark[0] == "<!--":
            return closer + 3 if (closer := text.find("-->", end)) >= 0 else len(text)
        return end

    def _fence(self, mark: re.Match[str]) -> Found | int:
        marks, info = mark["fence"], mark["info"].strip()
        if info == UNWRAPPED or (marks == self._wrapper and not info):
            self._wrapper = marks if info else ""
            return Found("fence", mark.start("fence"), mark.end())
        closer = self._fence_closers.get(marks)
        if closer is None or closer.start() < mark.end():
            closer = self._fence_closers[marks] = _fence_end(marks).search(self._text, mark.end())
        return self._containers.end(mark.start("fence"), closer.end() if closer else len(self._text))

    def _literal_end(self, marks: str, start: int) -> int:
        """Return the end of the code or the formula that these marks open, or `start` if they open none."""
        if self._paragraph_end <= start and (gap := _PARAGRAPH_END.search(self._text, start)):
            self._paragraph_end = gap.start()
        closer = re.compile(rf"(?<!`){re.escape(marks)}(?!`)").search(self._text, start, self._paragraph_end)
        return closer.end() if closer else start

    def _starts_statement(self, start: int) -> bool:
        """Tell whether a line is not in the middle of a paragraph."""
        above = self._text[self._text.rfind("\n", 0, max(start - 1, 0)) + 1 : start].strip()
        return not above or above.endswith((UNWRAPPED, ">", "}", "```", ":::", "---", "+++")) or above.startswith("#")

    def _statement_end(self, start: int) -> int:
        """Find the first blank line before which the JavaScript is complete, as MDX does."""
        from compiler.source.tools.scripts import parse_jsx

        # Counting brackets is quicker, but a regular expression or a JSX element's text can mislead it.
        likely = self._end_of_brackets(start)
        gaps = (gap.start() for gap in _PARAGRAPH_END.finditer(self._text, start, self._wrapper_end(start)))
        for end in chain([likely] if likely < len(self._text) else [], gaps):
            self._parsing_left -= end - start
            if self._parsing_left < 0:
                break
            if not parse_jsx(self._text[start:end]).has_error:
                return end
        return likely

    def _end_of_brackets(self, start: int) -> int:
        """Find the first blank line outside all brackets. If they never close, all that follows may be JavaScript."""
        depth = 0
        for token in _BRACE_OR_GAP.finditer(self._text, start, self._wrapper_end(start)):
            depth += (token[0] in ("{", "(", "[")) - (token[0] in ("}", ")", "]"))
            if token[0][0] == "\n" and depth <= 0:
                return token.start()
        return self._wrapper_end(start)

    def _wrapper_end(self, start: int) -> int:
        closer = _fence_end(self._wrapper).search(self._text, start) if self._wrapper else None
        return closer.start() if closer else len(self._text)

    def _brace_end(self, start: int) -> int | None:
        """Find a brace's partner. A quote or `//` in an element's text can hide it, and then only braces count."""
        return self._partner(start, _IN_JAVASCRIPT) or self._partner(start, _BRACE)

    def _partner(self, start: int, tokens: re.Pattern[str]) -> int | None:
        ends = self._brace_ends[tokens]
        if start not in ends:
            opened = []
            for token in tokens.finditer(self._text, start):
                if token[0] == "{":
                    opened.append(token.start())
                    ends[token.start()] = None
                elif token[0] == "}":
                    ends[opened.pop()] = token.end()
                    if not opened:
                        break
        return ends[start]

    def _tag(self, start: int) -> Found | None:
        name = _TAG_NAME.match(self._text, start)
        position, attributes = name.end() if name else start, dict[str, str | bool]()
        while name and (part := _ATTRIBUTE.match(self._text, position)):
            position, key = part.end(), part[2]
            if part[1]:
                tag = Found("whole" if part[1] == "/>" else "opening", start, position, name[2], attributes)
                return tag._replace(kind="closing") if name[1] else tag
            if (value := next((each for each in part.groups()[2:] if each is not None), None)) is not None:
                attributes[key] = value
            elif key and "=" not in part[0]:
                attributes[key] = True
            elif closer := self._brace_end(position):
                attributes[key or "..."], position = Expression(self._text[position + 1 : closer - 1]), closer
            else:
                break
        return None
