import sys
from pathlib import Path

import click

from wikic.commands._options import json_option


@click.command("status")
@click.option("--deep", is_flag=True, help="Re-hash every file, and read the destinations back.")
@json_option
@click.pass_obj
def command(directory: Path, deep: bool, as_json: bool) -> None:
    """Say whether the build and each destination are complete.

    Example: wikic status --deep
    """
    from wikic.console import print_result
    from wikic.reading.status import lines, status

    report = status(directory, deep=deep)
    print_result(report, lines(report), as_json=as_json)
    sys.exit(0 if report.verdict == "complete" else 1)
