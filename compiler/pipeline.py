"""A build as a list of phases: read the sources, compile each page, link, query, ask the models, and emit the site."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from operator import attrgetter
from typing import TYPE_CHECKING

from msgspec import Struct

from compiler.engine.model_steps import ModelStepRunner
from compiler.engine.runner import Engine
from compiler.link.catalog import Catalog, catalog_pages
from compiler.link.stage import Links, check_embeds, link_pages, reachable_files
from compiler.markdown.stage import Pages, compile_pages
from compiler.models.stage import Enrichment, authored, enrich
from compiler.models.summaries import Summaries, summarize
from compiler.private_text import PrivateText
from compiler.problems import PAGE_UNKNOWN, Problem
from compiler.query.stage import Queries, import_languages_when_idle, run_queries
from compiler.settings import Options, Settings
from compiler.site.output import Output
from compiler.site.search import finish_search_index, load_word_indexing, start_search_index
from compiler.site.stage import Site, emit_site
from compiler.site.theme import start_theme
from compiler.source.history import History, start_history
from compiler.source.stage import Sources, read_sources, with_generated_notes, with_linked_files
from compiler.steps.running import StepResults, run_user_steps

if TYPE_CHECKING:
    from compiler.fulltext.ranking import FindPages
    from compiler.models.concepts import Concepts

_NOTES_WORTH_A_FORK = 12


class Wiki(Struct, frozen=True):
    """The result of a build: what each phase made. Its tables can be read for as long as the cache is open."""

    settings: Settings
    engine: Engine
    model_steps: ModelStepRunner
    sources: Sources
    pages: Pages
    catalog: Catalog
    links: Links
    concepts: "Concepts | None"
    enrichment: Enrichment
    step_results: StepResults
    site: Site
    output: Output

    @property
    def private_text(self) -> PrivateText:
        """Return the object that says whether some published text is private now."""
        return PrivateText(self.sources, self.pages)

    def problems(self) -> list[Problem]:
        """Return the problems of all phases, in the order of their files and lines."""
        found = _problems(self.sources, self.model_steps) + (self.concepts.problems if self.concepts else [])
        if self.pages.includes:  # each page that includes a file reports that file's problems
            found = list(dict.fromkeys(found))
        return sorted(found, key=attrgetter("path", "line", "code", "message"))

    def unknowns(self) -> list[Problem]:
        """Return why some sources are missing from the build, or incomplete in it, against their authors' wishes."""
        missing = [problem for problem in _problems(self.sources, self.model_steps) if problem.code in PAGE_UNKNOWN]
        switches = self.sources.switches
        return [problem for problem in missing if not ((own := switches.get(problem.path)) and own.misplaced)]

    def awaits_answer(self, path: str) -> bool:
        """Return whether a page may be missing from the build only because a model's answer is."""
        return self.concepts is not None and self.concepts.awaits_answer(path)


def run_phases(
    settings: Settings,
    options: Options,
    model_steps: ModelStepRunner,
    output: Output,
    check_sources: Callable[[Settings, Sources], None] = lambda *_: None,
) -> Wiki:
    """Run each phase of a build. Every effect goes through `model_steps` or `output`; in a dry run they have none."""
    engine = model_steps.engine

    sources = read_sources(engine, settings, options)
    check_sources(settings, sources)
    history = start_history(engine, sources.checkout, sources.formats)
    finish_theme = start_theme(engine, settings.as_built(settings.templates_folder), in_background=_is_large(sources))
    engine.when_idle(partial(import_module, "compiler.site.rendering"))
    engine.when_idle(partial(load_word_indexing, settings.site.language))
    import_languages_when_idle(engine)
    sources, pages, catalog, links = _compile_with_linked_files(engine, settings, options, sources, history)

    summaries = _summarize(model_steps, settings, sources, pages)
    concepts = _find_concepts(model_steps, settings, sources, pages, links, output)
    # Concept pages are notes like any other from here on. Those of the last run were compiled with the rest.
    if changed := with_generated_notes(engine, settings, options, sources, concepts.notes if concepts else {}):
        sources = changed
        pages, catalog, links = _compile_and_link(engine, settings, sources, history)
    queries = _run_queries(engine, settings, options, sources, pages, links)
    links = queries.links
    check_embeds(engine, pages, links)
    enrichment = enrich(model_steps, settings, sources, pages, links, summaries)
    step_results = run_user_steps(model_steps, settings, options, enrichment)

    sources.files.forget_texts()  # the site needs none of them, and is the phase that takes most memory
    site = emit_site(engine, output, settings, finish_theme(), sources, pages, queries, enrichment, step_results)
    output.finish(lambda: sources.problems + engine.problems(only_errors=True))

    return Wiki(
        settings, engine, model_steps, sources, pages, catalog, links, concepts, enrichment, step_results, site, output
    )


