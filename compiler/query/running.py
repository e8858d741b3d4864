"""Runs one query in its language, and renders the result as a part of a page."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache

from compiler.document.packing import pack_tokens
from compiler.document.page import Passage
from compiler.document.tree import Token, Tree, text_token
from compiler.engine.database import Database, Table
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
from compiler.query.bases.run import read_base, run_part, run_view
from compiler.query.cells import Cells
from compiler.query.dataview import display as dataview_display
from compiler.query.dataview.run import run_inline, run_query
from compiler.query.facts import Facts, FactSources
from compiler.query.outcome import Outcome
from compiler.query.parts import Part, sharing_limits
from compiler.query.results import Result
from compiler.query.search_queries import run_search
from compiler.query.task_queries import run_tasks
from compiler.query.task_settings import TaskSettings
from compiler.query.tracking import FactStore, TrackedWiki
from compiler.query.values import QueryError

_PLAIN_FENCE = re.compile(r"(?ms)^```\w++ *+\n(.*?)^```")

_parse_base = lru_cache(maxsize=64)(read_base)  # many pages embed the same one


class Runner:
    """Runs the queries of one build. `base_text` gives a `.base` file, and `find_pages` searches the pages' text."""

    def __init__(
        self,
        database: Database,
        origin: FactSources,
        facts: Table[Facts],
        clock: Table[datetime],
        base_text: Callable[[str], str | None],
        find_pages: FindPages | None,
        task_settings: Callable[[], TaskSettings],
    ) -> None:
        self._database, self._pages, self._clock = database, origin.pages, clock
        self._store, self._base_text, self._find_pages = FactStore(database, origin, facts), base_text, find_pages
        self._task_settings = task_settings
        # A page's queries run one after another.
        self._plain_fences = lru_cache(maxsize=1)(self._find_plain_fences)
        self._parsed_queries = lru_cache(maxsize=1)(self._parse_queries)

    def run(self, page: str, query: Target, *, in_parts: bool) -> Outcome:
        """Return what a query shows on its page. One that fails shows a stand-in, and the page is built."""
        source = self._source(page, query)
        if source is None:
            return Outcome(None, [("private-link", f"the embedded base {query.path} is excluded, or cannot be read")])
        return self.run_source(page, query, source, in_parts=in_parts)

    def run_part(self, page: str, query: Target, part: Part) -> Outcome:
        """Return the rows of a part of a base's table, or no result if the query must be run whole."""
        wiki, source = TrackedWiki(self._store, self._clock), self._source(page, query)
        assert source is not None
        cells = Cells(wiki, self._pages, page, bases_display.to_text, is_markdown=False)
        cells.keep_share(part.share)
        try:
            rows = run_part(_parse_base(source), part, wiki, page)
            outcome = _outcome(self._rendered(cells, page, layout.part_blocks(cells, rows.content)), cells, [rows])
        except WikicError:
            raise
        except Exception:  # the whole run meets the same, and reports it
            return Outcome(None)
        finally:
            wiki.record_reads()
        return Outcome(None) if outcome.warnings or outcome.hidden_keys or cells.has_raw_html else outcome

    def run_source(self, page: str, query: Target, source: str, *, in_parts: bool = False) -> Outcome:
        """Return what a query with this source would show on a page."""
        wiki = TrackedWiki(self._store, self._clock)
        is_base = query.label == "base"
        to_text = bases_display.to_text if is_base else dataview_display.to_text
        cells = Cells(wiki, self._pages, page, to_text, is_markdown=not is_base)
        try:
            tokens, results = self._tokens(wiki, cells, page, query, source, in_parts)
            if cells.parts and cells.has_raw_html:  # the sanitizer would move the parts' holes out of their table
                return self.run_source(page, query, source)
            return _outcome(self._rendered(cells, page, tokens), cells, results)
        except WikicError:
            raise
        except (QueryError, OverLimit) as error:
            reason = str(error)
        except Exception as error:  # named only by its type, since its message could quote private text
            reason = f"wikic failed on it ({type(error).__name__}); please report this as a bug"
        finally:
            wiki.record_reads()
        cells.targets.clear()
        stand_in = layout.notice(STAND_IN) if query.block else layout.paragraph([text_token(STAND_IN)], hidden=True)
        message = f"{query.path or 'this query'} is not shown: {reason}"
        return Outcome(self._rendered(cells, page, stand_in), [("bad-query", message)])

    def _source(self, page: str, query: Target) -> str | None:
        if query.path:
            return self._base_text(query.path)
        with self._database.untracked():  # the subject's name has the source's digest
            return self._plain_fences(page).get(query.anchor) or self._parsed_queries(page)[query.anchor]

    def _find_plain_fences(self, page: str) -> dict[str, str]:
        """Return the content of each fence that is in no other block. Most queries are, which spares them a parse."""
        return {digest(source): source for source in _PLAIN_FENCE.findall(self._pages.note(page).body)}

    def _parse_queries(self, page: str) -> dict[str, str]:
        return parse(self._pages.syntax.get(), self._pages.note(page)).queries

    def _tokens(
        self, wiki: TrackedWiki, cells: Cells, page: str, query: Target, source: str, in_parts: bool
    ) -> tuple[list[Token], list[Result[object]]]:
        if query.label == "inline":
            value = run_inline(source, wiki, page)
            return layout.paragraph(cells.line(value.content), hidden=True), [value]
        if query.label == "base":
            if len(source.encode()) > MAX_BASE_BYTES:
                raise QueryError(f"it is larger than {MAX_BASE_BYTES // 1000} KB")
            base = _parse_base(source)
            positions = _chosen_views(base.view_names, query.anchor if query.path else "")
            views = [run_view(base, position, wiki, page, in_parts=in_parts) for position in positions]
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
