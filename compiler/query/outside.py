"""Runs a query that stands in no note, such as an agent's.

Whoever can choose a filter can learn any value that it may read, by halving. So to these queries, the front matter
that is not published does not exist.
"""

from datetime import UTC, datetime
from functools import partial
from typing import Literal

from compiler.engine.runner import Engine
from compiler.engine.store import Cache
from compiler.fulltext.ranking import FindPages
from compiler.link.resolver import Target
from compiler.link.stage import Links
from compiler.markdown.stage import Pages
from compiler.progress import Progress
from compiler.query.demand import update_facts
from compiler.query.facts import FactSources, Wanted
from compiler.query.outcome import Outcome
from compiler.query.running import Runner
from compiler.query.stage import queried_files, set_clock
from compiler.query.task_settings import read_task_settings
from compiler.settings import PropertyKeys
from compiler.source.stage import Sources

Language = Literal["dataview", "base", "tasks", "query"]  # as after the backticks of a fence


class OutsideQueries:
    """Runs queries over one built wiki. It keeps the facts that they have wanted in memory."""

    def __init__(
        self, sources: Sources, pages: Pages, links: Links, properties: PropertyKeys, find_pages: FindPages
    ) -> None:
        self._engine = Engine(Cache(None), Progress(), lambda _: False)
        listed = self._engine.input("properties", properties)
        self._origin = FactSources(sources, pages, links, listed, reads_unlisted_keys=False)
        self._files, self._find_pages = queried_files(pages, links), find_pages
        self._runner = self._runner_with({})

    def run(self, source: str, language: Language, page: str) -> Outcome:
        """Return what the query would show on a page, or at the top of the wiki if `page` is empty."""
        set_clock(self._engine, datetime.now(UTC))
        query = Target("query", label=language, block=True)
        while wanted := (outcome := self._runner.run_source(page, query, source)).wanted:
            self._runner = self._runner_with(wanted)
        return outcome

    def _runner_with(self, wanted: Wanted) -> Runner:
        engine, origin = self._engine, self._origin
        facts = update_facts(engine, origin, self._files, [wanted], in_workers=False)
        clock, task_settings = set_clock(engine, None), partial(read_task_settings, origin.sources.vault)
        return Runner(engine.database, origin, facts, clock, lambda _: None, self._find_pages, task_settings)
