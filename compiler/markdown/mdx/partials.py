"""Imported Markdown files, and code that `raw-loader` imports, as includes."""

import re
from collections.abc import Iterator
from itertools import pairwise

from compiler.markdown.includes.syntax import Directive, IncludeSyntax, InProject
from compiler.markdown.mdx.scanner import Found, scan

PARTIAL = "WikicPartial"  # the component that stands around a partial's text, and holds its `props`

_DEFAULT_IMPORT = re.compile(r"""\bimport\s++([\w$]++)(?:\s*+,\s*+\{[^{}]*+\})?\s*+from\s*+["']([^"'\n]++)["']""")
_RAW_LOADER = re.compile(r"!*+raw-loader[^!]*+!")
_FENCE = "`" * 12


def default_imports(text: str, found: list[Found]) -> dict[str, str]:
    """Return the file that each name stands for."""
    statements = (text[each.start : each.end] for each in found if each.kind == "statement")
    return {name: file for statement in statements for name, file in _DEFAULT_IMPORT.findall(statement)}


class Partials(IncludeSyntax):
    """A path starts at the folder of the file that names it, or with `@site/` or `/` at the project's."""

    def directives(self, text: str) -> Iterator[Directive]:
        """Yield each use of an imported file."""
        if not any(_is_text(file) for _, file in _DEFAULT_IMPORT.findall(text)):
            return
        found = list(scan(text, has_math=False))
        files = {name: file for name, file in default_imports(text, found).items() if _is_text(file)}
        for before, each in pairwise(found):
            name = text[each.start + 1 : each.end - 1].strip() if each.kind == "expression" else each.name
            if name not in files:
                continue
            line = text[text.rfind("\n", 0, each.start) + 1 : each.start]
            indent = re.sub(r"[^>\t]", " ", line) if re.fullmatch(r"[\s>*+\d.)-]*+", line) else ""
            directive = Directive(each.start, each.end, _RAW_LOADER.sub("", files[name]), indent=indent)
            if each.kind == "closing":
                yield Directive(each.start, each.end)
            elif each.kind != "expression":
                attributes = text[each.start + 1 + len(name) : each.end - 1].removesuffix("/")
                yield directive._replace(before=f"<{PARTIAL}{attributes}>\n{indent}", after=f"\n{indent}</{PARTIAL}>")
            elif before.name == "CodeBlock":
                yield directive._replace(before=f"\n{indent}{_FENCE}\n{indent}", after=f"\n{indent}{_FENCE}\n{indent}")

    def candidates(self, target: str, includer: str, in_project: InProject) -> list[str]:
        """Return the one path that an import means."""
        if target.startswith(("@site/", "/")):
            return [in_project(target.partition("/")[2])]
        return super().candidates(target, includer, in_project)

    def partials_folder(self, path: str, in_project: InProject) -> str | None:
        """Take a file for a partial if its name, or a folder's, starts with an underscore."""
        return "" if "/_" in f"/{path}" else None


def _is_text(file: str) -> bool:
    return file.endswith((".md", ".mdx")) or bool(_RAW_LOADER.match(file))
