"""Works out which files to write and delete. The log says what should be there; the destination decides."""

from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from compiler.engine.hashing import digest_bytes
from publishers.files.layout import Layout, SiteLayout
from publishers.files.reconcile import Reconciliation
from publishers.files.record import Record, decode_record
from publishers.files.settings import FileDestinationSettings
from publishers.files.store import Store
from publishers.log.history import Live
from publishers.planner.marks import PAGE, PageMark
from publishers.planner.moves import find_moves, still_exists
from publishers.planner.notes import first_publish
from publishers.planner.plan import Context, Delta, Plan
from publishers.planner.stops import reasons_to_stop, stop

# Beside FILE and PAGE, the log has these kinds, so that it can stand in for a lost record.
PAGE_FILE, REDIRECT, GENERATION = "page-file", "redirect", "generation"


@dataclass(kw_only=True)
class FilePlan(Plan):
    context: Context
    store: Store
    stored_record: bytes | None
    before: Record
    after: Record  # the same as `before` if there is nothing to send
    files: Reconciliation
    read: Callable[[str], bytes]


def plan(settings: FileDestinationSettings, context: Context) -> Plan:
    store = settings.store(context.wiki.settings.root)
    stored = store.read_record()
    before = decode_record(stored) if stored is not None else _record_from_log(context.live)
    if stored is not None and before.project != context.project and not context.options.adopt:
        return Plan(
            stops=[stop("other-project", "another wikic project publishes there; pass --adopt to take it over")]
        )

    live_files = {path: page.partition(" ")[2] for path, page in before.pages.items()}
    moves = find_moves(context.wiki, _live_marks(before, context.live), context.marks)
    deleted = [path for path in live_files if path not in context.marks and path not in moves]
    if stops := reasons_to_stop(context, live_files, deleted, before.source):
        return Plan(stops=stops)

    layout: Layout = SiteLayout(context.wiki)
    redirects = _redirects(before.redirects, live_files, moves, layout)
    redirect_files = layout.redirects(redirects)
    wanted = layout.files | {path: digest_bytes(data) for path, data in redirect_files.items()}
    pages_by_file = {file: path for pages in (live_files, layout.page_files) for path, file in pages.items()}
    turned_private = {live_files[path] for path in deleted if still_exists(context.wiki, path)}
    files = Reconciliation(wanted, before, context, store, pages_by_file, turned_private, has_record=stored is not None)

    pages = {path: f"{context.marks[path].content} {file}" for path, file in layout.page_files.items()}
    after = replace(before, project=context.project, files=files.owned, pages=pages, redirects=redirects, pending=None)
    if after != before or stored is None or files.writes or files.deletions:
        after = replace(after, number=before.number + 1, source=context.provenance)
    return FilePlan(
        delta=_delta(live_files, layout.page_files, moves, deleted, files),
        problems=files.problems,
        notes=[first_publish(pages)] if pages and not before.number else [],
        writes=len(files.writes) + len(files.deletions),
        context=context,
        store=store,
        stored_record=stored,
        before=before,
        after=after,
        files=files,
        read=lambda path: redirect_files[path] if path in redirect_files else layout.read(path),
    )


def _record_from_log(live: Live) -> Record:
    """Its files are left empty: with no record, each that the log names is read back."""
    generation = next(reversed(live.possible(GENERATION, Record).get("", [])), Record())
    return replace(generation, pages=live.known(PAGE_FILE, str), redirects=live.known(REDIRECT, str))


def _live_marks(record: Record, live: Live) -> dict[str, PageMark]:
    """Without the log, a page is recognised only by its whole content."""
    logged = live.possible(PAGE, PageMark)
    contents = {path: page.partition(" ")[0] for path, page in record.pages.items()}
    return {
        path: next((mark for mark in logged.get(path, ()) if mark.content == content), None) or PageMark(content)
        for path, content in contents.items()
    }


def _redirects(
    old: dict[str, str], live_files: dict[str, str], moves: dict[str, str], layout: Layout
) -> dict[str, str]:
    """A redirect follows its page from move to move, goes when the page does, and gives way to a real file."""
    earlier = old | {file: path for path, file in live_files.items()}
    current = ((file, moves.get(path, path)) for file, path in earlier.items() if file not in layout.files)
    return {file: path for file, path in current if path in layout.page_files}


def _delta(
    live: dict[str, str], wanted: dict[str, str], moves: dict[str, str], deleted: list[str], files: Reconciliation
) -> Delta:
    delta = Delta(deleted=[path for path in deleted if live[path] not in files.blocked])
    delta.failed = [path for path in deleted if live[path] in files.blocked]
    origins, written = {new: old for old, new in moves.items()}, set(files.writes)
    for path, file in wanted.items():
        if file in files.blocked:
            delta.failed.append(path)
        elif path in origins or live.get(path, file) != file:
            delta.moved[origins.get(path, path)] = path
        elif file not in written:
            delta.unchanged += 1
        else:
            (delta.updated if path in live and file in files.found else delta.created).append(path)
    return delta
