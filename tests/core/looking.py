"""Runs a reading command in this process, through the command line's own entry point."""

import json

from click.testing import CliRunner

from tests.support.vault import write_marks
from wikic.cli import wikic


def look(vault, *arguments):
    """Also checks that the command wrote nothing."""
    before = write_marks(vault.root.parent)
    result = CliRunner().invoke(wikic, ["-C", str(vault.root), *arguments], catch_exceptions=False)
    assert write_marks(vault.root.parent) == before
    return result


def look_json(vault, *arguments):
    return json.loads(look(vault, *arguments, "--json").stdout)
