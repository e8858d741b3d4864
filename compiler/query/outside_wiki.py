"""Shows an outside query no more of a link than its page shows.

A label may stand for a private note or heading, whose name a query could otherwise read in the link's source.
"""

import re
from collections.abc import Sequence

from compiler.document.page import Note, Reference
from compiler.document.tree import visible_text
from compiler.link.resolver import Target
from compiler.markdown.parser import parse
from compiler.markdown.rules.links import WIKILINK, link_text, wiki_reference
from compiler.query.tracking import TrackedWiki
from compiler.query.wiki import Field, ListItem, WrittenLink

# A wikilink, a Markdown link or image, or a tag with attributes.
_LINK = re.compile(rf"{WIKILINK.pattern}|!?\[[^\[\]]*+\]\((?:[^()]|\([^()]*+\))*+\)|<\w++\s[^<>]*+>")


class OutsideWiki(TrackedWiki):
    """The `Wiki` that a query sees if it stands in no note."""

    def target(self, reference: Reference, origin: str) -> Target:
        """Return what a reference leads to, which is an unlisted page only if it has that page's whole path."""
        target = super().target(reference, origin)
        is_by_path = reference.name.lstrip("/") in (target.path, target.path.removesuffix(".md"), "")
        is_withheld = target.kind == "page" and not is_by_path and target.path not in self.files("")
        return Target("nothing") if is_withheld else target

    def fields(self, path: str, name: str) -> Sequence[Field]:
        """Return a note's fields of one name."""
        return [field._replace(value=self._shown_value(field.value, path)) for field in super().fields(path, name)]

    def links(self, path: str) -> Sequence[WrittenLink]:
        """Return a note's links within the wiki."""
        return self._shown_links(super().links(path), path)

    def list_items(self, path: str) -> Sequence[ListItem]:
        """Return the items of a note's lists."""
        return [
            item._replace(text=self._shown_text(item.text, path), links=self._shown_links(item.links, path))
            for item in super().list_items(path)
        ]

    def _shown_links(self, links: Sequence[WrittenLink], origin: str) -> list[WrittenLink]:
        return [link for link in links if not self._hides(wiki_reference(link.target), link.display, origin)]

    def _shown_value(self, value: object, origin: str) -> object:
        if isinstance(value, list):
            return [self._shown_value(item, origin) for item in value]
        if isinstance(value, dict):
            return {key: self._shown_value(item, origin) for key, item in value.items()}
        return self._shown_text(value, origin) if isinstance(value, str) else value

    def _shown_text(self, markdown: str, origin: str) -> str:
        """Return some Markdown with only the label of each link that hides a name."""

        def shown(link: re.Match[str]) -> str:
            tree = parse(self._origin.pages.syntax.get(), Note(link[0]))
            label = "".join(visible_text(token.children or [token]) for token in tree.tokens)
            return label if any(self._hides(each, label, origin) for each in tree.references) else link[0]

        return _LINK.sub(shown, markdown)

    def _hides(self, reference: Reference, label: str | None, origin: str) -> bool:
        """Tell whether a label stands for a note or a heading that is not public."""
        if label is None or reference.kind == "tag":
            return False
        target = super().target(reference, origin)
        is_dead = target.kind == "nothing" or (target.kind == "page" and bool(reference.anchor) and not target.anchor)
        return is_dead and link_text(f"{reference.name}#{reference.anchor}".rstrip("#")) not in label
