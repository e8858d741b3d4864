"""The query phase runs each query of the public pages, over the facts of the public files.

A result is a subject of its own, named by its page and by a digest of the query. So it outlasts any edit of the page
around it. No result is a link of its page, or part of its text, so none makes a backlink or reaches a model.

Facts are read only once a query has wanted them. So the steps run in rounds, until no run is incomplete.
"""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct
from msgspec.structs import astuple, replace

from compiler.engine.database import EVERYTHING, Index, IndexSpec, Input, Table
from compiler.engine.hashing import digest
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.link.embeds import ExpandedPage
from compiler.link.resolver import Target
from compiler.link.stage import QUERYING, Links
from compiler.markdown.stage import Pages
from compiler.problems import Problem, Reporting
from compiler.query.base_files import read_base_file
from compiler.query.batches import Batch, all_batches
from compiler.query.demand import update_facts, with_loaded
from compiler.query.facts import FactSources, KnownFacts, LoadedFacts, Wanted
from compiler.query.outcome import Outcome
from compiler.query.parts import Part
from compiler.query.task_settings import TaskSettings, read_task_settings
from compiler.settings import PropertyKeys, Settings
from compiler.source.files import PICTURE_MARK
from compiler.source.stage import HEADER, Sources

if TYPE_CHECKING:
    from compiler.fulltext.ranking import FindPages
    from compiler.query.running import Runner

_Run = TypeVar("_Run", Outcome, Batch)


class Query(Struct, frozen=True, array_like=True, gc=False):
    """One query of a page. Its source is not kept, since that may name what is private."""

    page: str
    target: Target


PageQueries = dict[str, Query]  # by subject


def _languages(_: str, queries: PageQueries) -> dict[str, bool]:
    return {query.target.label: True for query in queries.values()}


QUERIES: IndexSpec[PageQueries, Query] = IndexSpec("queries", Query, lambda _, queries: queries)
LANGUAGES: IndexSpec[PageQueries, bool] = IndexSpec("languages", bool, _languages)
BASE_FILES: IndexSpec[PageQueries, bool] = IndexSpec(
    "bases", bool, lambda _, queries: {query.target.path: True for query in queries.values() if query.target.path}
)

WITH_MATH: IndexSpec[Outcome, bool] = IndexSpec(
    "math",
    bool,
    lambda _, outcome: {EVERYTHING: True} if outcome.result and "math" in outcome.result.features() else {},
)
PARTS: IndexSpec[Outcome, Part] = IndexSpec(
    "parts", Part, lambda subject, outcome: {_part_subject(subject, part): part for part in outcome.parts.values()}
)
BATCHES: IndexSpec[Outcome, Part] = IndexSpec(
    "batches",
    Part,
    lambda subject, outcome: {_part_subject(subject, each): each for each in all_batches(outcome.orders)},
)
INCOMPLETE: IndexSpec[Any, Wanted] = IndexSpec(
    "incomplete", Wanted, lambda _, run: {} if run.wanted is None else {EVERYTHING: run.wanted}
)
NEEDS_WHOLE_RUN: IndexSpec[Outcome, bool] = IndexSpec(
    "whole", bool, lambda subject, outcome: {} if outcome.result else {subject.rpartition("#")[0]: True}
)

FIND = Step("query-find", PageQueries, QUERIES, LANGUAGES, BASE_FILES)
BATCH = Step("query-batch", Batch, INCOMPLETE)
QUERY = Step("query", Outcome, INCOMPLETE, WITH_MATH, PARTS, BATCHES)
PART = Step("query-part", Outcome, INCOMPLETE, WITH_MATH, NEEDS_WHOLE_RUN)
WHOLE = Step("query-whole", Outcome, INCOMPLETE, WITH_MATH)
CHECK = Step("query-check", Reporting)


class Outcomes(Struct, frozen=True):
    """The outcomes of the queries, of the parts of their long tables, and of those that had to be run again whole."""

    queries: Table[Outcome]
    parts: Table[Outcome]
    whole: Table[Outcome]

    def of(self, page: str, target: Target) -> Outcome:
        """Return the outcome of a page's query."""
        outcome = self.queries[subject := _subject(page, target)]
        return (self.whole.get(subject) or outcome) if outcome.parts else outcome

    def result(self, page: str, target: Target, filled: Table[ExpandedPage] | None = None) -> ExpandedPage | None:
        """Return what a page's query shows, with the rows of its parts. `filled` has those in another form."""
        outcome = self.of(page, target)
        if not (outcome.result and outcome.parts):
            return outcome.result
        subject = _subject(page, target)
        names = {number: _part_subject(subject, part) for number, part in outcome.parts.items()}
        rows = {number: filled[name] if filled else self.parts[name].result for number, name in names.items()}
        return replace(outcome.result, embeds=rows)


