"""The second stage of a build compiles each public note alone."""

from functools import partial

from msgspec import Struct

from compiler.dialects import Dialect
from compiler.document.page import Compiled, Note, Outline, PageBrief, Syntax
from compiler.engine.database import EVERYTHING, Index, IndexSpec, Input, Table
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.settings import Settings
from compiler.source.front_matter_syntax import split
from compiler.source.stage import Sources

REFUSED: IndexSpec[Compiled, bool] = IndexSpec(
    "refused", bool, lambda _, page: {EVERYTHING: True} if page.refused else {}
)
# Steps read these two rather than the whole page where they can, so that editing prose leaves them alone.
OUTLINES: IndexSpec[Compiled, Outline] = IndexSpec("outline", Outline, lambda path, page: {path: page.outline})

BRIEFS: IndexSpec[Compiled, PageBrief] = IndexSpec(
    "gist", PageBrief, lambda path, page: {path: PageBrief(page.title, tuple(page.tags), page.opening)}
)

COMPILE = Step("compile", Compiled, REFUSED, OUTLINES, BRIEFS)


class Pages(Struct, frozen=True):
    """The compiled pages of a wiki."""

    syntax: Input[Syntax]
    compiled: Table[Compiled]
    paths: list[str]  # sorted, and without the pages that were refused
    _sources: Sources
    _outlines: Index[Outline]
    _briefs: Index[PageBrief]

    @property
    def dialect(self) -> Dialect:
        """Return the wiki's dialect. A step that reads it runs again when it changes."""
        return self.syntax.get().dialect.load()

    def note(self, path: str) -> Note:
        """Return what a page was compiled from. Its text still has the private parts, so it must never be shown."""
        return _read_note(self._sources, path)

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
    syntax = engine.input("syntax", Syntax(dialect, strict))
    compiled = engine.run(COMPILE, sources.public, partial(_read_note, sources), _compile, settings=syntax.get())
    outlines, briefs = compiled.index(OUTLINES), compiled.index(BRIEFS)
    return Pages(syntax, compiled, compiled.keys_outside(REFUSED, EVERYTHING), sources, outlines, briefs)


def _read_note(sources: Sources, path: str) -> Note:
    parts = split(sources.files.text(path))
    front_matter = sources.front_matter[path]
    tags, cover, properties = front_matter.metadata.tags, front_matter.metadata.cover, front_matter.metadata.properties
    return Note(parts.body, parts.lines_above_body, tags, cover, properties, front_matter.lines)


def _compile(syntax: Syntax, note: Note) -> Compiled:
    from compiler.markdown.compile import compile_note  # imports markdown_it

    return compile_note(syntax, note)
