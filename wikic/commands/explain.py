from datetime import datetime
from pathlib import Path

import click

from wikic.commands._options import json_option, now_option


@click.command("explain")
@click.argument("page")
@now_option
@json_option
@click.pass_obj
def command(directory: Path, page: str, now: datetime | None, as_json: bool) -> None:
    """Say why a page is rebuilt or private, and where it is live.

    Example: wikic explain guide/start.md
    """
    from wikic.console import print_result
    from wikic.project import Project
    from wikic.reading.explanation import explain, lines
    from wikic.reading.survey import survey

    explanation = survey(Project(directory), lambda found: explain(found, page), now=now)
    print_result(explanation, lines(explanation), as_json=as_json)
