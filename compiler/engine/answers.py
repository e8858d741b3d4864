"""The answers that models have given, which are kept in state/answers and indexed in the cache.

An answer is sealed: it is encrypted under a key that only someone who has its question can derive. That is format 2.
Format 1 has plain answers, which are still read but never reach the cache. A file is never changed. It is deleted once
all that is kept of it is safe in new files, so a crash loses nothing.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import msgspec
from blake3 import blake3
from msgspec import Struct, msgpack

from compiler.engine.database import Database
from compiler.engine.hashing import digest, digest_bytes, encode, stamp
from compiler.engine.jsonl import Versioned, decode_lines, list_files, write_new_file
from compiler.errors import WikicError

PLAIN_FORMAT = 1
SEALED_FORMAT = 2
ANSWER_FILE_BYTES = 8 << 20  # far below what git hosts refuse

_SEALED_COPIES = "answers/sealed copies"  # a namespace of the cache

# Answers that are stored already open only as long as these stay the same.
_KEY_CONTEXT = "wikic answers, format 2: sealing key"
_NONCE_CONTEXT = "wikic answers, format 2: nonce"
_BLOCK_BYTES = 128  # answers are padded to a multiple of this, so that a length does not tell "yes" from "no"


class Answer(Struct, frozen=True, array_like=True, gc=False):
    """A model's answer, before it is sealed."""

    value: str
    replaces: tuple[str, ...] = ()  # the ids of the answers that this one was forced over


class Question:
    """A text for a model. `identity` is all else that shapes the answer, such as the model and the prompt."""

    def __init__(self, identity: tuple[object, ...], text: str) -> None:
        self.text = text
        self._whole = encode((*identity, text))
        self.key = digest_bytes(self._whole)  # under which the answer is looked up

    def id_of(self, answer: Answer) -> str:
        """Return the name by which a forced answer refers to this one."""
        return digest(self.key, answer.value, answer.replaces)

    def seal(self, answer: Answer) -> bytes:
        """Encrypt the answer. The nonce follows from the content, so two machines seal an answer to the same bytes."""
        from nacl.bindings import sodium_pad
        from nacl.secret import SecretBox

        secret, padded = self._secret(), sodium_pad(encode(answer), _BLOCK_BYTES)
        nonce = blake3(secret + padded, derive_key_context=_NONCE_CONTEXT).digest(SecretBox.NONCE_SIZE)
        return bytes(SecretBox(secret).encrypt(padded, nonce))

    def unseal(self, sealed: bytes) -> Answer | None:
        """Decrypt an answer to this question, or return None if the bytes were altered."""
        from nacl.bindings import sodium_unpad
        from nacl.exceptions import CryptoError
        from nacl.secret import SecretBox

        try:
            padded = SecretBox(self._secret()).decrypt(sealed)
        except CryptoError:
            return None
        return msgpack.decode(sodium_unpad(padded, _BLOCK_BYTES), type=Answer)

    def _secret(self) -> bytes:
        # BLAKE3's key derivation is independent of its plain hash, so the stored lookup key says nothing about this.
        return blake3(self._whole, derive_key_context=_KEY_CONTEXT).digest()


class Line(Struct, frozen=True, omit_defaults=True, gc=False):
    """One stored answer. A plain one has `value` and `replaces` in place of `sealed`."""

    key: str
    sealed: bytes = b""
    value: str = ""
    replaces: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not (self.sealed or self.value):
            raise ValueError("the line has no answer")


def decode_answers(data: bytes, name: object) -> list[Line]:
    """Return the lines of an answers file. `name` is for messages."""
    return decode_lines(data, name, Versioned, Line, SEALED_FORMAT)[1]


def read_answers(file: Path) -> list[Line]:
    """Return the lines of the answers file at a path."""
    return decode_answers(file.read_bytes(), file)


