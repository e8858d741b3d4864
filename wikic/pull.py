"""Bring what people changed in Notion home to the notes, for `wikic pull`."""

import os
import re
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from msgspec import Struct

from compiler.build import build
from compiler.effects import Effects
from compiler.engine.filesystem import FolderOnDisk, relative_path
from compiler.errors import SettingsError, SourceChanged, WikicError
from compiler.markdown.privacy.redaction import may_have_private_parts
from compiler.pipeline import Wiki
from compiler.problems import Problem
from compiler.progress import Progress
from compiler.settings import Options
from compiler.source.formats import normalize
from publishers.log import History, Journal, RunFile
from publishers.notion import NotionSettings
from publishers.notion.connection import Failed
from publishers.notion.inspection import PageTrashed
from publishers.notion.log import RECEIPT
from publishers.notion.plan import find_live_pages, snapshot
from publishers.notion.pull.drafts import Drafts
from publishers.notion.pull.page import Declined, Puller
from publishers.notion.pull.patching import NoteTexts
from publishers.planner.fingerprints import ALTERED, page_fingerprints
from publishers.planner.moves import find_moves
from publishers.planner.plan import Context, PublishOptions
from publishers.planner.private_notes import PrivateNotes
from publishers.planner.publishing import describe_run, project_id
from publishers.state_sync import Fetching
from wikic.config import Config
from wikic.names import find_page
from wikic.patch import file_patch, removed_lines

_CLOSES_PRIVATE_PART = re.compile(r"-->|\*/|</|[#%]\}")  # which may have been opened on an earlier line


class Pulled(Struct):
    """What people changed in Notion, as a patch to the notes."""

    patch: str  # a unified diff, whose paths start at the top of the repository or, without one, of the project
    public_patch: str  # the same without context, and without the notes in `withheld`
    notes: list[str]  # those that the patch changes
    withheld: list[str]  # those of them in which a changed line holds more than its page shows
    changes: int
    declined: list[Declined]
    problems: list[Problem]  # an error for each page that could not be read, and a warning for each link that breaks
    applied: bool


def pull(config: Config, names: Sequence[str], pages: Sequence[str], progress: Progress, *, apply: bool) -> Pulled:
    """Read the pages back, and return the patch. With `apply`, write it too."""
    chosen = {name: each for name, each in config.chosen(names).items() if isinstance(each, NotionSettings)}
    if not chosen or set(names) - chosen.keys():
        raise SettingsError("only a Notion destination can be pulled from; see [destinations.notion] in wikic.toml")
    settings, branch = config.settings, config.state.branch
    run = partial(build, settings, Options(), progress, partial(_pull, config, list(chosen.values()), pages, apply))
    if not apply:
        return run()
    with (Effects(Fetching(settings, branch, progress)) if branch else Effects()).lock(settings):
        return run()


def _pull(config: Config, chosen: list[NotionSettings], typed: Sequence[str], apply: bool, wiki: Wiki) -> Pulled:
    history, texts, problems = config.read_log(), NoteTexts(partial(_read, wiki)), list[Problem]()
    pages = {find_page(name, wiki.pages.paths, wiki.settings) for name in typed} or set(wiki.pages.paths)
    pullers = {
        each.address(wiki.settings.root): _pull_from(each, wiki, history, pages, texts, problems) for each in chosen
    }
    changed = {path: (texts.before[path], text) for path, text in sorted(texts.after.items())}
    changed = {path: pair for path, pair in changed.items() if pair[0] != pair[1]}
    withheld = [path for path, pair in changed.items() if not _shows_all(wiki, path, *pair)]
    patches = (
        "".join(file_patch(_name(wiki, path), *changed[path], context=context) for path in paths)
        for context, paths in ((3, changed), (0, sorted(changed.keys() - withheld)))
    )
    declined = [each for puller in pullers.values() for each in puller.declined]
    count = sum(puller.pulled for puller in pullers.values())
    warnings = list(_broken_links(wiki, next(iter(pullers.values())).drafts, changed))
    pulled = Pulled(next(patches), next(patches), list(changed), withheld, count, declined, problems + warnings, apply)
    if apply:
        _write(wiki, changed)
        _log(wiki, history, pullers, pages - {problem.path for problem in problems})
    return pulled


def _pull_from(
    settings: NotionSettings, wiki: Wiki, history: History, pages: set[str], texts: NoteTexts, problems: list[Problem]
) -> Puller:
    live, project = history.live(settings.address(wiki.settings.root)), project_id(wiki.settings, history)
    context = Context(wiki, project, page_fingerprints(wiki), live, PublishOptions(), PrivateNotes(wiki))
    with closing(settings.connect(wiki.engine.progress)) as notion:
        notion.require_token()
        plan = find_live_pages(context, notion, settings.parent_id, settings.layout)
        if plan.record.failure:
            raise plan.record.failure
        plan.remote.follow_moves(find_moves(wiki, snapshot(plan, as_logged=True).pages, context.fingerprints))
        puller, keys = Puller(notion, plan.remote, texts), sorted(pages & plan.remote.pages.keys())
        with wiki.engine.progress.track("read back", len(keys)) as advance:
            for key in keys:
                try:
                    puller.pull(key)
                except PageTrashed:
                    puller.decline_page(key)
                except Failed as failure:
                    problems.append(Problem("pull-failed", str(failure), path=key, severity="error"))
                    if not notion.is_answering():
                        raise
                advance(1)
    return puller


