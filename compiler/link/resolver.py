"""Resolves any reference on any page to what it means. No other code does."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from compiler.document.anchors import Anchors
from compiler.document.media import medium
from compiler.document.page import Reference
from compiler.engine.database import Index, Input
from compiler.link.addresses import address_of, file_address, is_web_url, tag_address, written_address
from compiler.link.catalog import Catalog, winner
from compiler.link.drawings import picture_of
from compiler.link.urls import as_path, site_paths
from compiler.markdown.stage import Pages
from compiler.problems import Problem
from compiler.source.files import BY_NAME, BY_PATH, link_key
from compiler.source.formats import needs_link
from compiler.source.layouts.layout import BY_TOOLS_LOOKUP, Conventions
from compiler.source.stage import Sources
from compiler.source.switches import alias_digest

# On GitHub, all of a wiki's pages lie side by side under /owner/repository/wiki, whatever folder they are in.
_IN_GITHUB_WIKI = re.compile(r"(?:\.\.?/|/[^/]+/[^/]+/)*wiki(?:/(.*?))?/?|\./(.+?)/?")
_MOST_REDIRECTS = 10  # in a row, which ends a loop of them

# An embed's author sees what it embeds, never the name that was typed, which may be that of a private note.
NOT_AVAILABLE = "[not available]"


class Target(Struct, array_like=True, gc=False, omit_defaults=True):
    """What a reference leads to. A private page and a missing one give the same, so no output tells them apart.

    A query's `label` is its language. Its `anchor` is the digest of its source or, if `path` is a base, a view's name.
    Only a query's result has `rows`, which stand for a part of a long table.
    """

    kind: Literal["page", "file", "folder", "tag", "query", "rows", "nothing"]
    address: str = ""
    path: str = ""  # of the page, file or folder among the sources
    anchor: str = ""
    label: str = ""  # this and the rest are for embeds; for a diagram's link, the name of its node
    size: str = ""
    shows_note: bool = False
    block: bool = False  # it stands where a paragraph could
    title: str = ""  # of an image, or of a whole note that does not open with its own


class Unresolved(Exception):
    """A reference leads nowhere. The code and the reason become a problem of its page."""

    def __init__(self, code: str, reason: str, path: str = "") -> None:
        self.code, self.reason, self.path = code, reason, path


class Resolver:
    """Looks references up by file name, path, alias and address, as Obsidian does."""

    def __init__(
        self, sources: Sources, pages: Pages, catalog: Catalog, aliases: Index[bool], content_folder: Input[str]
    ) -> None:
        self.content_folder = content_folder  # as `Vault` has it
        files = self._files = sources.files
        self._visibility = sources.visibility
        self._pages, self._routes = pages, catalog.routes
        self._meta = catalog.meta
        self._by_name, self._by_path = files.table.index(BY_NAME), files.table.index(BY_PATH)
        self._catalog, self._aliases, self._conventions = catalog, aliases, catalog.arrangement.conventions
        self._is_note = files.scan.formats.is_note
        self._indexed: dict[str, Anchors] = {}

    def resolve(self, source: str, reference: Reference, problems: list[Problem]) -> Target:
        """Return the target of a reference on the page `source`, and add what is wrong with it to `problems`."""
        if reference.origin is None:
            return self._resolve(source, reference, problems)
        found: list[Problem] = []
        (path, line), name = reference.origin, reference.name
        is_file = reference.kind in ("embed", "source") or (reference.kind == "link" and self._is_note(name))
        if is_file and name and name[0] not in "/@" and self._conventions.get().links_from_partials:
            beside = posixpath.relpath(f"/{posixpath.dirname(path)}/{name}", f"/{posixpath.dirname(source)}")
            if not path.startswith("../") and self._file(path, reference, []):
                reference = replace(reference, name=f"./{beside}")
        target = self._resolve(source, reference, found)
        problems += [replace(problem, path=path, line=line) for problem in found]
        return target

    def _resolve(self, source: str, reference: Reference, problems: list[Problem]) -> Target:
        if reference.kind == "tag":
            return Target("tag", tag_address(reference.name))
        if reference.kind == "query":
            return Target("query", anchor=reference.anchor, label=reference.name, block=reference.block)
        base = self._file(source, reference, problems) if _embeds_base(reference) else None
        if base and base[0].lower().endswith(".base"):  # a note may be named so too
            return Target("query", path=base[0], anchor=reference.anchor, label="base", block=True)
        try:
            target = self._target(source, reference, problems)
        except Unresolved as error:
            message = f"{_spelled(reference)} {error.reason}"
            problems.append(Problem(error.code, message, reference.line, target=reference.name, other_path=error.path))
            target = Target("nothing")
        is_embeddable = target.kind == "page"
        if target.kind == "page" and reference.anchor:
            anchors = self._anchors(target.path)
            target.anchor = anchors.find(reference.anchor) or anchors.find(_without_prefix(reference)) or ""
            # With its anchor broken, an embed must not show more than its author chose.
            is_embeddable = bool(target.anchor) and anchors.is_embeddable(target.anchor)
            if not target.anchor and reference.anchor.lower() != "top":
                message = f"{_spelled(reference)} names no heading or block of {target.path}"
                problems.append(
                    Problem("broken-anchor", message, reference.line, target=f"{target.path}#{reference.anchor}")
                )
        target.label = reference.label or reference.node or target.label
        if reference.kind == "embed":
            target.size, target.title, target.block = reference.size, reference.title, reference.block
            target.shows_note = reference.block and is_embeddable
            is_whole_note = target.shows_note and not target.anchor
            if target.kind == "page":
                is_titled = is_whole_note and reference.wiki and self._pages.dialect.wikilinks
                is_titled = is_titled and not self._pages.brief(target.path).title
                target.title = self._meta[target.path].title if is_titled else ""
            if target.kind == "nothing" and not target.label:
                target.label = NOT_AVAILABLE
            elif target.kind == "page" and reference.is_card:
                target.label = f"{posixpath.basename(target.path).rpartition('.')[0]}#{reference.anchor}".strip("#")
            elif target.kind != "file" and not target.label:
                target.label = f"{reference.name}#{reference.anchor}".strip("#")
        return target

    def linked_file(self, source: str, reference: Reference) -> str | None:
        """Return the file in `LINKED_FORMATS` that a reference names, whether or not that is a page yet."""
        is_named = needs_link(reference.name) and reference.kind != "tag" and not _embeds_base(reference)
        found = self._file(source, reference, []) if is_named else None
        return found[0] if found and needs_link(found[0]) else None

    def _anchors(self, path: str) -> Anchors:
        """Return a page's anchors. Only their index is kept, so that each lookup of the outline is recorded."""
        outline = self._pages.outline(path)
        if path not in self._indexed or self._indexed[path].outline is not outline:
            self._indexed[path] = Anchors(outline)
        return self._indexed[path]

    def _target(self, source: str, reference: Reference, problems: list[Problem]) -> Target:
        conventions, is_url = self._conventions.get(), bool(reference.name) and not reference.wiki
        if is_url and reference.name.rstrip("/").endswith(BY_TOOLS_LOOKUP):
            reference = replace(reference, name=reference.name.rpartition(BY_TOOLS_LOOKUP)[0])
            for name in conventions.looked_up(source, reference.name):
                if found := self._file(source, replace(reference, name=name), problems):
                    return self._file_target(reference, *found)
        if is_url and conventions.links_by_url:
            reference = replace(reference, name=as_path(conventions, source, reference.name))
            names_no_note = reference.kind == "link" and not self._is_note(reference.name)
            if names_no_note and (
                target := next(filter(None, map(self._at, self._site_paths(source, reference.name))), None)
            ):
                return target
        found = self._file(source, reference, problems) if reference.name else (source, "note")
        if found is None and is_url:
            found = self._file_by_url(source, reference.name)
        if found is None and "?" in reference.name and not reference.wiki:  # as in `logo.png?raw=true`
            return self._target(source, replace(reference, name=reference.name.partition("?")[0]), problems)
        if found is None and self._pages.dialect.wiki_frame and (page := _IN_GITHUB_WIKI.fullmatch(reference.name)):
            return self._target(source, replace(reference, name=page[1] or page[2] or "Home"), problems)
        if found is None and reference.is_card:
            raise Unresolved("broken-link", "names no file in the content folder")
        if found is None:
            return self._by_other_name(source, reference, problems)
        return self._file_target(reference, *found)

    def _file_target(self, reference: Reference, path: str, kind: str) -> Target:
        if self._is_drawing(path, kind):
            if reference.anchor and reference.kind != "link":  # the whole would show more than its author chose
                raise Unresolved("unsupported", "is a part of a drawing, and wikic shows only whole ones")
            if reference.is_card and not reference.block:  # the end of an edge, where it would be shown once more
                return Target("nothing", label="[drawing]")
            picture = picture_of(self._files, path, partial(self._is_picture, path))
            return Target("file", file_address(picture), picture)
        if kind == "attachment" and not needs_link(path):
            return Target("file", file_address(path), path, reference.anchor)
        if kind == "outside":
            raise Unresolved("outside-link", f"leads to {path}, a symbolic link that is not followed")
        return self._page(path)

    def _is_picture(self, source: str, name: str) -> bool:
        """Return whether a name is that of an attachment or a drawing which nothing keeps private."""
        found = self._file(source, Reference("embed", name.strip(), wiki=True), [])
        return found is not None and (self._is_drawing(*found) or (found[1] == "attachment" and bool(medium(name))))

    def _is_drawing(self, path: str, kind: str) -> bool:
        if kind == "note":
            return self._routes.get(path) is None and self._visibility[path].is_drawing
        return kind == "attachment" and path.lower().endswith(".excalidraw")

    def _page(self, path: str) -> Target:
        route = self._routes.get(path)
        if route is None:
            raise Unresolved("private-link", f"leads to {path}, which is not published", path)
        return Target("page", route.address, path)

    def _file(self, source: str, reference: Reference, problems: list[Problem]) -> tuple[str, str] | None:
        """Return a file's path and kind. Private files take part, so that a link to one never leads to a namesake."""
        typed = reference.name
        if reference.is_card and (folder := self.content_folder.get()):
            if not typed.startswith(folder):
                return None
            typed = f"/{typed.removeprefix(folder)}"
        if "." in typed.rpartition("/")[2]:
            spellings = [typed, f"{typed}.md"]
        else:  # `[[keys]]` means a note, and must not publish a file that has no suffix
            spellings = [f"{typed}.md"] if reference.wiki else [f"{typed}.md", typed]
        if self._pages.dialect.hyphens_for_spaces:
            spellings += [spelling.replace(" ", "-") for spelling in spellings]
        for name in spellings:
            namesakes = self._by_name[link_key(name.rpartition("/")[2])]
            if len(namesakes) == 1 and "/" not in name:
                return next(iter(namesakes.items()))
            if namesakes and (path := self._choose(source, name, reference, namesakes, problems)):
                return path, namesakes[path]
        return None

    def _site_paths(self, source: str, url: str) -> Iterator[str]:
        route = self._routes.get(source)
        return site_paths(self._conventions.get(), route.address if route else "", url)

    def _file_by_url(self, source: str, url: str) -> tuple[str, str] | None:
        """Return the static file that a URL leads to, or the file that another tool would have copied there."""
        follows_urls = self._conventions.get().links_by_url
        for path in self._site_paths(source, url) if follows_urls else site_paths(Conventions(), source, url):
            for name in (f"/{path}", f"/{path.rstrip('/')}/index.html", *([path] if follows_urls else [])):
                if file := self._files.table.get(name):
                    return name, file.kind
        return None

    def _at(self, path: str, redirects: int = 0) -> Target | None:
        """Return the page or the folder that a path below the site's top leads to, by way of any redirects."""
        plain = path.removesuffix("index.html").removesuffix(".html")
        spellings = (written_address(path), written_address(f"{plain.rstrip('/')}.html"), address_of(plain))
        for key in dict.fromkeys(map(str.casefold, spellings)):
            if page := self._catalog.page_at(key):
                return self._page(page)
            if (moved := self._catalog.arrangement.redirects.get().get(key)) and redirects < _MOST_REDIRECTS:
                return self._by_path_or_address(moved[1].target, redirects + 1)
            if folders := self._catalog.folders.get(key):
                name = plain.strip("/") if plain.strip("/") in folders else next(iter(folders))
                folder = folders[name]
                return self._page(folder.page) if folder.page else Target("folder", folder.listing, name)
            if contenders := self._catalog.contenders[key]:
                return self._page(winner(contenders))
        return None

    def resolve_setting(self, target: str) -> Target:
        """Return what a target in the settings, such as a redirect's, leads to in this wiki, or raise `Unresolved`."""
        if not (found := self._by_path_or_address(target)):
            raise Unresolved("broken-link", "leads to no page")
        return replace(found, anchor=target.partition("#")[2])

    def _by_path_or_address(self, target: str, redirects: int = 0) -> Target | None:
        name = target.partition("#")[0]
        if self._is_note(name):
            if self._files.table.get(name.lstrip("/")):
                return self._page(name.lstrip("/"))
            name = self._conventions.get().address(name.lstrip("/"), {}) or posixpath.splitext(name)[0]
        paths = () if is_web_url(name) else self._site_paths("", f"/{name.lstrip('/')}")
        return next(filter(None, (self._at(path, redirects) for path in paths)), None)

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
            if matches := self._by_path[link_key(wanted)]:
                return wanted if wanted in matches else next(iter(matches))
        if len(exact) == 1:
            return None
        ending = "/" + name[: name.rfind("/") + 1].casefold()
        within = [path for path in namesakes if path[: path.rfind("/") + 1].casefold().endswith(ending)]
        return _nearest(source, name, reference, within, problems)

    def _by_other_name(self, source: str, reference: Reference, problems: list[Problem]) -> Target:
        """Resolve a name that no file has, but an alias, a folder or an address may."""
        name = reference.name
        alias = name.casefold().removesuffix(".md")
        known_as = self._aliases[alias] | self._aliases[alias_digest(alias)]
        if path := _nearest(source, name, reference, list(known_as), problems):
            return self._page(path)
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(source), name)).lstrip("/")
        if f"{beside}/".startswith("../"):
            raise Unresolved("outside-link", "leads out of the content folder")
        is_file = not self._is_note(name) and "." in name.rpartition("/")[2].strip(".")
        if reference.kind == "link" and not self._is_note(name) and (not reference.wiki or "/" in name):
            for path in dict.fromkeys([beside, name.strip("/")]):
                if target := self._at(path):
                    return target
        # Another tool turns a note's name into a URL, at which there may be a README or a redirect.
        becomes_url = reference.kind == "link" and self._is_note(name) and self._conventions.get().links_by_url
        if becomes_url and (target := self._by_path_or_address(beside)):
            return target
        if is_file and reference.kind != "link":
            raise Unresolved("missing-attachment", "names no file")
        raise Unresolved("broken-link", "leads to no page")


