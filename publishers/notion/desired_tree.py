"""The pages that should be in Notion, which lies under which, and the order in which to send them.

A page is named by its key. That is its note's source path or, for a folder, the folder's path and a slash.
"""

import posixpath
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from compiler.document.page import Syntax
from compiler.engine.database import EVERYTHING, IndexSpec, Table
from compiler.engine.step import Step
from compiler.link.addresses import file_address
from compiler.link.candidates import FOLDER_PAGES
from compiler.pipeline import Wiki
from compiler.source.formats import needs_link
from compiler.source.patterns import entries_down_to
from publishers.notion.document import (
    TITLE,
    Column,
    LoweredPage,
    LoweringInput,
    NotionLayout,
    PageManifest,
    TextRun,
    paths_in,
)

ROOT = "/"  # the key of the page that the settings name

_MANIFESTS: IndexSpec[LoweredPage, PageManifest] = IndexSpec(
    "manifests", PageManifest, lambda _, page: {EVERYTHING: page.manifest}
)
_STEPS = {layout: Step(f"notion-{layout}", LoweredPage, _MANIFESTS) for layout in get_args(NotionLayout)}


def is_page_key(key: str) -> bool:
    """Tell whether a key names a note's page, and not a folder's."""
    return not key.endswith("/")


def folder_of(key: str) -> str:
    """Return the key of the folder that holds a note or a folder."""
    return key.rstrip("/").rpartition("/")[0] + "/"


@dataclass
class DesiredTree:
    """The pages that should be in Notion.

    A folder's page is its index note or, if it has none, a page that holds only the sub-pages.
    """

    layout: NotionLayout
    manifests: dict[str, PageManifest]  # by key; each page comes after the one that it lies under
    labels: set[str]  # of all the columns and tags that the pages need
    anchors: dict[str, set[str]]  # by key, the page's anchors that some link names
    _index_notes: dict[str, str]  # by a folder's key, the note that is its page
    _folders: dict[str, str]  # the reverse
    _pages: Table[LoweredPage]
    _wiki: Wiki

    def page_for(self, key: str) -> str:
        """Return the key of a folder's index note if it has one, and otherwise the given key."""
        return self._index_notes.get(key, key)

    def parent(self, key: str) -> str:
        """Return the key of the page that a page belongs under."""
        return self.page_for(folder_of(self._folders.get(key, key))) if self.layout == "tree" else ROOT

    def ancestry(self, key: str) -> list[str]:
        """Return the keys from the top of the tree down to the page itself."""
        return [] if key == ROOT else [*self.ancestry(self.parent(key)), key]

    def has_subpages(self, key: str) -> bool:
        """Tell whether other pages belong under this one."""
        return self.layout == "tree" and (key in self._folders or not is_page_key(key))

    def lowered(self, key: str) -> LoweredPage:
        """Return a page's columns and blocks."""
        if is_page_key(key):
            return self._pages[key]
        return LoweredPage(self.manifests[key], {TITLE: Column("title", [TextRun(self.manifests[key].title)])})

    def file_digest(self, path: str) -> str:
        """Return the digest of an attachment as it is published, or "" if it cannot be read."""
        return self._output_digests.get(file_address(path), "")

    def upload_key(self, path: str) -> str:
        """Return what identifies a file's upload: its digest, and the suffix that decides its block type."""
        return f"{self.file_digest(path)}.{path.rpartition('.')[2].lower()}"

    @cached_property
    def _output_digests(self) -> dict[str, str]:
        return self._wiki.output.manifest()


def desired_tree(wiki: Wiki, layout: NotionLayout) -> DesiredTree:
    """Lower each page that has changed, and arrange all the pages in the given layout."""
    pages = _lower_pages(wiki, layout)
    manifests = dict(pages.index(_MANIFESTS)[EVERYTHING])
    index_notes = _find_index_notes(list(manifests))
    folders = {path: folder for folder, path in index_notes.items()}
    if layout == "tree":
        for key in list(manifests):
            while (key := folder_of(key)) != ROOT and key not in manifests:
                if key not in index_notes:
                    manifests[key] = PageManifest(posixpath.basename(key[:-1]), "")
    labels = {label for manifest in manifests.values() for label in manifest.labels}
    anchors: dict[str, set[str]] = {}
    for manifest in manifests.values():
        for page, anchor in manifest.links:
            if anchor:
                anchors.setdefault(page, set()).add(anchor)
    manifests = {key: manifests[key] for key in _in_reading_order(wiki, list(manifests), folders)}
    return DesiredTree(layout, manifests, labels, anchors, index_notes, folders, pages, wiki)


