"""Keeps the table of all files, from which every change starts, and reads the notes' text."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from blake3 import blake3
from msgspec import Struct

from compiler.engine.database import EVERYTHING, Database, IndexSpec
from compiler.engine.hashing import UNSTAMPED, digest_bytes, encode
from compiler.engine.store import Cache
from compiler.errors import SourceChanged
from compiler.git import LFS_POINTER
from compiler.problems import Problem
from compiler.source.copies import conflict_original, is_conflict_copy
from compiler.source.formats import (
    MARKDOWN,
    ConversionError,
    SourceFormat,
    linked_format,
    needs_link,
    normalize,
    note_text,
)
from compiler.source.patterns import composed
from compiler.source.scan import EXCLUDED, OUTSIDE, Scan

MAX_NOTE_BYTES = 5_000_000
MAX_CONVERTED_FILE_BYTES = 100_000_000  # a document may hold images besides its text

_RUN_OF_NULS = bytes(4)  # no text in UTF-16 or UTF-32 has as many in a row
# `a.excalidraw.md//a.svg` is the path of the image that wikic draws of that file. No real path has this mark.
PICTURE_MARK = "//"

_CONVERSIONS = "scan/converted"  # a namespace in the cache


class File(Struct, frozen=True, array_like=True, gc=False):
    """What is known of one path in the content folder."""

    kind: Literal["note", "attachment", "excluded", "outside", "faulty"]
    version: str = ""  # a note's digest, or an attachment's stamp, since one that no page uses is never read
    fault: Problem | None = None
    is_converted: bool = False  # its suffix is that of a source format other than Markdown


def link_key(path: str) -> str:
    """Return the form in which a link and a path are compared."""
    key = path.casefold()
    return key.removesuffix(".markdown") + ".md" if key.endswith(".markdown") else key


def _by_link_key(path: str, file: File) -> dict[str, str]:
    # A link without a suffix is looked up with `.md`, so a converted note is listed under that name too.
    if file.is_converted:
        return {link_key(path): file.kind, link_key(path.rpartition(".")[0] + ".md"): file.kind}
    return {link_key(path): file.kind}


def _by_name(path: str, file: File) -> dict[str, str]:
    return {} if is_static(path) else _by_link_key(path.rpartition("/")[2], file)


def is_static(path: str) -> bool:
    """Return whether a path is that of a static file, which has it as its address and is linked to only by that."""
    return path.startswith("/")


def _by_original(path: str, file: File) -> dict[str, bool]:
    original = conflict_original(path) if file.kind == "excluded" and file.fault else None
    return {original: True} if original else {}


BY_NAME: IndexSpec[File, str] = IndexSpec("name", str, _by_name)
BY_PATH: IndexSpec[File, str] = IndexSpec("path", str, _by_link_key)
NOT_NOTES: IndexSpec[File, bool] = IndexSpec(
    "others", bool, lambda _, file: {} if file.kind == "note" else {EVERYTHING: True}
)
FAULTS: IndexSpec[File, Problem] = IndexSpec(
    "faults", Problem, lambda _, file: {EVERYTHING: file.fault} if file.fault else {}
)
CONFLICT_COPIES: IndexSpec[File, bool] = IndexSpec("conflicts", bool, _by_original)


class Files:
    """The files of the content folder, and the notes that wikic itself wrote."""

    def __init__(self, scan: Scan, database: Database) -> None:
        self.scan = scan
        self.table = database.table("file", File, [BY_NAME, BY_PATH, NOT_NOTES, FAULTS, CONFLICT_COPIES])
        self.generated = database.table("generated", str)  # the text of each note that wikic itself wrote
        # The files in `LINKED_FORMATS` that count as notes, each with whether a listed page leads to it.
        self.linked = database.table("linked", bool)
        self._cache, self._changing = database.cache, database.changing
        self._texts: dict[str, bytes] = {}  # as UTF-8, most scripts take half the memory

    def update(self, *, trust_stamps: bool) -> None:
        """Bring the table into line with the scan, reading only the notes whose stamps have changed."""
        cache, stamps, suffixes = self._cache, self.scan.stamps, self.scan.formats.suffixes
        if not trust_stamps or cache.get("scan", "suffixes") != encode(suffixes):
            cache.put("scan", "stamps", None)
            cache.store("scan", "suffixes", suffixes)
            for path in cache.namespace(_CONVERSIONS).keys():
                cache.put(_CONVERSIONS, path, None)
        if cache.get("scan", "stamps") == encode(stamps) and UNSTAMPED not in stamps.values():
            return
        trusted = cache.load("scan", "stamps", dict[str, int]) or {}
        # If this run is cut short, the old stamps must not vouch for a table that has moved on.
        cache.put("scan", "stamps", None)
        self._remove_missing()
        changed = [path for path, stamp in stamps.items() if stamp == UNSTAMPED or trusted.get(path) != stamp]
        self.table.put_all({path: self._examine(path) for path in changed})
        cache.store("scan", "stamps", stamps)

    def note_at(self, file: str) -> str | None:
        """Return the path of the note that was read from a file, if a scan would still find a plain file there."""
        scan = self.scan
        path = composed(file.removeprefix(os.path.join(scan.folder, "")).replace(os.sep, "/"))
        was_read = scan.stamps.get(path) not in (None, EXCLUDED, OUTSIDE) and path not in scan.placeholders
        is_note = was_read and scan.formats.is_note(path) and scan.location(path) == Path(file)
        is_plain = os.path.isfile(file) and not os.path.islink(file)
        # A conflict copy can make its original private, and no table follows its text.
        return path if is_note and is_plain and not _is_in_conflict(path) else None

    @contextmanager
    def reading_again(self, paths: list[str]) -> Iterator[None]:
        """Read these notes again without a scan. The work that grows with the wiki is left until the context ends."""
        self._cache.put("scan", "stamps", None)
        self.scan.stamps.update(dict.fromkeys(paths, UNSTAMPED))
        self.table.put_all({path: self._examine(path) for path in paths})
        yield
        self._cache.store("scan", "stamps", self.scan.stamps)
        self.forget_texts()

    def notes(self) -> list[str]:
        """Return the path of each note that was read, whether it is public or not."""
        return self.table.keys_outside(NOT_NOTES, EVERYTHING)

    def faults(self) -> dict[str, Problem]:
        """Return the problem with each note that cannot be read, or that is a conflict copy."""
        return self.table.index(FAULTS)[EVERYTHING]

    def set_generated(self, texts: dict[str, str]) -> bool:
        """Replace the notes that wikic itself wrote, and return whether any differs. A real file keeps its path."""
        wanted = {path: text for path, text in texts.items() if path not in self.scan.stamps}
        changed = [path for path in {*self.generated.keys(), *wanted} if self.generated.get(path) != wanted.get(path)]
        for path in changed:
            text = wanted.get(path)
            self.generated.put(path, text)
            self.table.put(path, None if text is None else File("note", digest_bytes(text.encode())))
        return bool(changed)

    def set_linked(self, is_listed: dict[str, bool]) -> bool:
        """Make notes of these files in `LINKED_FORMATS`, and of no others. Return whether that changes anything."""
        paths = {*is_listed, *self.linked.keys()}
        changed = sorted(path for path in paths if self.linked.get(path) != is_listed.get(path))
        with self._changing:
            self.linked.put_all({path: is_listed.get(path) for path in changed})
            self.table.put_all({path: self._examine(path) for path in changed if path in self.scan.stamps})
        return bool(changed)

    def text(self, path: str) -> str:
        """Return a note's text as it was when this run began. A process reads each note at most once."""
        file = self.table[path]
        if path not in self.scan.stamps:
            return self.generated[path]
        if path not in self._texts and self._examine(path) != file:
            self._texts.pop(path, None)
            raise SourceChanged(f"{path} keeps changing during the build; run the command again")
        return self._texts[path].decode()

    def locate(self, path: str) -> Path:
        """Return where a file can be opened. Like `text`, this makes the running step depend on its content."""
        path = path.partition(PICTURE_MARK)[0]
        self.table.get(path)
        return self.scan.location(path)

    def peek(self, path: str) -> str:
        """Return the text that any note has now, even an excluded one, as far as it can be read.

        This serves comparisons in memory. No step depends on what it reads.
        """
        return peek_text(self.scan, path, self._cache)

    def forget_texts(self) -> None:
        """Free the texts' memory, once nothing in this run will ask for one."""
        self._texts = {}

    def _remove_missing(self) -> None:
        stamps = self.scan.stamps
        for path in stamps.keys() & self.generated.keys():
            self.generated.put(path, None)
        self.table.put_all(dict.fromkeys(set(self.table.keys()).difference(stamps, self.generated.keys())))
        for path in self._cache.namespace(_CONVERSIONS).keys():
            if path not in stamps:
                self._cache.put(_CONVERSIONS, path, None)

    def _examine(self, path: str) -> File:
        stamp, source_format = self.scan.stamps[path], self.scan.formats.of(path)
        is_converted = source_format not in (MARKDOWN, None)
        if stamp in (EXCLUDED, OUTSIDE):
            return File("excluded" if stamp == EXCLUDED else "outside", is_converted=is_converted)
        if source_format is None and (not needs_link(path) or self.linked.get(path) is None):
            return File("attachment", os.urandom(8).hex() if stamp == UNSTAMPED else str(stamp))
        if _is_in_conflict(path):
            message = "left out, because it is a copy from a sync tool or a merge; take what you need, and delete it"
            return File("excluded", fault=Problem("stray-copy", message, path=path), is_converted=is_converted)
        try:
            text = self._texts[path] = _read_text(self.scan, path, self._cache).encode()
        except _Unreadable as fault:
            if fault.code == "unreadable":
                self.scan.stamps[path] = UNSTAMPED  # the fault may pass with no change to the file
            problem = Problem(fault.code, str(fault), fault.line, path, "error")
            return File("faulty", fault=problem, is_converted=is_converted)
        return File("note", digest_bytes(text), is_converted=is_converted)


