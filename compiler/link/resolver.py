"""The one resolver: from any reference on any page to what it means."""

import posixpath
from typing import Literal

from msgspec import Struct

from compiler.engine.ledger import Groups, Table
from compiler.link.addresses import address_of, file_address, tag_address
from compiler.link.claims import Place, Rank, winner
from compiler.markdown.anchors import find_anchor
from compiler.markdown.page import Reference
from compiler.markdown.stage import Pages
from compiler.problems import Problem
from compiler.source.files import BY_NAME, BY_PATH, Files, fold
from compiler.source.scan import is_note

# Obsidian's own formats. They are not drawn, and as raw files they would give away the notes that they name.
_UNSUPPORTED_SUFFIXES = (".base", ".canvas")


class Target(Struct, array_like=True, gc=False, omit_defaults=True):
    """A private page and a missing one give the same target, so no output can tell them apart."""

    kind: Literal["page", "file", "folder", "tag", "nothing"]
    address: str = ""
    path: str = ""  # of the page, file or folder among the sources
    anchor: str = ""
    label: str = ""  # this and the rest are for embeds
    size: str = ""
    shows_note: bool = False


class Unresolved(Exception):
    def __init__(self, code: str, reason: str) -> None:
        self.code, self.reason = code, reason


class Resolver:
    def __init__(
        self,
        files: Files,
        pages: Pages,
        places: Table[Place],
        claims: Groups[Rank],
        aliases: Groups[bool],
        folders: Groups[str],
    ) -> None:
        self._pages, self._places = pages, places
        self._by_name, self._by_path = files.table.groups(BY_NAME), files.table.groups(BY_PATH)
        self._claims, self._aliases, self._folders = claims, aliases, folders
        self._hyphens_for_spaces = pages.syntax.dialect == "github-wiki"

    def resolve(self, source: str, reference: Reference, problems: list[Problem]) -> Target:
        if reference.kind == "tag":
            return Target("tag", tag_address(reference.name))
        try:
            target = self._target(source, reference, problems)
        except Unresolved as fault:
            message = f"{_spelled(reference)} {fault.reason}"
            problems.append(Problem(fault.code, message, reference.line, target=reference.name))
            target = Target("nothing")
        if target.kind == "page" and reference.anchor:
            target.anchor = find_anchor(self._pages.outline(target.path), reference.anchor) or ""
            if not target.anchor and reference.anchor.lower() != "top":
                message = f"{_spelled(reference)} names no heading or block of {target.path}"
                problems.append(
                    Problem("broken-anchor", message, reference.line, target=f"{target.path}#{reference.anchor}")
                )
        if reference.kind == "embed":
            target.label, target.size = reference.label, reference.size
            # With its anchor broken, an embed must not show more than its author chose.
            target.shows_note = (
                reference.block and target.kind == "page" and bool(target.anchor) == bool(reference.anchor)
            )
            if target.kind != "file" and not target.label:
                target.label = f"{reference.name}#{reference.anchor}".strip("#")
        return target

    def _target(self, source: str, reference: Reference, problems: list[Problem]) -> Target:
        found = self._file(source, reference, problems) if reference.name else (source, "note")
        if found is None:
            return self._by_other_name(source, reference)
        path, kind = found
        if kind == "attachment":
            if path.lower().endswith(_UNSUPPORTED_SUFFIXES):
                raise Unresolved("unsupported", "leads to a Base or a Canvas, which wikic does not publish")
            return Target("file", file_address(path), path, reference.anchor)
        if kind == "outside":
            raise Unresolved("outside-link", f"leads to {path}, a symbolic link that is not followed")
        return self._page(path)

    def _page(self, path: str) -> Target:
        place = self._places.get(path)
        if place is None:
            raise Unresolved("private-link", f"leads to {path}, which is not published")
        return Target("page", place.address, path)

    def _file(self, source: str, reference: Reference, problems: list[Problem]) -> tuple[str, str] | None:
        """A path and its kind. Private files take part, so that a link to one never slides onto a public namesake."""
        typed = reference.name
        spellings = [typed, f"{typed}.md"] if "." in typed.rpartition("/")[2] else [f"{typed}.md", typed]
        if self._hyphens_for_spaces:
            spellings += [spelling.replace(" ", "-") for spelling in spellings]
        for name in spellings:
            namesakes = self._by_name[fold(name.rpartition("/")[2])]
            if len(namesakes) == 1 and "/" not in name:
                return next(iter(namesakes.items()))
            if namesakes and (path := self._choose(source, name, reference, namesakes, problems)):
                return path, namesakes[path]
        return None

    def _choose(
        self, source: str, name: str, reference: Reference, namesakes: dict[str, str], problems: list[Problem]
    ) -> str | None:
        folder = posixpath.dirname(source)
        beside, from_root = posixpath.normpath(posixpath.join(folder, name)), posixpath.normpath(name).lstrip("/")
        if name.startswith("/"):
            exact = [from_root]
        elif name.startswith(("./", "../")):
            exact = [beside]
        else:
            exact = [from_root, beside] if reference.wiki else [beside, from_root]
        for wanted in exact:
            if matches := self._by_path[fold(wanted)]:
                return next((path for path in matches if path in (wanted, f"{wanted}.md")), next(iter(matches)))
        if len(exact) == 1:
            return None
        ending, inside = f"/{fold(name)}", f"{folder}/"
        ranked = sorted(
            (not path.startswith(inside), path.count("/"), not path.endswith(name), len(path), path)
            for path in namesakes
            if fold(path).endswith(ending)
        )
        if len(ranked) > 1 and ranked[0][0] == ranked[1][0]:
            message = f"{_spelled(reference)} could also mean {ranked[1][-1]}; it leads to {ranked[0][-1]}"
            problems.append(Problem("ambiguous-link", message, reference.line))
        return ranked[0][-1] if ranked else None

    def _by_other_name(self, source: str, reference: Reference) -> Target:
        """No file has this name, but an alias, a folder or an address may."""
        name = reference.name
        if known_as := self._aliases[name.casefold()]:
            return self._page(next(iter(known_as)))
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(source), name)).lstrip("/")
        if f"{beside}/".startswith("../"):
            raise Unresolved("outside-link", "leads out of the content folder")
        is_file = not is_note(name) and "." in name.rpartition("/")[2].strip(".")
        if reference.kind == "link" and not is_note(name) and (not reference.wiki or "/" in name):
            for path in dict.fromkeys([beside, name.strip("/")]):
                address = address_of(path.removesuffix("index.html").removesuffix(".html"))
                if address and self._folders[address] and not self._has_page(address):
                    return Target("folder", address, next(iter(self._folders[address].values())))
                if claims := self._claims[address]:
                    return self._page(winner(claims))
                if not address:
                    return Target("folder")
        if is_file and reference.kind != "link":
            raise Unresolved("missing-attachment", "names no file")
        raise Unresolved("broken-link", "leads to no page")

    def _has_page(self, address: str) -> bool:
        claims = self._claims[address]
        return bool(claims) and self._places[winner(claims)].address == address


def _spelled(reference: Reference) -> str:
    target = f"{reference.name}#{reference.anchor}" if reference.anchor else reference.name
    return "!" * (reference.kind == "embed") + (f"[[{target}]]" if reference.wiki else f"[…]({target})")
