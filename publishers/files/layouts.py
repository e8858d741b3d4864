"""The formats in which a destination can hold the wiki as files: the site, Markdown, or a GitHub wiki."""

import posixpath
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from urllib.parse import quote

from msgspec import Struct

from compiler.document.escaping import escape_title
from compiler.engine.database import EVERYTHING, IndexSpec, Table
from compiler.engine.hashing import digest_bytes
from compiler.engine.step import Step
from compiler.link.addresses import as_url, file_address, page_file, short_digest
from compiler.link.candidates import FOLDER_PAGES
from compiler.link.fill import fill_markdown
from compiler.link.resolver import Target
from compiler.link.stage import ATTACHMENTS
from compiler.pipeline import Wiki
from compiler.source.files import BY_PATH, link_key
from compiler.source.formats import needs_link
from publishers.content import Content, content_of

# Windows refuses these characters, a folder's name that ends in a dot or a space, and the names of its devices.
_DEVICE = "|".join(rf"(?<=(?<![^/]){name})" for name in ("con", "prn", "aux", "nul", r"com\d", r"lpt\d"))
_UNSAFE_IN_PATH = re.compile(rf'(?i)[\0-\x1f\x7f\\:*?"<>|]|[. ](?=/)|(?:{_DEVICE})(?=[./]|$)')
_UNSAFE_IN_WIKI_NAME = re.compile(r'[\0-\x20\x7f\\/:*?"<>|#%]+')
_NAME_BYTES = 240
_HOME, _SIDEBAR = "Home.md", "_Sidebar.md"
_SIDEBAR_PAGES = 200  # it is shown beside every page


class MarkdownFile(Struct, array_like=True, gc=False):
    """One page as portable Markdown."""

    file: str
    title: str
    data: bytes


ENTRIES: IndexSpec[MarkdownFile, tuple[str, str]] = IndexSpec(
    "entries", tuple[str, str], lambda _, page: {EVERYTHING: (page.file, digest_bytes(page.data))}
)
TITLES: IndexSpec[MarkdownFile, str] = IndexSpec("titles", str, lambda _, page: {EVERYTHING: page.title})
# For each name, the pages that want it: as which choice, and from how deep in the folders. The lowest wins.
WISHES: IndexSpec[list[str], tuple[int, int]] = IndexSpec(
    "wishes",
    tuple[int, int],
    lambda path, names: {name.casefold(): (choice, path.count("/")) for choice, name in enumerate(names)},
)

MARKDOWN = Step("markdown", MarkdownFile, ENTRIES)
WIKI_WISH = Step("wiki-wish", list[str], WISHES)
WIKI_NAME = Step("wiki-name", str)
WIKI_PAGE = Step("wiki-page", MarkdownFile, ENTRIES, TITLES)


@dataclass(frozen=True, kw_only=True)
class FileLayout:
    """The files that show the wiki in one format."""

    name: str  # the `format` in the settings
    files: dict[str, str]  # digests by path
    page_files: dict[str, str]  # by source path, the file that readers link to
    read: Callable[[str], Content]  # returns any of the files that is not optional
    redirects: Callable[[dict[str, str]], dict[str, bytes]]  # makes each former file lead to the page at a source path
    main_file: Callable[[str], str] = lambda file: file  # for a second form of a page, returns the page's own file
    optional: dict[str, bytes] = field(default_factory=dict)  # those of the files that give way to anyone else's

    def offer(self, path: str, data: bytes) -> None:
        """Add an optional file, unless the wiki has its own at that path."""
        if path not in self.files:
            self.files[path], self.optional[path] = digest_bytes(data), data


def site_layout(wiki: Wiki) -> FileLayout:
    """Return the website, as it is in the output folder."""
    files = wiki.output.manifest()

    def redirects(pages: dict[str, str]) -> dict[str, bytes]:
        moved = {
            re.sub(r"(^|/)index\.html$", r"\1", old): wiki.catalog.routes[path].address for old, path in pages.items()
        }
        return wiki.site.redirect_files(moved)

    return FileLayout(
        name="site",
        files=files,
        page_files={path: page_file(address) for path, address in wiki.catalog.addresses().items()},
        read=lambda path: content_of(wiki.output, path, files[path]),
        redirects=redirects,
        main_file=lambda file: f"{file.removesuffix('.md')}.html" if file.endswith(".md") else file,
    )


