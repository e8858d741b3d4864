"""Keeps an outside query from finding an unlisted page by its name."""

from compiler.document.page import Reference
from compiler.link.resolver import Target
from compiler.query.tracking import TrackedWiki


class OutsideWiki(TrackedWiki):
    """The `Wiki` that a query sees if it stands in no note."""

    def target(self, reference: Reference, origin: str) -> Target:
        """Return what a reference leads to, which is an unlisted page only if it has that page's whole path."""
        target = super().target(reference, origin)
        is_by_path = reference.name.lstrip("/") in (target.path, target.path.removesuffix(".md"), "")
        is_withheld = target.kind == "page" and not is_by_path and target.path not in self.files("")
        return Target("nothing") if is_withheld else target
