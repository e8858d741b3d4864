"""Removes what no public page needs from the cache and, on request, the answers, the log and the state branch."""

import os
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from compiler.build import build
from compiler.engine.answers import Line, keep_only_answers
from compiler.engine.disk import project_lock
from compiler.engine.jsonl import list_files, read_file
from compiler.errors import WikicError
from compiler.gc import compact_cache
from compiler.pipeline import Wiki
from compiler.progress import Progress
from compiler.settings import Options, Settings
from publishers.files.record import FilePruner
from publishers.lease import refuse_if_held
from publishers.log import LOG_FORMAT, Event, History, Run, kind_of_failure, next_revision, superseded
from publishers.notion.log import NotionPruner
from publishers.planner.fingerprints import PAGE, PageFingerprint
from publishers.state_branch import StateBranch, log_edits, only_used_answers
from publishers.state_sync import Fetching


def prune_log(folder: Path) -> int:
    """Rewrite each file that has something to drop, and return how many there were. The caller holds the lock."""
    history = History(folder)
    _ = history.runs  # read before any file changes

    @cache
    def pruner(address: str) -> FilePruner:
        return FilePruner(history.live(address))

    @cache
    def notion_pruner(address: str) -> NotionPruner:
        return NotionPruner(history.live(address))

    @cache
    def live_pages(address: str) -> dict[str, list[PageFingerprint]]:
        return history.live(address).possible(PAGE, PageFingerprint)

    def pruned(run: Run, events: list[Event]) -> Iterator[Event]:
        for event in events:
            event = pruner(event.at).pruned(event)
            if event.kind == PAGE:
                live = live_pages(event.at)
                event = replace(
                    event,
                    intent=_without_block_digests(event.intent, live),
                    done=_without_block_digests(event.done, live),
                )
            if run.format == 1:
                event = notion_pruner(event.at).pruned(event)
                event = replace(event, failed={name: kind_of_failure(reason) for name, reason in event.failed.items()})
            if event.intent or event.done or event.failed or event.counts:
                yield event

    names, rewritten = list_files(folder).keys(), 0
    replaced = superseded(names)
    for name in sorted(names - replaced):
        run, events = read_file(folder / name, Run, Event, LOG_FORMAT)
        if run and (kept := list(pruned(run, events))) != events:
            _write_whole(folder / next_revision(name), [replace(run, format=LOG_FORMAT), *kept])
            (folder / name).unlink()
            rewritten += 1
    for name in replaced:
        (folder / name).unlink()
    return rewritten


def _without_block_digests(fingerprints: dict[str, Raw], live: dict[str, list[PageFingerprint]]) -> dict[str, Raw]:
    """Drop the block digests of each version of a page that is not live, which could confirm a guess at a block."""

    def bare(path: str, value: Raw) -> Raw:
        fingerprint = msgspec.json.decode(value, type=PageFingerprint | None)
        if fingerprint is None or fingerprint in live.get(path, ()):
            return value
        return Raw(msgspec.json.encode(replace(fingerprint, blocks="", all_but_one="", hints="")))

    return {path: bare(path, value) for path, value in fingerprints.items()}


def _write_whole(file: Path, lines: list[object]) -> None:
    """Write the file in one step, since it replaces an earlier one as soon as it exists."""
    staged = file.with_name("staged")
    with staged.open("wb") as output:
        output.write(msgspec.json.Encoder().encode_lines(lines))
        output.flush()
        os.fsync(output.fileno())
    staged.replace(file)


class Freed(Struct):
    """How much `wikic gc` removed."""

    bytes: int
    answers: int


def collect_garbage(settings: Settings, branch_name: str | None, progress: Progress, *, answers: bool) -> Freed:
    """Compact the cache. With `answers`, also drop unused answers and prune the log."""
    state = settings.state_folder
    if not (state.is_dir() or (answers and branch_name)):
        return Freed(0, 0)
    with project_lock(settings.cache_folder):
        branch = Fetching(settings, branch_name, progress).fetch() if answers and branch_name else None
        before = _size(state)
        dropped = _drop_unused(settings, branch, progress) if answers else 0
        compact_cache(settings)
        return Freed(max(0, before - _size(state)), dropped)


def _drop_unused(settings: Settings, branch: StateBranch | None, progress: Progress) -> int:
    if branch:
        refuse_if_held(branch.lease, f"branch {branch.name}")
    keys, sealed_copies = build(settings, Options(), progress, _answers_in_use)
    dropped = keep_only_answers(settings.answers_folder, keys, sealed_copies)
    if settings.asked_folder.is_dir():
        shutil.rmtree(settings.asked_folder)
    prune_log(settings.state_folder / "log")
    edits = only_used_answers(branch, keys) | log_edits(branch) if branch else {}
    if branch and edits and not branch.push("Drop what no public page uses", edits, branch.lease):
        raise WikicError(f"another run changed branch {branch.name} meanwhile; run `wikic gc --answers` again")
    return dropped


def _answers_in_use(wiki: Wiki) -> tuple[set[str], list[Line]]:
    """Return the keys of the answers that public pages use, and sealed copies of the plain answers."""
    if unknowns := wiki.unknowns():
        raise WikicError(f"{unknowns[0]}; fix that first, or its answers would be dropped")
    return wiki.model_steps.keys_in_use(), wiki.model_steps.answers.sealed_copies()


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
