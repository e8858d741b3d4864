"""Finds wikic's pages in Notion that the log lacks, so that none is created twice. Search lags, so it is not used."""

import time
from collections.abc import Collection, Iterator

from compiler.errors import SettingsError, WikicError
from publishers.notion.columns import PATH, marker_column
from publishers.notion.connection import Connection
from publishers.notion.faults import Refused
from publishers.notion.limits import MAX_ITEMS
from publishers.notion.logged import Database, Sent
from publishers.notion.outline import is_page_key
from publishers.notion.register import Register
from publishers.notion.wire import SUBPAGES, Json, bare, plain, read_marker

_HOLDS_PAGES = ("column_list", "column", "toggle", "callout", *(f"heading_{level}" for level in range(1, 5)))
_ROWS_WORTH_LISTING = 1000
_WAITS_FOR_A_ROW = (1, 2, 4)  # seconds; a query may not show a row at once


class Survey:
    def __init__(self, notion: Connection, register: Register) -> None:
        self.occupied: set[str] = set()  # the keys in whose place a page stands that wikic did not make
        self.has_neighbour = False  # another project has pages here
        self._notion, self._register = notion, register
        self._project, self._adopts = register.context.project, register.context.options.adopt
        self._listed: set[str] = set()
        self._has_all_rows = False
        self._strangers: dict[tuple[str | None, str], str] = {}  # ids, by parent and by title or path

    def look_for(self, keys: Collection[str]) -> None:
        """In the outline's order, so that each page that is found can be searched for those under it."""
        register = self._register
        if keys:
            self._list(register.root_id)
        if keys and register.database and register.outline.layout == "database":
            self._find_rows(register.database, keys)
        for key in keys:
            parent = register.parent_id(key)
            if parent and register.outline.layout == "tree":
                self._list(parent)
            names = ((parent, key), (parent, register.outline.briefs[key].title))
            name = next((name for name in names if name in self._strangers), None)
            if parent and name and key not in register.pages:
                if self._adopts:
                    self._claim(key, self._strangers.pop(name), parent)
                    register.adopted.add(key)
                else:
                    self.occupied.add(key)

    def look_under_unwanted(self) -> None:
        """A page that the log lacks would otherwise be taken for a person's, and keep its folder from going."""
        register = self._register
        states = [*register.pages.values(), *(state for some in register.doubts.values() for state in some if state)]
        parents = {state.parent for state in states}
        for key in register.unwanted():
            if not is_page_key(key) or register.pages[key].id in parents:
                self._list(register.pages[key].id)

    def look_again(self, key: str) -> None:
        self._listed -= {self._register.root_id, self._register.parent_id(key)}
        self._has_all_rows = False
        self.look_for([key])

    def wait_for(self, key: str) -> None:
        """For a page that may have been created a moment ago."""
        for seconds in _WAITS_FOR_A_ROW if self._register.outline.layout == "database" else ():
            if key not in self._register.pages:
                time.sleep(seconds)
                self.look_again(key)

    def require_place(self) -> None:
        """Raises if the parent page, or the database, is out of reach."""
        root, database = self._notion.get(f"pages/{self._register.root_id}"), self._register.database
        if root is None:
            cure = "open it in Notion, choose ••• and then Connections, and add the integration"
            raise SettingsError(f"the parent page does not exist, or is not shared with the integration; {cure}")
        if root["in_trash"]:
            raise SettingsError("the parent page is in Notion's trash; restore it, or name another parent")
        if (
            database
            and self._register.outline.layout == "database"
            and not self._notion.live(f"databases/{database.id}")
        ):
            raise WikicError("someone has trashed the database in Notion; pass --overwrite to restore it")

    def _list(self, page_id: str) -> None:
        if page_id not in self._listed:
            self._listed.add(page_id)
            try:
                self._examine(list(self._notion.children(page_id)), page_id)
            except Refused:
                self.require_place()
                if self._notion.live(f"pages/{page_id}"):  # one in the trash is reported when it is written to
                    raise

    def _examine(self, blocks: list[Json], page_id: str) -> None:
        inside = [block for block in self._with_nested(blocks) if block["type"] in SUBPAGES]
        known = {sent.id for sent in self._register.pages.values()} if inside else set()
        for block in inside:
            if block["type"] == "child_page" and bare(block["id"]) not in known:
                self._examine_page(block, page_id)
            elif block["type"] == "child_database" and not self._register.database and self._may_own(block):
                self._examine_database(bare(block["id"]))

    def _with_nested(self, blocks: list[Json]) -> Iterator[Json]:
        """People arrange sub-pages in columns and toggles."""
        for block in blocks:
            yield block
            if block["type"] in _HOLDS_PAGES and block["has_children"] and not self._notion.is_me(block["created_by"]):
                yield from self._with_nested(list(self._notion.children(block["id"])))

    def _may_own(self, made: Json) -> bool:
        """A person's copy of a page has the marker too."""
        return self._adopts or self._notion.is_me(made["created_by"])

    def _examine_page(self, block: Json, parent: str) -> None:
        page_id = bare(block["id"])
        content = list(self._notion.children(page_id)) if self._may_own(block) else []
        markers = (read_marker(child["type"], child[child["type"]]) for child in content)
        project, key = next(filter(None, markers), ("", ""))
        is_wanted = key in self._register.outline.briefs and key not in self._register.pages
        if not project:
            self._strangers.setdefault((parent, block["child_page"]["title"]), page_id)
        elif (project == self._project and self._notion.is_me(block["created_by"])) or (self._adopts and is_wanted):
            self._claim(key, page_id, parent)
            self._listed.add(page_id)
            self._examine(content, page_id)
        else:
            self.has_neighbour = True

    def _examine_database(self, database_id: str) -> None:
        for source in (self._notion.get(f"databases/{database_id}") or {}).get("data_sources", ()):
            columns = (self._notion.get(f"data_sources/{source['id']}") or {}).get("properties", {})
            if marker_column(self._project) in columns or (self._adopts and PATH in columns):
                self._register.database = Database(database_id, bare(source["id"]), "")
                self._find_rows(self._register.database, ())
                return
            self.has_neighbour |= PATH in columns

    def _find_rows(self, database: Database, keys: Collection[str]) -> None:
        """All rows where that is cheap, which also finds those whose notes are gone. Otherwise the ones asked for."""
        if self._has_all_rows:
            return
        try:
            if len(self._register.pages) <= max(_ROWS_WORTH_LISTING, len(keys)):
                self._has_all_rows = self._query(database, {})
            conditions = [{"property": PATH, "rich_text": {"equals": key}} for key in keys if not self._has_all_rows]
            for start in range(0, len(conditions), MAX_ITEMS):
                self._query(database, {"filter": {"or": conditions[start : start + MAX_ITEMS]}})
        except Refused:
            self.require_place()
            raise

    def _query(self, database: Database, query: Json) -> bool:
        rows, is_complete = self._notion.rows(database.source, query)
        known = {sent.id for sent in self._register.pages.values()}
        for row in rows:
            if bare(row["id"]) in known or row["in_trash"]:
                continue
            path = plain(row["properties"].get(PATH, {}).get("rich_text", []))
            if path and self._notion.is_me(row["created_by"]):
                self._claim(path, bare(row["id"]), database.source)
            else:
                title = next(value["title"] for value in row["properties"].values() if "title" in value)
                self._strangers.setdefault((database.source, path or plain(title)), bare(row["id"]))
        return is_complete

    def _claim(self, key: str, page_id: str, parent: str) -> None:
        pages = self._register.pages
        self._register.is_log_lost = self._register.is_log_empty
        if key in pages and self._notion.live(f"pages/{pages[key].id}"):
            key = f"{key} ({page_id})/"  # a second copy; under a key that no page can have, it goes to the trash
        pages[key] = Sent(page_id, parent)
