"""Takes out of a note's links what their labels hide, which may be the name of a private note or heading."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from compiler.document.anchors import letters_digest
from compiler.document.page import Reference
from compiler.document.tree import Token, Tree
from compiler.link.resolver import NOT_AVAILABLE, Target
from compiler.markdown.rules.links import (
    WIKILINK,
    complete_url,
    is_external,
    labelled_reference,
    split_size,
    split_wikilink,
    url_reference,
    wiki_reference,
)

Resolve = Callable[[Reference], Target]

_LINK = re.compile(
    rf"{WIKILINK.pattern}|!?\[(?P<label>[^\[\]]*+)\]\((?P<url><[^<>]*+>|[^()\"]*+)(?:\"[^\"]*+\")?\)",
)


def public_anchor(reference: Reference, resolve: Resolve) -> str | None:
    """Return as much of a link's anchor as is public, or None if its name is not public either."""
    if reference.is_spelled_out or reference.kind in ("tag", "query"):
        return reference.anchor
    target = resolve(reference)
    if target.kind == "nothing":
        return None
    # A heading is also found by its source, which may hold more than its id.
    is_same = not reference.anchor or letters_digest(reference.anchor) == letters_digest(target.anchor)
    return reference.anchor if is_same or target.kind != "page" else target.anchor


def shown_value(value: object, resolve: Resolve) -> object:
    """Return a value of front matter without the names that its links hide."""
    if isinstance(value, list):
        return [shown_value(item, resolve) for item in value]
    if isinstance(value, dict):
        return {key: shown_value(item, resolve) for key, item in value.items()}
    if isinstance(value, str) and "[" in value:
        return _rewritten(value, lambda reference: public_anchor(reference, resolve))
    return value


class HiddenNames:
    """The links in one note's text that hide a name."""

    def __init__(self, tree: Tree, resolve: Resolve) -> None:
        self._public_anchors: dict[tuple[str, str], str | None] = {}  # by name and anchor
        hiding = set()
        for number, reference in enumerate(tree.references):
            if (anchor := public_anchor(reference, resolve)) != reference.anchor:
                self._public_anchors[reference.name, reference.anchor] = anchor
                hiding.add(number)
        # Links in raw HTML, for one, are written in ways that `_LINK` does not find.
        self._beyond_rewriting = [
            block.content
            for block in (tree.tokens if hiding else ())
            if not _are_found([tree.references[number] for number in hiding.intersection(_numbers(block))], block)
        ]

    def removed_from(self, source: str) -> str | None:
        """Return the source of a block without those names, or None if one is written in a way that prevents it."""
        if any(each in source for each in self._beyond_rewriting):
            return None
        return _rewritten(source, self._public_anchor) if self._public_anchors else source

    def _public_anchor(self, link: Reference) -> str | None:
        return link.anchor if link.is_spelled_out else self._public_anchors.get((link.name, link.anchor), link.anchor)


def _numbers(block: Token) -> Iterator[int]:
    for child in block.children or ():
        yield from child.meta.get("references", {}).values()
        if "reference" in child.meta:
            yield child.meta["reference"]


def _are_found(references: list[Reference], block: Token) -> bool:
    """Tell whether rewriting a block's source would reach each of these references of it."""
    if not references:
        return True
    links = (link for link, _ in map(_read, _LINK.finditer(block.content)) if link and not link.is_spelled_out)
    return Counter((each.name, each.anchor) for each in references) <= Counter(
        (each.name, each.anchor) for each in links
    )


def _read(link: re.Match[str]) -> tuple[Reference | None, str]:
    """Return a link's reference, if it leads into the wiki, and its label."""
    if link[2]:
        target, label = split_wikilink(link[2])
        if "://" in target:
            return None, label
        if link[1]:
            return wiki_reference(target), split_size(label)[0] or NOT_AVAILABLE
        return labelled_reference(target, label), label
    url = complete_url(link["url"].strip().strip("<>"))
    return None if is_external(url) else url_reference("link", url), link["label"]


def _rewritten(text: str, anchor_of: Callable[[Reference], str | None]) -> str:
    def shown(link: re.Match[str]) -> str:
        reference, label = _read(link)
        anchor = anchor_of(reference) if reference else None
        if reference is None or anchor == reference.anchor:
            return link[0]
        typed = f"#{reference.anchor}"
        return link[0].replace(typed, anchor and f"#{anchor}") if anchor is not None and typed in link[0] else label

    return _LINK.sub(shown, text)
