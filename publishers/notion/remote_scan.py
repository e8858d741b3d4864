"""Finds wikic's pages in Notion that the log lacks, so that none is created twice and no private one is left behind.

Notion's search lags, so the scan lists pages and reads their markers instead.
"""

import posixpath
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from compiler.errors import WikicError
from compiler.private_text import phrases
from publishers.notion.connection import Connection, Failed, Refused
from publishers.notion.desired_tree import folder_of, is_page_key
from publishers.notion.document import PATH, marker_column
from publishers.notion.limits import MAX_ITEMS
from publishers.notion.log import LoggedDatabase, SentPage
from publishers.notion.privacy import TELLING_PHRASES
from publishers.notion.record import record_in
from publishers.notion.remote_state import RemoteState
from publishers.notion.wire import SUBPAGES, Json, bare_id, plain_text, read_marker, rich_texts
from publishers.planner.adapter import ConflictPolicy, Owner
from publishers.planner.plan import Context

_ROWS_WORTH_LISTING = 1000
_WAITS_FOR_A_ROW = (1, 2, 4)  # seconds; a query may not show a row at once


class _UnmarkedPage(NamedTuple):
    """A page that the integration made and that has no marker. Another program may use the same integration."""

    id: str
    parent: str
    title: str


class _Match(NamedTuple):
    """A private note that an unmarked page may have been made from."""

    note: str
    is_certain: bool  # otherwise only the title is the same


def _private_notes_like(context: Context, title: str, blocks: list[Json]) -> Iterator[_Match]:
    """Yield the private notes that have a page's title, or most of its text."""
    lines = (plain_text(items) for block in blocks for items in rich_texts(block.get(block["type"]) or {}))
    own = set().union(*map(phrases, lines))
    private_text = context.wiki.private_text
    for path in context.wiki.sources.private_notes():
        has_title, has_text = private_text.has_title(path, title), private_text.has_most_of(path, own)
        if has_title or (has_text and len(own) >= TELLING_PHRASES):
            yield _Match(path, has_text)