def branch_site_layout(wiki: Wiki) -> FileLayout:
    """Return the website for a git branch, which GitHub Pages would otherwise run through Jekyll."""
    layout = site_layout(wiki)
    layout.offer(".nojekyll", b"\n")
    return layout


def markdown_layout(wiki: Wiki) -> FileLayout:
    """Return portable Markdown in the wiki's own folders."""
    return _layout_of("markdown", wiki, _Markdown(wiki), markdown_files(wiki))


def markdown_files(wiki: Wiki) -> Table[MarkdownFile]:
    """Return each page as Markdown, with its links and embeds resolved."""
    return wiki.engine.derive(MARKDOWN, wiki.pages.paths, _Markdown(wiki).render)


def github_wiki_layout(wiki: Wiki) -> FileLayout:
    """Return Markdown for a GitHub wiki, with a home page and a sidebar that list the pages."""
    markdown = _GitHubWikiMarkdown(wiki, _flat_names(wiki))
    pages = wiki.engine.derive(WIKI_PAGE, wiki.pages.paths, markdown.render)
    layout, titles = _layout_of("github-wiki", wiki, markdown, pages), pages.index(TITLES)[EVERYTHING]
    listed = {path: title for path, title in titles.items() if not layout.page_files[path].startswith("_")}
    listed = {path: listed[path] for path in wiki.catalog.listed if path in listed}

    def contents(paths: Iterable[str]) -> bytes:
        lines, current = [], ""
        for folder, path in sorted((posixpath.dirname(path), path) for path in paths):
            if folder != current:
                lines.append(f"\n**{escape_title(folder)}**\n")
                current = folder
            lines.append(f"- {markdown.link(listed[path], layout.page_files[path], _HOME)}")
        return ("\n".join(lines).strip() + "\n").encode()

    if _HOME not in layout.files:
        layout.offer(_HOME, contents(listed))
    layout.offer(_SIDEBAR, contents(sorted(listed, key=lambda path: path.count("/"))[:_SIDEBAR_PAGES]))
    return layout


BRANCH_LAYOUTS = {"site": branch_site_layout, "markdown": markdown_layout, "github-wiki": github_wiki_layout}


class _Markdown:
    """Renders pages whose links lead to each other's files by relative paths."""

    def __init__(self, wiki: Wiki) -> None:
        self._wiki = wiki

    def render(self, path: str) -> MarkdownFile:
        file, title = self._file(path), self._wiki.catalog.meta[path].title
        text = fill_markdown(self._wiki.links.expanded(path), lambda target: self._locate(target, file))
        if not self._shows_title(path, file, title):
            text = f"# {escape_title(title)}\n\n{text}".rstrip("\n") + "\n"
        return MarkdownFile(file, title, text.encode())

    def link(self, title: str, file: str, origin: str) -> str:
        return f"[{escape_title(title)}]({quote(self._page_url(file, origin))})"

    def _file(self, path: str) -> str:
        """Return the page's file, with a name that Windows and macOS can check out."""
        sources = self._wiki.sources
        stem = path if needs_link(path) else posixpath.splitext(path)[0]
        file = f"{stem}.md" if needs_link(path) or sources.formats.is_converted(path) else path
        # Of the pages that want one file in any letter case, the first that is itself a Markdown file has it.
        namesakes = sources.files.table.index(BY_PATH)[link_key(file)]
        rivals = [path, *filter(self._wiki.catalog.routes.get, namesakes)]
        holder = min(rivals, key=lambda other: (needs_link(other) or sources.formats.is_converted(other), other))
        if holder == path and not _UNSAFE_IN_PATH.search(file):
            return file
        return f"{_UNSAFE_IN_PATH.sub('_', stem)}-{short_digest(path)}.md"

    def _shows_title(self, path: str, file: str, title: str) -> bool:
        return self._wiki.pages.compiled[path].title == title

    def _locate(self, target: Target, origin: str) -> str | None:
        if target.kind == "page":
            file = self._file(target.path)
            return as_url("" if file == origin and target.anchor else self._page_url(file, origin), target.anchor)
        if target.kind == "file":
            return as_url(_relative(file_address(target.path), origin), target.anchor)
        return self._folder_url(target.path, origin) if target.kind == "folder" else None

    def _page_url(self, file: str, origin: str) -> str:
        return _relative(file, origin)

    def _folder_url(self, folder: str, origin: str) -> str | None:
        return quote(_relative(_UNSAFE_IN_PATH.sub("_", folder) or ".", origin)) + "/"