class Queries(Struct, frozen=True):
    """The outcomes of a wiki's queries, and its links with the results in their places."""

    links: Links
    outcomes: Outcomes

    def shown_keys(self) -> set[str]:
        """Return the keys of front matter that any result shows."""
        tables: tuple[Table[Outcome], ...] = astuple(self.outcomes)
        return {key for table in tables for subject in table.keys() for key in table[subject].shown_keys}


def import_languages_when_idle(engine: Engine) -> None:
    """Import the languages while a page compiles, if its front matter has changed and queries may well run again."""
    has_changed = any(engine.ran[HEADER.name].values())  # a new note has no causes
    if has_changed and not engine.database.key_lists.is_empty(QUERY.name):
        engine.when_idle(partial(import_module, "compiler.query.running"))


def run_queries(
    engine: Engine,
    settings: Settings,
    now: datetime,
    sources: Sources,
    pages: Pages,
    links: Links,
    word_search: Callable[[], "FindPages"],
) -> Queries:
    """Run the queries that have read something which changed. Without any query, no step has a subject."""
    querying = list(links.linked.index(QUERYING)[EVERYTHING])
    found = engine.derive(FIND, querying, partial(_find, links))
    queries, languages = found.index(QUERIES), found.index(LANGUAGES).keys()

    properties = engine.input("properties", settings.content.properties)
    origin = FactSources(sources, pages, links, properties)
    files = queried_files(pages, links) if querying else []

    clock = set_clock(engine, now if querying else None)
    base_text = _read_bases(engine, sources, found.index(BASE_FILES).keys())
    find_pages = word_search() if "query" in languages else None
    task_settings = _read_task_settings(engine, sources) if "tasks" in languages else TaskSettings
    loaded = engine.shared(LoadedFacts)

    def runner(facts: KnownFacts) -> "Runner":
        from compiler.query.running import Runner  # imports the parsers

        facts = with_loaded(engine, facts, loaded())
        return Runner(engine.database, origin, facts, clock, base_text, find_pages, task_settings)

    outcomes: Outcomes | None = None
    wanted: list[Wanted] = []
    while outcomes is None:
        facts = update_facts(engine, origin, files, wanted, in_workers=True)
        this_round = _Round(engine, queries, engine.shared(partial(runner, facts)))
        outcomes, wanted = this_round.run(), this_round.wanted
    for of_one_kind in loaded().values():  # the site needs none of them, and is the phase that takes most memory
        of_one_kind.clear()
    engine.derive(CHECK, querying, partial(_check, pages, links, outcomes, properties))
    has_math = bool(querying) and any(each.index(WITH_MATH)[EVERYTHING] for each in astuple(outcomes))
    return Queries(replace(links, result=outcomes.result, results_have_math=has_math), outcomes)


