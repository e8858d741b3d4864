"""Changes the notes of one page in memory, and keeps only those changes that give exactly the page that is wanted."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice

from publishers.notion.document import TITLE, front_matter_key, property_origin
from publishers.notion.pull.block_edits import Neighbour, Side, deletions, insertions
from publishers.notion.pull.drafts import DraftPage, Drafts, Entry
from publishers.notion.pull.header_edits import as_shown, key_lines, with_value, with_words
from publishers.notion.pull.markup import Spelling, is_added
from publishers.notion.pull.source import Source
from publishers.notion.pull.text_edits import TextEditor
from publishers.notion.pull.words import Change, Words, changed, changes, reading, trimmed, words_of
from publishers.notion.wire import BlockNode, walk_nodes

Line = tuple[int, object]  # a block's depth, and how it reads
Proposal = tuple[str, str]  # a note's path, and its whole text

_MAX_PROPOSALS = 30  # for one change; each costs a compile


class NoteTexts:
    """The notes that a pull has read, and what it has made of them so far."""

    def __init__(self, read: Callable[[str], str]) -> None:
        self.before: dict[str, str] = {}
        self.after: dict[str, str] = {}  # of those that have changed
        self._read = read

    def source(self, path: str) -> Source:
        """Return a note with the changes so far."""
        if path not in self.before:
            self.before[path] = self._read(path)
        return Source(self.after.get(path, self.before[path]))


class PagePatcher:
    """Each method makes one change and returns True, or changes nothing. An index is one in `page.entries`."""

    def __init__(self, key: str, drafts: Drafts, texts: NoteTexts, spell: Callable[[str], list[Spelling]]) -> None:
        self._key, self._drafts, self._texts, self._spell = key, drafts, texts, spell
        page = drafts.page(key, texts.after)
        assert page, "only texts that compile are kept"
        self.page = page

    def edit(self, index: int, words: Words) -> bool:
        """Give a block these words, one change at a time."""
        page, after = self.page, dict(self._texts.after)
        _, block, node, shown = page.entries[index]
        if block.origin.startswith(property_origin("")):
            return self._edit_property_line(index, words)
        old, later = words_of(node), list[Change]()
        # A page may show the same lines twice, through an embed.
        copies = [n for n, each in enumerate(page.entries) if (each.block.place, each.reading) == (block.place, shown)]
        for change in reversed(_joined(old, changes(old, words if node.type == "code" else trimmed(words)))):
            later.insert(0, change)
            wanted = _lines(page)
            for copy in copies:
                wanted[copy] = wanted[copy][0], reading(node, changed(old, later))
            if wanted != _lines(self.page) and not self._choose(self._text_edits(index, change), wanted):
                self.page, self._texts.after = page, after
                return False
        return True

    def delete(self, index: int) -> bool:
        """Take a block out, with all that it holds."""
        (_, block, node, _), wanted = self.page.entries[index], _lines(self.page)
        del wanted[index : index + len(list(walk_nodes([node])))]
        if block.origin.startswith(property_origin("")):
            key = block.origin.removeprefix(property_origin(""))
            return self._choose(self._values(key, (), ()), wanted, header_key=key)
        if not (block.place and self._drafts.is_editable(block.place.path)):
            return False
        path, first, last = block.place
        return self._choose(((path, text) for text in deletions(self._texts.source(path), node, first, last)), wanted)

    def insert(self, index: int, depth: int, added: BlockNode) -> bool:
        """Add a person's block, with all that it holds, so that it gets this index."""
        wanted = _lines(self.page)
        wanted[index:index] = _added_lines(added, depth)
        return any(
            self._choose(((each.path, text) for text in self._insertions(added, each)), wanted)
            for each in self._neighbours(index, depth)
        )

    def set_column(self, name: str, node: BlockNode, words: Words) -> bool:
        """Give the page's title, or a property that is a column, these words."""
        key, old = front_matter_key(name), self.page.columns.get(name)
        columns = _columns(self.page) | {name: reading(node, words)}
        proposals = self._values(key, words_of(old) if old else (), words)
        if name == TITLE and old:
            proposals = self._titles(words_of(old), words)
        return self._choose(proposals, _lines(self.page), columns, key)

    def _edit_property_line(self, index: int, words: Words) -> bool:
        (depth, block, node, _), wanted = self.page.entries[index], _lines(self.page)
        key, wanted[index] = block.origin.removeprefix(property_origin("")), (depth, reading(node, words))
        old, new = (
            tuple(w for w in each if w.kind == "text" and not w.style.marks) for each in (words_of(node), words)
        )
        return self._choose(self._values(key, old, new), wanted, header_key=key)

    def _values(self, key: str, old: Words, new: Words) -> Iterator[Proposal]:
        if self._drafts.is_editable(self._key):
            source = self._texts.source(self._key)
            values = dict(self._drafts.note(self._key, source.text).note.properties).get(key, ())
            shown = as_shown(old)
            typed = dict(zip(shown, values, strict=True)) if len(shown) == len(values) else {}
            texts = chain(with_words(source, key, old, new), with_value(source, key, new, typed))
            yield from ((self._key, text) for text in texts)

    def _titles(self, old: Words, new: Words) -> Iterator[Proposal]:
        """Change the title where the note has it: in its front matter, in its opening heading, or in both."""
        if not self._drafts.is_editable(self._key):
            return
        source = self._texts.source(self._key)
        draft = self._drafts.note(self._key, source.text)
        if not draft.compiled.title or draft.compiled.title != "".join(word.text for word in old):
            yield from self._values(TITLE, old, new)
            return
        lines = range(draft.note.lines_above + 1, len(source) + 1)
        line = next((n for n in lines if source.line(n).startswith("# ") or source.line(n + 1).startswith("=")), 1)
        parts = changes(old, new)
        whole = [Change(0, len(old), new)] if len(parts) > 1 else parts
        for change in whole:
            for text in TextEditor(source, (line, line), old, is_code=False).proposals(change, self._spell(self._key)):
                texts = with_value(Source(text), TITLE, new, {}) if key_lines(source, TITLE) else [text]
                yield from ((self._key, each) for each in texts)

    def _text_edits(self, index: int, change: Change) -> Iterator[Proposal]:
        _, block, node, _ = self.page.entries[index]
        if block.place and self._drafts.is_editable(block.place.path):
            path, first, last = block.place
            inner = [child.place.first for child in block.children if child.place and child.place.path == path]
            last = min([last, *(line - 1 for line in inner if line > first)])
            source = self._texts.source(path)
            links = self._links(path, source.text)
            editor = TextEditor(source, (first, last), words_of(node), is_code=node.type == "code")
            has_new_link = any(word.style.link for word in change.words)
            for text in editor.proposals(change, self._spell(path)):
                # A link that leads nowhere reads as text, so the page would not show that its target has changed.
                gained = self._links(path, text) - links
                if not gained or (has_new_link and all(is_found for _, is_found in gained)):
                    yield path, text

    def _links(self, path: str, text: str) -> Counter[tuple[str, bool]]:
        draft = self._drafts.note(path, text)
        pairs = zip(draft.compiled.references, draft.targets, strict=True)
        return Counter((f"{a.name}#{a.anchor}", b.kind != "nothing") for a, b in pairs if a.kind == "link")

    def _insertions(self, added: BlockNode, neighbour: Neighbour) -> Iterator[str]:
        return insertions(self._texts.source(neighbour.path), added, neighbour, self._spell(neighbour.path))

    def _neighbours(self, index: int, depth: int) -> list[Neighbour]:
        """Return what a new block could be put beside. At the edge of an embed, it belongs to the page's own note."""
        entries = self.page.entries
        before = next((entry for entry in reversed(entries[:index]) if entry.depth <= depth), None)
        after = entries[index] if index < len(entries) and entries[index].depth == depth else None
        found = [
            *_neighbour("after" if before and before.depth == depth else "inside", before),
            *_neighbour("before", after),
        ]
        if found and found[0].side == "inside":
            found.reverse()
        is_within_embed = len(found) == 2 and found[0].path == found[1].path
        if self._drafts.is_editable(self._key) and depth == 0 and not is_within_embed:
            source = self._texts.source(self._key)
            top = self._drafts.note(self._key, source.text).note.lines_above + 1
            if after is None:
                found.append(Neighbour("after", BlockNode("", ""), self._key, len(source) or 1, len(source)))
            if before is None or not before.block.place:
                found.append(Neighbour("before", BlockNode("", ""), self._key, top, top))
        found.sort(key=lambda each: each.path != self._key and not is_within_embed)
        return [each for each in found if self._drafts.is_editable(each.path)]

    def _choose(
        self,
        proposals: Iterable[Proposal],
        lines: list[Line],
        columns: Mapping[str, object] | None = None,
        header_key: str = "",
    ) -> bool:
        """Keep the first proposal that gives these blocks and columns, and does no other harm."""
        columns, seen = _filled(_columns(self.page) if columns is None else columns), set[Proposal]()
        fresh = (each for each in proposals if each not in seen)
        for path, text in islice(fresh, _MAX_PROPOSALS):
            seen.add((path, text))
            page = self._drafts.page(self._key, self._texts.after | {path: text})
            if page is None or _lines(page) != lines or _filled(_columns(page)) != columns:
                continue
            if self._drafts.is_harmless(path, self._texts.source(path).text, text, header_key=header_key):
                self.page, self._texts.after[path] = page, text
                return True
        return False


def _neighbour(side: Side, entry: Entry | None) -> list[Neighbour]:
    if entry is None or entry.block.place is None or entry.block.origin.startswith("/"):
        return []
    return [Neighbour(side, entry.node, *entry.block.place)]


def _lines(page: DraftPage) -> list[Line]:
    return [(entry.depth, entry.reading) for entry in page.entries]


def _added_lines(node: BlockNode, depth: int) -> Iterator[Line]:
    yield depth, reading(node)
    for child in filter(is_added, node.children):
        yield from _added_lines(child, depth + 1)


def _columns(page: DraftPage) -> dict[str, object]:
    return {name: reading(node) for name, node in page.columns.items()}


def _filled(columns: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in columns.items() if isinstance(value, tuple) and len(value) > 1}


def _joined(words: Words, some: list[Change]) -> list[Change]:
    """Join the changes that only a space lies between, since each change costs a compile."""
    joined: list[Change] = []
    for change in some:
        last = joined[-1] if joined else None
        if last and change.start - last.end == 1 and words[last.end].is_space and last.words and change.words:
            joined[-1] = Change(last.start, change.end, (*last.words, words[last.end], *change.words))
        else:
            joined.append(change)
    return joined
