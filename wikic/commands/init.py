"""`wikic init` starts a project."""

from pathlib import Path

import click

from wikic.console import say
from wikic.scaffold import initialize
from wikic.workflow import add_action, own_origin, parse_origin


@click.command("init")
@click.option("--action", is_flag=True, help="Also write a GitHub workflow that publishes on every push.")
@click.option("--action-from", metavar="REPO@REV|./FOLDER", help="Where the workflow gets wikic. Implies --action.")
@click.pass_obj
def command(directory: Path, action: bool, action_from: str | None) -> None:
    """Write wikic.toml and, if there are no notes yet, a first page.

    Example: wikic -C my-vault init
    """
    root = directory.resolve()
    origin = parse_origin(action_from) if action_from else None
    for line in initialize(root):
        say(line)
    if action or origin:
        for line in add_action(root, origin or own_origin()):
            say(line)
    else:
        say("next: `wikic serve` shows the site, and `wikic check` lists what stays private")
