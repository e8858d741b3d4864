"""A wiki held in dictionaries, for tests of the query languages that need no build."""

import posixpath
from dataclasses import dataclass, field
from datetime import UTC, datetime

from compiler.query.fields import field_name, index_terms, inline_fields
from compiler.query.wiki import Field, ListItem, WrittenLink

NOON = datetime(2027, 1, 4, 12, tzinfo=UTC)


@dataclass
class Note:
    front_matter: dict = field(default_factory=dict)
    text: str = ""
    tags: tuple = ()
    links: tuple = ()
    items: tuple = ()
    size: int = 0


class MemoryWiki:
    def __init__(self, notes, private_keys=(), clock=NOON):
        self.notes, self.private_keys, self.clock = notes, private_keys, clock
        self.read = set()  # the notes whose fields were asked for
        self._fields = {path: {} for path in notes}
        for path, note in notes.items():
            inline = inline_fields(note.text.splitlines(), note.items)
            for each in [*(Field(*pair) for pair in note.front_matter.items()), *inline]:
                self._fields[path].setdefault(field_name(each.key), []).append(each)

    def now(self):
        return self.clock

    def today(self):
        return self.clock.replace(hour=0, minute=0, second=0, microsecond=0)

    def is_public(self, key):
        return key not in self.private_keys

    def within_content(self, path):
        return path

    def files(self, folder):
        return {path for path in self.notes if not folder or path.startswith(f"{folder}/")}

    def tagged(self, tag):
        return {path for path in self.notes for own in self.tags(path) if f"{own.lower()}/".startswith(f"{tag}/")}

    def linking_to(self, target, shown):
        links = ((path, link) for path in self.notes for link in self.links(path))
        named = ((path, link.target.partition("#")[0]) for path, link in links if not shown or self.is_public(link.key))
        return {path for path, name in named if (self.resolve(name, path) or name) == target}

    def having(self, name, term):
        return {path for path, own in self._fields.items() for each in own.get(name, ()) if term in index_terms(each)}

    def resolve(self, target, origin):
        if target.startswith("."):
            target = posixpath.normpath(posixpath.join(posixpath.dirname(origin), target))
        endings = (f"/{target.lower()}", f"/{target.lower()}.md")
        return next((path for path in self.notes if f"/{path.lower()}".endswith(endings)), None)

    def fields(self, path, name):
        self.read.add(path)
        return self._fields.get(path, {}).get(name, [])

    def field_names(self, path):
        return list(self._fields.get(path, ()))

    def _note(self, path):
        return self.notes.get(path) or Note()

    def tags(self, path):
        return self._note(path).tags

    def links(self, path):
        return self._note(path).links

    def list_items(self, path):
        return self._note(path).items

    def created(self, path):
        return self.clock

    def modified(self, path):
        return self.clock

    def size(self, path):
        return self._note(path).size


MARKER = "MARKER"


def library():
    """Three books, their author and a cover. Each value of the key `secret`, which is private, holds the marker."""
    tasks = (
        ListItem(5, "read [pages:: 30] 📅 2027-01-10", status="x", heading="To do!"),
        ListItem(6, "a remark #odd", parent=5),
        ListItem(7, "lend", status=" ", parent=6),
    )
    by_ann = WrittenLink("Ann", key="author")
    books = {
        "books/Dune.md": Note(
            {"author": "[[Ann]]", "rating": 9.0, "read": "2026-03-01", "genres": ["sf", "epic"], "Page Count": 412.0}
            | {"secret": f"{MARKER} b", "cover": "[[dune.png]]"},
            tags=("book/novel",),
            links=(by_ann, WrittenLink(MARKER, key="secret"), WrittenLink("dune.png", embed=True)),
            items=tasks,
        ),
        "books/Emma 10.md": Note(
            {"author": "[[Ann]]", "rating": 7.0, "genres": ["comedy"], "secret": f"{MARKER} a", "cover": "#fa0"},
            "**Mood**:: calm\nTook [time:: 90 min] and (with:: [[Ann]], [[Bo]]).",
            tags=("Book",),
            links=(by_ann,),
        ),
        "books/Emma 9.md": Note({"rating": "7", "secret": {MARKER: [f"[[{MARKER}]]"]}}),
    }
    return MemoryWiki(books | {"Ann.md": Note({"secret": MARKER}), "dune.png": Note()}, private_keys={"secret"})
