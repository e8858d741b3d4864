import sys
from datetime import datetime
from pathlib import Path

import click

from wikic.commands._options import json_option, now_option, strict_option


@click.command("check")
@strict_option
@click.option("--all", "everything", is_flag=True, help="List every problem, however many there are of one kind.")
@now_option
@json_option
@click.pass_obj
def command(directory: Path, strict: bool, everything: bool, now: datetime | None, as_json: bool) -> None:
    """List broken links, clashes and orphans, changing nothing.

    Example: wikic check --strict
    """
    from wikic.console import print_json, say
    from wikic.project import Project
    from wikic.reading.checkup import check, lines
    from wikic.reading.survey import survey

    checkup = survey(Project(directory), lambda found: check(found.wiki), now=now)
    for line in lines(checkup, everything=everything):
        say(line)
    if as_json:
        print_json(checkup)
    sys.exit(int(any(strict or problem.severity == "error" for problem in checkup.problems)))
