"""Runs one query in its language, and renders the result as a part of a page."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache, partial

from msgspec.structs import replace

from compiler.document.packing import pack_tokens
from compiler.document.page import Passage, pack
from compiler.document.tree import Token, Tree, text_token
from compiler.engine.database import EVERYTHING, Database, Table
from compiler.engine.hashing import digest
from compiler.errors import WikicError
from compiler.fulltext.ranking import FindPages
from compiler.link.embeds import ExpandedPage
from compiler.link.resolver import Target
from compiler.markdown.compile import render_body
from compiler.markdown.parser import parse
from compiler.markdown.rules.queries import STAND_IN
from compiler.problems import OverLimit
from compiler.query import layout
from compiler.query.base_files import MAX_BASE_BYTES
from compiler.query.bases import display as bases_display
from compiler.query.bases.base import Base, read_base
from compiler.query.bases.run import KeptOrder, run_part, run_view, sort_digests, sort_files
from compiler.query.batches import Batch, Order, all_batches, cut_batches, reorder
from compiler.query.cells import Cells
from compiler.query.dataview import display as dataview_display
from compiler.query.dataview.run import run_inline, run_query
from compiler.query.facts import FIELDS, FactSources, KnownFacts, Wanted
from compiler.query.outcome import Outcome
from compiler.query.parts import Part, sharing_limits
from compiler.query.results import Result
from compiler.query.search_queries import run_search
from compiler.query.task_queries import run_tasks
from compiler.query.task_settings import TaskSettings
from compiler.query.tracking import FactStore, FactsWanted, OutsideWiki, TrackedWiki
from compiler.query.values import QueryError

_PLAIN_FENCE = re.compile(r"(?ms)^```\w++ *+\n(.*?)^```")

_parse_base = lru_cache(maxsize=64)(read_base)  # many pages embed the same one


class Runner:
    """Runs the queries of one build. `base_text` gives a `.base` file, and `find_pages` searches the pages' text."""

    def __init__(
        self,
        database: Database,
        origin: FactSources,
        facts: KnownFacts,
        clock: Table[datetime],
        base_text: Callable[[str], str | None],
        find_pages: FindPages | None,
        task_settings: Callable[[], TaskSettings],
    ) -> None:
        self._database, self._pages = database, origin.pages
        self._base_text, self._find_pages, self._task_settings = base_text, find_pages, task_settings
        stores = {kind: FactStore(database, origin, facts, kind) for kind in facts.tables}
        self._new_wiki = partial(TrackedWiki if origin.reads_unlisted_keys else OutsideWiki, origin, stores, clock)
        self._wants_all_fields = False
        # A page's queries run one after another.
        self._plain_fences = lru_cache(maxsize=1)(self._find_plain_fences)
        self._parsed_queries = lru_cache(maxsize=1)(self._parse_queries)

    def run(self, page: str, query: Target, last: Outcome, find_batch: Callable[[Part], Batch]) -> Outcome:
        """Return what a query shows, with its long tables left to their parts. `last` is its outcome until now.

        An incomplete run leaves the last result in place, so that the parts of that are kept.
        """
        orders: dict[int, Order] = {}

        def kept_order(view: int, paths: list[str]) -> list[str] | None:
            batches, before = cut_batches(view, paths), last.orders.get(view, Order())
            orders[view] = Order(batches, before.packed_digests)
            if batches != before.batches:
                return []  # they have not run yet
            digests = [find_batch(batch).digests for batch in batches]
            if None in digests:
                orders[view] = Order(batches)
                return None
            now = {path: digest for each in digests if each for path, digest in each.items()}
            sort = partial(sort_files, self._base(page, query), view, self._new_wiki(), page)
            with self._database.untracked():  # the batches depend on all that this reads
                ordered = reorder(before.digests, now, sort)
            orders[view] = Order(batches, pack(ordered))
            return list(ordered)

        outcome = self.run_whole(page, query, kept_order)
        if outcome.wanted:
            return replace(last, wanted=outcome.wanted)
        if all_batches(orders) != all_batches(last.orders):
            return replace(last, orders=orders, wanted={})
        return replace(outcome, orders=orders)

    def run_whole(self, page: str, query: Target, kept_order: KeptOrder | None = None) -> Outcome:
        """Return what a query shows on its page. One that fails shows a stand-in, and the page is built."""
        if self._wants_all_fields:  # most queries would only find that they want some too
            return Outcome(None, wanted={FIELDS: [EVERYTHING]})
        source = self._source(page, query)
        if source is None:
            return Outcome(None, [("private-link", f"the embedded base {query.path} is excluded, or cannot be read")])
        return self.run_source(page, query, source, kept_order)

    def run_batch(self, page: str, query: Target, batch: Part) -> Batch:
        """Return the digests of the sort keys of some rows of a base's view."""
        wiki, digests = self._new_wiki(), None
        with _left_to_whole_run():
            result = sort_digests(self._base(page, query), batch, wiki, page)
            digests = None if result.warnings else result.content
        return Batch(digests, self._finish(wiki, by_shard=True))

    def run_part(self, page: str, query: Target, part: Part) -> Outcome:
        """Return the rows of a part of a base's table, or no result if the query must be run whole."""
        wiki, outcome = self._new_wiki(), Outcome(None)
        cells = Cells(wiki, self._pages, page, bases_display.to_text, is_markdown=False)
        cells.keep_share(part.share)
        with _left_to_whole_run():
            rows = run_part(self._base(page, query), part, wiki, page)
            outcome = _outcome(self._rendered(cells, page, layout.part_blocks(cells, rows.content)), cells, [rows])
        wanted = self._finish(wiki)
        is_usable = not (wanted or outcome.warnings or outcome.hidden_keys or cells.has_raw_html)
        return outcome if is_usable else Outcome(None, wanted=wanted)

    def run_source(self, page: str, query: Target, source: str, kept_order: KeptOrder | None = None) -> Outcome:
        """Return what a query with this source would show on a page, or which facts it wants first."""
        wiki = self._new_wiki()
        outcome = self._outcome(wiki, page, query, source, kept_order)
        return Outcome(None, wanted=wanted) if (wanted := self._finish(wiki)) else outcome

    def _finish(self, wiki: TrackedWiki, *, by_shard: bool = False) -> Wanted | None:
        """Return the facts that a run has wanted. If there are none, record what it has read."""
        if not (wanted := wiki.wanted):
            wiki.record_reads(by_shard=by_shard)
        self._wants_all_fields |= wanted.get(FIELDS) == [EVERYTHING]
        return wanted or None

    def _outcome(
        self, wiki: TrackedWiki, page: str, query: Target, source: str, kept_order: KeptOrder | None
    ) -> Outcome:
        is_base = query.label == "base"
        to_text = bases_display.to_text if is_base else dataview_display.to_text
        cells = Cells(wiki, self._pages, page, to_text, is_markdown=not is_base)
        try:
            tokens, results = self._tokens(wiki, cells, page, query, source, kept_order)
            if wiki.wanted:
                return Outcome(None)
            if cells.parts and cells.has_raw_html:  # the sanitizer would move the parts' holes out of their table
                return self._outcome(wiki, page, query, source, None)
            return _outcome(self._rendered(cells, page, tokens), cells, results)
        except WikicError:
            raise
        except FactsWanted:
            return Outcome(None)
        except (QueryError, OverLimit) as error:
            reason = str(error)
        except Exception as error:  # named only by its type, since its message could quote private text
            reason = f"wikic failed on it ({type(error).__name__}); please report this as a bug"
        cells.targets.clear()
        stand_in = layout.notice(STAND_IN) if query.block else layout.paragraph([text_token(STAND_IN)], hidden=True)
        message = f"{query.path or 'this query'} is not shown: {reason}"
        return Outcome(self._rendered(cells, page, stand_in), [("bad-query", message)])

    def _source(self, page: str, query: Target) -> str | None:
        if query.path:
            return self._base_text(query.path)
        with self._database.untracked():  # the subject's name has the source's digest
            return self._plain_fences(page).get(query.anchor) or self._parsed_queries(page)[query.anchor]

    def _base(self, page: str, query: Target) -> Base:
        return _parse_base(self._source(page, query) or "")

    def _find_plain_fences(self, page: str) -> dict[str, str]:
        """Return the content of each fence that is in no other block. Most queries are, which spares them a parse."""
        return {digest(source): source for source in _PLAIN_FENCE.findall(self._pages.note(page).body)}

    def _parse_queries(self, page: str) -> dict[str, str]:
        return parse(self._pages.syntax.get(), self._pages.note(page)).queries

    def _tokens(
        self, wiki: TrackedWiki, cells: Cells, page: str, query: Target, source: str, kept_order: KeptOrder | None
    ) -> tuple[list[Token], list[Result[object]]]:
        if query.label == "inline":
            value = run_inline(source, wiki, page)
            return layout.paragraph(cells.line(value.content), hidden=True), [value]
        if query.label == "base":
            if len(source.encode()) > MAX_BASE_BYTES:
                raise QueryError(f"it is larger than {MAX_BASE_BYTES // 1000} KB")
            base = _parse_base(source)
            positions = _chosen_views(base.view_names, query.anchor if query.path else "")
            views = [run_view(base, position, wiki, page, kept_order) for position in positions]
            return layout.base_blocks(cells, [view.content for view in views]), [*views]
        if query.label == "query":
            assert self._find_pages
            found = run_search(source, wiki, self._find_pages, self._passages)
            return layout.dataview_blocks(cells, found.content), [found]
        if query.label == "tasks":
            tasks = run_tasks(source, wiki, page, self._task_settings())
            return layout.dataview_blocks(cells, tasks.content), [tasks]
        result = run_query(source, wiki, page)
        return layout.dataview_blocks(cells, result.content), [result]

    def _passages(self, path: str) -> list[Passage]:
        return page.passages if (page := self._pages.compiled.get(path)) else []

    def _rendered(self, cells: Cells, page: str, tokens: list[Token]) -> ExpandedPage:
        body = render_body(Tree(has_raw_html=cells.has_raw_html), tokens, self._pages.syntax.get())
        return ExpandedPage(page, "", body, cells.targets, {}, pack_tokens(tokens))


