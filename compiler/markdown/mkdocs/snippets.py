"""The includes of MkDocs: PyMdown's snippets, and the directives of the include-markdown plugin."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial

from compiler.markdown.includes.syntax import Directive, IncludeSyntax, InProject, Selector, every_line
from compiler.markdown.mkdocs.extensions import is_on, setting
from compiler.patterns import deferred

_SCISSORS = r"(?<!-)-++8<-++"
_MARKER = deferred(rf"(?<!;){_SCISSORS}[ \t]++\[[ \t]*+(start|end)[ \t]*+:[ \t]*+([\w-]++)[ \t]*+\]", re.IGNORECASE)
_ESCAPE = deferred(rf";(?={_SCISSORS})")
_SNIPPET = deferred(rf"""([ \t]*+){_SCISSORS}(?:[ \t]++(["'])(.+)\2)?[ \t]*+""")
_PART = deferred(r"(.+?)(?::([-\d:,]*+|[a-zA-Z][\w-]*+))?")
_RANGE = deferred(r"(-?\d{1,9})?(?::(-?\d{1,9})?)?")

_VALUE = r"""(?:"(?:\\.|[^"\\])*+"|'[^']*+'|[\w-]++)"""
_PLUGIN = deferred(rf"""\{{%\s*+include(?:-markdown)?\s++(["'])([^"'\n]++)\1((?:\s++[\w-]++={_VALUE})*+)\s*+%\}}""")
_ARGUMENT = deferred(rf"([\w-]++)=({_VALUE})")


class Snippets(IncludeSyntax):
    """A snippet's path starts at one of the folders in `base_path`."""

    def directives(self, text: str) -> Iterator[Directive]:
        """Yield the snippets, the markers of sections, which are removed, and the plugin's directives."""
        found = list(self._snippets(text)) if "8<-" in text and is_on(self.options, "snippets") else []
        if "{%" in text and self.options.get("has_include_markdown"):
            found += map(partial(_plugin_directive, text), _PLUGIN.finditer(text))
        end = 0
        for directive in sorted(found, key=lambda each: each.start):
            if directive.start >= end:
                end = directive.end
                yield directive

    def appended(self) -> list[str]:
        """Return the files of `auto_append`."""
        return self._listed("auto_append", [])

    def candidates(self, target: str, includer: str, in_project: InProject) -> list[str]:
        """Return the target in each base folder. A base that is a file offers only itself."""
        bases = self._bases(in_project)
        paths = [posixpath.join(base, target) for base in bases]
        paths += [base for base in bases if posixpath.basename(base) == target]
        if self.options.get("has_include_markdown"):
            beside = super().candidates(target, includer, in_project)
            return [*beside, *paths] if target.startswith(("./", "../")) else [*paths, target, *beside]
        return paths

    def partials_folder(self, path: str, in_project: InProject) -> str | None:
        """Return a folder of `base_path`, unless it holds the pages as well."""
        folders = (f"{base}/" for base in self._bases(in_project) if base.strip("./"))
        return next((folder for folder in folders if path.startswith(folder)), None)

    def _bases(self, in_project: InProject) -> list[str]:
        return list(map(in_project, self._listed("base_path", ["."])))

    def _listed(self, key: str, default: list[str]) -> list[str]:
        value = setting(self.options, "snippets", key)
        return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)] or default

    def _snippets(self, text: str) -> Iterator[Directive]:
        end, is_in_block = -1, False
        for line in text.split("\n"):
            start, end = end + 1, end + 1 + len(line)
            whole_line = Directive(start, min(end + 1, len(text)))
            if "8<-" not in line:
                if is_in_block and line.strip():
                    yield self._snippet(whole_line, end, line[: -len(line.lstrip())], line.strip())
            elif escape := _ESCAPE.search(line):
                yield Directive(start + escape.start(), start + escape.end())
            elif (snippet := _SNIPPET.fullmatch(line)) and snippet[3]:
                yield self._snippet(whole_line, end, snippet[1], snippet[3].strip())
            elif snippet or _MARKER.search(line):
                is_in_block ^= bool(snippet)
                yield whole_line

    def _snippet(self, whole_line: Directive, end: int, indent: str, name: str) -> Directive:
        found = _PART.fullmatch(name)
        if not found or name.startswith(";"):  # it is switched off
            return whole_line
        part = found[2] or ""
        select = partial(_section if part[:1].isalpha() else _ranges, part) if part else every_line
        dedent = bool(part and setting(self.options, "snippets", "dedent_subsections"))
        return Directive(whole_line.start + len(indent), end, found[1], part, select, indent, dedent)


def _section(name: str, lines: list[str]) -> range | None:
    marks = [
        (at, mark[1].lower())
        for at, line in enumerate(lines)
        if "8<-" in line and (mark := _MARKER.search(line)) and mark[2] == name
    ]
    if not marks or marks[0][1] != "start":
        return None
    return range(marks[0][0] + 1, next((at for at, kind in marks if kind == "end"), len(lines)))


def _ranges(typed: str, lines: list[str]) -> list[int] | None:
    """Select ranges such as `4:6,9:`. Lines count from 1, or from the end if negative, and both ends are included."""
    numbers: list[int] = []
    for each in typed.split(","):
        if not (found := _RANGE.fullmatch(each)):
            return None
        first, last = int(found[1] or 1), int(found[2] or -1)
        numbers += every_line(lines)[
            max(first - 1, 0) if first >= 0 else first : last + 1 or None if last < 0 else last
        ]
    return numbers


def _plugin_directive(text: str, found: re.Match[str]) -> Directive:
    arguments = {name: value.strip("\"'") for name, value in _ARGUMENT.findall(found[3])}
    start, end = arguments.get("start", ""), arguments.get("end", "")
    before = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
    indent = before if before.isspace() and arguments.get("preserve-includer-indent") != "false" else ""
    select: Selector = partial(_between, start, end)
    part = f"{start}…{end}" if start or end else ""
    return Directive(*found.span(), found[2], part, select, indent, arguments.get("dedent") == "true")


def _between(start: str, end: str, lines: list[str]) -> range | None:
    first = next((at + 1 for at, line in enumerate(lines) if start in line), None) if start else 0
    if first is None:
        return None
    return range(first, next((at for at in range(first, len(lines)) if end and end in lines[at]), len(lines)))
