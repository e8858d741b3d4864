"""What the publication log keeps of a Notion destination.

Ids are in the open. All that tells of content is encrypted, so that the log alone gives away no name and confirms no
guess. The key comes from Notion, and is in no file of the project.
"""

import base64
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import msgspec
from blake3 import blake3
from msgspec import Raw, Struct, convert
from msgspec.structs import astuple, replace

from compiler.engine.hashing import digest, encode
from publishers.log import GONE, Event, Live
from publishers.notion.wire import BlockNode, Json, bare_id

if TYPE_CHECKING:
    from nacl.secret import SecretBox

T = TypeVar("T")

# The kinds of entity that Notion adds to the log.
SENT, UPLOAD, DATABASE, PROVENANCE = "notion-page", "upload", "database", "provenance"
LABEL = "notion-label"  # a tag's or a listed property's name that the database's schema may have; see `document.label`
RECORD = "notion-record"
RECEIPT = "notion-pulled"  # an edit that `wikic pull --apply` wrote into a note; see pull/intake.py
CONFLICT = "notion-conflict"  # the pages that the last publish left alone because of a person, each with its code

_PLAIN_LABEL_LENGTH = 12  # format 1 logged the digest itself


def derive_key(parent_page: Json) -> str:
    """Derive the key from the id of whoever made the parent page, which outlasts any token, log or record."""
    return digest("log key", bare_id(parent_page["id"]), bare_id(parent_page["created_by"]["id"]))


class LogCipher:
    """Encrypts and decrypts values under one key. With an empty key, it decrypts nothing."""

    def __init__(self, key: str) -> None:
        self.key = key
        self._cipher_key = blake3(key.encode(), derive_key_context="wikic notion log cipher").digest()
        self._hash_key = blake3(key.encode(), derive_key_context="wikic notion log hash").digest()

    def encrypt(self, value: object) -> str:
        """Encrypt the value. Equal values give equal text, so that the log can tell what has not changed."""
        data = encode(value)
        nonce = blake3(data, key=self._hash_key).digest(self._box.NONCE_SIZE)
        return base64.b64encode(self._box.encrypt(data, nonce)).decode()

    def decrypt(self, text: str, value_type: type[T]) -> T | None:
        """Decrypt the text, or return None if this key did not encrypt it."""
        if not self.key:
            return None
        from nacl.exceptions import CryptoError

        try:
            return msgspec.msgpack.decode(self._box.decrypt(base64.b64decode(text)), type=value_type)
        except (CryptoError, ValueError):
            return None

    def fingerprint(self, value: object) -> str:
        """Return a digest that nobody can compute without the key."""
        return blake3(encode(value), key=self._hash_key).hexdigest(6)

    @cached_property
    def _box(self) -> "SecretBox":
        from nacl.secret import SecretBox

        return SecretBox(self._cipher_key)


class Line(NamedTuple):
    """One block as the log keeps it."""

    depth: int
    type_key: str
    content_hash: str
    link_hash: str
    id: str
    origin: str


class SentPage(Struct, frozen=True, omit_defaults=True, gc=False):
    """A page as wikic last left it in Notion."""

    id: str = ""  # empty in the intent to create the page
    parent: str = ""  # the id of a page or of a data source
    version: str = ""  # a digest of all that it shows; empty while some of that is still to be sent
    columns: dict[str, str] = {}  # the `column_hash` of each that has a value
    anchors: dict[str, str] = {}  # by `anchor_key`, the id of each block that a link names; empty for the page's top
    blocks: str = ""  # the names of its `block_chunks`, with spaces between
    refused: dict[str, str] = {}  # the `Refusals` for which it shows stand-ins
    respelled: dict[str, str] = {}  # the `column_hash` of each column that Notion keeps otherwise than it was sent
    sealed: str = ""  # in the log, `_Sealed`, encrypted; format 1 has those fields in the open


class _Sealed(Struct, array_like=True):
    """The fields of a `SentPage` that tell of its content."""

    version: str
    columns: dict[str, str]
    anchors: dict[str, str]
    blocks: str
    refused: dict[str, str] = {}
    respelled: dict[str, str] = {}


class LoggedRecord(Struct, frozen=True, omit_defaults=True):
    """The generation record that the log is up to date with. It names no block if Notion had none."""

    block: str = ""  # its id; empty in the intent to write it
    publish: str = ""
    pages: str = ""  # a digest of the keys of all logged pages, which shows if an earlier file of the log is missing


class LoggedDatabase(Struct, frozen=True):
    """The database of the database layout."""

    id: str
    source: str  # the id of its data source, which holds the rows
    schema: str  # a digest of the columns that wikic gave it