@contextmanager
def _left_to_whole_run() -> Iterator[None]:
    """Ignore a failure of a part of a query's work. The query is then run whole, which meets and reports the same."""
    try:
        yield
    except WikicError:
        raise
    except Exception:
        return


def _chosen_views(names: list[str], wanted: str) -> list[int]:
    """Return the position of the view that an embed names, or of every view if it names none."""
    if not wanted:
        return list(range(len(names)))
    for form in (str, str.casefold):
        if form(wanted) in (known := [form(name.strip()) for name in names]):
            return [known.index(form(wanted))]
    raise QueryError(f"it has no view named `{wanted}`")


def _outcome(page: ExpandedPage, cells: Cells, results: list[Result[object]]) -> Outcome:
    warnings = [("unsupported", warning) for result in results for warning in result.warnings]
    warnings += [("bad-math", message) for message in cells.bad_math[:1]]
    if cells.missing_files:
        message = (
            f"this query shows {next(iter(cells.missing_files))}, which is missing or which no public page uses;"
            ' a listed property uses a file only if it links to it, as in "[[cover.png]]"'
        )
        warnings.append(("missing-attachment", message))
    shown = {key for result in results for key in result.shown_keys}
    hidden = {key for result in results for key in result.hidden_keys}
    return Outcome(page, warnings, sorted(shown), sorted(hidden), sharing_limits(cells.parts))
