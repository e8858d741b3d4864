"""From the keys and values that people type to a `Header`."""

import re
from collections.abc import Iterator
from itertools import chain

from compiler.problems import Problem
from compiler.source.dates import parse_date
from compiler.source.header import MAX_TAG_CHARACTERS, Header, Metadata
from compiler.source.header_syntax import BadHeader, Pairs, Scalar, read_pairs
from compiler.source.refusal import refusal
from compiler.source.text import PRIVACY_WORDS, RawHeader

_SWITCHES = {
    name.replace("_", ""): name for name in "draft private publish published dg_publish publish_at publish_date".split()
}
_SWITCHED_OFF = {("draft", "true"), ("private", "true"), ("publish", "false")}

# Left for `re` to compile when first needed, which for most headers is never.
_COMMENT = r"(?s) ?(?:%%.*?%%|<!--.*?(?:-->|(?P<unclosed>\Z)))"
_LIST_ITEM = r"(?:\[\[[^\[\]]*\]\]|[^,])+"
_CONTROL = "[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"


def read_header(listed: tuple[str, ...], raw: RawHeader) -> Header:
    try:
        return _header(listed, _Fields(read_pairs(raw), raw.first_line))
    except BadHeader as error:
        return _broken(raw, error)
    except Exception as error:  # whatever it is, it costs only this page
        problem = refusal(error)
        return Header(withheld=problem.message.partition(": ")[2], problems=[problem])


def _header(listed: tuple[str, ...], fields: "_Fields") -> Header:
    tags = [tag.lstrip("#").strip("/ ") for tag in fields.items("tags", "tag", hashes_separate=True)]
    metadata = Metadata(
        title=fields.text("title"),
        description=fields.text("description"),
        tags=tuple(tag for tag in tags if 0 < len(tag) <= MAX_TAG_CHARACTERS),
        aliases=tuple(fields.items("aliases", "alias")),
        permalink=fields.text("permalink"),
        cover=fields.text("cover", "image"),
        css_classes=tuple(name for item in fields.items("cssclasses", "cssclass") for name in item.split()),
        created=fields.date("date", "created"),
        updated=fields.date("updated", "modified", "lastmod"),
        properties=tuple((name, values) for name in listed if (values := fields.texts(_fold(name)))),
    )
    shown = [value for _, values in metadata.properties for value in values]
    naming = [*metadata.aliases, metadata.permalink, metadata.cover, *shown]
    lines = {text: fields.lines[text] for text in naming if text in fields.lines}
    switches: dict[str, list[str]] = {}
    for name, value in fields.switches():
        switches.setdefault(name, []).append(value.strip() if isinstance(value, str) else "(a list or table)")
        lines[name] = fields.line(value)
    for parent, name, value in fields.nested():
        if (name, value.lower()) in _SWITCHED_OFF and name not in switches:  # indented by a slip, perhaps
            switches[name], lines[name] = [f"{value} (under {parent})"], fields.line(value)
    return Header(metadata, switches, unused_keys=fields.unused(), lines=lines, problems=fields.problems)


def _broken(raw: RawHeader, error: BadHeader) -> Header:
    fault, line = f"the front matter cannot be read: {error}", raw.first_line + error.line
    if mention := re.search(PRIVACY_WORDS, raw.text):
        message = f"withheld: {fault}, and it mentions `{mention[0].lower()}`"
        return Header(withheld=fault, problems=[Problem("withheld", message, line)])
    return Header(problems=[Problem("bad-front-matter", f"{fault}; the page is built without it", line)])


def _fold(key: str) -> str:
    return (key if key.isalnum() else re.sub(r"[-_\s\u200b-\u200f\u2060\ufeff]", "", key)).casefold()


class _Fields:
    """Values by key, in any letter case. Where several keys are given, they are synonyms."""

    def __init__(self, pairs: Pairs, first_line: int) -> None:
        self.problems: list[Problem] = []
        self.lines: dict[str, int] = {}  # of each text that was asked for
        self._first_line = first_line
        self._used: set[str] = set()
        self._pairs: dict[str, Pairs] = {}
        for key, value in pairs:
            self._pairs.setdefault(_fold(key), Pairs()).append((key, value))

    def line(self, value: object) -> int:
        return self._first_line + (value.line if isinstance(value, Scalar) else 0)

    def values(self, *keys: str) -> list[object]:
        found = []
        for key in keys:
            if key in self._pairs:
                self._used.add(key)
                found += [value for _, value in self._pairs[key]]
        return found

    def switches(self) -> Iterator[tuple[str, object]]:
        """In braces, `draft:true` without its space is a key with no value. It counts all the same."""
        run_together = [key for key in self._pairs if ":" in key]
        for switch, name in _SWITCHES.items():
            if switch in self._pairs or run_together:
                for value in self.values(switch, *(key for key in run_together if key.startswith(f"{switch}:"))):
                    yield name, value

    def nested(self) -> Iterator[tuple[str, str, str]]:
        """The texts one level down, each after its parent's key and its own."""
        for parent, table in chain.from_iterable(self._pairs.values()):
            if isinstance(table, Pairs):
                yield from ((parent, _fold(key), value) for key, value in table if isinstance(value, str))

    def texts(self, *keys: str) -> tuple[str, ...]:
        return tuple(text for value in self.values(*keys) for text in self._scalars(value))

    def text(self, *keys: str) -> str:
        for value in self.values(*keys):
            if texts := [*self._scalars(value)]:
                return " ".join(", ".join(texts).split())
        return ""

    def items(self, *keys: str, hashes_separate: bool = False) -> list[str]:
        """A list's items, or the parts of a text between its commas."""
        found: list[str] = []
        for value in self.values(*keys):
            texts = list(self._scalars(value))
            if isinstance(value, str) and texts:
                parts = re.findall(_LIST_ITEM, re.sub(r"\s#", ",", texts[0]) if hashes_separate else texts[0])
                texts = [part.strip() for part in parts]
                self.lines |= dict.fromkeys(texts, self.line(value))
            found += filter(None, texts)
        return list(dict.fromkeys(found))

    def date(self, *keys: str) -> str:
        typed = self.text(*keys)
        try:
            return typed and parse_date(typed.strip("[]"))
        except ValueError as error:
            line = self.lines.get(typed, self._first_line)
            self.problems.append(Problem("bad-date", f"{error}; the page is built without this date", line))
            return ""

    def unused(self) -> tuple[str, ...]:
        return tuple(str(pairs[0][0]) for key, pairs in self._pairs.items() if key not in self._used)

    def _scalars(self, value: object) -> Iterator[str]:
        match value:
            case Pairs():
                yield from (f"{key}: {', '.join(self._scalars(item))}" for key, item in value)
            case [[str(name)]]:  # how YAML reads a wikilink without quotes
                yield from self._cleaned(f"[[{name}]]", name)
            case list():
                yield from (text for item in value for text in self._scalars(item))
            case _:
                yield from self._cleaned(str(value), value)

    def _cleaned(self, text: str, value: object) -> Iterator[str]:
        if "%%" in text or "<!--" in text:
            text = re.sub(_COMMENT, lambda comment: "" if comment["unclosed"] is None else comment[0], text)
        if text := (text if text.isprintable() else re.sub(_CONTROL, "", text)).strip():
            self.lines[text] = self.line(value)
            yield text
