import sys
from datetime import datetime
from pathlib import Path

import click

from wikic.commands._options import at_option, destination_option, json_option, now_option


@click.command("plan")
@destination_option
@now_option
@at_option
@json_option
@click.pass_obj
def command(
    directory: Path, destinations: tuple[str, ...], now: datetime | None, at: str | None, as_json: bool
) -> None:
    """Say what a build and a publish would do, and why.

    Example: wikic plan --destination notion
    """
    from wikic.console import print_result, show_problems
    from wikic.project import Project
    from wikic.reading.forecast import forecast, lines
    from wikic.reading.survey import survey

    plan = survey(Project(directory), lambda found: forecast(found, destinations), now=now, at=at)
    show_problems(plan.report.problems)
    print_result(plan.as_json(), lines(plan), as_json=as_json)
    sys.exit(plan.report.exit_status())
