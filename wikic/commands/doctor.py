"""`wikic doctor` checks each model and destination, and says how to fix what is wrong."""

import sys
from pathlib import Path

import click

from wikic.commands import for_reading, json_option
from wikic.console import print_result


@click.command("doctor")
@json_option
@click.pass_obj
def command(directory: Path, as_json: bool) -> None:
    """Check that each model and destination can be used.

    Example: wikic doctor --json
    """
    diagnosis = for_reading(directory).doctor()
    lines = [f"{'ok' if each.ok else 'FAILED':6}  {each.name}: {each.message}" for each in diagnosis.checks]
    print_result(diagnosis, lines or ["wikic.toml names no model and no destination to check"], as_json=as_json)
    sys.exit(0 if diagnosis.ok else 1)