def _embeds_base(reference: Reference) -> bool:
    return reference.block and reference.name.lower().endswith(".base")


def _nearest(source: str, name: str, reference: Reference, paths: list[str], problems: list[Problem]) -> str | None:
    """Choose among files of one name: by lying under the linking note's folder, by letter case, and by shortness."""
    inside = posixpath.join(posixpath.dirname(source), "")
    ranked = sorted((not path.startswith(inside), not path.endswith(name), len(path), path) for path in paths)
    if len(ranked) > 1 and ranked[0][:2] == ranked[1][:2]:
        message = f"{_spelled(reference)} could also mean {ranked[1][-1]}; it leads to {ranked[0][-1]}"
        problems.append(Problem("ambiguous-link", message, reference.line))
    return ranked[0][-1] if ranked else None


def _without_prefix(reference: Reference) -> str:
    """Return the anchor without the prefix that GitHub puts before every id, and that is copied along with links."""
    return reference.anchor.removeprefix("user-content-").removeprefix("wiki-")


def _spelled(reference: Reference) -> str:
    """Return a reference roughly as its author typed it."""
    name = reference.name.removesuffix(BY_TOOLS_LOOKUP)
    target = f"{name}#{reference.anchor}" if reference.anchor else name
    link = f"[[{target}]]" if reference.wiki else f"[…]({target})"
    return f"!{link}" if reference.kind == "embed" else link
