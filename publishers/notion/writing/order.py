"""The order in which pages are sent. A link needs its target's id, so a page that comes too early is written twice."""

from collections import defaultdict, deque
from collections.abc import Iterator

from publishers.notion.outline import Outline


def creation_order(outline: Outline, keys: list[str]) -> list[str]:
    """Notion lists sub-pages in the order of their making, for good, so a tree keeps to the outline's order."""
    if outline.layout == "tree":
        return keys
    # A page whose blocks are linked to is created empty in any case, so it waits for no other.
    links = {key: [] if key in outline.anchors else outline.briefs[key].links for key in keys}
    return list(_targets_first({key: {outline.page_for(page) for page, _ in links[key]} for key in keys}))


def filling_order(outline: Outline, keys: list[str]) -> list[str]:
    """All pages exist by now, but their blocks do not."""
    return list(_targets_first({key: {page for page, anchor in outline.briefs[key].links if anchor} for key in keys}))


def _targets_first(targets: dict[str, set[str]]) -> Iterator[str]:
    """Where only circles are left, the page with the most links to it goes ahead."""
    awaited = {key: {each for each in targets[key] if each in targets and each != key} for key in targets}
    linkers = defaultdict(list)
    for key in awaited:
        for target in awaited[key]:
            linkers[target].append(key)
    ready = deque(key for key in awaited if not awaited[key])
    most_wanted = iter(sorted(awaited, key=lambda key: -len(linkers[key])))
    while awaited:
        key = ready.popleft() if ready else next(each for each in most_wanted if each in awaited)
        del awaited[key]
        yield key
        for linker in filter(awaited.__contains__, linkers[key]):
            awaited[linker].remove(key)
            if not awaited[linker]:
                ready.append(linker)