def _is_in_conflict(path: str) -> bool:
    return any(map(is_conflict_copy, path.split("/")))


def peek_text(scan: Scan, path: str, cache: Cache | None = None) -> str:
    """Return as much of a note's text as can be read, which may be nothing."""
    with suppress(_Unreadable, OSError):
        if not scan.location(path).is_file():  # opening a named pipe would block
            return ""
        if scan.formats.is_converted(path) or needs_link(path):
            return _read_text(scan, path, cache)
        # One stray byte makes a note unreadable, but its text may be private all the same.
        return normalize(_read_bytes(scan, path, MAX_NOTE_BYTES).decode(errors="replace"))
    return ""


class _Unreadable(Exception):
    def __init__(self, message: str, code: str = "unreadable", line: int = 1) -> None:
        super().__init__(message)
        self.code, self.line = code, line


def _read_text(scan: Scan, path: str, cache: Cache | None) -> str:
    source_format = scan.formats.of(path) or (linked_format(path) if needs_link(path) else MARKDOWN)
    if source_format is not MARKDOWN:
        return _converted_text(source_format, _read_bytes(scan, path, MAX_CONVERTED_FILE_BYTES), path, cache)
    try:
        return note_text(MARKDOWN, _read_bytes(scan, path, MAX_NOTE_BYTES))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        if _RUN_OF_NULS in error.object[error.start :]:
            cause = "the file is damaged: it holds a run of NUL bytes, as a crash or a failed sync leaves; restore it"
            raise _Unreadable(cause, "not-utf-8", line) from None
        raise _Unreadable(f"the text is not UTF-8 ({error.reason}); save it as UTF-8", "not-utf-8", line) from None


