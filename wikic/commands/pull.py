"""`wikic pull` turns what people changed in Notion into a patch to the notes."""

import sys
from pathlib import Path

import click

from wikic.commands import destination_option, for_reading, json_option
from wikic.console import counted, print_json, printable, say, show_problems
from wikic.pull import Pulled


@click.command("pull")
@click.argument("pages", metavar="[PAGE]...", nargs=-1)
@destination_option
@click.option("--apply", is_flag=True, help="Write the changes to the notes.")
@json_option
@click.pass_obj
def command(directory: Path, pages: tuple[str, ...], destinations: tuple[str, ...], apply: bool, as_json: bool) -> None:
    """Print what people changed in Notion as a patch to the notes.

    Example: wikic pull --apply
    """
    pulled = for_reading(directory).pull(pages=pages, destinations=destinations, apply=apply)
    if as_json:
        print_json(pulled)
    elif sys.stdout.isatty():  # a colleague's text must not steer the terminal
        click.echo("".join(f"{printable(line.expandtabs())}\n" for line in pulled.patch.splitlines()), nl=False)
    else:
        click.echo(pulled.patch.encode(), nl=False)  # as bytes, so that no system changes its line endings
    show_problems(pulled.problems)
    for each in pulled.declined:
        say(f"{each.path}:{each.line}: left alone: someone {each.what}, but {each.reason} ({each.url})", "yellow")
        if each.text:
            say(f"    {each.text}")
    say(_outcome(pulled))
    sys.exit(1 if pulled.declined or any(each.severity == "error" for each in pulled.problems) else 0)


def _outcome(pulled: Pulled) -> str:
    changes = f"{counted(pulled.changes, 'change')} to {counted(len(pulled.notes), 'note')}"
    if not pulled.notes:
        outcome = "nothing to pull"
    else:
        outcome = f"wrote {changes}" if pulled.applied else f"{changes}; pass --apply to write the patch"
    return outcome + (f"; {counted(len(pulled.declined), 'change')} left alone" if pulled.declined else "")
