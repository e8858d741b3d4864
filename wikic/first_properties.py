"""Finds the front matter that a new project should show, for `wikic init`."""

from contextlib import closing
from typing import NamedTuple

from msgspec.structs import replace

from compiler.engine.runner import Engine, quiet_engine
from compiler.markdown.stage import compile_pages
from compiler.pipeline import keys_shown_by_queries
from compiler.settings import Options, Settings
from compiler.source.front_matter import is_public_key
from compiler.source.front_matter_syntax import Parts, fold_key, split
from compiler.source.stage import Sources, read_sources


class FirstProperties(NamedTuple):
    """The keys to list in `content.properties`, and whether to offer all the others."""

    shown_by_queries: tuple[str, ...] = ()
    is_mostly_front_matter: bool = False


def find_properties(settings: Settings) -> FirstProperties:
    """Read the public notes and, if any has a query, run the queries as if all front matter were public."""
    settings = replace(settings, content=replace(settings.content, properties="all"))
    with closing(quiet_engine()) as engine:
        sources = read_sources(engine, settings, Options(), may_be_empty=True)
        notes = {path: split(sources.files.text(path)) for path in sources.public}
        has_queries = _has_queries(engine, settings, sources, notes)
        shown = keys_shown_by_queries(engine, settings, sources) if has_queries else set()
        listed = {fold_key(key): key for key in sorted(shown, reverse=True) if not is_public_key(key, ())}

        def has_other_keys(path: str) -> bool:
            return any(fold_key(name) not in listed for name, _ in sources.front_matter[path].metadata.properties)

        records = [path for path, note in notes.items() if _is_mostly_front_matter(note)]
        is_offered = 2 * len(records) > len(notes) and any(map(has_other_keys, records))
    return FirstProperties(tuple(key for _, key in sorted(listed.items())), is_offered)


def _has_queries(engine: Engine, settings: Settings, sources: Sources, notes: dict[str, Parts]) -> bool:
    """Tell whether a note has a query or uses a base. Only the notes that look as if they might are compiled."""
    from compiler.markdown.rules.queries import POSSIBLE_QUERY  # imports markdown_it

    likely = [path for path, note in notes.items() if ".base" in note.body or POSSIBLE_QUERY.search(note.body)]
    pages = compile_pages(engine, settings, replace(sources, public=likely))
    references = (reference for path in pages.paths for reference in pages.compiled[path].references)
    return any(each.kind == "query" or each.name.lower().endswith(".base") for each in references)


def _is_mostly_front_matter(note: Parts) -> bool:
    return len(note.front_matter.text) > len(note.body.strip())
