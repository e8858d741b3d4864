"""When each note was first committed and last changed."""

import unicodedata

from msgspec import Struct

from compiler.git import Checkout
from compiler.source.scan import is_note


class GitDates(Struct, frozen=True, array_like=True, gc=False):
    created: str
    updated: str


def read_history(checkout: Checkout, commit: str) -> dict[str, GitDates]:
    """One call for all notes. A rename carries the dates along, and changes them only if the text changed too."""
    # Each option that a user's git configuration could set otherwise is spelled out.
    options = ["-z", "--reverse", "--topo-order", "--name-status", "--find-renames", "-l5000", "--relative", "--root"]
    options += ["--no-show-signature", "--no-follow", "--format=%x01%aI"]
    fields = iter(unicodedata.normalize("NFC", checkout.ask("log", *options, commit, "--", ".") or "").split("\0"))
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
            if status != "D" and is_note(path):
                before.setdefault(path, dates.get(path))
                dates[path] = old if old and status == "R100" else GitDates(old.created if old else when, when)
    return dates
