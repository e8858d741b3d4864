from pathlib import Path
from typing import Any

import click

from wikic.commands._options import at_option, content_option, json_option, now_option, out_option, strict_option


@click.command("build")
@content_option
@out_option
@click.option("--force", is_flag=True, help="Rerun every step, and ask the models again.")
@click.option("--force-step", "force_steps", metavar="NAME", multiple=True, help="Rerun this step. Repeatable.")
@strict_option
@now_option
@at_option
@json_option
@click.pass_obj
def command(directory: Path, /, strict: bool, as_json: bool, **options: Any) -> None:
    """Build the site, redoing only what changed.

    Example: wikic build --force-step summary
    """
    from wikic.api import build
    from wikic.closing import close
    from wikic.console import ConsoleProgress

    close(build(directory, progress=ConsoleProgress(), **options), as_json=as_json, strict=strict)
