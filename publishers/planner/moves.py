"""Pairs pages that are gone with pages that are new. In doubt it pairs nothing: a wrong move would send readers,
and a Notion page's comments, to text that they were never meant for."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping

from compiler.pipeline import Wiki
from publishers.planner.hiding import lookalikes
from publishers.planner.marks import PageMark

Marks = Mapping[str, PageMark]
Pairs = list[tuple[str, str]]  # old path, new path


def find_moves(wiki: Wiki, live: Marks, wanted: Marks) -> dict[str, str]:
    """The new path of each live page that moved."""
    moves = pair_pages(live, wanted, lambda path: still_exists(wiki, path))
    if moves and (hidden := lookalikes(wiki, moves.values())):
        rivals = {path: mark for path, mark in hidden.items() if path not in live}
        contested = pair_pages(live, {**wanted, **rivals}, lambda path: still_exists(wiki, path))
        return {old: new for old, new in moves.items() if contested.get(old) == new}
    return moves


def pair_pages(live: Marks, wanted: Marks, is_still_a_file: Callable[[str], bool]) -> dict[str, str]:
    gone = {path: live[path] for path in sorted(live.keys() - wanted.keys()) if not is_still_a_file(path)}
    new = {path: wanted[path] for path in sorted(wanted.keys() - live.keys())}
    moves: dict[str, str] = {}
    for propose in (_equal_with_same_name, _equal, lambda gone, new: _mostly_equal(gone, new, live, wanted)):
        moves |= _one_to_one(propose(gone, new))
        taken = set(moves.values())
        gone = {path: mark for path, mark in gone.items() if path not in moves}
        new = {path: mark for path, mark in new.items() if path not in taken}
    return moves


def still_exists(wiki: Wiki, path: str) -> bool:
    """A page that is not published although this holds has turned private, or cannot be read."""
    return wiki.sources.files.table.get(path) is not None


def _one_to_one(pairs: Pairs) -> dict[str, str]:
    olds, news = Counter(old for old, _ in pairs), Counter(new for _, new in pairs)
    return {old: new for old, new in pairs if olds[old] == news[new] == 1}


def _sharing(gone: Marks, new: Marks, key: Callable[[str, PageMark], object]) -> Pairs:
    sides: defaultdict[object, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, marks in enumerate((gone, new)):
        for path, mark in marks.items():
            if mark.content:
                sides[key(path, mark)][side].append(path)
    return [(olds[0], news[0]) for olds, news in sides.values() if len(olds) == len(news) == 1]


def _equal_with_same_name(gone: Marks, new: Marks) -> Pairs:
    return _sharing(gone, new, lambda path, mark: (posixpath.basename(path), mark.content))


def _equal(gone: Marks, new: Marks) -> Pairs:
    return _sharing(gone, new, lambda _, mark: mark.content)


def _mostly_equal(gone: Marks, new: Marks, live: Marks, wanted: Marks) -> Pairs:
    """Over half of the blocks of both, not counting those, such as a template's, that other pages have too."""
    if not gone or not new:
        return []
    counts = [Counter(block for mark in marks.values() for block in mark.blocks.split()) for marks in (live, wanted)]
    elsewhere = {block for path, mark in wanted.items() if path in live for block in mark.blocks.split()}
    elsewhere |= {block for path, mark in live.items() if path in wanted for block in mark.blocks.split()}
    shared = elsewhere | {block for count in counts for block, pages in count.items() if pages > 1}
    own = {path: set(mark.blocks.split()) - shared for path, mark in {**gone, **new}.items()}
    holders = {block: path for path in new for block in own[path]}
    return [
        (old, path)
        for old in gone
        for path, common in Counter(holders[block] for block in own[old] if block in holders).items()
        if 2 * common > max(len(own[old]), len(own[path]))
    ]
