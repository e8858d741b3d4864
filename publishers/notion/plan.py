"""Plans a publish: from the log if Notion's record shows it to be current, and otherwise from what is read back."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from compiler.problems import Problem
from publishers.notion.connection import PAGES_BEFORE_GIVING_UP, Connection, Failed, Refused, Unanswered
from publishers.notion.desired_tree import desired_tree, is_page_key
from publishers.notion.diff import BlockDiff, DiffMode
from publishers.notion.document import NotionLayout
from publishers.notion.inspection import PageInspector, PageTrashed, edit_conflict, trash_conflict
from publishers.notion.log import CONFLICT, LogCipher
from publishers.notion.privacy import has_turned_private
from publishers.notion.record import RemoteRecord
from publishers.notion.remote_scan import RemoteScan
from publishers.notion.remote_state import RemoteState, ResolvedPage, resolve_page
from publishers.notion.wire import page_url
from publishers.planner.adapter import Difference, Snapshot
from publishers.planner.fingerprints import ALTERED, PAGE, PageFingerprint
from publishers.planner.plan import Context, first_publish, some_of, stop
from publishers.planner.withdrawals import OUTDATED_COPY

_WRITES_PER_UPLOAD = 2


@dataclass(kw_only=True)
class NotionPlan(Difference):
    """A publish to Notion: what the planner is told of it, and all that has been learned for sending it."""

    notion: Connection
    record: RemoteRecord
    remote: RemoteState
    scan: RemoteScan
    is_log_current: bool  # the record showed that the log has every publish
    page_writes: dict[str, int] = field(default_factory=dict)  # by key, the requests that a live page will take
    to_repair: set[str] = field(default_factory=set)  # pages to read whole, whatever the log says of them
    # These are among the pages that were read back:
    confirmed: dict[str, ResolvedPage] = field(default_factory=dict)  # they are right, and need only be logged
    gain_nothing: set[str] = field(default_factory=set)  # publishing them can bring no text back

    def reads_whole(self, key: str) -> bool:
        """Tell whether the command's options ask for all of this page to be read back."""
        options = self.remote.context.options
        return key in self.remote.desired.manifests and (options.deep or options.force or options.overwrites(key))

    def mode(self, key: str) -> DiffMode:
        """Return how this page's blocks are to be compared."""
        options = self.remote.context.options
        overwrites = options.overwrites(key)
        takes_all = overwrites and key in self.remote.adopted
        return DiffMode(
            repairs=key in self.to_repair, resends=options.force, overwrites=overwrites, takes_all=takes_all
        )

    def set_pages(
        self, created: Iterable[str], changed: Iterable[str], deleted: Iterable[str], failed: Iterable[str]
    ) -> None:
        """Tell the planner which pages differ. Folders' keys are left out, since it knows only notes."""
        self.created = set(filter(is_page_key, created))
        self.changed = set(filter(is_page_key, changed))
        self.deleted = set(filter(is_page_key, deleted))
        self.failed = set(filter(is_page_key, failed))


def find_live_pages(context: Context, notion: Connection, root_id: str, layout: NotionLayout) -> NotionPlan:
    """Begin a plan by finding out which pages are live. Without a token, the log's word is taken."""
    record, options, cipher_key = RemoteRecord(notion, context, root_id), context.options, ""
    if notion.has_token or options.deep:
        record.read()
        if not record.matches_log:  # otherwise writing the record shows whether the token has changed
            with suppress(Failed):
                notion.require_integration()
        cipher_key = record.cipher_key()
    remote = RemoteState.from_log(context, desired_tree(context.wiki, layout), root_id, LogCipher(cipher_key))
    scan, is_log_current = RemoteScan(notion, remote), record.matches_log
    if cipher_key and options.deep and not (options.force or options.overwrite):
        scan.require_reachable()
    if cipher_key and not is_log_current:
        remote.is_log_behind = record.has_begun
        scan.rediscover(record.source.pages if record.source else 0)
    return NotionPlan(
        notion=notion, record=record, remote=remote, scan=scan, is_log_current=is_log_current, provenance=record.source
    )


def inspect_pages(plan: NotionPlan, moves: Mapping[str, str]) -> None:
    """Give the moved pages their new keys, read back those in question, and count each one's writes."""
    remote, context, options = plan.remote, plan.remote.context, plan.remote.context.options
    remote.follow_moves(moves)
    if remote.cipher.key and (options.deep or not plan.is_log_current):
        plan.scan.look_for(remote.desired.manifests if options.deep else remote.missing())
    if options.deep or options.force or options.overwrite:
        plan.to_repair = set(filter(plan.reads_whole, remote.desired.manifests))
    altered = {remote.moves.get(key, key) for key in context.live.known(ALTERED, bool)}
    plan.altered = sorted((altered & remote.desired.manifests.keys()) - plan.to_repair)
    if not plan.notion.has_token:
        message = f"{plan.notion.token_env} is not set, so this goes by the log alone, which may be behind Notion"
        plan.problems.append(Problem("not-checked", message, path="wikic.toml"))
        plan.page_writes = _estimate_from_log(remote)
        plan.notes += [f"{key} was left alone at the last publish ({why})" for key, why in _conflicts(remote).items()]
        return
    if remote.cipher.key:
        plan.page_writes = _read_back(plan)
    plan.problems += [*search_failures(plan), *unrecognised_pages(plan)]


