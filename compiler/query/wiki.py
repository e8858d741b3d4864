"""What a query may ask of the wiki.

Each question is small, so that a build can record exactly what a query read. Answers cover public files only.
A path starts at the content folder and ends with the file's extension.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from msgspec import Struct


class Field(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """One key of a note's front matter with its value, or one inline field with its text.

    A value of front matter is made of what JSON has, so a date is still a text.
    """

    key: str
    value: object
    inline: bool = False
    without_names: object = None  # the value as it may be shown, if a link's label in it hides a private name

    @property
    def shown(self) -> "Field":
        """The field as a result may show it."""
        return self if self.without_names is None else Field(self.key, self.without_names, self.inline)


class WrittenLink(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A link in a note, with its target as written, `#Heading` included. `key` names the front matter that holds it."""

    target: str
    display: str | None = None
    embed: bool = False
    key: str | None = None

    @property
    def shown_text(self) -> str:
        """The text that Obsidian shows for the link."""
        return self.display or self.target.replace("#", " > ").removeprefix(" > ")


class ListItem(NamedTuple):
    """An item of a list, at any depth. Only the lines of public items are counted, from 0.

    `text` is the item's own Markdown, without its marker, its box and its nested lists. `status` is the character in
    a task's box. `parent` is the line of the item that holds this one, and `list_line` that of the outermost list.
    """

    line: int
    text: str
    symbol: str = "-"
    status: str | None = None
    parent: int | None = None
    list_line: int = 0
    heading: str | None = None
    block_id: str | None = None
    links: Sequence[WrittenLink] = ()


class Wiki(Protocol):
    """The public files of a wiki, as queries see them."""

    def now(self) -> datetime:
        """Return the build's clock, with a time zone."""

    def today(self) -> datetime:
        """Return the start of the clock's day in UTC. A query that reads only this stays current until midnight."""

    def is_public(self, key: str) -> bool:
        """Return whether a result may show this key of front matter."""

    def within_content(self, path: str) -> str:
        """Return a path that a query gives from the top of its vault, which may lie above the content folder."""

    def files(self, folder: str) -> Collection[str]:
        """Return the files in a folder and its subfolders, attachments included. The top folder is `""`."""

    def tagged(self, tag: str) -> Collection[str]:
        """Return the notes that have a tag, or one nested in it. The tag is in lower case and has no `#`."""

    def linking_to(self, target: str, shown: bool) -> Collection[str]:
        """Return the notes that link to a path, or that have a dead link with this target.

        With `shown`, links in front matter count only if their key is public.
        """

    def having(self, name: str, term: str) -> Collection[str]:
        """Return the notes with a field whose `field_name` is `name` and whose `index_terms` include `term`."""

    def resolve(self, target: str, origin: str) -> str | None:
        """Return the file that a link in `origin` leads to. The target has no `#` part, and may be a whole path."""

    def fields(self, path: str, name: str) -> Sequence[Field]:
        """Return a note's fields whose `field_name` is `name`, public or not, with front matter first."""

    def field_names(self, path: str) -> Sequence[str]:
        """Return the `field_name` of each of a note's fields, once, in the order of the note."""

    def tags(self, path: str) -> Sequence[str]:
        """Return a note's tags as written, without `#`: those of the text, then those of the front matter."""

    def links(self, path: str) -> Sequence[WrittenLink]:
        """Return a note's links within the wiki: those of the front matter, then those of the text, then embeds."""

    def list_items(self, path: str) -> Sequence[ListItem]:
        """Return the items of a note's lists, in the order of the note."""

    def created(self, path: str) -> datetime | None:
        """Return when a file was made, with a time zone, if that is known."""

    def modified(self, path: str) -> datetime | None:
        """Return when a file was last changed, with a time zone, if that is known."""

    def size(self, path: str) -> int:
        """Return the size in bytes of an attachment, or of the text that a page shows."""
