"""Show messages, problems and progress on standard error, and a command's result on standard output."""

import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

import click
import msgspec

from compiler.problems import Problem, by_cause
from compiler.progress import Progress

_SECONDS_BEFORE_PROGRESS = 0.4
_SECONDS_BETWEEN_LINES = 5.0
_SECONDS_LEFT_WORTH_A_LINE = 2.0
_SECONDS_BETWEEN_FRAMES = 0.1
_SHARE_BEFORE_ESTIMATE = 0.1
_WARNINGS_PER_CODE = 5
_ERRORS_PER_CODE = 20
_ITEMS_SHOWN = 10
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Escape control characters, so that a file name cannot steer the terminal or start a line in a CI log."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def say(message: str, colour: str | None = None) -> None:
    """Print one line on standard error."""
    click.secho(printable(message), fg=colour, err=True)


def print_json(value: object) -> None:
    """Print the value as JSON on standard output."""
    click.echo(msgspec.json.encode(value))


def print_result(value: object, lines: Iterable[str], *, as_json: bool) -> None:
    """Print a command's result, as JSON for a program or as lines for a person."""
    if as_json:
        print_json(value)
    else:
        click.echo("\n".join(map(printable, lines)))


def counted(number: int, noun: str) -> str:
    """Return the number and the noun, in the plural unless the number is 1."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def abridged(items: Sequence[str]) -> Iterator[str]:
    """Yield the first few items, indented, and then how many more there are."""
    yield from (f"  {item}" for item in items[:_ITEMS_SHOWN])
    if len(items) > _ITEMS_SHOWN:
        yield f"  … and {len(items) - _ITEMS_SHOWN:,} more; --json lists them all"


def show_problems(problems: Sequence[Problem], advice: str = "--json lists them all") -> None:
    """Print warnings, then errors, where they are seen last. One cause gets one line."""
    hidden: Counter[str] = Counter()
    for severity, most, colour in (("warning", _WARNINGS_PER_CODE, "yellow"), ("error", _ERRORS_PER_CODE, "red")):
        alike = by_cause(problem for problem in problems if problem.severity == severity)
        counts = Counter([problem.code for problem in alike])
        shown = {code: min(count, most) for code, count in counts.items()}
        hidden += counts - Counter(shown)
        for problem in alike:
            if shown[problem.code]:
                shown[problem.code] -= 1
                say(str(problem), colour)
    if hidden:
        kinds = ", ".join(f"{code}: {count:,}" for code, count in hidden.most_common())
        say(f"… and {hidden.total():,} more ({kinds}); {advice}")


class ConsoleProgress(Progress):
    """Shows bars on a terminal and plain lines elsewhere. Quick work shows nothing, and so never imports rich."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix

    @contextmanager
    def track(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        """Yield a function to call with the number of items just finished."""
        label = self._prefix + label
        started = time.monotonic()
        due, done = started + _SECONDS_BEFORE_PROGRESS, 0
        draw: Callable[[int], None] | None = None

        def advance(count: int) -> None:
            nonlocal due, done, draw
            done += count
            if (now := time.monotonic()) < due:
                return
            if sys.stderr.isatty():
                draw = draw or stack.enter_context(_bar(label, total, done))
                draw(done)
                due = now + _SECONDS_BETWEEN_FRAMES
            elif done < total * _SHARE_BEFORE_ESTIMATE and now < started + _SECONDS_BETWEEN_LINES:
                return  # the first few items also pay for imports, so an estimate from them is many times too long
            elif (left := (now - started) * (total - done) / max(done, 1)) >= _SECONDS_LEFT_WORTH_A_LINE:
                wait = f"{left:.0f} s" if left < 100 else f"{left / 60:.0f} min"
                say(f"{label}: {done:,} of {total:,}, about {wait} left")
                due = now + _SECONDS_BETWEEN_LINES

        with ExitStack() as stack:
            yield advance

    def say(self, message: str) -> None:
        """Print the message."""
        say(message)


@contextmanager
def _bar(label: str, total: int, done: int) -> Iterator[Callable[[int], None]]:
    from rich import console, progress

    columns = (
        "{task.description}",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    # Refreshed by hand, because a second thread would rule out forking the workers.
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task(label, total=total, completed=done)
        yield lambda completed: bar.update(task, completed=completed, refresh=True)
