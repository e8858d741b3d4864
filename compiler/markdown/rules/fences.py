"""Read a fence's title, marked lines and line numbers, as the common site generators and editors spell them."""

from compiler.document.tree import FENCE_LANGUAGE, Tree
from compiler.patterns import deferred

_OPTION = deferred(
    r"""(?<![\w-])(?P<name>[A-Za-z][\w-]*+)"""
    r"""(?:(?:[ \t]*+=[ \t]*+|:)(?:"([^"]*+)"|'([^']*+)'|\[([^\[\]]*+)\]|((?:[^\s,{}]|,(?=\d))++))|\{(\d++)\})?"""
    r"|\{(?P<marked>[\d\s,-]++)\}|(?<=\s)\[(?P<title>[^\[\]]++)\]"
)
_TITLE_AFTER_LANGUAGE = deferred(r":(?!(?:no-)?line-numbers)([^\s{]++)")  # as in `js:app.js`
_RANGE = deferred(r"(\d{1,9})(?:-(\d{1,9}))?")

_TITLES = ("title", "filename", "file")
_MARKS = ("hl_lines", "hl", "highlight", "mark")
_NUMBERS = ("linenums", "linenos", "linenostart", "showlinenumbers", "line-numbers", "numberlines", "startfrom", "ln")


def read_fence_options(tree: Tree) -> None:
    """Put what follows each fence's language into its `meta`, unless a dialect's own rule has done so."""
    for token in tree.tokens:
        if token.type == "fence" and token.info and not token.info.isalnum():
            token.meta = _options(token.info, token.content.count("\n") + 1) | token.meta


def _options(info: str, line_count: int) -> dict[str, object]:
    options: dict[str, object] = {}
    language = FENCE_LANGUAGE.match(info)
    position = language.end() if language else 0
    if title := _TITLE_AFTER_LANGUAGE.match(info, position):
        options["title"], position = title[1], title.end()
    for option in _OPTION.finditer(info, position):
        name = (option["name"] or option.lastgroup or "").lower()
        value = next((group for group in option.groups()[1:] if group), "")
        if name in _TITLES and value:
            options["title"] = value
        elif name in _MARKS or option["marked"]:
            ranges = {(int(first), int(last or first)) for first, last in _RANGE.findall(value)}
            options["marked_lines"] = _lines(sorted(ranges), line_count)
        elif name in _NUMBERS and value != "false":
            number = _RANGE.match(value)
            options["first_line"] = int(number[1]) if number else options.get("first_line", 1)
    return options


def _lines(ranges: list[tuple[int, int]], line_count: int) -> list[int]:
    """Return each line of the code that lies in one of these sorted ranges."""
    lines: list[int] = []
    for first, last in ranges:
        lines += range(max(first, lines[-1] + 1 if lines else 1), min(last, line_count) + 1)
    return lines
