"""Publishes to a destination that holds files. The log says what should be there, and the destination decides."""

import posixpath
from collections.abc import Callable, Collection, Mapping
from functools import cached_property

from msgspec.structs import replace

from compiler.engine.hashing import digest_bytes
from compiler.link.addresses import RESERVED, address_of, folders_of, page_file
from compiler.link.candidates import candidates_of
from compiler.pipeline import Wiki
from compiler.problems import Problem
from publishers.content import Content
from publishers.files.layouts import FileLayout
from publishers.files.oversized import oversized_files
from publishers.files.reconcile import Ownership, Reconciliation
from publishers.files.record import (
    GENERATION,
    PATCH,
    Generation,
    LoggedRecords,
    Record,
    decode_record,
    logged_files,
    logged_name,
)
from publishers.files.store import Change, Contents, Store
from publishers.log import Journal
from publishers.planner.adapter import Adapter, Approval, ConcurrentPublish, Difference, PageLog, Snapshot
from publishers.planner.fingerprints import ALTERED, logged_fingerprints
from publishers.planner.plan import Context, first_publish, some_of, stop


class FileAdapter(Adapter):
    """Publishes the files of a `FileLayout` to a `Store`."""

    def __init__(self, context: Context, store: Store, layout: Callable[[Wiki], FileLayout]) -> None:
        self._context, self._store, self._make_layout = context, store, layout
        self._logged = LoggedRecords(context.live)

    def read(self) -> Snapshot:
        """Return the pages that the destination's record lists, or that the log does if there is no record."""
        logged = self._logged
        self._stored = stored = self._store.read_record(lambda: logged.expected(self._known_files))
        self._is_logged = logged.matches(stored)
        # With no record, each file that the log names is read back.
        before = replace(logged.record, files={}) if stored is None else decode_record(stored, trusted=self._is_logged)
        self._before = before
        return Snapshot(
            pages=logged_fingerprints(self._context.live, before.page_contents()),
            provenance=before.source if before.number else None,
            project=None if stored is None else before.project,
        )

    def compare(self, approval: Approval) -> Difference:
        """Compare the wanted files with the record, read back those in question, and draw up the next record."""
        context, before, layout = self._context, self._before, self._layout
        live = before.page_files()
        redirects = _redirects(before.redirects, live, approval.moves, layout) if before.layout == layout.name else {}
        self._wanted = wanted = _contents(context.wiki, layout, redirects)
        limit = self._store.largest_file
        oversized = oversized_files(context.wiki, wanted.files, before.files, limit) if limit else {}
        for file in oversized:
            del wanted.files[file]
        logged = {} if self._is_logged else self._logged.files()
        if self._stored is None and (leftovers := private_leftovers(context.wiki, self._store, wanted, logged)):
            if not context.options.adopt:
                return Difference(stops=[_leftovers_stop(leftovers)])
            logged |= {file: [digest] for file, digest in self._store.digests(leftovers, before, wanted).items()}

        pages_by_file = {file: path for pages in (live, layout.page_files) for path, file in pages.items()}
        self._files = files = Reconciliation(
            Ownership(before, self._stored is not None, logged, self._logged.record.number),
            approval.policy,
            layout.optional,
            page_of=lambda file: pages_by_file.get(layout.main_file(file)),
        )
        files.compare(wanted, self._store, context.live.known(ALTERED, bool))

        difference = self._page_difference(approval, live)
        difference.problems += [problem for problems in oversized.values() for problem in problems]
        after = self._next_record(redirects, difference.failed)
        difference.unfinished = after != before or self._stored is None or difference.writes > 0
        if difference.unfinished:
            after = replace(after, number=before.number + 1, source=approval.provenance())
        self._after, difference.provenance = after, after.source
        if layout.page_files and not before.number:
            difference.notes.append(first_publish(layout.page_files))
        difference.notes += _history_notes(sorted(approval.policy.turned_private), self._store)
        return difference

    def send(self, difference: Difference, log: PageLog) -> None:
        """Write the change, and log the record that is there afterwards."""
        if difference.unfinished:
            self._log_record(log.journal, *self._write(difference, log))
        elif self._stored and not self._is_logged:
            self._log_record(log.journal, self._before, self._stored)
        files = self._files
        named = self._after.named_files() if files.altered else set()
        difference.still_altered = [logged_name(path, files.owned[path], named) for path in files.altered]

    @cached_property
    def _layout(self) -> FileLayout:
        return self._make_layout(self._context.wiki)

    def _known_files(self) -> list[tuple[str, str]]:
        """Return paths with their digests now and before this build, which after most edits is all that was sent."""
        return [*self._layout.files.items(), *self._context.wiki.output.former.items()]

    def _page_difference(self, approval: Approval, live: dict[str, str]) -> Difference:
        """Translate what happens to files into what happens to the pages that they show."""
        files, arrivals, written = self._files, set(approval.moves.values()), set(self._files.writes)
        difference = Difference(
            deleted=set(approval.deleted),
            failed={path for path in approval.deleted if live[path] in files.blocked},
            writes=len(files.writes) + len(files.deletions),
            problems=files.problems,
        )
        for path, file in self._layout.page_files.items():
            if file in files.blocked:
                difference.failed.add(path)
            elif live.get(path, file) != file:
                difference.relocated.add(path)
            elif file in written and path not in arrivals:
                was_there = path in live and file in files.found
                (difference.changed if was_there else difference.created).add(path)
        return difference

    def _next_record(self, redirects: dict[str, str], failed: set[str]) -> Record:
        context, before, layout = self._context, self._before, self._layout
        pages = {path: f"{context.fingerprints[path].content} {file}" for path, file in layout.page_files.items()}
        for path in failed:  # such a page stays as it was
            if path in before.pages:
                pages[path] = before.pages[path]
            else:
                del pages[path]
        return replace(
            before,
            project=context.project,
            layout=layout.name,
            files=self._files.owned,
            foreign=tuple(sorted(self._files.foreign)),
            pages=pages,
            redirects=redirects,
            pending=None,
            lease=None,
        )

    def _write(self, difference: Difference, log: PageLog) -> tuple[Record, bytes]:
        files, before, after = self._files, self._before, self._after
        intended = {path: self._wanted.files[path] for path in files.writes}
        log.journal.intend(GENERATION, {"": Generation(intended=dict(logged_files(intended, after.named_files())))})
        log.intend(difference.failed)
        planned, difference.writes = difference.writes, 0  # should this break off, it tells how many were made

        def count(writes: int) -> None:
            if not self._store.is_atomic:
                difference.writes += writes
            advance(writes)

        with self._context.wiki.engine.progress.track("publish", planned) as advance:
            change = Change(
                stored_record=self._stored,
                lease=before.lease,
                interim=replace(before, project=after.project, pending=self._pending(intended), lease=None),
                record=after,
                wanted=self._wanted,
                assets=[path for path in files.writes if not path.endswith(".html")],
                pages=sorted(path for path in files.writes if path.endswith(".html")),
                deletions=files.deletions,
                confirm=self._confirm,
                advance=count,
            )
            written = self._store.write(change)
        difference.writes = planned
        return written

    def _pending(self, intended: dict[str, str]) -> dict[str, list[str]]:
        """Return the digests that each file has or may get, if it is about to change or the record misdescribes it."""
        found, recorded = self._files.found, self._before.files
        unrecorded = [path for path in found if path in self._after.files and found[path] != recorded.get(path)]
        paths = {*intended, *self._files.deletions, *unrecorded} - self._files.blocked
        return {path: [value for value in (found.get(path), intended.get(path)) if value] for path in paths}

    def _confirm(self) -> None:
        """Raise if a run that was still writing when this one planned went further before it died."""
        paths = self._before.pending or {}
        seen = {path: digest for path, digest in self._files.found.items() if path in paths}
        if paths and self._store.digests(paths, self._before, self._wanted) != seen:
            raise ConcurrentPublish

    def _log_record(self, journal: Journal, record: Record, data: bytes) -> None:
        digest = digest_bytes(data)
        journal.done(PATCH, {digest: self._logged.patch_for(record, digest)})
        journal.done(GENERATION, {"": Generation(digest, self._store.commit)})


