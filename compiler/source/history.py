"""When each note was first committed and last changed."""

import unicodedata

from msgspec import Struct

from compiler.errors import WikicError
from compiler.git import Checkout
from compiler.source.scan import NOTE_SUFFIXES


class GitDates(Struct, frozen=True, array_like=True, gc=False):
    created: str
    updated: str


def read_history(checkout: Checkout, commit: str) -> dict[str, GitDates]:
    """One call for all notes. A rename carries the dates along, and changes them only if the text changed too."""
    # Each option that a user's git configuration could set otherwise is spelled out.
    options = ["-z", "--reverse", "--topo-order", "--name-status", "--find-renames", "-l5000", "--root"]
    options += ["--no-relative", "--no-color", "--no-show-signature", "--no-follow", "--format=%x01%aI"]
    # The whole repository's notes, or renaming the content folder would make every page new.
    notes = [f":(top,icase)*{suffix}" for suffix in NOTE_SUFFIXES]
    log = checkout.ask("log", *options, commit, "--", *notes)
    if log is None:  # going on would strip every page of its dates
        raise WikicError(f"{checkout.root}: git cannot read the notes' history; `git log --name-status` says why")
    fields = iter(unicodedata.normalize("NFC", log).split("\0"))
    dates: dict[str, GitDates] = {}
    before: dict[str, GitDates | None] = {}  # what this commit replaced, since notes can swap names
    when = ""
    for field in fields:
        status = field.strip()
        if status.startswith("\x01"):
            when, before = status[1:].replace("Z", "+00:00"), {}
        elif status:
            old_path = next(fields)
            path = next(fields) if status[0] == "R" else old_path
            if old_path not in before:
                before[old_path] = dates.pop(old_path, None)
            old = before[old_path]
            if status != "D":
                before.setdefault(path, dates.get(path))
                dates[path] = old if old and status == "R100" else GitDates(old.created if old else when, when)
    folder = unicodedata.normalize("NFC", checkout.folder.relative_to(checkout.root or "").as_posix())
    prefix = "" if folder == "." else f"{folder}/"
    return {path.removeprefix(prefix): found for path, found in dates.items() if path.startswith(prefix)}