def finish_plan(plan: NotionPlan) -> None:
    """Count the pages and the requests that the publish will take."""
    remote, notion, context = plan.remote, plan.notion, plan.remote.context
    plan.stops = _unrecorded_withdrawals(plan)
    writes = Counter(plan.page_writes)
    missing, unwanted = remote.missing(), remote.unwanted()
    writes.update(remote.misplaced())
    files = {remote.desired.upload_key(path) for key in writes for path in remote.desired.manifests[key].files}
    filled_later = [key for key in missing if remote.desired.manifests[key].links]
    uploads = files - remote.uploads.keys()
    plan.writes = writes.total() + len(filled_later) + len(unwanted) + _WRITES_PER_UPLOAD * len(uploads)
    if remote.unwanted_labels():
        plan.writes += 1  # for the database's schema
    if plan.writes or (notion.has_token and plan.record.needs_repair):
        plan.writes += 1  # for the record
    failed = {problem.path for problem in plan.problems} & {*remote.desired.manifests, *unwanted}
    plan.set_pages(missing, writes, unwanted, failed)
    plan.problems += remote.stand_in_warnings()
    plan.unfinished = bool(remote.unconfirmed)
    if missing and not remote.pages:
        caveat = "" if notion.has_token else ", less any that it finds in Notion already"
        plan.notes.append(first_publish(context.fingerprints) + caveat)
    if plan.altered:
        advice = "`wikic pull` brings that home, and --overwrite undoes it"
        plan.notes.append(f"{some_of(plan.altered)} had been edited in Notion when last read back; {advice}")


def snapshot(plan: NotionPlan, *, as_logged: bool = False) -> Snapshot:
    """Describe the live pages for the planner. Unless `as_logged` is set, what was read back corrects the log."""
    remote = plan.remote
    old_keys = {new: old for old, new in remote.moves.items()}
    logged = remote.context.live.possible(PAGE, PageFingerprint)
    pages: dict[str, PageFingerprint | None] = {}
    for key in filter(is_page_key, remote.pages):
        old, wanted = old_keys.get(key, key), remote.context.fingerprints.get(key)
        pages[old] = next(iter(logged.get(old, ())), None)
        if as_logged:
            continue
        if remote.is_log_behind and key in plan.gain_nothing:
            pages[old] = wanted
        elif remote.is_log_behind and key in remote.unverified and pages[old] == wanted:
            pages[old] = None  # a publish that the log lacks has changed it
    return Snapshot(pages, plan.record.source)


def search_failures(plan: NotionPlan) -> list[Problem]:
    """Report each place that could not be read, and that may hold pages which the log lacks."""
    failures = {} if plan.is_log_current else dict(plan.scan.failures)
    if plan.record.failure:
        failures[plan.remote.root_id] = plan.record.failure
    messages = (f"cannot search {page_url(place)} for wikic's pages; {why}" for place, why in failures.items())
    return [Problem("publish-failed", message, path="wikic.toml", severity="error") for message in messages]


def unrecognised_pages(plan: NotionPlan) -> Iterator[Problem]:
    """Report each page without a marker that wikic may have made, and that it leaves."""
    for page_id, may_be_private in plan.scan.unrecognised.items():
        fact = f"the integration made {page_url(page_id)}, but it has no marker and the log lacks it"
        if may_be_private:
            advice = "pass --adopt to remove it, or move it out of the parent page if it is not wikic's"
            message = f"{fact}, and it has the title or the text of a private note; {advice}"
            yield Problem("unmarked-page", message, path="wikic.toml", severity="error")
        else:
            yield Problem("unmarked-page", f"{fact}, so it stays; delete it if it was a note's", path="wikic.toml")


def _unrecorded_withdrawals(plan: NotionPlan) -> list[Problem]:
    """Stop a run from undoing a publish that its log lacks, if no record is left to say what that one withdrew."""
    remote, context = plan.remote, plan.remote.context
    if plan.record.blocks or context.options.allow_additions:
        return []
    pages = (plan.scan.withdrawn & context.fingerprints.keys()) - remote.unconfirmed.keys()
    if not plan.record.has_begun:  # the log says that these are up to date, and yet they would gain text
        changed = remote.unverified & plan.page_writes.keys() & context.fingerprints.keys()
        changed -= plan.gain_nothing | plan.to_repair
        pages |= {key for key in changed if remote.pages[key].version == remote.version(key)}
    if not pages:
        return []
    message = f"a publish that this copy has not seen took down text that would come back: {some_of(sorted(pages))}"
    advice = "sync or pull first, or pass --allow-additions if that is meant"
    return [stop(OUTDATED_COPY, f"{message}; {advice}")]


