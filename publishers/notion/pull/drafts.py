"""Compiles and lowers notes whose text is only in memory, and checks that a change leaves the rest of a note alone."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from compiler.document.page import Body, Compiled, Note
from compiler.engine.database import EVERYTHING
from compiler.link.embeds import Part, expand
from compiler.link.resolver import Target
from compiler.link.stage import EXCERPTS, QUERYING
from compiler.markdown.compile import compile_excerpts, compile_note
from compiler.markdown.parser import parse
from compiler.query.notes import inline_keys
from compiler.source.formats import MARKDOWN, MDX, normalize
from compiler.source.front_matter import FrontMatter, Reading, read_front_matter
from compiler.source.front_matter_syntax import split
from compiler.source.switches import gather_evidence, read_switches
from publishers.notion.document import Block, LoweringInput, paths_in
from publishers.notion.log import SentPage
from publishers.notion.lowering import lower_page
from publishers.notion.pull.words import COLUMN, reading
from publishers.notion.remote_state import RemoteState, resolve_block
from publishers.notion.wire import BlockNode, HumanEdit, Json, column_hash, column_value


class Entry(NamedTuple):
    """One block of a page, in a list of all its blocks in reading order."""

    depth: int
    block: Block
    node: BlockNode
    reading: object


class DraftPage(NamedTuple):
    """A page as it would be sent to Notion, with the place in the notes of each block."""

    entries: list[Entry]
    columns: dict[str, BlockNode]

    @property
    def nodes(self) -> list[BlockNode]:
        """Return the outermost blocks."""
        return [entry.node for entry in self.entries if entry.depth == 0]


class DraftNote(NamedTuple):
    """One text of a note, compiled."""

    note: Note
    front_matter: FrontMatter
    compiled: Compiled
    targets: list[Target]


def column_node(name: str, value: Json) -> BlockNode:
    """Return a title or a property as a node, so that it is merged as a block is."""
    items = value.get("title") or value.get("rich_text") or []
    return BlockNode(f"{COLUMN} {name}", column_hash(value), type=COLUMN, fields={"rich_text": items})


def edited_column(sent: SentPage, name: str, value: Json) -> BlockNode:
    """Return a value that a person has set as an edited node, which has the hash of what was published."""
    now = column_node(name, value)
    return BlockNode(now.type_key, sent.columns.get(name, ""), type=COLUMN, human_edit=HumanEdit.EDITED, as_edited=now)


class Drafts:
    """Shows what pages would be if some notes had other texts. Texts are as in the files, line endings and all."""

    def __init__(self, remote: RemoteState) -> None:
        self._remote, self._wiki = remote, remote.context.wiki
        self.note = lru_cache(64)(self._compile)

    def is_editable(self, path: str) -> bool:
        """Tell whether a note is a file of Markdown, and not one that wikic converts or writes."""
        sources = self._wiki.sources
        return sources.formats.of(path) in (MARKDOWN, MDX) and not sources.is_generated(path)

    def page(self, key: str, texts: Mapping[str, str]) -> DraftPage | None:
        """Return the page that these texts give, or None if one of them cannot be compiled."""
        wiki, remote, syntax = self._wiki, self._remote, self._wiki.pages.syntax.get()

        def note(path: str) -> Note:
            return self.note(path, texts[path]).note if path in texts else wiki.pages.note(path)

        def compiled(path: str) -> Compiled:
            return self.note(path, texts[path]).compiled if path in texts else wiki.pages.compiled[path]

        def body(part: Part) -> Body:
            path, anchor = part
            return compile_excerpts(syntax, note(path), [anchor]).bodies[anchor] if anchor else compiled(path).body

        def targets(path: str) -> list[Target]:
            known = wiki.links.linked[path].targets
            found = self.note(path, texts[path]).targets if path in texts else known
            # Only the queries that the note has now have been run.
            found = [Target("nothing") if each.kind == "query" and each not in known else each for each in found]
            return wiki.links.as_published(path, found)

        page = expand(key, body, targets, wiki.links.result).page
        notes = {path: note(path) for path in paths_in(page)}
        if any(compiled(path).refused for path in notes):
            return None
        own, meta = compiled(key), wiki.catalog.meta[key]
        if key in texts:
            meta = replace(
                meta, title=self.note(key, texts[key]).front_matter.metadata.title or own.title or meta.title
            )
        description = wiki.enrichment.descriptions[key]
        source = LoweringInput(page, notes, meta, own.title == meta.title, description, own.properties, own.cover)
        lowered = lower_page(syntax, remote.desired.layout, source)
        nodes = [resolve_block(remote, block, lambda _: True, 1) for block in lowered.blocks]
        columns = {name: column_node(name, column_value(each, remote.url_of)) for name, each in lowered.columns.items()}
        return DraftPage(list(_entries(lowered.blocks, nodes, 0)), columns)

    def embedded_anchors(self, path: str) -> set[str]:
        """Return the ids of the sections and blocks of a note that some page embeds."""
        return {anchor for anchors in self._wiki.links.linked.index(EXCERPTS)[path].values() for anchor in anchors}

    def lost_anchors(self, path: str, before: str, after: str) -> set[str]:
        """Return the ids of the headings and blocks that a note's new text lacks."""
        return _anchors(self.note(path, before)) - _anchors(self.note(path, after))

    def is_harmless(self, path: str, before: str, after: str, *, header_key: str = "") -> bool:
        """Tell whether a new text leaves alone all that Notion does not show of a note.

        That is its visibility, its front matter but for one key, its includes, its embeds and queries, the cells
        beyond a table's width, and the parts of it that other notes embed. It may gain no tag, inline field or warning.
        """
        old, new = self.note(path, before), self.note(path, after)
        old_switches, new_switches = (
            replace(read_switches(True, gather_evidence(normalize(text))), problems=[]) for text in (before, after)
        )
        old_header, new_header = (split(normalize(text)).front_matter for text in (before, after))
        return (
            old_switches == new_switches
            and (_unchanged_keys(old, header_key) == _unchanged_keys(new, header_key))
            and (bool(header_key) or old_header.text == new_header.text)
            and self._directives(old) == self._directives(new)
            and _embeds(old) == _embeds(new)
            and self.lost_anchors(path, before, after).isdisjoint(self.embedded_anchors(path))
            and len(new.compiled.tags) <= len(old.compiled.tags)
            and _problems(new) <= _problems(old)
            and _problems(new)["extra-cells"] == _problems(old)["extra-cells"]
            and self._inline_keys(new) <= self._inline_keys(old)
        )

    def _inline_keys(self, draft: DraftNote) -> Counter[str]:
        """Return the keys of a note's inline fields. Where nothing reads any, code such as `use std::io` makes none."""
        pages = self._wiki.pages
        are_read = pages.dialect.inline_fields or self._wiki.links.linked.index(QUERYING)[EVERYTHING]
        return Counter(inline_keys(parse(pages.syntax.get(), draft.note)) if are_read else ())

    def _compile(self, path: str, typed: str) -> DraftNote:
        wiki, text = self._wiki, normalize(typed)
        pages, parts = wiki.pages, split(text)
        how = Reading(wiki.settings.content.properties, pages.dialect.tags, wiki.sources.layout.conventions.keys)
        front_matter = read_front_matter(how, parts.front_matter)
        files = pages.includes.gather(path, text) if pages.includes else {}
        metadata = front_matter.metadata
        note = replace(pages.note(path), body=parts.body, lines_above=parts.lines_above_body, files=files)
        note = replace(note, tags=metadata.tags, cover=metadata.cover, properties=metadata.properties)
        note = replace(note, lines=front_matter.lines, preamble=pages.preamble.get())
        compiled = compile_note(pages.syntax.get(), note)
        targets = [wiki.links.resolver.resolve(path, reference, []) for reference in compiled.references]
        return DraftNote(note, front_matter, compiled, targets)

    def _directives(self, draft: DraftNote) -> list[str]:
        includes = self._wiki.pages.includes
        return includes.targets_in(draft.note.body) if includes else []


