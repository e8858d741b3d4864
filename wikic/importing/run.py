"""Takes each source through its reader to a note. A source that fails costs only itself."""

import os
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Literal

from msgspec import Struct

from compiler.engine.runner import quiet_engine
from compiler.errors import SettingsError
from compiler.progress import Progress
from compiler.settings import Options, Settings
from compiler.source.files import MAX_NOTE_BYTES
from compiler.source.stage import new_note_needs_mark, read_sources
from wikic.importing.document import CannotImport, Document
from wikic.importing.markdown import Converted, to_markdown
from wikic.importing.notes import ImportedNote, find_imported_notes, free_file, short_digest, write_note
from wikic.importing.sources import SUFFIXES, Content, Source, find_sources
from wikic.importing.text import read_html, read_text

Outcome = Literal["created", "updated", "unchanged", "edited", "failed"]  # an edited note is left as it is

_IMAGE_FOLDER = "images"


class Imported(Struct):
    """What became of one source."""

    source: str  # a path from the project's folder, or a URL
    outcome: Outcome
    note: str = ""  # its path in the content folder
    messages: list[str] = []  # why it failed, or what the note lacks


def import_sources(
    settings: Settings, typed: Iterable[str], to: str, public: bool, progress: Progress
) -> list[Imported]:
    """Import each file, folder and URL into the folder `to`."""
    sources = [source for each in typed for source in find_sources(each, settings.root, settings.never_sources)]
    if not sources:
        raise SettingsError(f"there is nothing to import; wikic reads URLs and the formats {', '.join(SUFFIXES)}")
    importer = _Importer(settings, _target_folder(settings, to), public, progress)
    results = []
    with progress.track("import", len(sources)) as advance:
        for source in sources:
            try:
                results.append(importer.run(source))
            except CannotImport as error:
                results.append(Imported(source.origin, "failed", messages=[str(error)]))
            advance(1)
    return results


def _target_folder(settings: Settings, to: str) -> Path:
    """Return the folder that is meant by a path in the content folder, or by one from the project's folder."""
    content = settings.content_folder
    for folder in ((settings.root / to).resolve(), (content / to).resolve()):
        is_scanned = folder.is_relative_to(content) and not any(map(folder.is_relative_to, settings.never_sources))
        if is_scanned and not any(name.startswith(".") for name in folder.relative_to(content).parts):
            return folder
    raise SettingsError(f"notes cannot be imported to {to}; name a folder inside {content} that is not hidden")


def _public_switch(settings: Settings) -> str:
    """Return the line of front matter that a new note needs to be public, if any."""
    with closing(quiet_engine()) as engine:
        sources = read_sources(engine, settings, Options(), may_be_empty=True)
        return "publish: true" if new_note_needs_mark(settings, sources) else ""


class _Importer:
    def __init__(self, settings: Settings, folder: Path, public: bool, progress: Progress) -> None:
        self._content_folder, self._folder, self._public = settings.content_folder, folder, public
        self._progress = progress
        self._switch = _public_switch(settings) if public else "draft: true"
        earlier = find_imported_notes(settings.content_folder)
        self._by_origin = {note.origin: note for note in earlier}
        # A source that is no longer at its origin is known by its content.
        self._by_digest = {
            note.source_digest: note for note in earlier if not os.path.exists(settings.root / note.origin)
        }

    def run(self, source: Source) -> Imported:
        content = source.read()
        source_digest = short_digest(content.data)
        earlier = self._by_origin.get(source.origin) or self._by_digest.get(source_digest)
        is_to_go_public = earlier is not None and self._is_to_go_public(earlier)
        if earlier and earlier.source_digest == source_digest and not is_to_go_public:
            return self._result(source, "unchanged", earlier, [])
        converted = _convert(source, content, self._progress)
        if earlier and earlier.holds(converted) and not is_to_go_public:  # many web pages differ at each request
            return self._result(source, "unchanged", earlier, [])
        if earlier and earlier.is_edited:  # asked only now, since converting can take minutes
            advice = "to import the source as a new note, remove this one's `imported` line"
            return self._result(source, "edited", earlier, [f"the note has been edited, so it is left alone; {advice}"])
        name = converted.title if content.base_url and converted.title else source.name
        file = earlier.file if earlier else free_file(self._folder / source.folder, name)
        note = ImportedNote(file, source.origin, source_digest)
        try:
            write_note(note, converted, self._switch)
        except OSError as error:
            raise CannotImport(f"its note cannot be written: {error.strerror}") from None
        self._by_origin[source.origin] = note
        return self._result(source, "updated" if earlier else "created", note, converted.warnings)

    def _is_to_go_public(self, note: ImportedNote) -> bool:
        return self._public and (note.says("draft: true") or (bool(self._switch) and not note.says(self._switch)))

    def _result(self, source: Source, outcome: Outcome, note: ImportedNote, messages: list[str]) -> Imported:
        return Imported(source.origin, outcome, note.file.relative_to(self._content_folder).as_posix(), messages)


def _read(content: Content, progress: Progress) -> Document:
    """Give the content to its format's reader. Those with a library are imported only for a file of their format."""
    match content.suffix:
        case ".pdf":
            from wikic.importing.pdf import read_pdf

            return read_pdf(content.data, progress)
        case ".docx":
            from wikic.importing.docx import read_docx

            return read_docx(content.data)
        case ".ipynb":
            from wikic.importing.notebook import read_notebook

            return read_notebook(content.data)
        case ".txt" | ".text":
            return read_text(content.data)
    return read_html(content.data)


def _convert(source: Source, content: Content, progress: Progress) -> Converted:
    try:
        converted = to_markdown(_read(content, progress), content.base_url, _IMAGE_FOLDER, source.load_image)
    except (CannotImport, ImportError):
        raise
    except Exception as error:  # on a damaged file, each library raises errors of its own
        raise CannotImport(f"it is damaged, or no {content.suffix} file ({type(error).__name__})") from error
    if not converted.markdown:
        advice = "; a page that scripts fill can be saved from a browser and imported then"
        raise CannotImport("it shows no text" + (advice if "htm" in content.suffix else ""))
    if len(converted.markdown.encode()) > MAX_NOTE_BYTES - 10_000:
        raise CannotImport(f"its text is longer than a note may be, {MAX_NOTE_BYTES // 1_000_000} MB; split it")
    return converted
