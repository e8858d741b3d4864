"""Find what is wrong with the notes, for `wikic check`."""

from collections import Counter
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from compiler.errors import did_you_mean
from compiler.link.candidates import FOLDER_PAGES
from compiler.pipeline import Wiki
from compiler.problems import Problem
from wikic.ignoring import worth_showing
from wikic.names import NearNames


class CheckReport(Struct):
    """What a check found."""

    pages: int
    problems: list[Problem]
    keys_left_out: dict[str, int]  # each with the number of public pages that have it
    idle_exclusions: list[str]
    private: dict[str, list[str]]  # the notes that are kept private, by reason


def check(wiki: Wiki) -> CheckReport:
    """Return the build's problems with hints, the orphans, and the notes that are kept private."""
    hints = _Hints(wiki)
    found = wiki.problems() + orphans(wiki)
    shown = worth_showing(wiki.settings.check, found + _misspelt_entries(wiki, found), notices=True)
    problems = [replace(problem, message=problem.message + hints.hint(problem)) for problem in shown]
    keys = Counter(key for path in wiki.pages.paths for key in wiki.sources.front_matter[path].unused_keys)
    return CheckReport(
        pages=len(wiki.pages.paths),
        problems=problems,
        keys_left_out=dict(keys.most_common()),
        idle_exclusions=wiki.sources.idle_exclusions,
        private=_private_by_reason(wiki),
    )


def _private_by_reason(wiki: Wiki) -> dict[str, list[str]]:
    by_reason: dict[str, list[str]] = {}
    for path, reason in wiki.sources.private_notes().items():
        by_reason.setdefault(reason, []).append(path)
    return dict(sorted(by_reason.items()))


def _misspelt_entries(wiki: Wiki, problems: list[Problem]) -> list[Problem]:
    """List the entries of check.ignore whose code is nearly that of a problem which was found."""
    codes = {problem.code for problem in problems}
    return [
        Problem("misspelt-ignore", f'check.ignore: "{entry}" matches no problem{hint}', path=".", severity="notice")
        for entry in wiki.settings.check.ignore
        if (code := entry.partition(":")[0]) not in codes and (hint := did_you_mean(code, sorted(codes), cutoff=0.8))
    ]


def orphans(wiki: Wiki) -> list[Problem]:
    """List the pages that no link or navigation leads to, but for folders' own, unlisted and generated ones."""
    paths, links = wiki.pages.paths, wiki.links
    written = [path for path in paths if not wiki.sources.is_generated(path)]
    reached = {target.path for path in written for target in links.linked[path].targets if target.path != path}
    return [
        Problem("orphan", "no other page links to this one (an orphan)", path=path, severity="notice")
        for path in written
        if path not in reached and len(written) > 1 and links.catalog.routes[path].address
        if wiki.sources.formats.link_name(path).lower() not in FOLDER_PAGES
        if not (wiki.site.navigation.places[path] or links.catalog.is_unlisted(path))
    ]


class _Hints:
    """Says what a broken link may have meant. No private page is ever suggested."""

    def __init__(self, wiki: Wiki) -> None:
        self._wiki, self._formats = wiki, wiki.sources.formats
        self._anchors: dict[str, NearNames] = {}

    def hint(self, problem: Problem) -> str:
        """Return a suggestion to end the problem's message with, or an empty string."""
        if problem.code == "broken-anchor":
            return self._anchor_hint(problem.target)
        if problem.code not in ("broken-link", "missing-attachment"):
            return ""
        name = self._formats.link_name(problem.target.rstrip("/"))
        elsewhere = self._paths.get(name.casefold())
        if elsewhere and elsewhere != problem.target:  # the name is right, and its folder wrong
            return f"; did you mean `{elsewhere}`?"
        return (self._file_names if problem.code == "missing-attachment" else self._page_names).hint(name)

    @cached_property
    def _paths(self) -> dict[str, str]:
        files = self._wiki.sources.files.table
        attachments = [path for path in files.keys() if files[path].kind == "attachment"]
        return {
            self._formats.link_name(path).casefold(): path for path in reversed(self._wiki.pages.paths + attachments)
        }

    @cached_property
    def _file_names(self) -> NearNames:
        return NearNames(
            self._formats.link_name(path) for path in self._paths.values() if not self._formats.is_note(path)
        )

    @cached_property
    def _page_names(self) -> NearNames:
        front_matter = self._wiki.sources.front_matter
        aliases = [alias for path in self._wiki.pages.paths for alias in front_matter[path].metadata.aliases]
        return NearNames([*map(self._formats.link_name, self._wiki.pages.paths), *aliases])

    def _anchor_hint(self, target: str) -> str:
        path = target[
            : next(end for end, mark in enumerate(target) if mark == "#" and self._formats.is_note(target[:end]))
        ]
        if self._wiki.catalog.routes.get(path) is None:
            return ""
        if path not in self._anchors:
            outline = self._wiki.pages.outline(path)
            self._anchors[path] = NearNames([*(heading.text for heading in outline.headings), *outline.ids])
        return self._anchors[path].hint(target.rpartition("#")[2])
