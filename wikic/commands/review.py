"""`wikic review` shows the concept pages that a model wrote, and takes a person's decision on them."""

from collections.abc import Iterator
from pathlib import Path

import click

from wikic.commands import for_reading, json_option
from wikic.console import counted, print_result
from wikic.review import Action, ConceptReview


@click.command("review")
@click.argument("page", required=False)
@click.option("--accept", is_flag=True, help="Publish this text. Without PAGE, accept all that wait.")
@click.option("--reject", is_flag=True, help="Leave the page out until its text changes.")
@click.option("--keep", is_flag=True, help="Turn the page into an ordinary note, which is yours to edit.")
@json_option
@click.pass_obj
def command(directory: Path, page: str | None, accept: bool, reject: bool, keep: bool, as_json: bool) -> None:
    """Show the concept pages that wait, or decide on them.

    Example: wikic review "Version history" --accept
    """
    flags: dict[Action, bool] = {"accept": accept, "reject": reject, "keep": keep}
    actions = [action for action, is_given in flags.items() if is_given]
    if len(actions) > 1:
        raise click.UsageError("give only one of --accept, --reject and --keep")
    found = for_reading(directory).review(page, action=actions[0] if actions else None)
    lines = [line for review in found for line in _lines(review)]
    if not found:
        lines.append("No concept page waits for review.")
    elif actions:
        lines.append(f"{counted(len(found), 'page')} {found[0].status}; the next build or publish shows it")
    else:
        lines.append("Decide with `wikic review PAGE --accept`, `--reject` or `--keep`.")
    print_result({"pages": found}, lines, as_json=as_json)


def _lines(review: ConceptReview) -> Iterator[str]:
    yield f"{review.title} ({review.status}): {review.path}"
    yield "  A model wrote:"
    yield from (f"    {line}" for line in review.text.splitlines() if line.strip())
    yield "  Sources:"
    yield from (f"    [{number}] {', '.join(paths)}" for number, paths in enumerate(review.sources, 1))
    if review.status != "accepted" and (changes := review.changes):
        yield "  Changed since the last text that was accepted:"
        yield from (f"    + {sentence}" for sentence in changes.new_sentences)
        yield from (f"    + source {path}" for path in changes.new_sources)
        for count, noun in ((changes.sentences_gone, "sentence"), (changes.sources_gone, "source")):
            if count:
                yield f"    - {counted(count, noun)}"
    yield ""
