"""What a dialect says about its include directives."""

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pkgutil import resolve_name
from typing import Any, NamedTuple

from compiler.dialects import Dialect

# Given a file's lines, it returns the indexes of those that are wanted, or None if the file has no such part.
Selector = Callable[[list[str]], Sequence[int] | None]
# Given a path from the folder of the tool's settings, it returns that path from the content folder.
InProject = Callable[[str], str]


def every_line(lines: list[str]) -> range:
    """Select a whole file."""
    return range(len(lines))


class Directive(NamedTuple):
    """A span of a note's text, and what takes its place."""

    start: int
    end: int
    target: str = ""  # the file, as typed; with none, only `before` and `after` take the span's place
    part: str = ""  # the section or range, as typed
    select: Selector = every_line
    indent: str = ""  # goes before each included line but the first
    dedent: bool = False  # the included lines first lose the indentation that they share
    before: str = ""
    after: str = ""


class IncludeSyntax:
    """A dialect's `includes` names a subclass of this. Its module must not import the parser.

    Paths start at the content folder, and with `../` if they lie outside it.
    """

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options = options

    def directives(self, text: str) -> Iterator[Directive]:
        """Yield the directives in a note or an included file, in order."""
        raise NotImplementedError

    def appended(self) -> list[str]:
        """Return the targets that are included at the end of every note."""
        return []

    def candidates(self, target: str, includer: str, in_project: InProject) -> list[str]:
        """Return the paths that a target may mean in the file `includer`. The first that exists counts."""
        return [posixpath.join(posixpath.dirname(includer), target)]

    def partials_folder(self, path: str, in_project: InProject) -> str | None:
        """Return a folder above a file that the tool takes for a partial, or None if it is no partial.

        A partial can be included although the tool builds no page of it, and although that folder's name is hidden.
        """
        return None


@cache
def include_syntax(dialect: Dialect) -> IncludeSyntax:
    """Return the syntax of a dialect that has includes."""
    syntax: IncludeSyntax = resolve_name(dialect.includes)(dialect.options)
    return syntax
