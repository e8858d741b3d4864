"""`wikic check` lists what is wrong with the notes."""

import sys
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import click

from compiler.problems import by_cause
from wikic.check import CheckReport
from wikic.commands import for_reading, json_option, now_option, strict_option
from wikic.console import counted, print_json, say

_SHOWN_OF_EACH_KIND = 25
_NOUNS = {
    "broken-link": "broken link",
    "broken-anchor": "broken anchor",
    "missing-attachment": "missing attachment",
    "orphan": "orphan",
}


@click.command("check")
@strict_option
@click.option(
    "--all", "everything", is_flag=True, help="List every problem in every place, not one line for each cause."
)
@now_option
@json_option
@click.pass_obj
def command(directory: Path, strict: bool, everything: bool, now: datetime | None, as_json: bool) -> None:
    """List broken links, clashes and orphans, changing nothing.

    Example: wikic check --strict
    """
    report = for_reading(directory).check(now=now)
    for line in _lines(report, everything=everything):
        say(line)
    if as_json:
        print_json(report)
    failing = ("warning", "error") if strict else ("error",)
    sys.exit(int(any(problem.severity in failing for problem in report.problems)))


def _lines(report: CheckReport, *, everything: bool) -> Iterator[str]:
    yield from _private_lines(report.private, everything=everything)
    kinds: Counter[str] = Counter()
    for problem in report.problems if everything else by_cause(report.problems):
        kinds[problem.code] += 1
        if everything or kinds[problem.code] <= _SHOWN_OF_EACH_KIND:
            yield str(problem)
    if not everything and (more := sum(max(0, count - _SHOWN_OF_EACH_KIND) for count in kinds.values())):
        yield f"… and {more:,} more; --all lists them"
    if report.keys_left_out:
        keys = ", ".join(report.keys_left_out)
        yield f"Front matter that is not published: {keys}. To show a key, list it in content.properties."
    nouns = Counter(_NOUNS.get(problem.code, problem.severity) for problem in report.problems)
    found = ", ".join(counted(count, noun) for noun, count in nouns.most_common())
    yield f"{counted(report.pages, 'page')} checked: {found or 'all is well'}"


def _private_lines(private: dict[str, list[str]], *, everything: bool) -> Iterator[str]:
    for reason, paths in private.items():
        yield f"Kept private because {reason}: {counted(len(paths), 'note')}"
        shown = paths if everything else paths[:_SHOWN_OF_EACH_KIND]
        yield from (f"  {path}" for path in shown)
        if len(shown) < len(paths):
            yield f"  … and {len(paths) - len(shown):,} more; --all lists them"
