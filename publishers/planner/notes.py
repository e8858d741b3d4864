"""Wording for the notes that a plan has for its user."""

from collections import Counter
from collections.abc import Collection

_FOLDERS_NAMED = 8
_PAGES_NAMED = 5


def first_publish(pages: Collection[str]) -> str:
    folders = Counter(f"{path.partition('/')[0]}/" if "/" in path else "the top folder" for path in pages)
    named = [f"{folder} ({count})" for folder, count in folders.most_common(_FOLDERS_NAMED)]
    if len(folders) > _FOLDERS_NAMED:
        named.append(f"{len(folders) - _FOLDERS_NAMED} more folders")
    counted = f"{len(pages):,} page{'s' * (len(pages) != 1)}"
    return f"this first publish makes {counted} public, from {', '.join(named)}"


def some_of(pages: list[str]) -> str:
    more = len(pages) - _PAGES_NAMED
    return ", ".join(pages[:_PAGES_NAMED]) + f" and {more:,} more" * (more > 0)
