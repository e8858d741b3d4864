"""Takes edits into a wiki that is still in memory, at a cost that does not grow with the wiki.

Nothing is scanned and no phase runs: the steps of the last build run again for their dirty subjects. That gives what
a build would, unless an edit changes something that the phases themselves have read, such as which notes are public.
The database tracks that, and the caller is then told to build.
"""

from collections.abc import Callable, Collection
from contextlib import closing
from typing import TypeVar

from compiler.effects import Effects
from compiler.engine.store import SavedCache
from compiler.gc import has_withdrawn_pages
from compiler.pipeline import Wiki
from compiler.settings import ModelSettings
from compiler.site.search import WORDS
from compiler.site.stage import RENDER

T = TypeVar("T")


def take_edits(
    wiki: Wiki, files: Collection[str], use: Callable[[Wiki], T], effects: Effects, on_pages: Callable[[], bool]
) -> T | None:
    """Bring the result of a real build, its output folder and its cache up to date with these changed files.

    `on_pages` is called once the pages are written, and returns whether to go on to the search index and the listings.
    Return what `use` makes of the wiki, or None if a build must follow. The wiki is then of no more use.
    """
    engine, cache, notes = wiki.engine, wiki.engine.cache, wiki.sources.files
    assert isinstance(cache, SavedCache)
    wiki.output.resume()
    paths = [path for file in files if (path := notes.note_at(file))]
    if len(paths) < len(files) or has_withdrawn_pages(engine):  # in which case the cache was swept after the build
        return None
    with effects.lock(wiki.settings), closing(cache), closing(engine), effects.open_output(wiki.settings):
        if not cache.resume():
            return None
        engine.resume()
        with notes.reading_again(paths):
            # Indexing words takes longer than all else, and only a search query on some page has to wait for it.
            if not (engine.run_again(until=RENDER, but=WORDS) and on_pages() and _follows_notes_by_steps_alone(wiki)):
                return None
            engine.run_again()
        if not engine.is_up_to_date():
            return None
        wiki.output.stamps.save()
        engine.database.commit()
        return use(wiki)


def _follows_notes_by_steps_alone(wiki: Wiki) -> bool:
    """Return whether a note's text can matter only through the table of files.

    Otherwise it may be another tool's table of contents, an included file, a link's target, or a model's question.
    """
    sources = wiki.sources
    has_models = wiki.settings.models != ModelSettings()
    return not (sources.rules.sites or wiki.pages.includes or sources.files.scan.has_links or has_models)
