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
from compiler.markdown.rules.queries import needs_lists
from compiler.markdown.stage import Pages
from compiler.progress import Progress
from compiler.query.facts import FACTS, PARTS, TERMS, Facts, FactSources
from compiler.query.notes import read_facts
from compiler.query.outcome import Outcome
from compiler.query.running import Runner
from compiler.query.stage import queried_files, set_clock
from compiler.query.task_settings import read_task_settings
from compiler.settings import PropertyKeys
from compiler.source.stage import Sources

Language = Literal["dataview", "base", "tasks", "query"]  # as after the backticks of a fence


class OutsideQueries:
    """Runs queries over one built wiki. It reads the facts for the first query, and keeps them in memory."""

    def __init__(
        self, sources: Sources, pages: Pages, links: Links, properties: PropertyKeys, find_pages: FindPages
    ) -> None:
        self._sources, self._pages, self._links = sources, pages, links
        self._properties, self._find_pages = properties, find_pages
        self._runners: dict[bool, tuple[Engine, Runner]] = {}  # by whether list items were read

    def run(self, source: str, language: Language, page: str) -> Outcome:
        """Return what the query would show on a page, or at the top of the wiki if `page` is empty."""
        with_lists = True in self._runners or needs_lists(language, source)
        if with_lists not in self._runners:
            self._runners = {with_lists: self._read_facts(with_lists)}
        engine, runner = self._runners[with_lists]
        set_clock(engine, datetime.now(UTC))
        return runner.run_source(page, Target("query", label=language, block=True), source)

    def _read_facts(self, with_lists: bool) -> tuple[Engine, Runner]:
        engine = Engine(Cache(None), Progress(), lambda _: False)
        inputs = engine.input("properties", self._properties), engine.input("needs lists", with_lists)
        origin = FactSources(self._sources, self._pages, self._links, *inputs, reads_unlisted_keys=False)
        facts = engine.database.table(FACTS.name, Facts, [TERMS, PARTS])
        facts.put_all({path: read_facts(origin, path).stored() for path in queried_files(self._pages, self._links)})
        clock, task_settings = set_clock(engine, None), partial(read_task_settings, self._sources.vault)
        return engine, Runner(engine.database, origin, facts, clock, lambda _: None, self._find_pages, task_settings)
