"""Answers a query's questions from the stored facts, and makes the query depend on exactly what it asked."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from datetime import datetime
from functools import cache, partial
from typing import Any

from msgspec.msgpack import Decoder

from compiler.document.page import Reference
from compiler.engine.database import EVERYTHING, Database, Table
from compiler.engine.dependencies import part_key
from compiler.link.resolver import Target
from compiler.query import facts
from compiler.query.facts import (
    BASICS,
    FIELD,
    Facts,
    FactSources,
    KnownFacts,
    Wanted,
    folder_of,
    shard_of,
    term_digest,
)
from compiler.query.file_facts import read_facts
from compiler.query.wiki import Field, ListItem, WrittenLink
from compiler.source.dates import moment
from compiler.source.front_matter import is_public_key

# A query that reads one fact of more files in a folder depends on that fact of all of them, which takes one record.
_MOST_SINGLE_READS = 500
_MOST_SINGLE_READS_IN_SHARD = 3  # the same for a batch, whose rows are those of whole shards

_BYTES_WORTH_KEEPING = 100  # a shorter value is decoded sooner than it is looked up

_NO_FACTS = Facts()
_PLAIN: Decoder[Any] = Decoder()
_FIELDS, _LINKS, _ITEMS = Decoder(list[Field]), Decoder(list[WrittenLink]), Decoder(list[ListItem])


class FactsWanted(Exception):
    """Ends a run that cannot go on until a kind of fact has been read of every file."""


class FactStore:
    """Holds one kind of facts, as far as queries have loaded them. It records no read, since `TrackedWiki` does."""

    def __init__(self, database: Database, origin: FactSources, known: KnownFacts, kind: str) -> None:
        self._database, self._origin, self._kind, self._table = database, origin, kind, known.tables[kind]
        self.parts, self._terms = self._table.index(facts.PARTS), self._table.index(facts.TERMS)
        self.is_complete = kind in known.complete
        self._stored = known.loaded.get(kind, {})
        self._read_again: dict[str, dict[str, Any]] = {}
        self._decode_once = cache(lambda data, decoder: decoder.decode(data))
        self._by_term: dict[str, dict[str, set[str]]] = {}

    def stored(self, path: str) -> Facts | None:
        """Return the facts of a file, or None if they have not been read."""
        if path not in self._stored:
            with self._database.untracked():
                self._stored[path] = self._table.get(path)
        return self._stored[path]

    def stored_form(self, path: str, name: str) -> bytes:
        """Return a file's fact as it is encoded, or its digest if it is not public. A missing one is empty."""
        stored = self._stored.get(path) or self.stored(path) or _NO_FACTS
        return stored.values.get(name) or stored.digests.get(name, b"")

    def value(self, path: str, name: str, decoder: "Decoder[Any]") -> Any:
        """Return a fact of a file, or None if it has none."""
        stored = self._stored.get(path) or self.stored(path) or _NO_FACTS
        if data := stored.values.get(name):
            return decoder.decode(data) if len(data) < _BYTES_WORTH_KEEPING else self._decode_once(data, decoder)
        return self._hidden(path)[name] if name in stored.digests else None

    def having(self, name: str, term: str) -> Set[str]:
        """Return the files whose fact has the term with this digest."""
        if name not in self._by_term:
            by_term = self._by_term[name] = defaultdict(set)
            with self._database.untracked():
                for path, terms in self._terms[name].items():
                    for each in terms.split():
                        by_term[each].add(path)
        return self._by_term[name].get(term, frozenset())

    def _hidden(self, path: str) -> dict[str, Any]:
        """Return the facts of a file of which the cache has only digests."""
        if path not in self._read_again:
            with self._database.untracked():
                read = read_facts(self._origin, self._kind, path)
            self._read_again[path] = {name: read.values[name] for name in read.hidden}
        return self._read_again[path]


def _places(paths: set[str], group_of: Callable[[str], str | int], most: int) -> Iterable[str | int]:
    """Return the files, with their group in the place of any that are more than `most` in one."""
    if len(paths) <= most:
        return paths
    groups = defaultdict(list)
    for path in paths:
        groups[group_of(path)].append(path)
    return [place for group, files in groups.items() for place in (files if len(files) <= most else [group])]