def _redirects(
    old: dict[str, str], live: dict[str, str], moves: Mapping[str, str], layout: FileLayout
) -> dict[str, str]:
    """Return the page that each former file should lead to.

    A redirect follows its page from move to move, goes when the page does, and gives way to a real file.
    """
    left = {file: path for path, file in live.items() if file not in layout.files}
    earlier = {file: moves.get(path, path) for file, path in (old | left).items()}
    # Two names that differ only in letter case cannot both be checked out on a Mac or on Windows.
    taken = {file.casefold() for file in layout.files} if earlier else set()
    return {file: path for file, path in earlier.items() if path in layout.page_files and file.casefold() not in taken}


def _contents(wiki: Wiki, layout: FileLayout, redirects: dict[str, str]) -> Contents:
    stubs = layout.redirects(redirects)
    digests = layout.files | {path: digest_bytes(data) for path, data in stubs.items()}
    in_memory = layout.optional | stubs

    def read(path: str) -> Content:
        return in_memory[path] if path in in_memory else layout.read(path)

    return Contents(digests, read, wiki.output.prepare)


def _history_notes(private: list[str], store: Store) -> list[str]:
    history = store.history() if private else None
    return [f"{some_of(private)} turned private, but what was published is still in {history}"] if history else []


def _leftovers_stop(leftovers: dict[str, str]) -> Problem:
    notes = some_of(sorted(set(leftovers.values()) - {""}))
    cause = f"its record is lost, and these private notes seem to be live there still: {notes}"
    return stop("occupied", f"{cause}; pass --adopt to delete {some_of(list(leftovers))}")


