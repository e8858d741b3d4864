"""Removes from the cache what no build needs: the text of withdrawn pages, and the tables of unused steps."""

from contextlib import closing

from compiler.engine.model_steps import ModelStepRunner
from compiler.engine.runner import Engine
from compiler.engine.store import SavedCache
from compiler.engine.sweeping import compact, sweep
from compiler.errors import DamagedCache
from compiler.markdown.stage import COMPILE
from compiler.settings import Settings
from compiler.site.output import Output
from compiler.source.formats import MARKDOWN_ONLY

_NAMESPACES_OF_NO_TABLE = ("output", "scan")


def has_withdrawn_pages(engine: Engine) -> bool:
    """Return whether a page has been deleted or made private since the cache was last swept."""
    return COMPILE.name in engine.database.unswept_steps()


def forget_withdrawn_pages(model_steps: ModelStepRunner, output: Output, cache: SavedCache) -> None:
    """Leave no more of those pages in the cache than their paths, since a CI service may keep the file."""
    model_steps.forget_past_failures()
    sweep(cache, model_steps.engine.step_tables, _is_note_path)
    output.note_sweep()
    cache.rewrite()
    model_steps.engine.database.mark_swept()
    cache.commit()


def compact_cache(settings: Settings) -> None:
    """Sweep the cache, and drop the tables that the last run did not use."""
    try:
        with closing(SavedCache(settings.cache_folder, settings.plugin_versions)) as cache:
            compact(cache, _NAMESPACES_OF_NO_TABLE, _is_note_path)
    except DamagedCache:
        SavedCache(settings.cache_folder, afresh=True).close()


def _is_note_path(key: str) -> bool:
    """Return whether a key may stay once it is gone. A note's path may, but no former title, tag or alias."""
    from compiler.models.concepts import PAGE_ENDING

    return MARKDOWN_ONLY.is_note(key) and not key.endswith(PAGE_ENDING)