class _Folder(Set[str]):
    """The files in a folder. A query that only asks whether some are among them does not depend on the others."""

    def __init__(self, name: str, files: Callable[[], Set[str]], is_listed: Callable[[str], object]) -> None:
        self._prefix, self._files, self._is_listed = name and f"{name}/", files, is_listed
        self._loaded: Set[str] | None = None

    def __contains__(self, path: object) -> bool:
        if self._loaded is not None:  # the query depends on all of them already
            return path in self._loaded
        return isinstance(path, str) and path.startswith(self._prefix) and bool(self._is_listed(path))

    def __iter__(self) -> Iterator[str]:
        return iter(self._load())

    def __len__(self) -> int:
        return len(self._load())

    def _load(self) -> Set[str]:
        if self._loaded is None:
            self._loaded = self._files()
        return self._loaded


class TrackedWiki:
    """The `Wiki` that one query sees. A fact that has not been read yet seems empty, and is noted as wanted.

    Once the query has run, call `record_reads` if it wanted nothing, and else discard its result.
    """

    def __init__(self, origin: FactSources, stores: dict[str, FactStore], clock: Table[datetime]) -> None:
        self._origin, self._stores, self._clock = origin, stores, clock
        self._reads: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # by a fact's kind and name, the files
        self._lookups: set[tuple[str, str]] = set()  # each with its kind
        self._wanted: defaultdict[str, set[str]] = defaultdict(set)
        self._is_public: dict[str, bool] = {}
        self._resolved: dict[tuple[str, str], str | None] = {}

    @property
    def wanted(self) -> Wanted:
        """The facts that the query has asked for in vain."""
        return {kind: sorted(paths) for kind, paths in self._wanted.items()}

    def record_reads(self, *, by_shard: bool) -> None:
        """Make the running step depend on all that the query has read."""
        group_of, most = (shard_of, _MOST_SINGLE_READS_IN_SHARD) if by_shard else (folder_of, _MOST_SINGLE_READS)
        names = defaultdict[str, defaultdict[str | int, list[str]]](lambda: defaultdict(list))  # by kind and place
        for (kind, name), paths in self._reads.items():
            by_place = names[kind]
            for place in _places(paths, group_of, most):
                by_place[place].append(name)
        for kind, by_place in names.items():
            for place, read in by_place.items():
                self._stores[kind].parts.depend_on_parts(place, tuple(read))
        for kind, key in self._lookups:
            self._stores[kind].parts.depend_on(key)

    def target(self, reference: Reference, origin: str) -> Target:
        """Return what a reference leads to, which is nothing unless that is public without this query."""
        if reference.kind == "tag" and not self.tagged(reference.name.lower()):
            return Target("nothing")
        links, name = self._origin.links, reference.name
        # Each row links to its page by the whole path, which takes one lookup and not the resolver's three.
        is_whole_path = name.endswith(".md") and reference == Reference("link", name, wiki=True)
        if is_whole_path and (route := links.catalog.routes.get(name)):
            return Target("page", route.address, name)
        target = links.resolver.resolve(origin, reference, [])
        return Target("nothing") if target.kind == "file" and not self._fact(BASICS, target.path, "exists") else target

    def now(self) -> datetime:
        """Return the build's clock."""
        return self._clock["now"]

    def today(self) -> datetime:
        """Return the first moment of the build's day. A query that reads only this runs once a day."""
        return self._clock["today"]

    def is_public(self, key: str) -> bool:
        """Return whether a result may show this key of front matter."""
        if key not in self._is_public:
            self._is_public[key] = is_public_key(key, self._origin.properties.get())
        return self._is_public[key]

    def within_content(self, path: str) -> str:
        """Return a path that a query gives from the top of its vault, which may lie above the content folder."""
        folder = self._origin.links.resolver.content_folder.get()
        return path[len(folder) :] if f"{path}/".startswith(folder) else path

    def files(self, folder: str) -> Collection[str]:
        """Return the files in a folder and its subfolders."""
        name = folder.strip("/")
        return _Folder(
            name, partial(self._having, BASICS, "folder", name), partial(self._fact, BASICS, name="is listed")
        )

    def tagged(self, tag: str) -> Collection[str]:
        """Return the notes that have a tag, or one nested in it."""
        return self._having(facts.TAGS, "tags", tag)

    def linking_to(self, target: str, shown: bool) -> Collection[str]:
        """Return the notes that link to a path, or that have a dead link with this target."""
        in_public = self._having(facts.TARGETS, "shown links", target)
        return in_public if shown else in_public | self._having(facts.TARGETS, "unlisted links", target)

    def having(self, name: str, term: str) -> Collection[str]:
        """Return the notes with a field of this name that has this term."""
        return self._having(facts.FIELDS, FIELD + name, term)

    def resolve(self, target: str, origin: str) -> str | None:
        """Return the public file that a link in `origin` leads to."""
        if (target, origin) not in self._resolved:
            found = self.target(Reference("link", target, wiki=True), origin)
            self._resolved[target, origin] = found.path if found.kind in ("page", "file") else None
        return self._resolved[target, origin]

    def fields(self, path: str, name: str) -> Sequence[Field]:
        """Return a note's fields of one name, public or not."""
        return self._fact(facts.FIELDS, path, FIELD + name, _FIELDS) or ()

    def field_versions(self, paths: list[str], name: str) -> list[bytes | None]:
        """Return for each note what changes with its fields of one name, or None if they may link to other files."""
        store, fact = self._stores[facts.FIELDS], FIELD + name
        self._reads[facts.FIELDS, fact].update(paths)
        for path in () if store.is_complete else paths:
            self._want(facts.FIELDS, path)
        return [None if facts.LINK_MARK in (form := store.stored_form(path, fact)) else form for path in paths]

    def field_names(self, path: str) -> Sequence[str]:
        """Return the names of a note's fields."""
        return self._fact(facts.FIELDS, path, "names") or ()

    def tags(self, path: str) -> Sequence[str]:
        """Return a note's tags."""
        return self._fact(facts.TAGS, path, "tags") or ()

    def links(self, path: str) -> Sequence[WrittenLink]:
        """Return a note's links within the wiki."""
        return self._fact(facts.LINKS, path, "links", _LINKS) or ()

    def list_items(self, path: str) -> Sequence[ListItem]:
        """Return the items of a note's lists."""
        return self._fact(facts.ITEMS, path, "items", _ITEMS) or ()

    def created(self, path: str) -> datetime | None:
        """Return when a note was made, by its front matter or by git."""
        return moment(iso) if (iso := self._fact(BASICS, path, "created")) else None

    def modified(self, path: str) -> datetime | None:
        """Return when a note was last changed, by its front matter or by git."""
        return moment(iso) if (iso := self._fact(BASICS, path, "modified")) else None

    def size(self, path: str) -> int:
        """Return a file's size in bytes."""
        return self._fact(facts.SIZES, path, "size") or 0

    def _fact(self, kind: str, path: str, name: str, decoder: "Decoder[Any]" = _PLAIN) -> Any:
        self._reads[kind, name].add(path)
        value = self._stores[kind].value(path, name, decoder)
        if value is None:
            self._want(kind, path)
        return value

    def _want(self, kind: str, path: str) -> None:
        """Note that a kind of a file's facts is wanted, if a fact is missing only because those have not been read."""
        store = self._stores[kind]
        # A file that comes, or comes back, has no facts of this kind at first. So only "exists" would tell of it.
        if not store.is_complete and self._fact(BASICS, path, "exists") and not store.stored(path):
            self._wanted[kind].add(path)

    def _having(self, kind: str, name: str, term: str) -> Set[str]:
        if not self._stores[kind].is_complete:
            self._wanted[kind] = {EVERYTHING}
            raise FactsWanted
        self._lookups.add((kind, part_key(name, digest := term_digest(term))))
        return self._stores[kind].having(name, digest)


class OutsideWiki(TrackedWiki):
    """The `Wiki` that a query sees if it stands in no note. It finds no unlisted page by its name."""

    def target(self, reference: Reference, origin: str) -> Target:
        """Return what a reference leads to, which is an unlisted page only if it has that page's whole path."""
        target = super().target(reference, origin)
        is_by_path = reference.name.lstrip("/") in (target.path, target.path.removesuffix(".md"), "")
        is_withheld = target.kind == "page" and not is_by_path and target.path not in self.files("")
        return Target("nothing") if is_withheld else target