class _GitHubWikiMarkdown(_Markdown):
    """Renders pages for a GitHub wiki, which knows a page by its file's name alone and shows that name above it."""

    def __init__(self, wiki: Wiki, names: Table[str]) -> None:
        super().__init__(wiki)
        self._names = names

    def _file(self, path: str) -> str:
        return f"{self._names[path]}.md"

    def _shows_title(self, path: str, file: str, title: str) -> bool:
        is_named_so = f"{title.replace(' ', '-')}.md" == file
        return file.startswith("_") or is_named_so or super()._shows_title(path, file, title)

    def _page_url(self, file: str, origin: str) -> str:
        return file.removesuffix(".md")

    def _folder_url(self, folder: str, origin: str) -> str | None:
        return None


def _layout_of(name: str, wiki: Wiki, markdown: _Markdown, pages: Table[MarkdownFile]) -> FileLayout:
    """Return the layout that has these pages and their attachments."""
    site = wiki.output.manifest() if wiki.links.attachments else {}
    used = wiki.links.linked.index(ATTACHMENTS).keys()  # the other static files are only for the site
    files = {file: site[file] for file in map(file_address, used) if file in site}
    entries = pages.index(ENTRIES)[EVERYTHING]
    files.update(entries.values())
    page_files = {path: file for path, (file, _) in entries.items()}
    paths = {file: path for path, file in page_files.items()}

    def redirect(old: str, path: str) -> bytes:
        link = markdown.link(wiki.catalog.meta[path].title, page_files[path], old)
        return f"This page has moved to {link}.\n".encode()

    return FileLayout(
        name=name,
        files=files,
        page_files=page_files,
        read=lambda file: pages[paths[file]].data if file in paths else content_of(wiki.output, file, files[file]),
        redirects=lambda moved: {old: redirect(old, path) for old, path in moved.items()},
    )


def _flat_names(wiki: Wiki) -> Table[str]:
    """Return a distinct name for each page. Of namesakes, the one nearest the top keeps the plain name."""

    def wish(path: str) -> list[str]:
        stem = path if needs_link(path) else posixpath.splitext(path)[0]
        folder, name = posixpath.split(stem)
        address = wiki.catalog.routes[path].address
        if name.lower() in FOLDER_PAGES and folder:
            stem, name = folder, posixpath.basename(folder)
        names = [_flat(each) or short_digest(path) for each in (name, stem)]
        # Only the top folder may supply the pages that a wiki treats specially.
        ordinary = (each for each in names if not folder or each.casefold() not in ("home", "_sidebar", "_footer"))
        return list(dict.fromkeys(ordinary)) if address else ["Home"]

    def name(path: str) -> str:
        for wished in wishes[path]:
            ranks = rivals[wished.casefold()]
            if min(ranks, key=ranks.__getitem__) == path:
                return wished
        return f"{_flat(posixpath.splitext(path)[0])}-{short_digest(path)}"

    wishes = wiki.engine.derive(WIKI_WISH, wiki.pages.paths, wish)
    rivals = wishes.index(WISHES)
    return wiki.engine.derive(WIKI_NAME, wiki.pages.paths, name)


def _flat(text: str) -> str:
    return _UNSAFE_IN_WIKI_NAME.sub("-", text).strip("-.").encode()[:_NAME_BYTES].decode(errors="ignore")


def _relative(path: str, origin: str) -> str:
    return posixpath.relpath(f"/{path}", posixpath.dirname(f"/{origin}"))
