"""This adapter spares a `PageDestination` the work of comparing pages, finding conflicts and making the record.

Each page's fingerprint names its project and its content. So the pages themselves say what is wikic's, and neither a
lost log nor a write that broke off halfway can leave a page behind that wikic no longer recognises.
"""

import math
from base64 import b64decode
from collections.abc import Callable
from typing import NamedTuple

import msgspec
from msgspec import Struct

from compiler.engine.hashing import digest
from compiler.engine.jsonl import refuse_newer
from compiler.engine.step import Step
from compiler.errors import WikicError
from compiler.models.chunks import chunks
from compiler.settings import EmbeddingSettings
from publishers.files.layouts import markdown_files
from publishers.pages import Chunk, PublishedPage, Stored, Update
from publishers.planner.adapter import Adapter, Approval, ConcurrentPublish, Difference, Owner, PageLog, Snapshot
from publishers.planner.fingerprints import logged_fingerprints
from publishers.planner.plan import Context, first_publish
from publishers.planner.private_notes import Provenance

RECORD_FORMAT = 1
RECORD = "page-record"  # a kind in the log, with one entity: the number of the record

PAGE_VIEW = Step("page-view", str)


class _Record(Struct, frozen=True, kw_only=True):
    format: int = RECORD_FORMAT
    project: str
    number: int
    source: Provenance


class _Fingerprint(NamedTuple):
    """The parts of `PublishedPage.fingerprint`."""

    project: str
    content: str  # `PageFingerprint.content`, by which a move is recognised without the log
    version: str

    def encode(self) -> str:
        return ":".join(("wikic", *self))


class PageAdapter(Adapter):
    """Publishes whole pages through a destination's `read` and `write`."""

    def __init__(self, context: Context, read: Callable[[], Stored], write: Callable[[Update], None]) -> None:
        self._context, self._read, self._write = context, read, write
        self._update: Update | None = None

    def read(self) -> Snapshot:
        """Return the stored pages that this project wrote, or with --adopt that any wikic project did."""
        context = self._context
        self._stored = self._read()
        self._record = _decode_record(self._stored.record)
        self._own = {
            path: found
            for path, text in self._stored.fingerprints.items()
            if (found := _decode_fingerprint(text)) and (found.project == context.project or context.options.adopt)
        }
        pages = logged_fingerprints(context.live, {path: found.content for path, found in self._own.items()})
        return Snapshot(pages, self._record.source, self._record.project) if self._record else Snapshot(pages)

    def compare(self, approval: Approval) -> Difference:
        """Return the pages whose fingerprints differ, less those that the conflict policy protects."""
        context, record = self._context, self._record
        fingerprints, whole_page = _page_views(context)
        difference = Difference(provenance=record.source if record else None)
        outdated = [path for path in sorted(fingerprints) if self._is_due(path, fingerprints[path])]
        unwanted = sorted(self._own.keys() - fingerprints.keys())
        for path in (*outdated, *unwanted):
            if problem := approval.policy.check(self._owner(path), path, path, noun="page"):
                difference.problems.append(problem)
                if problem.severity == "error":
                    difference.failed.add(path)

        written = [path for path in outdated if path not in difference.failed]
        deleted = [path for path in unwanted if path not in difference.failed]
        difference.changed = set(written)
        difference.created = set(written) - self._own.keys() - set(approval.moves.values())
        difference.deleted = set(approval.deleted)
        difference.writes = len(written) + len(deleted)
        if written and not (record or self._own):
            difference.notes.append(first_publish(context.fingerprints))
        if difference.writes or record is None or record.project != context.project:
            difference.unfinished, difference.provenance = True, approval.provenance()
            next_record = _Record(project=context.project, number=self._number, source=difference.provenance)
            self._update = Update(
                record=msgspec.json.encode(next_record).decode(),
                deleted=deleted,
                pages=[whole_page(path) for path in written],
                moved={old: new for old, new in approval.moves.items() if difference.failed.isdisjoint((old, new))},
            )
        return difference

    def send(self, difference: Difference, log: PageLog) -> None:
        """Hand the update to the destination, unless another run has published there since it was read."""
        if self._update is None:
            return
        planned, difference.writes = difference.writes, 0
        log.intend(difference.failed)
        log.journal.intend(RECORD, {"": self._number})
        with self._context.wiki.engine.progress.track("publish", planned) as advance:
            if self._read().record != self._stored.record:
                raise ConcurrentPublish
            self._write(self._update)
            advance(planned)
        log.journal.done(RECORD, {"": self._number})
        difference.writes = planned

    @property
    def _number(self) -> int:
        return self._record.number + 1 if self._record else 1

    def _is_due(self, path: str, fingerprint: str) -> bool:
        is_current = self._stored.fingerprints.get(path) == fingerprint and path not in self._stored.edited
        return self._context.options.force or not is_current

    def _owner(self, path: str) -> Owner:
        if path in self._stored.fingerprints and path not in self._own:
            return Owner.FOREIGN
        return Owner.EDITED if path in self._stored.edited else Owner.OURS


def _page_views(context: Context) -> tuple[dict[str, str], Callable[[str], PublishedPage]]:
    """Return `PublishedPage.fingerprint` for every public page, and a function that makes one whole `PublishedPage`."""
    wiki, embeddings, markdown = context.wiki, context.wiki.enrichment.embeddings, markdown_files(context.wiki)
    embedding = wiki.settings.models.embedding or EmbeddingSettings(provider="local")
    chunk_bytes = wiki.engine.input("page-view.chunk_bytes", embedding.chunk_bytes)

    def view(path: str, fingerprint: str, vectors: dict[str, tuple[float, ...]]) -> PublishedPage:
        meta, pieces = wiki.catalog.meta[path], chunks(wiki.pages.compiled[path], chunk_bytes.get())
        return PublishedPage(
            path=path,
            title=meta.title,
            address=meta.address,
            tags=meta.tags,
            summary=wiki.enrichment.descriptions[path].labelled,
            markdown=markdown[path].data.decode(),
            chunks=tuple(Chunk(piece.heading, piece.body, vectors.get(piece.text)) for piece in pieces),
            fingerprint=fingerprint,
        )

    def whole_page(path: str) -> PublishedPage:
        stored = embeddings.chunk_vectors(path) if embeddings else {}
        return view(path, fingerprints[path], {chunk.text: _unit_vector(vector) for chunk, vector in stored.items()})

    texts = wiki.engine.derive(PAGE_VIEW, wiki.pages.paths, lambda path: digest(view(path, "", {})))
    # A page's vector is the mean of its chunks', so it changes when any of those does.
    means = embeddings.page_vectors() if embeddings else {}
    fingerprints = {
        path: _Fingerprint(context.project, page.content, digest(texts[path], means.get(path))[:16]).encode()
        for path, page in context.fingerprints.items()
    }
    return fingerprints, whole_page


def _unit_vector(packed: str) -> tuple[float, ...]:
    components = memoryview(b64decode(packed)).cast("b")
    length = math.hypot(*components)
    return tuple(component / length for component in components)


def _decode_fingerprint(text: str) -> _Fingerprint | None:
    prefix, *parts = text.split(":")
    return _Fingerprint(*parts) if prefix == "wikic" and len(parts) == len(_Fingerprint._fields) else None


def _decode_record(text: str | None) -> _Record | None:
    if not text:
        return None
    try:
        refuse_newer(text.encode(), "its record", RECORD_FORMAT)
        return msgspec.json.decode(text, type=_Record)
    except msgspec.DecodeError as error:
        raise WikicError(f"its record is damaged ({error}); delete it, and wikic reads the pages back") from None
