"""What `wikic check` finds: a build's problems with hints added, the orphans, and the front matter left out."""

import posixpath
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from compiler.link.claims import FOLDER_PAGES
from compiler.pipeline import Wiki
from compiler.problems import Problem
from compiler.source.scan import is_note
from wikic.console import counted
from wikic.reading.near_names import NearNames

_SHOWN_OF_EACH_KIND = 25


class Checkup(Struct):
    pages: int
    problems: list[Problem]
    keys_left_out: dict[str, int]  # each with the number of public pages that have it


def check(wiki: Wiki) -> Checkup:
    hints = _Hints(wiki)
    problems = [replace(problem, message=problem.message + hints.hint(problem)) for problem in wiki.problems()]
    keys = Counter(key for path in wiki.pages.paths for key in wiki.sources.headers[path].unused_keys)
    return Checkup(len(wiki.pages.paths), problems + _orphans(wiki), dict(keys.most_common()))


def lines(checkup: Checkup, *, everything: bool) -> Iterator[str]:
    kinds: Counter[str] = Counter()
    for problem in checkup.problems:
        kinds[problem.code] += 1
        if everything or kinds[problem.code] <= _SHOWN_OF_EACH_KIND:
            yield str(problem)
    if not everything and (more := sum(max(0, count - _SHOWN_OF_EACH_KIND) for count in kinds.values())):
        yield f"… and {more:,} more; --all lists them"
    if checkup.keys_left_out:
        keys = ", ".join(checkup.keys_left_out)
        yield f"Front matter that is not published: {keys}. To show a key, list it in content.properties."
    found = ", ".join(f"{count:,} {code}" for code, count in kinds.most_common())
    yield f"{counted(checkup.pages, 'page')} checked: {found or 'all is well'}"


def _orphans(wiki: Wiki) -> list[Problem]:
    """The front page, a folder's own page and a page that wikic wrote are reached without a link."""
    paths, links = wiki.pages.paths, wiki.links
    written = [path for path in paths if not wiki.sources.is_generated(path)]
    reached = {target.path for path in written for target in links.linked[path].targets if target.path != path}
    return [
        Problem("orphan", "no other page links to this one (an orphan)", path=path)
        for path in written
        if path not in reached and len(written) > 1 and links.places[path].address
        if _name(path).lower() not in FOLDER_PAGES
    ]


def _name(path: str) -> str:
    name = posixpath.basename(path)
    return posixpath.splitext(name)[0] if is_note(name) else name


class _Hints:
    """No private page is ever suggested."""

    def __init__(self, wiki: Wiki) -> None:
        self._wiki = wiki
        self._places: dict[str, NearNames] = {}

    def hint(self, problem: Problem) -> str:
        if problem.code == "broken-anchor":
            return self._place_hint(problem.target)
        if problem.code not in ("broken-link", "missing-attachment"):
            return ""
        name = _name(problem.target.rstrip("/"))
        elsewhere = self._paths.get(name.casefold())
        if elsewhere and elsewhere != problem.target:  # the name is right, and its folder wrong
            return f"; did you mean `{elsewhere}`?"
        return (self._file_names if problem.code == "missing-attachment" else self._page_names).hint(name)

    @cached_property
    def _paths(self) -> dict[str, str]:
        files = self._wiki.sources.files.table
        attachments = [path for path in files.keys() if files[path].kind == "attachment"]
        return {_name(path).casefold(): path for path in reversed(self._wiki.pages.paths + attachments)}

    @cached_property
    def _file_names(self) -> NearNames:
        return NearNames(_name(path) for path in self._paths.values() if not is_note(path))

    @cached_property
    def _page_names(self) -> NearNames:
        headers = self._wiki.sources.headers
        aliases = [alias for path in self._wiki.pages.paths for alias in headers[path].metadata.aliases]
        return NearNames([*map(_name, self._wiki.pages.paths), *aliases])

    def _place_hint(self, target: str) -> str:
        path = target[: next(end for end, mark in enumerate(target) if mark == "#" and is_note(target[:end]))]
        if self._wiki.links.places.get(path) is None:
            return ""
        if path not in self._places:
            outline = self._wiki.pages.outline(path)
            self._places[path] = NearNames([*(heading.text for heading in outline.headings), *outline.ids])
        return self._places[path].hint(target.rpartition("#")[2])
