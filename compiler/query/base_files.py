"""Reads `.base` files, which are embedded or are pages of their own. The files themselves are never published."""

from contextlib import suppress

from compiler.document.escaping import backticks_around
from compiler.source.formats import Converted, normalize
from compiler.source.stage import Sources

MAX_BASE_BYTES = 250_000


class _BaseFormat:
    """Makes a note of a linked base, which holds only the query."""

    suffixes = (".base",)

    def convert(self, data: bytes) -> Converted:
        source = _text(data)
        fence = backticks_around(source, at_least=3)
        return Converted(f"{fence}base\n{source}\n{fence}\n")


BASE = _BaseFormat()


def read_base_file(sources: Sources, path: str) -> str | None:
    """Return the text of a base that may be embedded, which is one that nothing but the template folder excludes."""
    kind, location = sources.files.table[path].kind, sources.files.scan.location(path)
    if kind == "excluded":
        is_copy = sources.files.table[path].fault is not None
        if is_copy or location.is_symlink() or not sources.rules.is_only_a_template(path):
            return None
    if kind != "outside" and location.is_file():
        with suppress(OSError), location.open("rb") as file:
            return _text(file.read(MAX_BASE_BYTES + 1))
    return None


def _text(data: bytes) -> str:
    return normalize(data.decode(errors="replace")).replace("\0", "\ufffd")
