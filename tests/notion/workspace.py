"""A Notion workspace in memory: what is in it, what a person can do to it, and how it reads."""

import re
import uuid
from dataclasses import dataclass, field

from tests.notion.rules import FIELDS, rich_text

BOT, PERSON = "b0700000-0000-4000-8000-000000000001", "9e750000-0000-4000-8000-000000000002"
PAGES = ("child_page", "child_database")


@dataclass(eq=False)
class Item:
    """A block, a page, a database or a data source. The fields of a page are its properties."""

    type: str
    fields: dict
    parent: "Item | None"
    created_by: str
    edited_by: str
    id: str = field(default_factory=lambda: "1f2e3d4c-5b6a" + str(uuid.uuid4())[13:])
    children: list = field(default_factory=list)
    trashed: bool = False
    options: list = field(default_factory=list)  # those of a data source's tags

    @property
    def in_trash(self):
        return self.trashed or (self.parent is not None and self.parent.in_trash)

    @property
    def live(self):
        return [child for child in self.children if not child.trashed]

    @property
    def runs(self):
        names = () if self.type == "data_source" else ("title", "Name", "rich_text", "caption")
        return next((self.fields[name] for name in names if name in self.fields), [])

    @property
    def text(self):
        if self.type == "table_row":
            return " | ".join(map(plain, self.fields["cells"]))
        return self.fields.get("expression") or plain(self.runs)

    @property
    def is_record(self):
        return self.text.startswith("wikic · generation ")

    @property
    def blocks(self):
        """A page's own, at every depth and in reading order, less its marker."""
        own = [child for child in self.live if child.type not in PAGES and not child.text.startswith("wikic · ")]
        return [block for child in own for block in (child, *child.blocks)]

    @property
    def texts(self):
        return [block.text for block in self.blocks]

    def block(self, text):
        [block] = [block for block in self.blocks if block.text == text]
        return block

    def descendants(self):
        return [item for child in self.live for item in (child, *child.descendants())]


def plain(runs):
    return "".join(run["plain_text"] for run in runs)


def typed(text):
    return rich_text([{"text": {"content": text}}])


class Workspace:
    def __init__(self):
        self.items, self.uploads, self.comments = {}, {}, []
        self.root = self.make("child_page", {"title": typed("Root")}, None, PERSON)

    def make(self, kind, fields, parent, user, index=None):
        item = Item(kind, fields, parent, user, user)
        self.items[item.id] = item
        if parent:
            parent.children.insert(len(parent.children) if index is None else index, item)
        return item

    def pages(self):
        return [item for item in self.root.descendants() if item.type == "child_page"]

    def records(self):
        return [item for item in self.root.descendants() if item.is_record]

    def titles(self):
        return sorted(page.text for page in self.pages())

    def page(self, title):
        [page] = [page for page in self.pages() if page.text == title]
        return page

    def person_adds(self, parent, text, *, after=None):
        index = parent.children.index(after) + 1 if after else None
        return self.make("paragraph", FIELDS["paragraph"] | {"rich_text": typed(text)}, parent, PERSON, index)

    def person_adds_page(self, parent, title):
        return self.make("child_page", {"title": typed(title)}, parent, PERSON)

    def person_pastes_synced_block(self, parent, original=None):
        """Without an original, it mirrors a block on a page that is not shared with the integration."""
        source = {"type": "block_id", "block_id": original.id if original else str(uuid.uuid4())}
        return self.make("synced_block", {"synced_from": source}, parent, PERSON)

    def person_wraps(self, block):
        """Drags the block into a new toggle, which takes its place."""
        siblings = block.parent.children
        fields = FIELDS["toggle"] | {"rich_text": typed("More")}
        toggle = self.make("toggle", fields, block.parent, PERSON, siblings.index(block))
        siblings.remove(block)
        toggle.children.append(block)
        block.parent = toggle
        return toggle

    def person_edits(self, item, text):
        name = next(name for name in ("title", "Name", "rich_text", "caption") if name in item.fields)
        item.fields, item.edited_by = item.fields | {name: typed(text)}, PERSON

    def add_comment(self, block, runs, user, author, thread=None):
        comment = {"id": str(uuid.uuid4()), "block": block.id, "discussion_id": thread or str(uuid.uuid4())}
        comment |= {"rich_text": runs, "created_by": {"id": user}, "display_name": {"resolved_name": author}}
        self.comments.append(comment)
        return comment

    def person_comments(self, block, text, thread=None):
        """Returns the thread's id."""
        runs = rich_text([{"text": {"content": text[start : start + 2000]}} for start in range(0, len(text), 2000)])
        return self.add_comment(block, runs, PERSON, "Ada", thread)["discussion_id"]

    def threads(self, block):
        found = {}
        for comment in (each for each in self.comments if each["block"] == block.id):
            line = f"{comment['display_name']['resolved_name']}: {plain(comment['rich_text'])}"
            found.setdefault(comment["discussion_id"], []).append(line)
        return list(found.values())

    def person_trashes(self, item):
        item.trashed, item.edited_by = True, PERSON

    def snapshot(self, item=None):
        """All that a reader sees, with no ids and with sub-pages sorted: equal for workspaces that read the same."""
        item = item or self.root
        fields = dict(item.fields)
        if fields.get("file_upload"):
            fields["file_upload"] = self.uploads[fields["file_upload"]["id"]]["data"]
        if item.type == "data_source":
            fields = sorted(fields.items()), sorted(item.options)
        elif item.type == "child_page":
            fields = {name: value for name, value in sorted(fields.items()) if value}
        described = re.sub(r"(?:(?<=/p/)|(?<=#))[0-9a-f]{32}", lambda match: self._place(match[0]), repr(fields))
        blocks = [self.snapshot(child) for child in item.live if child.type not in PAGES and not child.is_record]
        return item.type, described, blocks, sorted(self.snapshot(child) for child in item.live if child.type in PAGES)

    def _place(self, hex_id):
        item = self.items.get(str(uuid.UUID(hex_id)))
        if item is None or item.in_trash:
            return "nowhere"
        position = item.text if item.type in PAGES else item.parent.blocks.index(item)
        return f"{self._place(item.parent.id) if item.parent.parent else ''}/{position}"