def property_names(wiki: Wiki) -> tuple[str, ...]:
    """Return the keys of front matter that pages may show as their properties."""
    if (listed := wiki.settings.content.properties) != "all":
        return listed
    front_matter = wiki.sources.front_matter
    return tuple(sorted({name for path in wiki.pages.paths for name, _ in front_matter[path].metadata.properties}))


def _in_reading_order(wiki: Wiki, keys: list[str], folders: dict[str, str]) -> list[str]:
    """Sort pages as the site's navigation does. A folder stands where its first page does, and before all of them."""
    ranks: dict[str, int] = {}
    for path in (*wiki.site.navigation.reading_order(wiki.engine), *sorted(keys)):
        for key in entries_down_to(path):
            ranks.setdefault(key, len(ranks))

    def place(key: str) -> list[int]:
        key = folders.get(key, key)
        return [ranks[each] for each in dict.fromkeys(entries_down_to(key))]

    return sorted(keys, key=place)


def _lower_pages(wiki: Wiki, layout: NotionLayout) -> Table[LoweredPage]:
    """Run lowering as a cached step, so that only changed pages are parsed again."""

    def gather(path: str) -> LoweringInput:
        page, compiled, meta = wiki.links.expanded(path), wiki.pages.compiled[path], wiki.catalog.meta[path]
        notes = {each: wiki.pages.note(each) for each in dict.fromkeys(paths_in(page))}
        description = wiki.enrichment.descriptions[path]
        return LoweringInput(
            page, notes, meta, compiled.title == meta.title, description, compiled.properties, compiled.cover
        )

    return wiki.engine.run(_STEPS[layout], wiki.pages.paths, gather, _lower, settings=(wiki.pages.syntax.get(), layout))


def _lower(settings: tuple[Syntax, NotionLayout], source: LoweringInput) -> LoweredPage:
    from publishers.notion.lowering import lower_page

    return lower_page(*settings, source)


def _find_index_notes(paths: list[str]) -> dict[str, str]:
    notes = (path for path in paths if "/" in path and not needs_link(path))
    names = ((path.rpartition("/")[2].rpartition(".")[0].lower(), path) for path in notes)
    ranked = sorted((FOLDER_PAGES[name], path) for name, path in names if name in FOLDER_PAGES)
    return {folder_of(path): path for _, path in reversed(ranked)}


def creation_order(desired: DesiredTree, keys: list[str]) -> list[str]:
    """Order pages for creating them, so that few must be written twice for want of a link's target.

    A tree keeps its own order, since Notion lists sub-pages for good in the order of their making.
    """
    if desired.layout == "tree":
        return keys
    # A page whose blocks are linked to is created empty in any case, so it waits for no other.
    links = {key: [] if key in desired.anchors else desired.manifests[key].links for key in keys}
    return list(_targets_first({key: {desired.page_for(page) for page, _ in links[key]} for key in keys}))


def filling_order(desired: DesiredTree, keys: list[str]) -> list[str]:
    """Order existing pages for writing their blocks, so that a block exists before any link to it."""
    return list(
        _targets_first({key: {page for page, anchor in desired.manifests[key].links if anchor} for key in keys})
    )


def _targets_first(targets: dict[str, set[str]]) -> Iterator[str]:
    """Yield each key after its targets. Where only circles are left, the most linked key goes first."""
    awaited = {key: {each for each in targets[key] if each in targets and each != key} for key in targets}
    sources = defaultdict(list)
    for key in awaited:
        for target in awaited[key]:
            sources[target].append(key)
    ready = deque(key for key in awaited if not awaited[key])
    most_wanted = iter(sorted(awaited, key=lambda key: -len(sources[key])))
    while awaited:
        key = ready.popleft() if ready else next(each for each in most_wanted if each in awaited)
        del awaited[key]
        yield key
        for source in filter(awaited.__contains__, sources[key]):
            awaited[source].remove(key)
            if not awaited[source]:
                ready.append(source)