def is_plain(file: Path) -> bool:
    """Return whether the file has format 1, without reading more than its first line."""
    with file.open("rb") as opened:
        header, _ = decode_lines(opened.readline(), file, Versioned, Line, SEALED_FORMAT)
    return header is not None and header.format == PLAIN_FORMAT


def encode_answers(lines: Iterable[Line], version: int) -> bytes:
    """Return the contents of an answers file that has this format."""
    return msgspec.json.Encoder().encode_lines([Versioned(version), *lines])


def sealed_files(lines: Iterable[Line]) -> Iterator[bytes]:
    """Yield the contents of as many new files as the sealed lines need."""
    encoded = (msgspec.json.encode(line) + b"\n" for line in lines)
    for first in encoded:
        data = bytearray(encode_answers((), SEALED_FORMAT) + first)
        while len(data) < ANSWER_FILE_BYTES and (line := next(encoded, None)):
            data += line
        yield bytes(data)


class _Entry(Struct, array_like=True, gc=False):
    """What is stored under one key, in sorted order."""

    sealed: list[bytes] = []
    plain_files: list[str] = []


class Answers:
    """Looks up the stored answers, by an index that follows the files in `folder`."""

    def __init__(self, folder: Path, database: Database) -> None:
        self.folder = folder
        self._cache = database.cache
        self._table = database.table("answer", _Entry)
        self._indexed = self._cache.load("answers", "files", dict[str, int]) or {}
        self._plain: dict[str, dict[str, list[Answer]]] = {}  # by file and key, read when first needed
        self._index_files()

    def get(self, question: Question) -> str | None:
        """Return the answer, if there is one. If two copies each got one, all that have both pick the same."""
        versions = self._versions(question)
        replaced = {old for answer in versions for old in answer.replaces}
        current = (answer for answer in versions if not replaced or question.id_of(answer) not in replaced)
        return next((answer.value for answer in current), None)

    def new_line(self, question: Question, value: str) -> Line:
        """Return the line that stores a new answer in place of all that the question has now."""
        replaces = tuple(map(question.id_of, self._versions(question)))
        return Line(question.key, question.seal(Answer(value, replaces)))

    def index(self, line: Line) -> None:
        """Add a sealed line that was just written."""
        entry = self._table.get(line.key) or _Entry()
        self._table.put(line.key, _Entry(sorted({*entry.sealed, line.sealed}), entry.plain_files))

    def mark_indexed(self, name: str, file_stamp: int) -> None:
        """Record that the index covers the file as long as it has this stamp."""
        self._indexed[name] = file_stamp
        self._cache.store("answers", "files", self._indexed)

    def plain_files(self) -> list[str]:
        """Return the names of the files that still hold plain answers."""
        return self._cache.load("answers", "plain files", list[str]) or []

    def count_unsealable(self) -> int:
        """Return how many plain answers have no sealed copy, because no page has asked their questions."""
        plain = {key for name in self.plain_files() for key in self._plain_in(name)}
        return len(plain.difference(self._cache.namespace(_SEALED_COPIES).keys()))

    def sealed_copies(self) -> list[Line]:
        """Return a sealed line for each plain answer whose question was asked, in this run or an earlier one."""
        keys = sorted(self._cache.namespace(_SEALED_COPIES).keys())
        return [
            Line(key, sealed) for key in keys for sealed in self._cache.load(_SEALED_COPIES, key, list[bytes]) or ()
        ]

    def _versions(self, question: Question) -> list[Answer]:
        entry = self._table.get(question.key)
        if entry is None:
            return []
        plain = {answer for name in entry.plain_files for answer in self._plain_in(name)[question.key]}
        if plain:
            # Sealing needs the question, which is gone once its page has changed or turned private.
            self._cache.store(_SEALED_COPIES, question.key, sorted(map(question.seal, plain)))
        versions = plain | {self._unseal(question, sealed) for sealed in entry.sealed}
        return sorted(versions, key=lambda answer: (answer.value, answer.replaces))

    def _unseal(self, question: Question, sealed: bytes) -> Answer:
        if answer := question.unseal(sealed):
            return answer
        line = Line(question.key, sealed)
        file = next((name for name in self._indexed if line in read_answers(self.folder / name)), "")
        fix = "restore the file from git or a backup, or delete that line"
        raise WikicError(f"{self.folder / file}: the answer with the key {question.key} is damaged; {fix}")

    def _plain_in(self, name: str) -> dict[str, list[Answer]]:
        if name not in self._plain:
            self._plain[name] = defaultdict(list)
            for line in read_answers(self.folder / name):
                if not line.sealed:
                    self._plain[name][line.key].append(Answer(line.value, line.replaces))
        return self._plain[name]

    def _index_files(self) -> None:
        files = {name: stamp(status) for name, status in list_files(self.folder).items()}
        if files == self._indexed:
            return
        only_added = self._indexed.items() <= files.items()
        found: defaultdict[str, _Entry] = defaultdict(_Entry)
        with_plain = set(self.plain_files() if only_added else ())
        for name in files.keys() - self._indexed.keys() if only_added else files:
            for line in read_answers(self.folder / name):
                if line.sealed:
                    found[line.key].sealed.append(line.sealed)
                else:
                    found[line.key].plain_files.append(name)
                    with_plain.add(name)
        if not only_added:
            self._table.put_all(dict.fromkeys(set(self._table.keys()).difference(found)))
            for key in self._cache.namespace(_SEALED_COPIES).keys():
                if key not in found or not found[key].plain_files:
                    self._cache.put(_SEALED_COPIES, key, None)
        for key, new in found.items():
            old = (self._table.get(key) if only_added else None) or _Entry()
            sealed, plain_files = {*old.sealed, *new.sealed}, {*old.plain_files, *new.plain_files}
            self._table.put(key, _Entry(sorted(sealed), sorted(plain_files)))
        self._indexed = files
        self._cache.store("answers", "plain files", sorted(with_plain))
        self._cache.store("answers", "files", files)