def private_leftovers(wiki: Wiki, store: Store, wanted: Contents, known: Collection[str]) -> dict[str, str]:
    """Return each file that seems to show a private note, with that note's path.

    If there are any, so are the strange files in wikic's own folder, such as attachments, those pages' aliases, and
    the listings of their folders. They have no note's path.
    """
    private = wiki.sources.private_notes()
    there = set(store.paths()) if private else set()
    strange = there.difference(wanted.files, known)
    documents = sorted(file for file in strange if file.endswith((".html", ".md")))
    if not documents:
        return {}
    notes = {_address(path): path for path in private}
    by_name = {_last_name(address): path for address, path in notes.items()}
    requested = {address: path for path in private for address in _wanted_addresses(wiki, path)}
    found = {}
    for file in documents:
        address = _address(file)
        # A page of a site has both of these forms. HTML alone is an alias or a listing, which the log may yet know.
        if {page_file(address), f"{address}index.md"} <= strange and file.startswith(address):
            # A note that was moved to a private folder keeps only its name.
            note = notes.get(address) or requested.get(address) or by_name.get(_last_name(address))
        else:
            note = notes.get(address) if file.endswith(".md") else None
        if note:
            found[file] = note
    if not found:
        return {}
    wanted.prepare(in_place := there & wanted.files.keys())
    # Only a file with the very bytes that wikic would write shows that wikic has published there before.
    if not wanted.files.items() & store.digests(in_place, Record(), wanted).items():
        return {}
    shown = set(found.values())
    aliases = {address for address, note in requested.items() if note in shown}
    folders = {address_of(folder) for path in (*found, *shown) for folder in folders_of(path)}
    related = set(map(page_file, aliases | folders))
    return found | {file: "" for file in sorted(strange - found.keys()) if file.startswith(RESERVED) or file in related}


def _wanted_addresses(wiki: Wiki, path: str) -> Collection[str]:
    """Return the addresses that a private note would have if it were public, its permalink and aliases among them."""
    front_matter = wiki.private_text.front_matter_if_public(path)
    candidates = candidates_of(path, front_matter, wiki.sources.layout.conventions)
    return [candidates.spellings.get(address, address) for address in candidates.ranks]


def _address(path: str) -> str:
    """Return one form for a note's path and for the files that show it."""
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    return address_of(folder if name.lower() == "index" else f"{folder}/{name}")


def _last_name(address: str) -> str:
    return posixpath.basename(address.removesuffix("/"))
