"""The second stage of a build compiles each public note alone."""

import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from compiler.dialects import Dialect
from compiler.document.page import Compiled, Note, Outline, PageBrief, Syntax
from compiler.engine.database import EVERYTHING, Index, IndexSpec, Input, Table
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.settings import Settings
from compiler.source.front_matter_syntax import split
from compiler.source.preamble import read_preamble
from compiler.source.stage import Sources

if TYPE_CHECKING:
    from compiler.markdown.includes.gathering import Includes

REFUSED: IndexSpec[Compiled, bool] = IndexSpec(
    "refused", bool, lambda _, page: {EVERYTHING: True} if page.refused else {}
)
# Steps read these two rather than the whole page where they can, so that editing prose leaves them alone.
OUTLINES: IndexSpec[Compiled, Outline] = IndexSpec("outline", Outline, lambda path, page: {path: page.outline})

BRIEFS: IndexSpec[Compiled, PageBrief] = IndexSpec(
    "gist", PageBrief, lambda path, page: {path: PageBrief(page.title, tuple(page.tags), page.opening)}
)

WITH_MATH: IndexSpec[Compiled, bool] = IndexSpec(
    "math", bool, lambda _, page: {EVERYTHING: True} if "math" in page.body.features else {}
)

COMPILE = Step("compile", Compiled, REFUSED, WITH_MATH, OUTLINES, BRIEFS)


class Pages(Struct, frozen=True):
    """The compiled pages of a wiki."""

    syntax: Input[Syntax]
    preamble: Input[str]  # the TeX macros that every formula can use
    compiled: Table[Compiled]
    paths: list[str]  # sorted, and without the pages that were refused
    includes: "Includes | None"  # if the dialect has any
    _read: Callable[[str], Note]
    _outlines: Index[Outline]
    _briefs: Index[PageBrief]

    @property
    def dialect(self) -> Dialect:
        """Return the wiki's dialect. A step that reads it runs again when it changes."""
        return self.syntax.get().dialect.load()

    @property
    def has_math(self) -> bool:
        """Tell whether any page has a formula."""
        return bool(self.compiled.index(WITH_MATH)[EVERYTHING])

    def note(self, path: str) -> Note:
        """Return what a page was compiled from. Its text still has the private parts, so it must never be shown."""
        return self._read(path)

    def outline(self, path: str) -> Outline:
        """Return the places in a page that a link can lead to."""
        return self._outlines[path][path]

    def brief(self, path: str) -> PageBrief:
        """Return what other pages show of a page."""
        return self._briefs[path][path]


def compile_pages(engine: Engine, settings: Settings, sources: Sources) -> Pages:
    """Compile each public note that has changed."""
    dialect, strict = sources.dialect, settings.content.strict_line_breaks
    if strict is None:
        strict = sources.vault.strict_line_breaks or not dialect.load().vault_line_breaks
    repository = (settings.site.repository or "") if dialect.load().wiki_frame else ""
    syntax = engine.input("syntax", Syntax(dialect, strict, repository))
    includes = None
    if dialect.load().includes:
        from compiler.markdown.includes.gathering import Includes

        includes = Includes(engine, settings, sources)
    preamble = engine.input("math preamble", read_preamble(settings, sources.files))
    read: Callable[[str], Note] = partial(_read_note, sources, syntax, preamble, includes)
    if folder := dialect.load().component_templates:
        from compiler.markdown.components.gathering import ComponentInputs

        read = ComponentInputs(engine, settings.as_built(settings.templates_folder) / folder, sources, read).note
    engine.start(
        COMPILE,
        sources.public,
        read,
        _compile,
        settings=syntax.get(),
        # Importing the parser is most of compiling a few pages, and this process has other libraries to import.
        in_background="markdown_it" not in sys.modules,
        in_workers=includes is None,  # which add to their table as they are gathered
    )
    compiled = engine.finish(COMPILE)
    outlines, briefs = compiled.index(OUTLINES), compiled.index(BRIEFS)
    return Pages(
        syntax, preamble, compiled, compiled.keys_outside(REFUSED, EVERYTHING), includes, read, outlines, briefs
    )


def _read_note(
    sources: Sources, syntax: Input[Syntax], preamble: Input[str], includes: "Includes | None", path: str
) -> Note:
    syntax.get()  # the dialect decides what is included
    text = sources.files.text(path)
    parts = split(text)
    # A model writes the generated notes, and must not be able to pull a file into one.
    files = includes.gather(path, text) if includes and not sources.is_generated(path) else {}
    front_matter = sources.front_matter[path]
    tags, cover, properties = front_matter.metadata.tags, front_matter.metadata.cover, front_matter.metadata.properties
    # A note that can have no formula does not depend on the macros.
    macros = preamble.get() if files or "$" in text or "math" in text or "\\" in text else ""
    note = Note(parts.body, parts.lines_above_body, tags, cover, properties, front_matter.lines, files, preamble=macros)
    return replace(note, fields=front_matter.tool_fields) if front_matter.tool_fields else note


def _compile(syntax: Syntax, note: Note) -> Compiled:
    from compiler.markdown.compile import compile_note  # imports markdown_it

    return compile_note(syntax, note)
