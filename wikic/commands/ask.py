"""`wikic ask` answers a question from the public pages."""

import sys
from collections.abc import Iterator
from pathlib import Path

import click

from wikic.asking.run import Answer
from wikic.commands import for_reading, json_option
from wikic.console import print_result, say


@click.command("ask")
@click.argument("question", nargs=-1, required=True)
@click.option("--save", is_flag=True, help="Also write the answer as a draft note.")
@json_option
@click.pass_obj
def command(directory: Path, question: tuple[str, ...], save: bool, as_json: bool) -> None:
    """Answer a question from the public pages, and cite them.

    Example: wikic ask "How do I undo a change?"
    """
    streamed: list[str] = []

    def show(piece: str) -> None:
        streamed.append(piece)
        click.echo(piece, nl=False)

    on_text = show if sys.stdout.isatty() and not as_json else None
    try:
        answer = for_reading(directory).ask(" ".join(question), save=save, on_text=on_text)
    finally:
        if streamed:
            click.echo()
    text = [] if streamed else answer.answer.expandtabs().splitlines()
    print_result(answer, [*text, *_sources(answer)], as_json=as_json)
    if answer.saved:
        say(f"saved as the draft {answer.saved}")


def _sources(answer: Answer) -> Iterator[str]:
    if not answer.passages:
        yield "No page seems to answer that, so no chat model was asked. `wikic search` lists the nearest pages."
    elif not answer.answered:
        yield "No chat model may be asked, so here are the passages that fit best."
        for number, passage in enumerate(answer.passages, 1):
            yield from ("", f"[{number}] {passage.path}: {passage.label}")
            yield from (f"    {line}" for line in passage.text.expandtabs().splitlines())
    elif answer.citations:
        yield ""
        yield from (f"[{number}] {each.path}: {each.label}" for number, each in enumerate(answer.citations, 1))
    else:
        yield from ("", "The model cited no passage. It was given these:")
        yield from dict.fromkeys(f"    {each.path}: {each.label}" for each in answer.passages)
