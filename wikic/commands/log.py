from pathlib import Path

import click

from wikic.commands._options import json_option


@click.command("log")
@click.argument("page", required=False)
@json_option
@click.pass_obj
def command(directory: Path, page: str | None, as_json: bool) -> None:
    """List the publishes that changed something, or one page's history.

    Example: wikic log guide/start.md
    """
    from wikic.console import print_result
    from wikic.project import Project
    from wikic.reading.chronicle import Chronicle, publish_lines, story_lines

    chronicle = Chronicle(Project(directory))
    if page is None:
        publishes = chronicle.publishes()
        lines = publish_lines(publishes) if publishes else ["Nothing has been published yet."]
        print_result({"runs": publishes}, lines, as_json=as_json)
    else:
        story = chronicle.story(page)
        print_result({"events": story}, story_lines(story), as_json=as_json)
