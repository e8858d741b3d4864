from pathlib import Path

import click


@click.command("init")
@click.option("--action", is_flag=True, help="Also write a GitHub workflow that publishes on every push.")
@click.option("--action-from", metavar="REPO@REV|./FOLDER", help="Where the workflow gets wikic. Implies --action.")
@click.pass_obj
def command(directory: Path, action: bool, action_from: str | None) -> None:
    """Write wikic.toml and, if there are no notes yet, a first page.

    Example: wikic -C my-vault init
    """
    from wikic.action.origin import own_origin, parse_origin
    from wikic.action.setup import add_action
    from wikic.console import say
    from wikic.scaffold import initialize

    root, origin = directory.resolve(), parse_origin(action_from) if action_from else None
    for line in initialize(root):
        say(line)
    for line in add_action(root, origin or own_origin()) if action or origin else ["next: wikic build"]:
        say(line)
