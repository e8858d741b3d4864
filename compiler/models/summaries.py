"""A summary for each page, bought once per text."""

from collections.abc import Callable

from msgspec import Struct

from compiler.engine.ledger import Table
from compiler.engine.paid import Answered, Desk, Interview, PaidStep
from compiler.markdown.stage import Pages
from compiler.models.chat import ChatModel
from compiler.models.settings import SummarySettings
from compiler.source.stage import Sources

# From a page's path to the key of the summary that it is published with, if it is.
LiveSummary = Callable[[str], str | None]


class Summary(Struct, frozen=True, gc=False):
    text: str = ""  # empty where the page has none
    key: str = ""


SUMMARY = PaidStep("summary", Answered[Summary], version="1")


def summarize(
    desk: Desk, settings: SummarySettings, sources: Sources, pages: Pages, live_summary: LiveSummary
) -> Table[Answered[Summary]]:
    def summary(path: str, interview: Interview) -> Summary:
        text = "\n\n".join(passage.text for passage in pages.compiled[path].passages)
        if not text or sources.headers[path].metadata.description:
            return Summary()
        if answer := interview.ask(text):
            return Summary(" ".join(answer.split()), interview.keys[-1])
        if (key := live_summary(path)) and (answer := desk.answers.get(key)):
            return Summary(" ".join(answer.split()), key)
        return Summary()

    return desk.derive(SUMMARY, pages.paths, summary, ChatModel(settings, settings.prompt))
