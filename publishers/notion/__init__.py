"""Notion as a destination: pages are lowered to Notion's blocks, and only the blocks that differ are sent.

To lower a page is to translate it into those blocks. A `key` names one page in Notion: it is a note's path, or stands
for a folder (desired_tree.py).

This is the route of one edited paragraph, from `wikic publish` to the request that changes it:

1.  `NotionSettings.open`, below, gives the planner (planner/publishing.py) a `NotionAdapter` (adapter.py). The planner
    calls its methods in order, and pairs moves and runs the guards itself.
2.  `read` calls `find_live_pages` (plan.py). That reads the generation record on the parent page (record.py), which
    shows that the log has every publish. So the `RemoteState` (remote_state.py) comes from the log (log.py) alone.
3.  It also calls `desired_tree` (desired_tree.py), whose cached step lowers the edited note again (lowering.py and
    inline.py) to a `LoweredPage` (document.py) that fits Notion's limits (limits.py).
4.  The page's version now differs from the logged one, so `RemoteState.outdated` names it. `follow_moves` and
    `compare` count the writes that it will take (plan.py). A dry run ends here.
5.  `send` leads to `_Sender._round` (adapter.py), which hands each outdated page to `PageWriter.update` (pages.py).
    There `resolve_page` (remote_state.py) fills in its links, and turns each block into a `BlockNode`: Notion's JSON
    and its hashes (wire.py).
6.  `PageInspector.change` (inspection.py) has `BlockDiff` (diff.py) align those nodes with the logged ones. One pair
    differs. The diff reads the page's blocks back, finds that no person has edited that one, and yields a `BlockEdit`.
    Had someone edited it, the page would be left alone, unless the old text is private now (privacy.py).
7.  `PageWriter.update` logs its intent, and `BlockEditor.apply` (editing.py) sends `PATCH blocks/ID` through
    `Connection.write` (connection.py). A run's first write is preceded by a new generation record.
8.  `PageWriter` logs the page's new version and blocks, which the next publish starts from.

Some files are off that route. remote_scan.py finds wikic's pages in Notion when the log is lost or behind, and
database.py keeps the columns of the database layout. stand_ins.py replaces what Notion refuses, and comments.py takes
comments along to a block that is made anew. pull/ takes people's edits the other way.
"""

import re
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from compiler.progress import Progress
from publishers.destination import Destination
from publishers.settings import check_http_url, check_token_env

if TYPE_CHECKING:
    from publishers.notion.connection import Connection
    from publishers.planner.adapter import Adapter
    from publishers.planner.plan import Context

NOTION_URL = "https://api.notion.com"
USUAL_RATE = 180  # requests a minute, on all but the Business and Enterprise plans


class NotionSettings(Destination, frozen=True, kw_only=True):
    """A destination of type `notion`: a tree of pages, or a database, under one parent page."""

    parent: str  # a link to the page that the wiki goes under, or its id
    layout: Literal["tree", "database"] = "tree"
    token_env: str = "NOTION_TOKEN"
    requests_per_minute: int | None = None
    base_url: str = NOTION_URL

    def __post_init__(self) -> None:
        if not pasted_id(self.parent):
            raise ValueError("parent holds no page id; open the page in Notion, choose Copy link, and paste that")
        check_token_env(self.token_env)
        if self.requests_per_minute is not None and self.requests_per_minute < 1:
            raise ValueError("requests_per_minute must be at least 1")
        check_http_url("base_url", self.base_url)

    @property
    def parent_id(self) -> str:
        """Return the id of the parent page."""
        return pasted_id(self.parent)

    @property
    def server(self) -> str:
        """Return the URL of the API, without its version."""
        return self.base_url.rstrip("/").removesuffix("/v1")

    @property
    def rate(self) -> int | None:
        """Return the requests allowed in a minute, or None for another server, whose limit is not known."""
        return self.requests_per_minute or (USUAL_RATE if self.server == NOTION_URL else None)

    def address(self, root: Path) -> str:
        """Return the name under which the log knows the parent page."""
        return f"notion:{self.parent_id}" + ("" if self.server == NOTION_URL else f"@{self.server}")

    def open(self, context: "Context") -> "Adapter":
        """Return the adapter for one publish. Nothing is requested until the planner calls it."""
        from publishers.notion.adapter import NotionAdapter

        return NotionAdapter(context, self.connect(context.wiki.engine.progress), self.parent_id, self.layout)

    def connect(self, progress: Progress) -> "Connection":
        """Return a connection to the API, which has made no request yet."""
        from publishers.notion.connection import Connection

        return Connection(self.server, self.token_env, self.rate, progress)

    def diagnose(self, root: Path) -> str:
        """Check the token, that the parent page is shared with it, and whether it may read comments."""
        from publishers.notion.connection import Refused

        with closing(self.connect(Progress())) as notion:
            notion.require_integration()
            notion.parent_page(self.parent_id)
            found = "the parent page is shared with the integration; writing was not tried"
            try:
                next(notion.listing("comments", block_id=self.parent_id), None)
            except Refused:
                return f"{found}; let it read and insert comments, or they go when a block moves"
            return found


def pasted_id(pasted: str) -> str:
    """Return the 32 hex digits of the page that a link or an id names, or "" if it names none."""
    path, _, query = pasted.strip(" \t\n<>").partition("#")[0].partition("?")
    if peeked := re.search(r"(?:^|&)p=([0-9a-f]{32})", query.lower()):  # a page that is open in a side panel
        return peeked[1]
    last = re.search(r"(?<![0-9a-f])[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$", path.rstrip("/").lower())
    return last[0].replace("-", "") if last else ""
