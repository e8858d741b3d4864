"""`wikic serve` builds the site, serves it, and updates it at each save."""

from contextlib import suppress
from pathlib import Path

import click

from wikic.commands import content_option, out_option
from wikic.commands.build import summary_lines
from wikic.console import say
from wikic.report import Report
from wikic.serving.session import Session


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free one.")
@content_option
@out_option
@click.option("--open", "opens", is_flag=True, help="Open the site in a browser.")
@click.option("--spend", is_flag=True, help="Ask the models at each save, as a build would.")
@click.pass_obj
def command(directory: Path, /, port: int, content: str | None, out: str | None, opens: bool, spend: bool) -> None:
    """Show the site on this machine, and update it at each save.

    Example: wikic serve --open
    """

    def announce(url: str) -> None:
        say(f"Serving at {url} until Ctrl+C", "green")
        if opens:
            click.launch(url)

    def summarize(report: Report) -> None:
        say(summary_lines(report)[0])

    with suppress(KeyboardInterrupt):
        Session(directory.resolve(), summarize, content=content, out=out, spend=spend).run(port, announce)
