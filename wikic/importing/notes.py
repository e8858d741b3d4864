"""Writes an imported note, and recognises it later wherever it has been moved.

Its front matter names its origin, and has two digests: of the source, and of the note as it was written. So nothing is
stored anywhere else, and a note that differs from its own digest has been edited.
"""

import os
import re
import unicodedata
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from compiler.engine.filesystem import write_whole
from compiler.engine.hashing import digest
from compiler.link.addresses import unlike_a_device
from compiler.source.formats import normalize

if TYPE_CHECKING:
    from wikic.importing.markdown import Converted  # needs the `import` extra, and `wikic ask` does not

_STAMP = re.compile(r"""(?m)^imported: ["']?(?P<source>[0-9a-f]{12})-(?P<note>[0-9a-f]{12})["']?\s*?\n""")
_ORIGIN = re.compile(r"(?m)^source: (.*?)\s*$")
_BYTES_OF_FRONT_MATTER = 8192
_UNFIT_IN_NAME = re.compile(r'[\0-\x1f\x7f\\/:*?"<>|#^%\[\]]')
_LONGEST_NAME = 60


class ImportedNote(Struct, frozen=True):
    """A note that an earlier import wrote."""

    file: Path
    origin: str
    source_digest: str

    @property
    def is_edited(self) -> bool:
        """Tell whether anything in it has changed since, other than its line endings."""
        text = normalize(self.file.read_text("utf-8", "replace"))
        stamp = _STAMP.search(text)
        return not stamp or stamp["note"] != short_digest(text.replace(stamp[0], "", 1).strip())

    def holds(self, converted: "Converted") -> bool:
        """Tell whether it has the very title and text that were converted."""
        front_matter, _, text = normalize(self.file.read_text("utf-8", "replace")).partition("\n---\n")
        return text.strip() == converted.markdown and _line("title", plain_title(converted.title)) in front_matter

    def says(self, line: str) -> bool:
        """Tell whether its front matter has this line."""
        return f"\n{line}\n" in self.file.read_text("utf-8", "replace").partition("\n---\n")[0] + "\n"


def short_digest(content: str | bytes) -> str:
    """Return the digest that stands in a note's front matter."""
    return digest(content)[:12]


def find_imported_notes(content_folder: Path) -> list[ImportedNote]:
    """Return the notes that earlier imports wrote, wherever they are in the content folder."""
    found = []
    for folder, folders, names in os.walk(content_folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for file in (Path(folder, name) for name in sorted(names) if name.endswith(".md")):
            if not os.access(file, os.R_OK):
                continue
            with file.open("rb") as opened:
                start = normalize(opened.read(_BYTES_OF_FRONT_MATTER).decode(errors="replace")).partition("\n---\n")[0]
            if (stamp := _STAMP.search(start + "\n")) and (origin := _ORIGIN.search(start)):
                found.append(ImportedNote(file, _unquoted(origin[1]), stamp["source"]))
    return found


def _unquoted(value: str) -> str:
    """Return a value as `_line` wrote it, or as an editor has quoted it since."""
    try:
        return msgspec.json.decode(value, type=str)
    except msgspec.DecodeError:
        return value[1:-1].replace("''", "'") if value.startswith("'") else value


def free_file(folder: Path, name: str) -> Path:
    """Return a path for a new note that every system allows, and that no file has in any letter case."""
    stem = " ".join(_UNFIT_IN_NAME.sub(" ", unicodedata.normalize("NFC", name)).split())[:_LONGEST_NAME].strip(" ._")
    stem = unlike_a_device(stem) or "document"
    taken = {unicodedata.normalize("NFC", each).casefold() for each in os.listdir(folder)} if folder.is_dir() else ()
    names = (f"{stem}.md" if number == 1 else f"{stem}-{number}.md" for number in count(1))
    return folder / next(each for each in names if each.casefold() not in taken)


def write_note(note: ImportedNote, converted: "Converted", switch: str) -> None:
    """Write the images, and then the note in one step. `switch` is its line about being public, if any."""
    for path, data in converted.images.items():
        image = note.file.parent / path
        if not image.exists():  # it is named by its content
            write_whole(image, data)
    lines = [switch, _line("title", plain_title(converted.title)), _line("source", note.origin)]
    top, rest = "".join(f"{line}\n" for line in ["---", *lines] if line), f"---\n\n{converted.markdown}\n"
    stamp = f"imported: {note.source_digest}-{short_digest(normalize(top + rest).strip())}\n"
    write_whole(note.file, (top + stamp + rest).encode())


def _line(key: str, value: str) -> str:
    return value and f"{key}: {msgspec.json.encode(value).decode()}"


def plain_title(title: str) -> str:
    """Return a title in which nothing opens a comment."""
    return title.replace("%%", "% %").replace("<!--", "<! --")
