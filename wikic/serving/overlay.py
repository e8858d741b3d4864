"""Lists the build's problems in a corner of each page that is served."""

import re
from html import escape, unescape
from urllib.parse import unquote, urljoin

from compiler.problems import Problem
from wikic.console import counted
from wikic.serving.preview import Outcome

ALL_PROBLEMS = "`wikic check --all` lists them all"

_MOST_OF_EACH_GROUP = 30
_EMBED_SOURCE = r'(?:class="embed-source"|class="embed-title"[^>]*><a) href="([^"#]*)'


def problems_html(outcome: Outcome, address: str, page: str) -> str:
    """Return the list for the page at an address, or nothing. It starts closed if nothing in it is pressing."""
    if outcome.failure:
        return _panel("The last build stopped", [outcome.failure], is_error=True, is_open=True)
    former = outcome.whereabouts.former.get(address)
    paths = [former] if former else _notes_shown(outcome, address, page)
    own = outcome.problems_with(paths)
    reason = outcome.whereabouts.private_because.get(former or "")
    lines = [f"{former} is no longer published: {reason}"] if reason else []
    if not lines and not outcome.problems:
        return ""
    errors = outcome.errors
    shown = _first_of_each([outcome.new_problems, own, errors, outcome.problems])
    lines += map(str, shown)
    if more := outcome.distinct_problems - len(shown):
        lines.append(f"… and {more:,} more; {ALL_PROBLEMS}")
    summary = f"{counted(len(outcome.problems), 'problem')}, {len(own)} on this page"
    return _panel(
        "This note is private now" if reason else summary,
        lines,
        is_error=bool(errors),
        is_open=bool(errors or own or reason or outcome.new_problems),
    )


def _notes_shown(outcome: Outcome, address: str, page: str) -> list[str]:
    """Return the path of a page's note, and of each note that it embeds."""
    embedded = (unquote(urljoin(f"/{address}", unescape(url)))[1:] for url in re.findall(_EMBED_SOURCE, page))
    return [path for each in {address, *embedded} if (path := outcome.whereabouts.paths.get(each))]


def _first_of_each(groups: list[list[Problem]]) -> list[Problem]:
    """Return the start of each group, so that a long group hides none of the others."""
    return list(dict.fromkeys(problem for group in groups for problem in group[:_MOST_OF_EACH_GROUP]))


def _panel(summary: str, lines: list[str], *, is_error: bool, is_open: bool) -> str:
    return (
        f'<aside class="wikic-problems{" error" if is_error else ""}" aria-label="Build problems" dir="ltr">'
        f"<details{' open' if is_open else ''}><summary>{summary}</summary>"
        f'<ul tabindex="0">{"".join(f"<li>{escape(line)}</li>" for line in lines)}</ul></details></aside>'
    )
