"""What is in Notion as far as wikic knows, and the wanted pages with their links resolved against that."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby

from msgspec.structs import replace

from compiler.engine.hashing import digest
from compiler.problems import Problem
from publishers.notion.desired_tree import ROOT, DesiredTree, folder_of
from publishers.notion.document import Block, TextRun, runs_in, walk_blocks
from publishers.notion.limits import split_runs
from publishers.notion.log import (
    DATABASE,
    SENT,
    UPLOAD,
    LogCipher,
    LoggedDatabase,
    SentPage,
    anchor_key,
    decrypt_page,
    logged_labels,
    logged_nodes,
)
from publishers.notion.stand_ins import Refusals, avoid_refused, stand_in_value, value_key
from publishers.notion.wire import (
    BlockNode,
    Json,
    block_fields,
    column_hash,
    column_value,
    marker,
    page_url,
    walk_nodes,
)
from publishers.planner.plan import Context


@dataclass
class RemoteState:
    """wikic's pages in Notion. It starts from the log, and is corrected by whatever is read or written."""

    context: Context
    desired: DesiredTree
    root_id: str  # the id of the parent page that the settings name
    cipher: LogCipher
    pages: dict[str, SentPage]  # by key
    # By key, each state that a write with no known outcome may have left the page in. None stands for the trash.
    unconfirmed: defaultdict[str, list[SentPage | None]]
    database: LoggedDatabase | None
    uploads: dict[str, str]  # ids, by `DesiredTree.upload_key`
    labels: set[str]  # of the columns and tags that wikic may have put into the database's schema
    is_log_behind: bool = False  # some publish is missing from the log
    unverified: set[str] = field(default_factory=set)  # the pages to read back, since the log may be wrong about them
    adopted: set[str] = field(default_factory=set)  # the pages that this run took over from someone else
    moves: dict[str, str] = field(default_factory=dict)  # the new key by the old, for folders too
    refused: Refusals = field(default_factory=dict)  # what is not to be sent again

    @classmethod
    def from_log(cls, context: Context, desired: DesiredTree, root_id: str, cipher: LogCipher) -> "RemoteState":
        """Return the state that the log describes."""
        live = context.live
        pages = {key: decrypt_page(cipher, sent) for key, sent in live.known(SENT, SentPage).items()}
        unconfirmed: defaultdict[str, list[SentPage | None]] = defaultdict(list)
        for key, logged in live.unknown(SENT, SentPage).items():
            unconfirmed[key] = states = [decrypt_page(cipher, state) if state else None for state in logged]
            if first := next((state for state in states if state and state.id), None):
                may_have_moved = any(state and state.parent != first.parent for state in states)
                pages[key] = replace(first, version="", parent="" if may_have_moved else first.parent)
        database = next((each for each in live.possible(DATABASE, LoggedDatabase).get("", ()) if each.id), None)
        uploads, labels = live.known(UPLOAD, str), logged_labels(live, cipher)
        refused = {} if context.options.force else {h: why for p in pages.values() for h, why in p.refused.items()}
        return cls(context, desired, root_id, cipher, pages, unconfirmed, database, uploads, labels, refused=refused)

    def hash_as_sent(self, key: str, name: str, value: Json) -> str:
        """Return the `column_hash` of a value in Notion or, if Notion has respelled it, of what wikic sent."""
        sent, found = self.pages[key], column_hash(value)
        return sent.columns.get(name, "") if sent.respelled.get(name) == found else found

    def stand_in_warnings(self) -> Iterator[Problem]:
        """Name each block and property for which a live page shows a stand-in."""
        for key in [key for key, sent in self.pages.items() if sent.refused and key in self.desired.manifests]:
            resolved = resolve_page(self, key)
            found = [(f"its {name.partition(' ')[2]}", why, 1) for name, why in resolved.refused_values.items()]
            blocks = (node for node in walk_nodes(resolved.nodes) if node.refused)
            found += [("this block", next(iter(node.refused.values())), node.line) for node in blocks]
            for what, why, line in found:
                advice = "change it, or pass --force to try again"
                yield Problem(
                    "not-in-notion", f"Notion refused {what} ({why}), so it has a stand-in; {advice}", line, key
                )

    def logged_nodes(self, key: str) -> list[BlockNode]:
        """Return a page's blocks as the log has them."""
        return logged_nodes(self.context.live, self.cipher, self.pages[key])

    def is_as_logged(self, key: str) -> bool:
        """Tell whether the log has all that wikic wrote to the page."""
        return bool(self.pages[key].version) and key not in self.unverified

    def lacks_writes(self, key: str) -> bool:
        """Tell whether wikic is known to have made writes to the page, or begun some, that the log lacks."""
        return not self.pages[key].version or (self.is_log_behind and key in self.unverified)

    def missing(self) -> list[str]:
        """Return the keys of the wanted pages that do not exist."""
        return [key for key in self.desired.manifests if key not in self.pages]

    def misplaced(self) -> list[str]:
        """Return the keys of the wanted pages that are missing or lie under the wrong parent."""
        return [key for key in self.desired.manifests if self.pages.get(key, SentPage()).parent != self.parent_id(key)]

    def outdated(self) -> list[str]:
        """Return the keys of the existing pages whose content may differ from what is wanted."""
        return [
            key
            for key in self.desired.manifests
            if key in self.pages
            if key in self.unverified or self.pages[key].version != self.version(key) or self.lacks_anchors(key)
        ]

    def unwanted(self) -> list[str]:
        """Return the keys of the pages that must go, each before the page that it lies under."""
        parents = {sent.id: sent.parent for sent in self.pages.values()}

        def depth(key: str) -> int:
            above = [self.pages[key].id]
            while above[-1] in parents and parents[above[-1]] not in above:
                above.append(parents[above[-1]])
            return len(above)

        return sorted(sorted(self.pages.keys() - self.desired.manifests.keys()), key=depth, reverse=True)

    def unwanted_labels(self) -> set[str]:
        """Return the labels in the database's schema that no wanted page needs."""
        return self.labels - self.desired.labels if self.database else set()

    def ancestry(self, key: str) -> list[str]:
        """Return the keys from the top down to a page, leaving out those that are missing or unwanted."""
        if key not in self.desired.manifests:
            keys = {sent.id: each for each, sent in self.pages.items()}
            while key in self.pages and key not in self.desired.manifests:
                key = keys.pop(self.pages[key].parent, ROOT)
        return [each for each in self.desired.ancestry(key) if each in self.pages]

    def parent_id(self, key: str) -> str | None:
        """Return the id of the page or data source that a page belongs in, or None if that is missing."""
        if self.desired.layout == "database":
            return self.database.source if self.database else None
        return self._id_of(self.desired.parent(key))

    def lacks_anchors(self, key: str) -> bool:
        """Tell whether a link names a block of this page whose id is not known."""
        return key in self.desired.anchors and not all(self.can_link(key, each) for each in self.desired.anchors[key])

    def version(self, key: str) -> str:
        """Return a digest of the page as it would be sent now, its links' URLs and its files included."""
        manifest = self.desired.manifests[key]
        urls = [self.url(page, anchor) for page, anchor in manifest.links]
        files = [self.desired.file_digest(path) for path in manifest.files]
        return digest(self.context.project, key, manifest.digest, urls, files)[:12]

    def url(self, page: str, anchor: str) -> str:
        """Return the URL of a link's target block, or else of its page, or "" if neither exists."""
        page = self.desired.page_for(page)
        page_id = self._id_of(page) if page == ROOT or page in self.desired.manifests else None
        if page_id is None:
            return ""
        return page_url(page_id, self.pages[page].anchors.get(anchor_key(anchor), "") if anchor else "")

    def url_of(self, run: TextRun) -> str:
        """Return the URL that a run of text links to, or "" if it links to nothing that exists."""
        return self.url(run.page, run.anchor) if run.page else run.url

    def can_link(self, page: str, anchor: str) -> bool:
        """Tell whether `url` already returns the link's final URL."""
        page = self.desired.page_for(page)
        if page not in self.pages:
            return page not in self.desired.manifests
        return not anchor or anchor_key(anchor) in self.pages[page].anchors

    def _id_of(self, key: str) -> str | None:
        if key == ROOT:
            return self.root_id
        return self.pages[key].id if key in self.pages else None

    def follow_moves(self, page_moves: Mapping[str, str]) -> None:
        """Give each page that has moved its new key."""
        if self.pages.keys() <= self.desired.manifests.keys():
            return
        moves = {**page_moves, **self._folder_moves(dict(page_moves))}
        for old, new in moves.items():
            self.pages[new] = self.pages.pop(old)
            if old in self.unconfirmed:
                self.unconfirmed[new] = self.unconfirmed.pop(old)
            if old in self.unverified:
                self.unverified.add(new)
        self.moves = moves

    def _folder_moves(self, moves: dict[str, str]) -> dict[str, str]:
        """Pair each folder that is gone with the new folder to which most of its pages went."""
        votes: Counter[tuple[str, str]] = Counter()
        for old, new in moves.items():
            while ROOT not in (old := folder_of(old), new := folder_of(new)):
                votes[old, new] += 1
        gone, new_folders, found = set(self.unwanted()), set(self.missing()), {}
        for (old, new), _ in votes.most_common():
            if old in gone and new in new_folders:
                found[old] = new
                gone.remove(old)
                new_folders.remove(new)
        return found


