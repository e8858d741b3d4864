"""Reads what queries can ask of one public file. The facts that are in a note's text are left to notes.py."""

from compiler.link.stage import ATTACHMENTS
from compiler.query.facts import BASICS, SIZES, FactSources, FileFacts
from compiler.source.patterns import folders_above


def read_facts(wiki: FactSources, kind: str, path: str) -> FileFacts:
    """Return one kind of the facts of a public page or attachment."""
    if kind in _READERS:
        facts = _READERS[kind](wiki, path)
    elif _is_page(wiki, path):
        from compiler.query.notes import NOTE_READERS  # imports the parsers

        facts = NOTE_READERS[kind](wiki, path)
    else:
        return FileFacts()
    if facts.terms and _is_unlisted(wiki, path):  # no lookup finds the file, so it is in no row
        facts.terms.clear()
        facts.values.pop("is listed", None)
    return facts


def _is_page(wiki: FactSources, path: str) -> bool:
    return wiki.links.catalog.meta.get(path) is not None


def _is_unlisted(wiki: FactSources, path: str) -> bool:
    """Return whether a file is an unlisted page, or an attachment that only such pages use."""
    if meta := wiki.links.catalog.meta.get(path):
        return meta.unlisted
    pages = wiki.links.linked.index(ATTACHMENTS)[path]
    return bool(pages) and all(map(wiki.links.catalog.is_unlisted, pages))


def _basics(wiki: FactSources, path: str) -> FileFacts:
    folders = {folder.rstrip("/") for folder in folders_above(path)}
    facts = FileFacts({"exists": True, "is listed": True}, {"folder": folders})
    if meta := wiki.links.catalog.meta.get(path):
        facts.values |= {"created": meta.created, "modified": meta.updated}
    return facts


def _size(wiki: FactSources, path: str) -> FileFacts:
    if _is_page(wiki, path):
        shown = "\n".join(passage.text for passage in wiki.pages.compiled[path].passages)
        return FileFacts({"size": len(shown.encode())})
    file = wiki.sources.files.locate(path)
    return FileFacts({"size": file.stat().st_size if file.is_file() else 0})


_READERS = {BASICS: _basics, SIZES: _size}