def seal_plain_answers(folder: Path, sealed_copies: list[Line]) -> None:
    """Put the copies in place of the plain answers. A plain answer that has no sealed one beside it stays."""
    files = _read_all(folder)
    sealed = {line for lines in files.values() for line in lines if line.sealed}
    write_sealed(folder, [line for line in sealed_copies if line not in sealed])
    sealed_keys = {line.key for line in (*sealed, *sealed_copies)}
    for name, lines in files.items():
        kept = [line for line in lines if line.sealed or line.key not in sealed_keys]
        if len(kept) < len(lines):
            write_sealed(folder, [line for line in kept if line.sealed])
            if plain := [line for line in kept if not line.sealed]:
                write_new_file(folder, encode_answers(plain, PLAIN_FORMAT))
            (folder / name).unlink()


def keep_only_answers(folder: Path, keys: Collection[str], sealed_copies: list[Line]) -> int:
    """Leave only sealed answers with these keys, and return how many answers were dropped."""
    files = _read_all(folder)
    replaced = {name for name, lines in files.items() if not all(line.sealed and line.key in keys for line in lines)}
    staying = {line for name in files.keys() - replaced for line in files[name]}
    moving = dict.fromkeys(line for name in sorted(replaced) for line in files[name])
    candidates = dict.fromkeys([*moving, *sealed_copies])
    write_sealed(folder, [line for line in candidates if line.sealed and line.key in keys and line not in staying])
    for name in replaced:
        (folder / name).unlink()
    return sum(line.key not in keys for line in moving)


def _read_all(folder: Path) -> dict[str, list[Line]]:
    return {name: read_answers(folder / name) for name in list_files(folder)}


def write_sealed(folder: Path, lines: list[Line]) -> None:
    """Write sealed lines to new files in the folder."""
    for data in sealed_files(lines):
        write_new_file(folder, data)
