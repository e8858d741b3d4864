"""`wikic mcp` serves the public pages to an agent."""

import sys
from pathlib import Path

import click

from wikic.commands import for_reading
from wikic.console import say


@click.command("mcp")
@click.pass_obj
def command(directory: Path) -> None:
    """Let an agent search and read the public pages.

    It speaks the Model Context Protocol on standard input and output.

    Example: wikic -C ~/my-vault mcp
    """
    server = for_reading(directory).mcp_server()
    if sys.stdin.isatty():
        say("Waiting for an MCP client on standard input. A client starts this command by itself; Ctrl+D ends it.")
    server.run()
