"""Telling GitHub's runner about a job: annotations, the job summary and outputs."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from compiler.problems import Problem
from compiler.settings import SETTINGS_FILE, Settings
from wikic.closing import OUTCOMES, closing_lines
from wikic.console import printable
from wikic.report import Report

_PROBLEMS_SHOWN = 200  # a job summary may hold 1 MiB
_MESSAGE_CHARACTERS = 1000
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotate(problems: Sequence[Problem], settings: Settings) -> None:
    workspace = Path(os.environ.get("GITHUB_WORKSPACE", os.curdir)).resolve()
    for problem in _errors_first(problems):
        file = (settings.root if problem.path == SETTINGS_FILE else settings.content_folder) / problem.path
        place = {"file": Path(os.path.relpath(file, workspace)).as_posix(), "line": problem.line}
        _command(problem.severity, problem.message, **place, title=problem.code)


def summarize(report: Report, *, dry_run: bool) -> None:
    failed = any(problem.severity == "error" for problem in report.problems)
    title = "planned, and sent nothing" if dry_run else "did not publish everything" if failed else "published"
    rows = [
        [name + " (stopped)" * counts["stopped"], *(counts[column] for column in (*OUTCOMES, "writes"))]
        for name, counts in report.destinations.items()
    ]
    blocks = [f"## wikic {title}", _text(closing_lines(report, dry_run=dry_run)[0])]
    blocks += [_table(["destination", *OUTCOMES, "writes"], rows), *map(_text, report.notes)]
    if report.problems:
        shown = _errors_first(report.problems)
        listed = ([problem.severity, f"{problem.path}:{problem.line}", problem.message] for problem in shown)
        blocks.append(_table(["problem", "where", "what"], listed))
        if more := len(report.problems) - len(shown):
            blocks.append(f"… and {more:,} more, which `wikic build --json` lists.")
    _append("GITHUB_STEP_SUMMARY", "\n\n".join(blocks))
    _append("GITHUB_OUTPUT", f"changed={str(any(counts['writes'] for counts in report.destinations.values())).lower()}")


def report_failure(message: str) -> None:
    _command("error", message, title="wikic")
    _append("GITHUB_STEP_SUMMARY", f"## wikic stopped\n\n{_text(message)}")


def _errors_first(problems: Sequence[Problem]) -> list[Problem]:
    return sorted(problems, key=lambda problem: problem.severity != "error")[:_PROBLEMS_SHOWN]


def _command(name: str, message: str, **properties: object) -> None:
    listed = ",".join(f"{key}={str(value).translate(_IN_PROPERTY)}" for key, value in properties.items())
    click.echo(f"::{name} {listed}::{printable(message).translate(_IN_MESSAGE)}")


def _text(value: object) -> str:
    """As Markdown that shows just that."""
    return re.sub(r"[\\`*_\[\]<>&$~|#@]|(?<=www)\.|:(?=//)", r"\\\g<0>", printable(str(value))[:_MESSAGE_CHARACTERS])


def _table(headings: list[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [
        [heading.capitalize() for heading in headings],
        ["---"] * len(headings),
        *(map(_text, row) for row in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _append(variable: str, text: str) -> None:
    if file := os.environ.get(variable):
        with open(file, "a", encoding="utf-8") as opened:
            opened.write(f"{text}\n")
