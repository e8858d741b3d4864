from pathlib import Path

import click


@click.command("init")
@click.pass_obj
def command(directory: Path) -> None:
    """Write wikic.toml and, if there are no notes yet, a first page.

    Example: wikic -C my-vault init
    """
    from wikic.console import say
    from wikic.scaffold import initialize

    for line in initialize(directory.resolve()):
        say(line)