def _read_bytes(scan: Scan, path: str, limit: int) -> bytes:
    if path in scan.placeholders:
        raise _Unreadable("a sync tool has left only a placeholder for this file; download it")
    try:
        with open(scan.file_name(path), "rb", buffering=0) as file:
            _refuse_size("the file", os.fstat(file.fileno()).st_size, limit)
            data = file.read()
    except OSError as error:
        raise _Unreadable(f"cannot read this file: {error.strerror}") from None
    if LFS_POINTER.match(data):
        raise _Unreadable("this is a git LFS pointer, not the note; run `git lfs pull`")
    return data


def _refuse_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise _Unreadable(f"refused: {what} is larger than {limit // 1_000_000} MB; split or exclude it", "over-limit")


def _converted_text(source_format: SourceFormat, data: bytes, path: str, cache: Cache | None) -> str:
    """Convert a file, unless the cache has the result.

    The result may be private, wholly or in part. So it is encrypted with a key that only the file's bytes give.
    """
    from nacl.exceptions import CryptoError
    from nacl.secret import SecretBox

    box = SecretBox(blake3(data, derive_key_context="wikic converted note").digest())
    if cache and (sealed := cache.get(_CONVERSIONS, path)):
        with suppress(CryptoError):  # the file has changed since
            return box.decrypt(sealed).decode()
    text = _convert(source_format, data)
    if cache:
        cache.put(_CONVERSIONS, path, bytes(box.encrypt(text)))
    return text.decode()


def _convert(source_format: SourceFormat, data: bytes) -> bytes:
    try:
        text = note_text(source_format, data).replace("\0", "\ufffd").encode()
    except Exception as error:  # a plugin's fault costs only this page
        # An unforeseen error is named only by its type, since its message could quote private text.
        reason = error if isinstance(error, ConversionError) else f"its format's plugin failed ({type(error).__name__})"
        raise _Unreadable(f"cannot convert this file: {reason}") from None
    _refuse_size("its text", len(text), MAX_NOTE_BYTES)
    return text