def _estimate_from_log(remote: RemoteState) -> dict[str, int]:
    """Count one write for each page that has changed, since the log's account of its blocks is encrypted."""
    context = remote.context
    logged = {path: fingerprint.version for path, fingerprint in context.live.known(PAGE, PageFingerprint).items()}
    live = context.fingerprints.keys() & remote.pages.keys()
    return {key: 1 for key in live if key in remote.unconfirmed or logged.get(key) != context.fingerprints[key].version}


def _read_back(plan: NotionPlan) -> dict[str, int]:
    """Return the writes that each live page will take. Only the pages that are in question are read."""
    remote, options = plan.remote, plan.remote.context.options
    reads_all = options.deep and not (options.force or options.overwrite)  # those two read while they send
    live = [key for key in remote.desired.manifests if key in remote.pages]
    conflicts = {key: why for key, why in _conflicts(remote).items() if not options.overwrites(key)}
    in_question = remote.unverified | (conflicts.keys() & remote.outdated() if conflicts else set())
    keys = [key for key in live if reads_all or key in in_question]
    writes = _read_pages(plan, keys) if keys else {}
    for key in remote.unwanted() if conflicts else ():
        if key in conflicts and not has_turned_private(remote.context, key):
            plan.problems.append(edit_conflict(key, "had written on this page"))
    outdated = {*remote.outdated(), *(plan.to_repair & remote.pages.keys())}
    writes |= {key: _estimate_writes(plan, key) for key in outdated.difference(keys)}
    return {key: count for key, count in writes.items() if count}


def _conflicts(remote: RemoteState) -> dict[str, str]:
    """Return the code of each conflict at the last publish, by the key that its page has now."""
    return {remote.moves.get(key, key): why for key, why in remote.context.live.known(CONFLICT, str).items()}


def _estimate_writes(plan: NotionPlan, key: str) -> int:
    """Count the writes that a page will take if it is as the log says."""
    remote = plan.remote
    sent, resolved = remote.pages[key], resolve_page(remote, key)
    diff = BlockDiff(plan.mode(key))
    diff.compare(sent.id, remote.logged_nodes(key), resolved.nodes)
    writes = len(diff.edits) + (1 if resolved.columns != sent.columns else 0)
    return writes if sent.version else max(writes, 1)  # without a version, the page is unfinished


def _read_pages(plan: NotionPlan, keys: list[str]) -> dict[str, int]:
    """Read these pages, and count the writes that each will take. A page that cannot be read holds up no other."""
    remote, inspector, writes = plan.remote, PageInspector(plan.notion, plan.remote), {}
    for key in filter(remote.lacks_anchors, keys):
        with suppress(Failed):
            inspector.locate_anchors(key)
    unanswered_pages = 0
    with remote.context.wiki.engine.progress.track("read back", len(keys)) as advance:
        for key in keys:
            try:
                writes[key] = _read_page(plan, inspector, key)
                unanswered_pages = 0
            except Failed as failure:
                code = "refused" if isinstance(failure, Refused) else "publish-failed"
                plan.problems.append(Problem(code, str(failure), path=key, severity="error"))
                unanswered_pages += isinstance(failure, Unanswered)
                if unanswered_pages >= PAGES_BEFORE_GIVING_UP and not plan.notion.is_answering():
                    break
            advance(1)
    return writes


def _read_page(plan: NotionPlan, inspector: PageInspector, key: str) -> int:
    """Read one page, and count the writes that it will take. One that proves to be right is not read again."""
    remote = plan.remote
    resolved = resolve_page(remote, key, inspector.can_upload)
    try:
        change = inspector.change(key, resolved, plan.mode(key))
    except PageTrashed:
        plan.problems.append(trash_conflict(key))
        return 0
    fingerprint = remote.context.fingerprints.get(key)
    if (
        fingerprint and fingerprint.content and change.only_takes_away
    ):  # the guards must still see a page that is emptied
        plan.gain_nothing.add(key)
    if change.conflict:
        plan.problems.append(edit_conflict(key, change.conflict))
        return 0
    if count := len(change.removals) + len(change.edits) + bool(change.values):
        return count
    plan.to_repair.discard(key)
    plan.gain_nothing.add(key)
    if key in remote.unverified:
        remote.unverified.remove(key)
        remote.pages[key] = replace(remote.pages[key], version=resolved.version)
        resolved.drop_content()
        plan.confirmed[key] = resolved
    return 0
