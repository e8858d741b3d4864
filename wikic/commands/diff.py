from pathlib import Path

import click

from wikic.commands._options import json_option


@click.command("diff")
@click.argument("first", metavar="RUN")
@click.argument("second", metavar="RUN")
@json_option
@click.pass_obj
def command(directory: Path, first: str, second: str, as_json: bool) -> None:
    """Show which pages differ between two publishes.

    A RUN is a number or an id from `wikic log`.

    Example: wikic diff 3 7
    """
    from wikic.console import print_result
    from wikic.project import Project
    from wikic.reading.chronicle import Chronicle, difference_lines

    difference = Chronicle(Project(directory)).difference(first, second)
    print_result(difference, difference_lines(difference), as_json=as_json)
