"""Asks the model for a summary of each page, once for each text."""

import re
from collections.abc import Callable

from msgspec import Struct

from compiler.engine.database import Table
from compiler.engine.model_steps import Answered, ModelRequests, ModelStep, ModelStepRunner
from compiler.markdown.stage import Pages
from compiler.models.chat import ChatModel, without_reasoning
from compiler.models.chunks import is_very_short, page_text, parts
from compiler.settings import SummarySettings
from compiler.source.stage import Sources

_LONGEST_GIST = 500  # characters that a part may take in the merge; a part no longer than this stands for itself


class Summary(Struct, frozen=True, gc=False):
    """What the model said of one page."""

    text: str = ""  # empty where the page has none
    awaited: bool = False  # the answer for the page's present text is missing


Summaries = Table[Answered[Summary]]

SUMMARY = ModelStep("summary", Answered[Summary], version="1")


def summarize(
    model_steps: ModelStepRunner, settings: SummarySettings, paths: list[str], sources: Sources, pages: Pages
) -> Summaries:
    """Summarize each page. An older summary never stands in for a missing one, since it may retell deleted text."""

    def summary(path: str, requests: ModelRequests) -> Summary:
        text = page_text(pages.compiled[path])
        if is_very_short(text) or sources.front_matter[path].metadata.description:
            return Summary()
        if answer := _condense(text, requests.ask, requests.expect):
            return Summary(_one_line(answer))
        return Summary(awaited=True)

    return model_steps.derive(SUMMARY, paths, summary, ChatModel(settings, settings.prompt))


def _condense(text: str, ask: Callable[[str], str | None], expect: Callable[[str], None]) -> str | None:
    """Summarize a text. A long one is replaced by the summaries of its parts, until it fits one call."""
    cut = parts(text)
    if len(cut) == 1:
        return ask(cut[0])
    gists = [part if len(part) <= _LONGEST_GIST else ask(part) for part in cut]
    # Where a gist is missing, the part's opening stands in for it, to estimate the merge by.
    merged = "\n\n".join((gist or part)[:_LONGEST_GIST] for gist, part in zip(gists, cut, strict=True))
    return _condense(merged, ask if all(gists) else expect, expect)


def _one_line(answer: str) -> str:
    """Join the lines of an answer, and drop any "Here is a summary:" on a line of its own.

    An answer that was stored before its kind of reasoning was recognised loses that here.
    """
    return " ".join(re.sub(r"\AHere\b.*:\n", "", without_reasoning(answer)).split())
