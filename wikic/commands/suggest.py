from pathlib import Path

import click

from wikic.commands._options import json_option


@click.command("suggest")
@click.argument("page", required=False)
@click.option("--limit", metavar="N", type=click.IntRange(1), default=5, show_default=True, help="Links for each page.")
@json_option
@click.pass_obj
def command(directory: Path, page: str | None, limit: int, as_json: bool) -> None:
    """List missing links and near-duplicate pages. Edits nothing.

    Example: wikic suggest guide/start.md
    """
    from wikic.console import print_result
    from wikic.project import Project
    from wikic.reading.suggestions import lines, suggest
    from wikic.reading.survey import survey

    suggestions = survey(Project(directory), lambda found: suggest(found.wiki, page, limit))
    print_result(suggestions, lines(suggestions), as_json=as_json)