class RemoteScan:
    """Searches Notion for wikic's pages, and adds those that it finds to the `RemoteState`."""

    def __init__(self, notion: Connection, remote: RemoteState) -> None:
        self.occupied: set[str] = set()  # the keys in whose place a page stands that wikic did not make
        self.has_other_project = False
        self.withdrawn: set[str] = set()  # the logged pages that a publish which the log lacks has trashed
        self.failures: dict[str, Failed] = {}  # by the id of a page or a data source, why it could not be searched
        self.unrecognised: dict[str, bool] = {}  # by the id of an unmarked page, whether it is like a private note
        self._notion, self._remote = notion, remote
        self._project, self._adopts = remote.context.project, remote.context.options.adopt
        self._searched: set[str] = set()
        self._has_all_rows = False
        self._unmarked: list[_UnmarkedPage] = []
        self._human_pages: list[str] = []
        self._foreign_pages: dict[tuple[str | None, str], str] = {}  # ids, by parent and by title or path

    def rediscover(self, expected: int) -> None:
        """Find all of wikic's pages by their markers, for a log that does not match the record.

        People's own pages are searched too while fewer notes' pages have been found than are `expected`.
        """
        remote = self._remote
        logged, remote.pages = remote.pages, {}
        self._search_page(remote.root_id)
        if remote.database:
            self._find_rows(remote.database, ())
        self._merge_found(logged)
        found = {sent.id for sent in remote.pages.values()}
        trash_conflict = set()
        for key, sent in logged.items():
            if sent.id not in found:
                trash_conflict |= self._look_up(key, sent)
        if remote.pages and not logged:
            remote.is_log_behind = True
        while remote.is_log_behind:
            if self._unmarked:
                self._identify_unmarked(self._unmarked.pop())
            elif self._human_pages and sum(map(is_page_key, remote.pages)) < expected:
                with suppress(Failed):  # what the integration may not read is not wikic's
                    self._search_unmarked(self._human_pages.pop(0))
            else:
                break
        remote.unverified = remote.pages.keys() - trash_conflict
        if remote.is_log_behind:  # the blocks that links name may have been made anew
            remote.pages |= {key: replace(remote.pages[key], anchors={}) for key in remote.unverified}

    def look_for(self, keys: Collection[str]) -> None:
        """Search for each of these pages in the place where it belongs.

        The keys must be in the desired tree's order, so that a page is found before those under it are sought.
        """
        remote = self._remote
        if keys:
            self._search_page(remote.root_id)
        if keys and remote.database and remote.desired.layout == "database":
            self._find_rows(remote.database, keys)
        for key in keys:
            parent = remote.parent_id(key)
            if parent and remote.desired.layout == "tree":
                self._search_page(parent)
            names = ((parent, key), (parent, remote.desired.manifests[key].title))
            name = next((name for name in names if name in self._foreign_pages), None)
            if parent and name and key not in remote.pages:
                if ConflictPolicy(remote.context.options).refusal(Owner.FOREIGN, key):
                    self.occupied.add(key)
                else:
                    self._take_over(key, self._foreign_pages.pop(name), parent)
                    remote.adopted.add(key)

    def look_under_unwanted(self) -> None:
        """Search the pages that are to be trashed for sub-pages that the log lacks.

        Such a page would otherwise be taken for a person's, and keep its folder from going.
        """
        remote = self._remote
        states = [*remote.pages.values(), *(state for some in remote.unconfirmed.values() for state in some if state)]
        parents = {state.parent for state in states}
        for key in remote.unwanted():
            if not is_page_key(key) or remote.pages[key].id in parents:
                self._search_page(remote.pages[key].id)

    def look_again(self, key: str) -> None:
        """Search for a page anew, although its place has been searched before."""
        for place in filter(None, (self._remote.root_id, self._remote.parent_id(key))):
            self._searched.discard(place)
            self.failures.pop(place, None)
        self._has_all_rows = False
        self.look_for([key])

    def wait_for(self, key: str) -> None:
        """Search a few more times for a row that may have been created a moment ago."""
        for seconds in _WAITS_FOR_A_ROW if self._remote.desired.layout == "database" else ():
            if key not in self._remote.pages:
                time.sleep(seconds)
                self.look_again(key)

    def require_reachable(self) -> None:
        """Raise if the parent page, or the database, is known to be out of reach."""
        database = self._remote.database if self._remote.desired.layout == "database" else None
        with suppress(Failed):  # the pages may still be within reach
            self._notion.parent_page(self._remote.root_id)
            if database and not self._notion.live(f"databases/{database.id}"):
                raise WikicError("someone has trashed the database in Notion; pass --overwrite to restore it")

    def _merge_found(self, logged: dict[str, SentPage]) -> None:
        """Give each page that was found what the log knows of it."""
        remote = self._remote
        found, remote.pages = remote.pages, {}
        logged_keys = {sent.id: key for key, sent in logged.items()}
        for key, sent in found.items():
            old_key = logged_keys.get(sent.id)
            if old_key is None:
                remote.pages[key] = sent
                continue
            # A page that the missing publish renamed takes its old name back, if that is the one that is wanted.
            goes_back = old_key not in found and key not in remote.desired.manifests
            parent = sent.parent if remote.is_log_behind else logged[old_key].parent
            remote.pages[old_key if goes_back else key] = replace(logged[old_key], parent=parent)

    def _look_up(self, key: str, sent: SentPage) -> set[str]:
        """Keep a logged page that no marker led to, unless wikic trashed it. Return its key if someone else did."""
        remote = self._remote
        try:
            page = self._notion.get(f"pages/{sent.id}")
            is_gone = page is None or page["in_trash"]
            if is_gone and key in remote.pages:
                return set()
            if is_gone and page and self._was_trashed_by_wikic(page):
                self.withdrawn.add(key)
                return set()
        except Failed:
            is_gone = False  # reading it back will say why
        key = _surplus_key(key, sent.id) if key in remote.pages else key
        remote.pages[key] = sent
        if is_gone:
            return {key}
        self._search_page(sent.id)
        return set()

    def _search_unmarked(self, page_id: str) -> list[Json] | None:
        """Search a page that has no marker, and return its blocks. Return None if it is another wiki's parent."""
        blocks = self._notion.arranged_children(page_id)
        if any(record_in(block.get(block["type"]) or {}) for block in blocks):
            return None
        self._examine(blocks, page_id)
        return blocks

    def _identify_unmarked(self, page: _UnmarkedPage) -> None:
        """Take over a page that has lost its marker, if it holds wikic's pages or a private note's text."""
        remote = self._remote
        if any(sent.id == page.id for sent in remote.pages.values()):
            return
        below = len(self._unmarked)
        try:
            blocks = self._search_unmarked(page.id)
        except Failed as failure:
            self.failures[page.id] = failure
            return
        if blocks is None:
            return
        while len(self._unmarked) > below:
            self._identify_unmarked(self._unmarked.pop())
        if folder := self._folder_for(page):
            self._take_over(folder, page.id, page.parent)
        elif not self._is_wanted(page):  # otherwise `look_for` reports it as occupied, or adopts it
            matches = list(_private_notes_like(remote.context, page.title, blocks))
            certain = [each for each in matches if self._adopts or (each.is_certain and not self.has_other_project)]
            if certain:
                self._take_over(certain[0].note, page.id, page.parent)
            else:
                self.unrecognised[page.id] = bool(matches)

    def _folder_for(self, page: _UnmarkedPage) -> str | None:
        """Return the key of the folder whose title this page has, and whose pages it holds."""
        desired, pages = self._remote.desired, self._remote.pages
        for folder in {folder_of(key) for key, sent in pages.items() if sent.parent == page.id}:
            key = desired.page_for(folder)
            title = desired.manifests[key].title if key in desired.manifests else posixpath.basename(folder[:-1])
            if title == page.title and key not in pages:
                return key
        return None

    def _is_wanted(self, page: _UnmarkedPage) -> bool:
        remote = self._remote
        namesakes = (key for key in remote.missing() if remote.desired.manifests[key].title == page.title)
        return any(remote.parent_id(key) == page.parent for key in namesakes)

    def _was_trashed_by_wikic(self, page: Json) -> bool:
        """Tell a page that wikic trashed from one that a person did, or that lies in something that a person did."""
        if not self._notion.is_me(page["last_edited_by"]):
            return False
        kind, database = page["parent"]["type"], self._remote.database
        if kind == "data_source_id" and database:
            return bool(self._notion.live(f"databases/{database.id}"))
        above = self._notion.get(f"pages/{page['parent'][kind]}") if kind == "page_id" else None
        return not (above and above["in_trash"]) or self._was_trashed_by_wikic(above)

    def _search_page(self, page_id: str) -> None:
        if page_id in self._searched:
            return
        self._searched.add(page_id)
        try:
            self._examine(self._notion.arranged_children(page_id), page_id)
        except Failed as failure:
            # A page in the trash refuses to be listed, and is reported when it is written to.
            if not (isinstance(failure, Refused) and self._is_in_trash(page_id)):
                self.failures[page_id] = failure

    def _is_in_trash(self, page_id: str) -> bool:
        try:
            self.require_reachable()
            return not self._notion.live(f"pages/{page_id}")
        except Failed:
            return False

    def _examine(self, blocks: list[Json], page_id: str) -> None:
        inside = [block for block in blocks if block["type"] in SUBPAGES]
        known = {sent.id for sent in self._remote.pages.values()} if inside else set()
        for block in inside:
            if block["type"] == "child_page" and bare_id(block["id"]) not in known:
                self._examine_page(block, page_id)
            elif block["type"] == "child_database" and not self._remote.database and self._may_own(block):
                try:
                    self._examine_database(bare_id(block["id"]))
                except Refused as refusal:
                    if refusal.status != 400:  # which is the answer for a view of another database
                        raise

    def _may_own(self, made: Json) -> bool:
        """Tell whether a page or database may be wikic's. A marker is no proof, since a person's copy has it too."""
        return self._adopts or self._notion.is_me(made["created_by"])

    def _examine_page(self, block: Json, parent: str) -> None:
        page_id = bare_id(block["id"])
        try:
            content = self._notion.arranged_children(page_id) if self._may_own(block) else []
        except Failed as failure:
            self.failures[page_id] = failure
            content = []
        markers = (read_marker(child["type"], child[child["type"]]) for child in content)
        project, key = next(filter(None, markers), ("", ""))
        is_wanted = key in self._remote.desired.manifests and key not in self._remote.pages
        if not project:
            self._foreign_pages.setdefault((parent, block["child_page"]["title"]), page_id)
            if not self._notion.is_me(block["created_by"]):
                self._human_pages.append(page_id)
            elif page_id not in self.failures:
                self._unmarked.append(_UnmarkedPage(page_id, parent, block["child_page"]["title"]))
        elif (project == self._project and self._notion.is_me(block["created_by"])) or (self._adopts and is_wanted):
            self._take_over(key, page_id, parent)
            self._searched.add(page_id)
            self._examine(content, page_id)
        else:
            self.has_other_project = True

    def _examine_database(self, database_id: str) -> None:
        for source in (self._notion.get(f"databases/{database_id}") or {}).get("data_sources", ()):
            columns = (self._notion.get(f"data_sources/{source['id']}") or {}).get("properties", {})
            is_unmarked = not any(name.startswith(marker_column("")) for name in columns)
            may_take = self._adopts or (is_unmarked and self._remote.is_log_behind)
            if marker_column(self._project) in columns or (may_take and PATH in columns):
                self._remote.database = LoggedDatabase(database_id, bare_id(source["id"]), "")
                self._find_rows(self._remote.database, ())
                return
            self.has_other_project |= PATH in columns

    def _find_rows(self, database: LoggedDatabase, keys: Collection[str]) -> None:
        """Search for these rows. Where it is cheap, list all rows, which also finds those whose notes are gone."""
        if self._has_all_rows or database.source in self.failures:
            return
        try:
            if len(self._remote.pages) <= max(_ROWS_WORTH_LISTING, len(keys)):
                self._has_all_rows = self._query(database, {})
            conditions = [{"property": PATH, "rich_text": {"equals": key}} for key in keys if not self._has_all_rows]
            for start in range(0, len(conditions), MAX_ITEMS):
                self._query(database, {"filter": {"or": conditions[start : start + MAX_ITEMS]}})
        except Failed as failure:
            if isinstance(failure, Refused):
                self.require_reachable()
            self.failures[database.source] = failure

    def _query(self, database: LoggedDatabase, query: Json) -> bool:
        """Examine the rows that match a query, and tell whether Notion returned all of them."""
        rows, is_complete = self._notion.rows(database.source, query)
        known = {sent.id for sent in self._remote.pages.values()}
        for row in rows:
            if bare_id(row["id"]) in known or row["in_trash"]:
                continue
            path = plain_text(row["properties"].get(PATH, {}).get("rich_text", []))
            if path and self._notion.is_me(row["created_by"]):
                self._take_over(path, bare_id(row["id"]), database.source)
            else:
                title = next(value["title"] for value in row["properties"].values() if "title" in value)
                self._foreign_pages.setdefault((database.source, path or plain_text(title)), bare_id(row["id"]))
                if self._notion.is_me(row["created_by"]):
                    self._unmarked.append(_UnmarkedPage(bare_id(row["id"]), database.source, plain_text(title)))
        return is_complete

    def _take_over(self, key: str, page_id: str, parent: str) -> None:
        pages = self._remote.pages
        if key in pages and self._notion.live(f"pages/{pages[key].id}"):
            key = _surplus_key(key, page_id)
        pages[key] = SentPage(page_id, parent)


def _surplus_key(key: str, page_id: str) -> str:
    """Name a second copy of a page. No page can have this key, so the copy goes to the trash."""
    return f"{key} ({page_id})/"