class _Round:
    """Runs the steps of the queries in order, as far as the first that has an incomplete run."""

    def __init__(self, engine: Engine, queries: Index[Query], runner: Callable[[], "Runner"]) -> None:
        self.wanted: list[Wanted] = []  # by each incomplete run
        self._engine, self._queries, self._runner = engine, queries, runner
        self._outcomes = engine.database.table(QUERY.name, Outcome, QUERY.index_specs)

    def run(self) -> Outcomes | None:
        """Return the outcomes, or None if another round is needed."""
        # A query's last outcome names its batches, which must be up to date before it runs again.
        subjects, batches = self._queries.keys(), self._outcomes.index(BATCHES)
        remaining = set(subjects)
        batch_subjects = [each for each in batches.keys() if each.rpartition("#")[0] in remaining]
        digests = self._derive(BATCH, batch_subjects, lambda each: self._runner().run_batch(*self._part(batches, each)))
        if self.wanted:
            return None
        self._derive(QUERY, subjects, partial(self._run_query, digests))
        if self.wanted:
            return None
        parts = self._outcomes.index(PARTS)
        rows = self._derive(PART, parts.keys(), lambda each: self._runner().run_part(*self._part(parts, each)))
        if self.wanted:
            return None
        failed = rows.index(NEEDS_WHOLE_RUN).keys()
        whole = self._derive(WHOLE, failed, lambda each: self._runner().run_whole(*self._query(each)))
        return None if self.wanted else Outcomes(self._outcomes, rows, whole)

    def _derive(self, step: Step[_Run], subjects: list[str], run: Callable[[str], _Run]) -> Table[_Run]:
        def compute(subject: str) -> _Run:
            result = run(subject)
            if result.wanted is not None:
                self._engine.report_untracked_read()  # which keeps it dirty for the next round
            return result

        table = self._engine.derive(step, subjects, compute, in_workers=True)
        self.wanted += table.index(INCOMPLETE)[EVERYTHING].values()
        return table

    def _run_query(self, digests: Table[Batch], subject: str) -> Outcome:
        with self._engine.database.untracked():
            last = self._outcomes.get(subject) or Outcome(None)
        return self._runner().run(*self._query(subject), last, lambda batch: digests[_part_subject(subject, batch)])

    def _query(self, subject: str) -> tuple[str, Target]:
        (query,) = self._queries[subject].values()
        return query.page, query.target

    def _part(self, index: Index[Part], part_subject: str) -> tuple[str, Target, Part]:
        ((subject, part),) = index[part_subject].items()
        return *self._query(subject), part


def queried_files(pages: Pages, links: Links) -> list[str]:
    """Return the files that queries see: the pages and their attachments. A drawn picture is no file."""
    return sorted([*pages.paths, *(path for path in links.attachments if PICTURE_MARK not in path)])


def _subject(page: str, target: Target) -> str:
    return f"{page}#{digest(target)[:12]}"


def _part_subject(subject: str, part: Part) -> str:
    return f"{subject}#{part.name}"


def _find(links: Links, path: str) -> PageQueries:
    targets = links.linked[path].targets
    return {_subject(path, target): Query(path, target) for target in targets if target.kind == "query"}


def set_clock(engine: Engine, now: datetime | None) -> Table[datetime]:
    """Keep the clock in a table, so that only the queries which read it run again when it moves on."""
    clock = engine.database.table("query-clock", datetime)
    if now:
        now = now.astimezone(UTC)
        clock.put_all({"now": now, "today": now.replace(hour=0, minute=0, second=0, microsecond=0)})
    return clock


def _read_bases(engine: Engine, sources: Sources, paths: list[str]) -> Callable[[str], str | None]:
    """Read the embedded bases, and return a tracked way to get each. The scan does not watch those among templates."""
    texts = {path: read_base_file(sources, path) for path in paths}
    digests = engine.database.table("query-base", str)
    digests.put_all(dict.fromkeys(digests.keys()) | {path: digest(text) for path, text in texts.items()})

    def text(path: str) -> str | None:
        digests.depend_on(path)
        return texts[path]

    return text


def _read_task_settings(engine: Engine, sources: Sources) -> Callable[[], TaskSettings]:
    """Read the Tasks plugin's settings, and return a tracked way to get them. They hold queries, so none is stored."""
    settings = read_task_settings(sources.vault)
    stored = engine.input("task settings", digest(settings))

    def tracked() -> TaskSettings:
        stored.get()
        return settings

    return tracked


def _check(pages: Pages, links: Links, outcomes: Outcomes, listed: Input[PropertyKeys], path: str) -> Reporting:
    """Report what is wrong with a page's queries. Only this step knows their lines, which any edit can shift."""
    problems = []
    for number, target in enumerate(links.linked[path].targets):
        if target.kind == "query" and ((outcome := outcomes.of(path, target)).warnings or outcome.hidden_keys):
            line = pages.compiled[path].references[number].line
            problems += [Problem(code, message, line) for code, message in outcome.warnings]
            if outcome.hidden_keys:
                problems.append(Problem("unlisted-key", _how_to_list(outcome.hidden_keys, listed.get()), line))
    return Reporting(problems=list(dict.fromkeys(problems)))


def _how_to_list(hidden: list[str], listed: PropertyKeys) -> str:
    import json

    line = json.dumps([*listed, *hidden], ensure_ascii=False)
    return (
        f"this query would show front matter that is not published ({', '.join(hidden)}), so that is left out;"
        f" to show it, write under [content] in wikic.toml: properties = {line}"
    )