def keys_shown_by_queries(engine: Engine, settings: Settings, sources: Sources) -> set[str]:
    """Run the phases up to the queries, and return the keys of front matter that their results show."""
    options, history = Options(), start_history(engine, sources.checkout, sources.formats)
    sources, pages, _, links = _compile_with_linked_files(engine, settings, options, sources, history)
    return _run_queries(engine, settings, options, sources, pages, links).shown_keys()


def _compile_with_linked_files(
    engine: Engine, settings: Settings, options: Options, sources: Sources, history: Callable[[], History]
) -> tuple[Sources, Pages, Catalog, Links]:
    pages, catalog, links = _compile_and_link(engine, settings, sources, history)
    # A canvas or a base is a note only while a page links to it. Those of the last run were compiled with the rest.
    while changed := with_linked_files(engine, settings, options, sources, reachable_files(sources, links)):
        sources = changed
        pages, catalog, links = _compile_and_link(engine, settings, sources, history)
    return sources, pages, catalog, links


def _compile_and_link(
    engine: Engine, settings: Settings, sources: Sources, history: Callable[[], History]
) -> tuple[Pages, Catalog, Links]:
    pages = compile_pages(engine, settings, sources)
    catalog = catalog_pages(engine, sources, pages, history())
    # Linking is all lookups, which only this process can make, so the workers index words meanwhile.
    start_search_index(engine, settings.site.language, sources, pages, catalog, in_background=_is_large(sources))
    links = link_pages(engine, sources, pages, catalog)
    return pages, catalog, links


def _is_large(sources: Sources) -> bool:
    return len(sources.public) >= _NOTES_WORTH_A_FORK


def _run_queries(
    engine: Engine, settings: Settings, options: Options, sources: Sources, pages: Pages, links: Links
) -> Queries:
    def word_search() -> "FindPages":
        return finish_search_index(engine, sources, pages, links.catalog).find

    return run_queries(engine, settings, options.now, sources, pages, links, word_search)


def _summarize(model_steps: ModelStepRunner, settings: Settings, sources: Sources, pages: Pages) -> Summaries | None:
    chat = settings.models.summary
    return summarize(model_steps, chat, authored(sources, pages), sources, pages) if chat else None


def _find_concepts(
    model_steps: ModelStepRunner, settings: Settings, sources: Sources, pages: Pages, links: Links, output: Output
) -> "Concepts | None":
    wanted, chat = settings.models.concepts, settings.models.summary
    if not (wanted and chat):
        return None
    from compiler.models.concepts import find_concepts

    def existing_pages() -> list[str]:
        return [*output.owned().values(), *settings.live_pages()]

    listed = set(links.catalog.listed)  # a concept's page lists those that it is made from
    paths, files = [path for path in authored(sources, pages) if path in listed], sources.files.scan.stamps
    return find_concepts(model_steps, wanted, chat, paths, pages, links, existing_pages, files)


def _problems(sources: Sources, model_steps: ModelStepRunner) -> list[Problem]:
    return sources.problems + model_steps.engine.problems() + model_steps.problems()
