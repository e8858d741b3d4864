"""A file as Bases sees it: its properties, and its facts such as `file.name`."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime

from compiler.query import dates
from compiler.query.bases.moments import read_date
from compiler.query.evaluation import Evaluator
from compiler.query.front_matter import FrontMatter
from compiler.query.values import ExternalLink, File, Link, Tag, Value, file_title
from compiler.query.wiki import WrittenLink

_WIKILINK = re.compile(r"!?\[\[([^\[\]|]*+)(?:\|([^\[\]]*+))?\]\]")
_URL = re.compile(r"[a-z][a-z0-9+.-]*+://|mailto:|tel:", re.IGNORECASE)


class ThisFile(File, frozen=True):
    """`this`, which is a file whose members are its properties."""


class Properties(FrontMatter):
    """A note's front matter, with dates and wikilinks taken as such."""

    def read(self, key: str, raw: object) -> Value:
        if key == "tags" and raw is not None:
            return self._evaluator.typed(raw if isinstance(raw, list) else [raw], Tag)
        return self._evaluator.typed(raw, self._read_text)

    def _read_text(self, text: str) -> Value:
        return read_wikilink(self._evaluator, text, self._path) or read_date(text) or text


def read_wikilink(evaluator: Evaluator, text: str, origin: str | None = None) -> Link | None:
    """Return the wikilink that a whole text is, if any."""
    match = _WIKILINK.fullmatch(text) if "[[" in text else None
    return match and _link(evaluator, match[1], match[2], origin)


def _link(evaluator: Evaluator, target: str, display: str | None, origin: str | None) -> Link:
    path, mark, subpath = target.partition("#")
    return evaluator.resolved(Link(path.strip(), mark + subpath, display, written=target), origin)


def link_to(evaluator: Evaluator, target: Link | File | str, origin: str | None = None) -> Link | ExternalLink:
    """Return the link to a file, a path, a wikilink or a URL."""
    if isinstance(target, Link):
        return target
    if isinstance(target, File):
        return Link(target.path)
    if _URL.match(target):
        return ExternalLink(target)
    return read_wikilink(evaluator, target, origin) or _link(evaluator, target, None, origin)


def file_of(evaluator: Evaluator, target: Link | File | str) -> File | None:
    """Return the public file that a link or a path leads to."""
    link = link_to(evaluator, target)
    return File(link.path) if isinstance(link, Link) and evaluator.wiki.resolve(link.path, "") == link.path else None


def links_in(evaluator: Evaluator, path: str, written: Sequence[WrittenLink] | None = None) -> list[Link]:
    """Return the links of a file, or some of them."""
    links = evaluator.links(path) if written is None else written
    return [_link(evaluator, link.target, link.shown_text, path) for link in links]


def _backlinks(evaluator: Evaluator, path: str) -> Value:
    sources = evaluator.wiki.linking_to(path, evaluator.is_showing)
    evaluator.spend(len(sources))
    return [Link(source, display=file_title(source)) for source in sorted(sources)]


def _time(moment: datetime | None) -> Value:
    return None if moment is None else dates.in_utc(moment)


def _name_parts(path: str) -> tuple[str, str]:
    stem, dot, extension = path.rpartition("/")[2].rpartition(".")
    return (stem, extension) if dot else (extension, "")


FACTS: dict[str, Callable[[Evaluator, str], Value]] = {
    "file": lambda _, path: File(path),
    "name": lambda _, path: file_title(path),
    "fullname": lambda _, path: path.rpartition("/")[2],
    "basename": lambda _, path: _name_parts(path)[0],
    "ext": lambda _, path: _name_parts(path)[1],
    "path": lambda _, path: path,
    "folder": lambda _, path: path.rpartition("/")[0] or "/",
    "size": lambda evaluator, path: evaluator.wiki.size(path),
    "ctime": lambda evaluator, path: _time(evaluator.wiki.created(path)),
    "mtime": lambda evaluator, path: _time(evaluator.wiki.modified(path)),
    "properties": Properties,
    "tags": lambda evaluator, path: [Tag(f"#{tag}") for tag in dict.fromkeys(evaluator.wiki.tags(path))],
    "links": lambda evaluator, path: [*links_in(evaluator, path)],
    "embeds": lambda evaluator, path: [
        *links_in(evaluator, path, [link for link in evaluator.links(path) if link.embed])
    ],
    "backlinks": _backlinks,
}
"""The members of a file, each as a function of the evaluator and the file's path."""