def _entries(blocks: list[Block], nodes: list[BlockNode], depth: int) -> Iterator[Entry]:
    for block, node in zip(blocks, nodes, strict=True):
        yield Entry(depth, block, node, reading(node))
        yield from _entries(block.children, node.children, depth + 1)


def _unchanged_keys(draft: DraftNote, header_key: str) -> object:
    metadata = draft.front_matter.metadata
    others = tuple(pair for pair in metadata.properties if pair[0] != header_key)
    title = "" if header_key == "title" else metadata.title
    return replace(metadata, title=title, properties=others), draft.front_matter.unused_keys


def _embeds(draft: DraftNote) -> list[tuple[str, str, str]]:
    """Return the queries and the embedded notes. An image is a block like any other, which a person may delete."""
    pairs = zip(draft.compiled.references, draft.targets, strict=True)
    return [
        (each.kind, each.name, each.anchor)
        for each, target in pairs
        if each.kind in ("embed", "query") and target.kind != "file"
    ]


def _anchors(draft: DraftNote) -> set[str]:
    outline = draft.compiled.outline
    return {*outline.ids, *(heading.id for heading in outline.headings)}


def _problems(draft: DraftNote) -> Counter[str]:
    return Counter(problem.code for problem in (*draft.compiled.problems, *draft.front_matter.problems))
