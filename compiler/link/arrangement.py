"""Turns the settings that arrange a site into tracked inputs, each of which few steps read."""

import posixpath
from collections.abc import Iterator

from msgspec import Struct

from compiler.document.page import Note, Syntax
from compiler.engine.database import Input
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.link.addresses import written_address
from compiler.markdown.stage import Pages
from compiler.problems import Reporting, refusal
from compiler.source.front_matter_syntax import split
from compiler.source.layouts.layout import Conventions, FolderSettings, NavEntry, Redirect
from compiler.source.stage import Sources

SIDEBAR = "_sidebar.md"


class Nav(Reporting):
    """The navigation as it was written."""

    entries: tuple[NavEntry, ...] = ()
    origin: str = ""  # the file that holds it, as messages name it
    source: str = ""  # the path from which its links are followed


CONTENTS = Step("contents", Nav)


class Arrangement(Struct, frozen=True):
    """What the settings say about addresses, titles and order."""

    conventions: Input[Conventions]
    nav: Input[Nav]
    is_ordered: bool  # there is a navigation, or a tool that has an order of its own
    labels: Input[dict[str, str]]  # by a page's path, its title in the navigation
    folders: Input[dict[str, FolderSettings]]
    redirects: Input[dict[str, tuple[str, Redirect]]]  # by the old address in one letter case, each with its spelling


def arrange(engine: Engine, sources: Sources, pages: Pages) -> Arrangement:
    """Read the navigation if it is written in Markdown, and declare the inputs."""
    layout = sources.layout
    sidebar = None if layout.nav or layout.contents else sources.frame_note(SIDEBAR)
    text = engine.input("contents", layout.contents)
    source = sidebar or (layout.nav_origin if layout.contents else "")

    def gather(path: str) -> Note:
        parts = split(sources.files.text(path) if path == sidebar else text.get())
        return Note(parts.body, parts.lines_above_body)

    read = engine.run(CONTENTS, [source] if source else [], gather, _read_contents, settings=pages.syntax.get())
    nav = Nav(read[source].entries if source else layout.nav, source or layout.nav_origin, source)

    labels = {} if sidebar else dict(_labels(nav.entries, posixpath.dirname(source)))
    redirects = {written_address(old): redirect for old, redirect in layout.redirects.items()}
    if layout.starts_with_first_page:
        first = next((path for path in labels if pages.compiled.get(path)), None)
        redirects = ({"": Redirect(first, origin="")} if first else {}) | redirects
    return Arrangement(
        engine.input("conventions", layout.conventions),
        engine.input("nav", nav),
        layout.is_ordered or bool(nav.entries),
        engine.input("navigation labels", labels, fingerprint=sorted(labels.items())),
        engine.input("folder settings", layout.folders),
        engine.input("redirects", {address.casefold(): (address, each) for address, each in redirects.items()}),
    )


def _read_contents(syntax: Syntax, note: Note) -> Nav:
    from compiler.markdown.contents import read_contents  # imports markdown_it

    try:
        return Nav(read_contents(syntax, note))
    except Exception as error:  # whatever it is, it costs only the navigation
        return Nav(problems=[refusal(error)])


def _labels(entries: tuple[NavEntry, ...], folder: str) -> Iterator[tuple[str, str]]:
    for entry in entries:
        if entry.kind == "link" and entry.title and entry.target:
            yield posixpath.normpath(posixpath.join(folder, entry.target)), entry.title
        yield from _labels(entry.children, folder)
