"""`wikic action` publishes or plans, as the workflow's event calls for, and reports to GitHub's runner."""

import json
import os
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import replace

from compiler.document.escaping import backticks_around
from compiler.engine.disk import project_lock
from compiler.engine.filesystem import relative_path
from compiler.errors import WikicError, describe
from compiler.git import Checkout
from compiler.problems import BAD_SETTINGS, Problem, by_cause
from compiler.settings import SETTINGS_FILE, Settings
from publishers.notion import NotionSettings
from publishers.planner.adapter import EDITED_THERE
from publishers.state_sync import Fetching
from wikic.commands import for_writing
from wikic.commands.build import OUTCOMES, summary_lines
from wikic.config import read_config
from wikic.console import ConsoleProgress, printable, say
from wikic.report import Report

if TYPE_CHECKING:
    from wikic.pull import Pulled

# Any other event, a pull request above all, may carry text that no one has approved.
_PUBLISHING_EVENTS = ("push", "workflow_dispatch", "schedule", "release", "repository_dispatch")

_PROBLEMS_SHOWN = 200  # a job summary may hold 1 MiB
_MESSAGE_CHARACTERS = 1000
_PATCH_CHARACTERS = 100_000
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def _input(name: str, help: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    variable = f"WIKIC_{name.upper().replace('-', '_')}"
    return click.option(f"--{name}", is_flag=True, envvar=variable, show_envvar=True, help=help)


@click.command("action")
@click.option(
    "--destinations", metavar="NAMES", default="", envvar="WIKIC_DESTINATIONS", show_envvar=True, help="Only these."
)
@_input("dry-run", "Only plan, as on a pull request.")
@_input("strict", "Exit with status 1 on a warning too.")
@_input("deep", "As for publish.")
@_input("overwrite", "As for publish.")
@_input("adopt", "As for publish.")
@_input("allow-deletions", "As for publish.")
@_input("allow-additions", "As for publish.")
@click.option("--at", metavar="GIT-REV", envvar="WIKIC_AT", show_envvar=True, help="As for publish.")
@click.option("--list-extras", is_flag=True, help="Only print the extras of wikic that the settings need.")
@click.pass_obj
def command(directory: Path, /, destinations: str, list_extras: bool, **options: Any) -> None:
    """Do a GitHub workflow's job, and report to the runner.

    It publishes or, on a pull request, only plans.

    Example: wikic action --destinations "github notion"
    """
    if list_extras:
        with suppress(WikicError, OSError):  # the job itself reports faulty settings, in the runner's own way
            click.echo(",".join(read_config(directory).extras()))
        return
    sys.exit(_run_job(directory, destinations.replace(",", " ").split(), **options))


def _run_job(directory: Path, destinations: list[str], *, dry_run: bool, strict: bool, **options: Any) -> int:
    """Return the exit status. The options are those of `Project.publish`."""
    is_proposal = os.environ.get("GITHUB_EVENT_NAME") not in _PUBLISHING_EVENTS
    dry_run = dry_run or is_proposal
    if is_proposal:
        say(f"only planning, since GITHUB_EVENT_NAME is none of {', '.join(_PUBLISHING_EVENTS)}")
    try:
        config = read_config(directory)
        if dry_run and config.state.branch:
            with project_lock(config.settings.cache_folder):
                Fetching(config.settings, config.state.branch, ConsoleProgress()).fetch()
        report = for_writing(directory).publish(destinations=destinations, dry_run=dry_run, **options)
    except (WikicError, OSError) as error:
        _report_failure(_with_secret_advice(describe(error)))
        return getattr(error, "exit_status", 1)
    report.problems = [
        _in_a_workflow(problem, is_proposal) if problem.code == BAD_SETTINGS else problem for problem in report.problems
    ]
    report.problems = _changed_first(report.problems, config.settings)
    _annotate(report.problems, config.settings)
    _summarize(report, dry_run=dry_run)
    if not (is_proposal or options["at"]):
        _summarize_edits(directory, destinations, report)
    for line in [*report.notes, *summary_lines(report, dry_run=dry_run)]:
        say(line)
    blamed = [problem for problem in report.problems if problem.code != "not-planned"]
    return replace(report, problems=blamed).exit_status(strict=strict)


def _in_a_workflow(problem: Problem, is_proposal: bool) -> Problem:
    if is_proposal:  # one from a fork gets no secrets, which is not its author's fault
        return replace(problem, code="not-planned", severity="warning")
    return replace(problem, message=_with_secret_advice(problem.message))


def _with_secret_advice(message: str) -> str:
    """Add advice to a message that names the variable of a token or a key which is not set."""
    if all(map(os.environ.get, re.findall(r"\b[A-Z_]+_(?:TOKEN|KEY)\b", message))):
        return message
    return f"{message} (add it to the repository's Actions secrets, and pass it under `env` in the workflow)"


def _changed_first(problems: Sequence[Problem], settings: Settings) -> list[Problem]:
    """Put first the problems that this pull request or push may have caused, since GitHub shows only ten warnings."""
    changed = _changed_files(settings.content_folder) if problems else set()
    names = {Path(path).stem.casefold() for path in changed}

    def rank(problem: Problem) -> tuple[bool, bool]:
        leads_to_change = problem.other_path in changed or Path(problem.target).stem.casefold() in names
        return problem.path not in changed, not leads_to_change

    return sorted(problems, key=rank)


def _changed_files(folder: Path) -> set[str]:
    """Return the paths in a folder that the event changes, or else that the last commit does."""
    event = os.environ.get("GITHUB_EVENT_PATH")
    before = json.loads(Path(event).read_bytes()).get("before") if event else None
    start = f"origin/{base}" if (base := os.environ.get("GITHUB_BASE_REF")) else before
    diff = ("diff", "--name-only", "--no-renames", "--relative", "-z", "--end-of-options")
    answers = (Checkout(folder).ask(*diff, f"{each}...HEAD") for each in (start, "HEAD^") if each)
    return set(unicodedata.normalize("NFC", next(filter(None, answers), "")).split("\0")) - {""}


def _annotate(problems: Sequence[Problem], settings: Settings) -> None:
    workspace = Path(os.environ.get("GITHUB_WORKSPACE", os.curdir)).resolve()
    for problem in _errors_first(problems):
        file = (settings.root if problem.path == SETTINGS_FILE else settings.content_folder) / problem.path
        place = {"file": relative_path(file, workspace), "line": problem.line}
        _workflow_command(problem.severity, problem.message, **place, title=problem.code)


def _summarize(report: Report, *, dry_run: bool) -> None:
    if dry_run:
        title = "planned, and sent nothing"
    elif any(problem.severity == "error" for problem in report.problems):
        title = "did not publish everything"
    else:
        title = "published"
    rows = [
        [f"{name} (stopped)" if counts["stopped"] else name, *(counts[column] for column in (*OUTCOMES, "writes"))]
        for name, counts in report.destinations.items()
    ]
    blocks = [f"## wikic {title}", _text(summary_lines(report, dry_run=dry_run)[0])]
    blocks += [_table(["destination", *OUTCOMES, "writes"], rows), *map(_text, report.notes)]
    if report.problems:
        shown = _errors_first(report.problems)
        listed = ([problem.severity, f"{problem.path}:{problem.line}", problem.message] for problem in shown)
        blocks.append(_table(["problem", "where", "what"], listed))
        if more := len(by_cause(report.problems)) - len(shown):
            blocks.append(f"… and {more:,} more, which `wikic build --json` lists.")
    _append("GITHUB_STEP_SUMMARY", "\n\n".join(blocks))
    _append("GITHUB_OUTPUT", f"changed={str(any(counts['writes'] for counts in report.destinations.values())).lower()}")


def _summarize_edits(directory: Path, destinations: list[str], report: Report) -> None:
    """Add the patch that brings home the edits for which pages were left alone in Notion."""
    pages = {problem.path for problem in report.problems if problem.code == EDITED_THERE}
    chosen = read_config(directory).chosen(destinations)
    names = [name for name, each in chosen.items() if isinstance(each, NotionSettings)]
    if not (pages and names):
        return
    project = for_writing(directory)
    try:
        pages &= {page.path for page in project.pages()}
        pulled = project.pull(destinations=names, pages=pages) if pages else None
    except (WikicError, OSError) as error:
        say(f"the summary has no patch of the edits in Notion: {describe(error)}")
        return
    if pulled and (pulled.notes or pulled.declined):
        _append("GITHUB_STEP_SUMMARY", "\n\n".join(["", "### Edits in Notion", *_edit_blocks(pulled)]))


def _edit_blocks(pulled: "Pulled") -> Iterator[str]:
    patch = pulled.public_patch
    is_shown = 0 < len(patch) <= _PATCH_CHARACTERS
    if is_shown:
        fence = backticks_around(patch, at_least=3)
        yield "Run `wikic pull --apply`, or give this patch to `git apply --unidiff-zero`. Then commit the notes."
        yield f"{fence}diff\n{patch}{fence}"
    if unshown := pulled.withheld if is_shown else pulled.notes:
        names = _text(", ".join(unshown))
        yield f"Run `wikic pull --apply` for {names}, where the patch is too long or might show private text."
    if pulled.declined:
        rows = ([f"{each.path}:{each.line}", each.what, each.reason, each.url] for each in pulled.declined)
        yield _table(["left alone", "someone", "but", "where"], islice(rows, _PROBLEMS_SHOWN))


def _report_failure(message: str) -> None:
    _workflow_command("error", message, title="wikic")
    _append("GITHUB_STEP_SUMMARY", f"## wikic stopped\n\n{_text(message)}")


def _errors_first(problems: Sequence[Problem]) -> list[Problem]:
    return sorted(by_cause(problems), key=lambda problem: problem.severity != "error")[:_PROBLEMS_SHOWN]


def _workflow_command(name: str, message: str, **properties: object) -> None:
    listed = ",".join(f"{key}={str(value).translate(_IN_PROPERTY)}" for key, value in properties.items())
    click.echo(f"::{name} {listed}::{printable(message).translate(_IN_MESSAGE)}")


def _text(value: object) -> str:
    """Escape a value, so that Markdown shows it as it is."""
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
