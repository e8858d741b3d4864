"""The directives of mdBook's `links` preprocessor, such as `{{#include file.rs:2:10}}`."""

import re
from collections.abc import Iterator
from functools import partial

from compiler.markdown.includes.syntax import Directive, IncludeSyntax, InProject, every_line

_DIRECTIVE = re.compile(
    r"\\(\{\{#[^\n}]*+\}\})|\{\{\s*+#(include|rustdoc_include|playground|playpen|title)\s++([^{}]++)\}\}"
)
_ANCHOR = re.compile(r"ANCHOR(_END)?:\s*+([\w-]++)")
_RANGE = re.compile(r"(\d{1,9})?(:(\d{1,9})?)?(?::.*)?")


class Links(IncludeSyntax):
    """A path starts at the folder of the file that names it."""

    def directives(self, text: str) -> Iterator[Directive]:
        """Yield each directive. The lines that `rustdoc_include` adds for the compiler are hidden, and so left out."""
        for found in _DIRECTIVE.finditer(text) if "{{" in text else ():
            if found[1] or found[2] == "title":
                yield Directive(*found.span(), before=found[1] or "")
                continue
            target, _, part = found[3].split()[0].partition(":")
            directive = Directive(*found.span(), target, part, partial(_select, part, found[2] == "rustdoc_include"))
            yield directive._replace(before="```rust\n", after="\n```\n") if found[2].startswith("play") else directive

    def partials_folder(self, path: str, in_project: InProject) -> str | None:
        """Take any file of the source folder for a partial, since a file that is no chapter is meant as one."""
        return ""


def _select(part: str, is_for_rustdoc: bool, lines: list[str]) -> list[int] | None:
    if found := _RANGE.fullmatch(part):
        first, last = int(found[1] or 1), found[3] if found[2] else found[1]
        return list(every_line(lines)[max(first - 1, 0) : int(last) if last else None])
    numbers, is_inside, is_found = [], False, False
    for number, line in enumerate(lines):
        anchor = _ANCHOR.search(line) if "ANCHOR" in line else None
        if anchor and anchor[2] == part.partition(":")[0]:
            is_inside, is_found = not anchor[1], True
            if not (is_inside or is_for_rustdoc):
                break
        elif is_inside and not anchor:
            numbers.append(number)
    return numbers if is_found else None
