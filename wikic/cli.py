"""The `wikic` command finds its subcommands in one table, and turns their errors into messages."""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, NoReturn

import click

from compiler import __version__
from compiler.errors import WikicError, describe, did_you_mean

_INTERRUPTED = 130


class Entry(NamedTuple):
    """What is known of a command without importing it, which keeps `wikic --help` quick."""

    summary: str
    writes: bool = False  # if not, it changes no file and sends no write


# The command NAME is `command` in the module wikic.commands.NAME.
COMMANDS = {
    "action": Entry("Do a GitHub workflow's job, and report to the runner.", writes=True),
    "ask": Entry("Answer a question from the public pages, and cite them.", writes=True),
    "build": Entry("Build the site, redoing only what changed.", writes=True),
    "check": Entry("List broken links, clashes and orphans, changing nothing."),
    "diff": Entry("Show which pages differ between two publishes."),
    "doctor": Entry("Check that each model and destination can be used."),
    "explain": Entry("Say why a page is rebuilt or private, and where it is live."),
    "gc": Entry("Drop unused cache. Only --answers touches the answers and the log.", writes=True),
    "import": Entry("Turn PDF, Word, HTML, notebook and text files into notes.", writes=True),
    "init": Entry("Write wikic.toml and, if there are no notes yet, a first page.", writes=True),
    "log": Entry("List the publishes that changed something, or one page's history."),
    "mcp": Entry("Let an agent search and read the public pages."),
    "plan": Entry("Say what a build and a publish would do, and why."),
    "publish": Entry("Build, then send each destination the difference.", writes=True),
    "pull": Entry("Print what people changed in Notion as a patch to the notes.", writes=True),
    "review": Entry("Show the concept pages that wait, or decide on them.", writes=True),
    "search": Entry("Find pages by their words and, with [embedding], by meaning."),
    "serve": Entry("Show the site on this machine, and update it at each save.", writes=True),
    "status": Entry("Say whether the build and each destination are complete."),
    "suggest": Entry("List missing links and near-duplicate pages. Edits nothing."),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            ctx.fail(f"No such command '{cmd_name}'{did_you_mean(cmd_name, COMMANDS) or '.'}")
        command: click.Command = import_module(f"wikic.commands.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands from the table, where click would import each of them."""
        listed = [click.Command(name, help=entry.summary) for name, entry in COMMANDS.items()]
        click.Group(commands=listed).format_commands(ctx, formatter)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Accept `wikic help build` too, which git has taught people to type."""
        return super().parse_args(ctx, [*args[1:], "--help"] if args[:1] == ["help"] else args)

    def invoke(self, ctx: click.Context) -> None:
        """Run the command. Bad input ends in one line, never in a traceback."""
        wants_json = "--json" in ctx.args
        try:
            super().invoke(ctx)
        except click.NoSuchOption as error:
            if error.option_name != "-C":
                raise
            ctx.fail(f"-C goes before the command, as in `wikic -C DIR {ctx.invoked_subcommand}`")
        except BrokenPipeError:
            raise
        except (WikicError, OSError) as error:
            _fail(describe(error), getattr(error, "exit_status", 1), wants_json)
        except KeyboardInterrupt:
            _fail("interrupted; the same command will finish the job", _INTERRUPTED, wants_json)


def _fail(message: str, status: int, wants_json: bool) -> NoReturn:
    from wikic.console import print_json, say  # spares `wikic --help` msgspec

    say(f"error: {message}")
    if wants_json:
        print_json({"error": message})
    sys.exit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option("-C", "directory", metavar="DIR", default=os.curdir, help="The folder that holds wikic.toml.")
@click.version_option(__version__, prog_name="wikic")
@click.pass_context
def wikic(context: click.Context, directory: str) -> None:
    """Compile a folder of Markdown, and publish only what changed."""
    context.obj = Path(directory)
