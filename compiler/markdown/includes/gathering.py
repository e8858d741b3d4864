"""Read the files that a note's include directives name, and those that they name in turn."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, partial

from compiler.document.page import IncludedFile, Note, Syntax
from compiler.engine.filesystem import relative_path
from compiler.engine.runner import Engine
from compiler.markdown.includes.syntax import include_syntax
from compiler.settings import Settings
from compiler.source.copies import is_mostly_in
from compiler.source.files import MAX_NOTE_BYTES
from compiler.source.includable import MISSING, IncludableFiles, Refused
from compiler.source.patterns import composed
from compiler.source.stage import Sources
from compiler.source.switches import gather_evidence, read_switches

MAX_FILES = 2_000
_MAX_CHARACTERS = 10 * MAX_NOTE_BYTES


class Includes:
    """Gathers included files. The running step depends on each path that is tried, whether a file is there or not."""

    def __init__(self, engine: Engine, settings: Settings, sources: Sources) -> None:
        self._syntax, self._notes = include_syntax(sources.dialect.load()), sources.files
        self._dialect = sources.dialect
        self._private_lines = settings.revision.private_lines if settings.revision else frozenset()
        self._content = content = settings.as_built(settings.content_folder)
        tools = [site.file.parent for site in sources.rules.sites if site.tool.dialect == sources.dialect.name]
        project = relative_path(tools[0] if tools else settings.as_built(settings.root), content)
        self._project = engine.input("folder of the tool's settings", project)
        self._in_project = cache(lambda path: self._shortest(posixpath.join(project, path)))
        partials_folder = partial(self._syntax.partials_folder, in_project=self._in_project)
        self.files = IncludableFiles(engine, settings, sources, partials_folder)

    def gather(self, path: str, text: str) -> dict[str, IncludedFile]:
        """Return `Note.files` for a note. Only the parser knows comments, so a directive in one counts here too."""
        targets = [*self.targets_in(text), *self._syntax.appended()]
        if not targets:
            return {}
        files = {"": IncludedFile(text, {})}
        waiting, size = [(path, files[""], targets)], 0
        for includer, file, targets in waiting:
            for target in targets:
                found = self._find(target, includer)
                key = file.targets[target] = "" if found == path else found
                if key not in files:
                    files[key] = self._read(found, is_too_much=len(files) > MAX_FILES or size > _MAX_CHARACTERS)
                    size += len(files[key].text)
                    waiting.append((found, files[key], self.targets_in(files[key].text)))
        return files

    def texts_behind(self, notes: Iterable[str]) -> list[str]:
        """Return the text of each file that these notes ask for, even a private one. It must never be shown."""
        paths = {key for note in notes for key in self.gather(note, self._notes.text(note)) if key}
        return list(map(self.files.peek, sorted(paths)))

    def targets_in(self, text: str) -> list[str]:
        """Return what the directives in a text ask for, as they name it."""
        return list(dict.fromkeys(each.target for each in self._syntax.directives(text) if each.target))

    def _find(self, target: str, includer: str) -> str:
        """Return the first path that exists of those that the target may mean, or else the first of all."""
        self._project.get()  # where a target leads depends on it
        paths = list(map(self._shortest, self._syntax.candidates(composed(target), includer, self._in_project)))
        return next((each for each in paths if self.files.refusal(each) != MISSING), paths[0])

    def _shortest(self, path: str) -> str:
        """Return the one spelling of a path, which may leave the content folder and come back."""
        return relative_path(self._content / path, self._content)

    def _read(self, path: str, *, is_too_much: bool) -> IncludedFile:
        if is_too_much:
            return IncludedFile("", {}, "the note includes too many files already")
        try:
            text, today = self.files.text(path), self.files.text_today(path)
        except Refused as reason:
            return IncludedFile("", {}, str(reason))
        lines = {line.strip() for line in text.split("\n")} - {""} if self._private_lines else set()
        has_moved = today is None and is_mostly_in(lines, self._private_lines)
        if has_moved or (today not in (None, text) and _may_hide_text(Syntax(self._dialect), today or "", text)):
            return IncludedFile("", {}, "some of it may be private today")
        return IncludedFile(text, {})


def _may_hide_text(syntax: Syntax, today: str, then: str) -> bool:
    """Tell whether a file may hide today what it showed then, be it read as Markdown or as code."""
    # These import markdown_it.
    from compiler.markdown.compile import compile_note
    from compiler.markdown.privacy.redaction import may_have_private_parts
    from compiler.markdown.privacy.unshown import unshown_words

    if may_have_private_parts(today) or read_switches(True, gather_evidence(today)).private_because:
        return True
    unshown_today, unshown_then = (unshown_words(text, compile_note(syntax, Note(text))) for text in (today, then))
    return bool(unshown_today - unshown_then) or _has_gained_a_prefix(today, then)


def _has_gained_a_prefix(today: str, then: str) -> bool:
    """Tell whether a line has had marks put before it, which is how a line of code is hidden."""
    new, old = (Counter(line.strip() for line in text.split("\n")) for text in (today, then))
    gone = {_from_first_word(line): line for line in old - new if _from_first_word(line)}
    return any(len(line) > len(gone.get(_from_first_word(line), line)) for line in new - old)


def _from_first_word(line: str) -> str:
    return re.sub(r"\A[\W_]+", "", line)
