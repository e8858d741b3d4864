"""Read what a note's components may need: the user's templates, and the front matter that the note asks to show."""

import json
import re
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from compiler.dialects import DialectChoice
from compiler.document.page import Note
from compiler.engine.runner import Engine
from compiler.errors import SettingsError
from compiler.problems import OverLimit
from compiler.source.formats import normalize
from compiler.source.front_matter_syntax import BadFrontMatter, Pairs, read_pairs, split
from compiler.source.public_text import public_text
from compiler.source.stage import Sources

_NAME = re.compile(r"\{\{[<%]\s*+(\w(?:[\w.-]|/(?=\w))*+)|<([A-Z][\w.]*+)")
_KEY = re.compile(r"""\{\{[<%]\s*+param\s++["`]?([\w.-]++)|\bfrontMatter\.([\w.]++)""")


class ComponentInputs:
    """Adds them to what `read` gives. The running step depends on each template that is asked for, found or not."""

    def __init__(self, engine: Engine, folder: Path, sources: Sources, read: Callable[[str], Note]) -> None:
        self._files, self._dialect, self._read = sources.files, sources.dialect, read
        found = {file.relative_to(folder).as_posix().removesuffix(".md"): file for file in folder.rglob("[!.]*.md")}
        self._templates = engine.database.table("component templates", str)
        for name in {*self._templates.keys(), *found}:
            self._templates.put(name, _template_in(found[name]) if name in found else None)

    def note(self, path: str) -> Note:
        """Return a note with the values that it asks for, and the templates that it or its included files may use."""
        note = self._read(path)
        if self._dialect.load().no_indented_code and self._is_plain_markdown(path):
            return replace(note, dialect=_without_mdx(self._dialect), files={})
        text = "\n".join([note.body, *(file.text for file in note.files.values())])
        names = sorted(set(map("".join, _NAME.findall(text))))
        keys = sorted(set(map("".join, _KEY.findall(note.body))))  # a partial cannot ask for the note's front matter
        templates = {name: source for name in names if (source := self._templates.get(name)) is not None}
        return replace(note, templates=templates, fields=_fields(self._files.text(path), keys) if keys else {})

    def _is_plain_markdown(self, path: str) -> bool:
        """Tell whether Docusaurus reads a note as CommonMark, by the note's front matter or else by its settings."""
        text = self._files.text(path)
        own = _fields(text, ["mdx.format"]).get("mdx.format") if "format" in text else None
        chosen = own or self._dialect.load().options.get("format")
        return chosen == "md" or (chosen == "detect" and not path.lower().endswith(".mdx"))


def _without_mdx(dialect: DialectChoice) -> DialectChoice:
    options = json.loads(dialect.options)
    options["features"] = options.get("features", {}) | {"no_indented_code": False, "includes": ""}
    return replace(dialect, options=json.dumps(options))


def _template_in(file: Path) -> str:
    try:
        return normalize(file.read_bytes().decode())
    except (OSError, UnicodeDecodeError):
        raise SettingsError(f"the template {file.parent.name}/{file.name} cannot be read as text in UTF-8") from None


def _fields(text: str, keys: list[str]) -> dict[str, str]:
    """Return the values of front matter under these dotted keys, which are put in lower case."""
    try:
        pairs = read_pairs(split(text).front_matter)
    except (BadFrontMatter, OverLimit):  # which has been reported
        return {}
    values = {key: _value(pairs, key) or _value(pairs, f"params.{key}") for key in map(str.lower, keys)}
    return {key: value for key, value in values.items() if value}


def _value(value: object, key: str) -> str:
    for part in key.split("."):
        value = next((each for name, each in value if name.lower() == part), None) if isinstance(value, Pairs) else None
    return public_text(str(value)) if isinstance(value, str | int | float) else ""