def _read(wiki: Wiki, path: str) -> str:
    """Return a note as its file has it, which must be the text that was compiled."""
    text = wiki.sources.files.locate(path).read_bytes().decode(errors="replace")
    if normalize(text) != wiki.sources.files.text(path):
        raise SourceChanged(f"{path} keeps changing during the pull; run the command again")
    return text


def _name(wiki: Wiki, path: str) -> str:
    file = wiki.sources.files.locate(path).resolve()
    top = wiki.sources.checkout.root or wiki.settings.root
    return relative_path(file, top.resolve())


def _broken_links(wiki: Wiki, drafts: Drafts, changed: dict[str, tuple[str, str]]) -> Iterator[Problem]:
    """Yield a warning for each link to a heading or a block that the patch renames or deletes."""
    lost = {(path, anchor) for path, texts in changed.items() for anchor in drafts.lost_anchors(path, *texts)}
    for path in wiki.pages.paths if lost else ():
        if path in changed:
            *_, compiled, targets = drafts.note(path, changed[path][1])
        else:
            compiled, targets = wiki.pages.compiled[path], wiki.links.linked[path].targets
        for reference, target in zip(compiled.references, targets, strict=True):
            if (target.path, target.anchor) in lost:
                link = f"{reference.name}#{reference.anchor}"
                message = f"the link to `{link}` breaks, since someone renamed or deleted its target in Notion"
                yield Problem("broken-anchor", message, reference.line, path)


def _shows_all(wiki: Wiki, path: str, before: str, after: str) -> bool:
    """Tell whether the lines that change hold no word that the public page lacks."""
    compiled, metadata = wiki.pages.compiled[path], wiki.sources.front_matter[path].metadata
    pairs = zip(compiled.references, wiki.links.as_published(path, wiki.links.linked[path].targets), strict=True)
    names = [f"{each.name} {to.anchor} {each.label} {each.size}" for each, to in pairs if to.kind != "nothing"]
    public = [compiled.body.markdown, *compiled.outline.ids, *names, f"title {metadata.title} {metadata.properties}"]
    lines = normalize("".join(removed_lines(before, after)))
    ends_private_part = may_have_private_parts(normalize(before)) and _CLOSES_PRIVATE_PART.search(lines)
    return not (may_have_private_parts(lines) or ends_private_part) and _words(lines) <= _words(" ".join(public))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))


def _write(wiki: Wiki, changed: dict[str, tuple[str, str]]) -> None:
    """Replace each file in one step. If any has changed since it was read, none is written."""
    files = {path: wiki.sources.files.locate(path).resolve() for path in changed}
    names: dict[Path, str] = {}
    for path, file in files.items():
        if (other := names.setdefault(file, path)) != path and changed[other] != changed[path]:
            raise WikicError(f"{other} and {path} are one file, so nothing was written; pull one page at a time")
        if not file.stat().st_mode & stat.S_IWUSR:
            raise WikicError(f"{path} is read-only, so nothing was written")
    staged = {path: file.with_name(f".wikic-pull-{os.getpid()}-{n}") for n, (path, file) in enumerate(files.items())}
    try:
        for path, (_, after) in changed.items():
            staged[path].write_bytes(after.encode())
            shutil.copymode(files[path], staged[path])
        for path, (before, _) in changed.items():
            if files[path].read_bytes() != before.encode():
                raise WikicError(f"{path} changed during the pull, so nothing was written; run the command again")
        for path, file in files.items():
            FolderOnDisk(file.parent).move(staged[path].name, file.name)
    finally:
        for file in staged.values():
            file.unlink(missing_ok=True)


def _log(wiki: Wiki, history: History, pullers: dict[str, Puller], pages: set[str]) -> None:
    """Log which edits the notes have now, and that the pages with no other edit are in order."""
    with closing(RunFile(history, describe_run(wiki, history), lambda: None)) as file:
        for address, puller in pullers.items():
            journal = Journal(file, address)
            known = journal.live.known(RECEIPT, str)
            journal.done(RECEIPT, {name: each for name, each in puller.receipts.items() if known.get(name) != each})
            in_order = pages & journal.live.known(ALTERED, bool).keys() - puller.unsettled
            journal.done(ALTERED, dict.fromkeys(sorted(in_order)))
