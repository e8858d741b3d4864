"""Writes changes to files as a unified diff that `git apply` accepts."""

import re
from collections.abc import Iterator
from difflib import unified_diff

_NEEDS_QUOTES = re.compile(r'["\\\0-\x1f\x7f]')


def file_patch(name: str, before: str, after: str, *, context: int = 3) -> str:
    """Return the diff of one file. `name` is its path from the top of the repository."""
    old, new = _quoted(f"a/{name}"), _quoted(f"b/{name}")
    tab = "\t" if " " in name else ""  # which tells `patch` where such a name ends
    lines = unified_diff(_lines(before), _lines(after), old + tab, new + tab, n=context)
    body = (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
    return f"diff --git {old} {new}\n{''.join(body)}"


def removed_lines(before: str, after: str) -> Iterator[str]:
    """Yield the lines of the old text that a diff without context shows."""
    lines = list(unified_diff(_lines(before), _lines(after), n=0))[2:]
    return (line[1:] for line in lines if line.startswith("-"))


def _lines(text: str) -> list[str]:
    """Split as git does, for which only a line feed ends a line."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _quoted(name: str) -> str:
    escaped = _NEEDS_QUOTES.sub(lambda character: f"\\{ord(character[0]):03o}", name)
    return name if escaped == name else f'"{escaped}"'
