"""`wikic import` turns documents and web pages into notes."""

import sys
from collections import Counter
from pathlib import Path

import click

from wikic.commands import for_writing, json_option
from wikic.console import print_json, say


@click.command("import")
@click.argument("sources", metavar="FILE|FOLDER|URL...", nargs=-1, required=True)
@click.option("--to", metavar="FOLDER", default="imported", show_default=True, help="Where in the content folder.")
@click.option("--public", is_flag=True, help="Do not mark the notes as drafts.")
@json_option
@click.pass_obj
def command(directory: Path, sources: tuple[str, ...], to: str, public: bool, as_json: bool) -> None:
    """Turn PDF, Word, HTML, notebook and text files into notes.

    Example: wikic import report.pdf https://example.org/post --to reading
    """
    results = for_writing(directory).import_documents(sources, to=to, public=public)
    for result in results:
        if result.outcome in ("created", "updated"):
            say(f"{result.outcome} {result.note} from {result.source}")
        for message in result.messages:
            say(f"{result.source}: {message}", "red" if result.outcome == "failed" else "yellow")
    counts = Counter(result.outcome for result in results)
    say(", ".join(f"{count:,} {outcome}" for outcome, count in counts.items()))
    if not public and (counts["created"] or counts["updated"]):
        say("The notes are drafts, as files can hold hidden text. Read each, then remove its `draft: true`.")
    if as_json:
        print_json({"imported": results})
    sys.exit(int(counts["failed"] > 0))
