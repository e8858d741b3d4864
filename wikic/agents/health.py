"""Tells an agent what is wrong with the public pages, and whether they are published.

The messages of `wikic check` and `wikic status` are for the wiki's owner, and may name private notes, keys and folders.
None of them is passed on. A kind of problem that is not listed here is not reported.
"""

from dataclasses import dataclass

from compiler.pipeline import Wiki
from compiler.problems import Problem
from wikic.check import orphans
from wikic.ignoring import worth_showing
from wikic.status import Finding, Status

_MOST_PROBLEMS = 200
# To a reader these are all the same, and which one it is would tell that a private file exists.
_DEAD_LINKS = ("private-link", "missing-attachment", "outside-link")
_MESSAGES = {
    "broken-link": "A link or an embed leads to nothing that is published.",
    "broken-anchor": "A link names a heading or a block that its page does not have.",
    "embed-loop": "An embed leads back to itself.",
    "bad-include": "An include cannot be shown.",
    "include-loop": "An include leads back to itself.",
    "bad-query": "A query cannot be run.",
    "bad-math": "A formula cannot be read.",
    "bad-canvas": "A part of the canvas cannot be read.",
    "bad-front-matter": "The front matter cannot be read as it stands.",
    "bad-date": "A date in the front matter cannot be read.",
    "extra-cells": "A table's row has more cells than its header.",
    "removed-html": "Some HTML is not allowed, and is left out.",
    "unread-syntax": "Another tool's syntax is shown as plain text.",
    "unsupported": "Something cannot be shown as it was written.",
    "address-clash": "Another page has the address that this one would get.",
    "orphan": "No other page links to this one.",
}


@dataclass
class PageProblem:
    """One problem of a public page."""

    path: str
    line: int  # in the note's file
    code: str
    message: str
    sentence: str  # the text around the link, if there is one on that line


@dataclass
class Check:
    """The problems of the public pages."""

    pages: int
    problems: list[PageProblem]
    left_out: int


@dataclass
class Standing:
    """Whether the build, or one destination, is complete."""

    verdict: str
    pending: dict[str, int]


@dataclass
class WikiStatus:
    """Whether everything is as a publish would leave it."""

    verdict: str
    build: Standing
    destinations: dict[str, Standing]


def check(wiki: Wiki, path: str | None) -> Check:
    """Return the problems of one public page, or of all that are listed."""
    paths = {path} if path else set(wiki.catalog.listed)
    found = [_without_details(each) for each in wiki.problems() + orphans(wiki) if each.path in paths]
    shown = worth_showing(wiki.settings.check, dict.fromkeys(filter(None, found)), notices=True)
    problems = [
        PageProblem(each.path, each.line, each.code, each.message, _sentence(wiki, each))
        for each in shown[:_MOST_PROBLEMS]
    ]
    return Check(len(paths), problems, len(shown) - len(problems))


def standings(status: Status) -> WikiStatus:
    """Return a status without the reasons for its failures, and without who holds the lock."""

    def standing(finding: Finding) -> Standing:
        return Standing(finding.verdict, finding.pending)

    destinations = {name: standing(finding) for name, finding in status.destinations.items()}
    return WikiStatus(status.verdict, standing(status.build), destinations)


def _without_details(problem: Problem) -> Problem | None:
    code = "broken-link" if problem.code in _DEAD_LINKS else problem.code
    return Problem(code, _MESSAGES[code], problem.line, problem.path) if code in _MESSAGES else None


def _sentence(wiki: Wiki, problem: Problem) -> str:
    references = wiki.pages.compiled[problem.path].references if problem.code.startswith("broken-") else []
    return next((each.sentence for each in references if each.line == problem.line and not each.origin), "")