def encrypt_page(cipher: LogCipher, sent: SentPage | None) -> SentPage | None:
    """Return the page's state as the log keeps it."""
    if sent is None:
        return None
    rare = (sent.refused, sent.respelled) if sent.refused or sent.respelled else ()
    sealed = cipher.encrypt((sent.version, sent.columns, sent.anchors, sent.blocks, *rare))
    return SentPage(sent.id, sent.parent, sealed=sealed)


def decrypt_page(cipher: LogCipher, sent: SentPage) -> SentPage:
    """Undo `encrypt_page`. A page that cannot be decrypted has no version, and so is read back."""
    if not sent.sealed:
        return sent
    fields = cipher.decrypt(sent.sealed, _Sealed)
    return SentPage(sent.id, sent.parent, *astuple(fields)) if fields else SentPage(sent.id, sent.parent)


def encrypt_labels(cipher: LogCipher, labels: Iterable[str]) -> dict[str, bool]:
    """Return the log's entities for these labels."""
    return {cipher.encrypt(label): True for label in sorted(labels)}


def logged_labels(live: Live, cipher: LogCipher) -> set[str]:
    """Return the labels that the database's schema may have, according to the log."""
    names = live.known(LABEL, bool)
    labels = (name if len(name) == _PLAIN_LABEL_LENGTH else cipher.decrypt(name, str) for name in names)
    return set(filter(None, labels))


def anchor_key(anchor: str) -> str:
    """Return the digest that stands for an anchor in the log, which must not hold a heading's text."""
    return digest(anchor)[:8]


def page_receipt(cipher: LogCipher, sent: SentPage) -> str:
    """Return the name of the receipt which says that this version of a page has had an edit pulled."""
    return cipher.fingerprint((sent.id, sent.version))


def blocks_kind(page_id: str) -> str:
    """Return the kind of entity under which a page's chunks are logged."""
    return f"blocks {page_id}"


def block_chunks(cipher: LogCipher, nodes: list[BlockNode]) -> dict[str, str]:
    """Return a page's blocks as encrypted chunks, by name, in order."""
    chunks: dict[str, str] = {}
    for lines in _chunked(_lines(nodes, 0)):
        name = cipher.fingerprint(lines)[:6]
        while name in chunks:
            name = digest(name, len(chunks))[:6]
        chunks[name] = cipher.encrypt(lines)
    return chunks


def logged_nodes(live: Live, cipher: LogCipher, sent: SentPage) -> list[BlockNode]:
    """Return a page's blocks as the log has them, or no blocks at all if it lacks any chunk."""
    stored = live.known(blocks_kind(sent.id), object)
    if not stored.keys() >= set(sent.blocks.split()):
        return []
    levels: list[list[BlockNode]] = [[]]
    for name in sent.blocks.split():
        value = stored[name]  # format 1 has the lines in the open
        lines = cipher.decrypt(value, list[Line]) if isinstance(value, str) else convert(value, list[Line])
        if lines is None:
            return []
        for line in lines:
            node = BlockNode(line.type_key, line.content_hash, line.link_hash, line.id, line.origin)
            levels[line.depth].append(node)
            levels[line.depth + 1 :] = [node.children]
    return levels[0]


def _chunked(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """End a chunk after one block in eight, chosen by its hash, so that an edit changes one short chunk of the log."""
    chunk: list[Line] = []
    for line in lines:
        chunk.append(line)
        if line.content_hash[0] in "01":
            yield chunk
            chunk = []
    if chunk:
        yield chunk


def _lines(nodes: list[BlockNode], depth: int) -> Iterator[Line]:
    for node in nodes:
        yield Line(depth, node.type_key, node.content_hash, node.link_hash, node.id, node.origin)
        yield from _lines(node.children, depth + 1)


class NotionPruner:
    """Drops the names and digests that format 1 logged in the open, once later events have replaced them."""

    def __init__(self, live: Live) -> None:
        self._current = cache(lambda kind: live.possible(kind, object))

    def pruned(self, event: Event) -> Event:
        """Return the event without its replaced values. What is live reads the same afterwards."""
        if event.kind not in (SENT, LABEL, DATABASE) and not event.kind.startswith(blocks_kind("")):
            return event
        return replace(event, intent=self._kept(event.kind, event.intent), done=self._kept(event.kind, event.done))

    def _kept(self, kind: str, values: dict[str, Raw]) -> dict[str, Raw]:
        current = self._current(kind)
        kept: dict[str, Raw] = {}
        for name, value in values.items():
            if kind == LABEL:  # its name is the digest
                if name in current:
                    kept[name] = value
            elif bytes(value) == GONE or msgspec.json.decode(value) in current.get(name, ()):
                kept[name] = value
        return kept