@dataclass
class ResolvedPage:
    """A page as it would be sent now: its lowered blocks and columns, with the URLs and files filled in."""

    version: str  # empty if some blocks are left out
    nodes: list[BlockNode]
    values: Json  # the properties, by column
    columns: dict[str, str]  # the `column_hash` of each value
    linked_anchors: set[str]  # the page's anchors that some link names
    refused_values: Refusals = field(default_factory=dict)

    @property
    def refused(self) -> Refusals:
        """Return the refusals for which the page shows stand-ins."""
        return self.refused_values | {h: why for node in walk_nodes(self.nodes) for h, why in node.refused.items()}

    def refuse_value(self, name: str, reason: str) -> None:
        """Give a property a stand-in for its value."""
        self.refused_values[value_key(name, self.values[name])] = reason
        self.values[name] = stand_in_value(self.values[name])
        self.columns = self.columns | {name: column_hash(self.values[name])}

    def anchor_ids(self) -> dict[str, str]:
        """Return the id of the outermost block that holds each linked anchor, for `SentPage.anchors`."""
        ids = {anchor: node.id for node in self.nodes for anchor in node.anchors}
        return {anchor_key(anchor): ids.get(anchor, "") for anchor in sorted(self.linked_anchors)}

    def drop_content(self) -> None:
        """Keep only what the log needs, so that all the pages of a wiki fit in memory."""
        self.values = {}
        for node in walk_nodes(self.nodes):
            node.fields = {}


def resolve_page(
    remote: RemoteState, key: str, can_upload: Callable[[str], bool] = lambda _: True, *, may_postpone: bool = False
) -> ResolvedPage:
    """Fill in a page's links and files from what is in Notion now.

    With `may_postpone`, a block that links to what does not exist yet is left out. Inserting it later takes one
    request, where fixing its link would take a read as well.
    """
    page, linked = remote.desired.lowered(key), remote.desired.anchors.get(key, set())
    blocks = _without_postponed(remote, page.blocks, linked) if may_postpone else list(page.blocks)
    version = remote.version(key) if len(blocks) == len(page.blocks) else ""
    if remote.desired.layout == "tree":
        blocks.append(marker(remote.context.project, key))
    nodes = [resolve_block(remote, block, can_upload, 1) for block in blocks]
    for block, node in zip(blocks, nodes, strict=True):
        node.anchors = _anchors_in(block, linked)
    values = {name: column_value(column, remote.url_of) for name, column in page.columns.items()}
    resolved = ResolvedPage(version, nodes, values, {name: column_hash(each) for name, each in values.items()}, linked)
    for name in values if remote.refused else ():
        if reason := remote.refused.get(value_key(name, values[name])):
            resolved.refuse_value(name, reason)
    return resolved


def resolve_block(remote: RemoteState, block: Block, can_upload: Callable[[str], bool], line: int) -> BlockNode:
    """Fill in the links and files of a block and of those inside it. `line` is that of the block around it."""
    line = block.line or line
    file_digest = remote.desired.file_digest(block.file) if block.file else ""
    if block.file and not (file_digest and can_upload(block.file)):  # only its name is shown
        name = TextRun(posixpath.basename(block.file) + (": " if block.text else ""))
        block, file_digest = Block("paragraph", split_runs([name, *block.text])[0], origin=block.origin), ""
    node = BlockNode.of(block.type, block_fields(block, remote.url_of), file_digest)
    node.origin, node.file, node.line = block.origin or block.file, block.file, line
    avoid_refused(node, remote.refused)
    node.children = [resolve_block(remote, child, can_upload, line) for child in block.children]
    return node


def _without_postponed(remote: RemoteState, blocks: list[Block], linked: set[str]) -> list[Block]:
    """Drop the blocks that must wait for a link's target. A block that a link names never waits.

    The blocks between two of those wait together, so that one request will add them all.
    """
    kept: list[Block] = []
    for is_linked, group in groupby(blocks, lambda block: bool(_anchors_in(block, linked))):
        section = list(group)
        if is_linked or all(remote.can_link(run.page, run.anchor) for run in runs_in(section) if run.page):
            kept += section
    return kept


def _anchors_in(block: Block, linked: set[str]) -> list[str]:
    return [anchor for inner in walk_blocks([block]) for anchor in inner.anchors if anchor in linked]
