"""From the keys and values that people type to a `Header`."""

import re
from collections.abc import Iterator

from compiler.problems import OverLimit, Problem
from compiler.source.dates import parse_date
from compiler.source.header import Header, Metadata
from compiler.source.header_syntax import BadHeader, Pairs, read_pairs
from compiler.source.text import RawHeader

_SWITCHES = {"draft": "draft", "private": "private", "publish": "publish", "published": "published"}
_SWITCHES |= {"publishat": "publish_at", "publishdate": "publish_at"}
_MENTIONS_PRIVACY = re.compile("draft|publish|private", re.IGNORECASE)
_COMMENT = re.compile(r"\s*(?:%%.*?%%|<!--.*?-->)", re.DOTALL)
_LIST_ITEM = re.compile(r"(?:\[\[.*?\]\]|[^,])+")
_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def read_header(listed: tuple[str, ...], raw: RawHeader) -> Header:
    try:
        fields = _Fields(read_pairs(raw), raw)
    except OverLimit as limit:
        return Header(withheld=str(limit), problems=[limit.problem])
    except BadHeader as error:
        return _broken(raw, error)
    metadata = Metadata(
        title=fields.text("title"),
        description=fields.text("description"),
        tags=tuple(filter(None, (tag.strip("#/ ") for tag in fields.items("tags", "tag", hashes_separate=True)))),
        aliases=tuple(fields.items("aliases", "alias")),
        permalink=fields.text("permalink"),
        cover=fields.text("cover", "image"),
        css_classes=tuple(name for item in fields.items("cssclasses", "cssclass") for name in item.split()),
        created=fields.date("date", "created"),
        updated=fields.date("updated", "modified", "lastmod"),
        properties=tuple((name, values) for name in listed if (values := fields.texts(_fold(name)))),
    )
    switches: dict[str, list[str]] = {}
    for key, name in _SWITCHES.items():
        for value in fields.values(key):
            switches.setdefault(name, []).append(value.strip() if isinstance(value, str) else "(a list or table)")
    return Header(metadata, switches, unused_keys=fields.unused(), problems=fields.problems)


def _broken(raw: RawHeader, error: BadHeader) -> Header:
    fault, line = f"the front matter cannot be read: {error}", raw.first_line + error.line
    if mention := _MENTIONS_PRIVACY.search(raw.text):
        message = f"withheld: {fault}, and it mentions `{mention[0].lower()}`"
        return Header(withheld=fault, problems=[Problem("withheld", message, line)])
    return Header(problems=[Problem("bad-front-matter", f"{fault}; the page is built without it", line)])


def _fold(key: str) -> str:
    return re.sub(r"[-_\s]", "", key).casefold()


def _scalars(value: object) -> Iterator[str]:
    if isinstance(value, Pairs):
        yield from (f"{key}: {', '.join(_scalars(item))}" for key, item in value)
    elif isinstance(value, list):
        match value:
            case [[str(name)]]:  # how YAML reads a wikilink without quotes
                yield f"[[{name}]]"
            case _:
                yield from (text for item in value for text in _scalars(item))
    elif text := _CONTROL.sub("", _COMMENT.sub("", str(value))).strip():
        yield text


class _Fields:
    """Values by key, in any letter case. Where several keys are given, they are synonyms."""

    def __init__(self, pairs: Pairs, raw: RawHeader) -> None:
        self.problems: list[Problem] = []
        self._raw = raw
        self._used: set[str] = set()
        self._pairs: dict[str, Pairs] = {}
        for key, value in pairs:
            self._pairs.setdefault(_fold(key), Pairs()).append((key, value))

    def values(self, *keys: str) -> list[object]:
        self._used.update(keys)
        return [value for key in keys for _, value in self._pairs.get(key, ())]

    def texts(self, *keys: str) -> tuple[str, ...]:
        return tuple(text for value in self.values(*keys) for text in _scalars(value))

    def text(self, *keys: str) -> str:
        return next((" ".join(", ".join(texts).split()) for v in self.values(*keys) if (texts := [*_scalars(v)])), "")

    def items(self, *keys: str, hashes_separate: bool = False) -> list[str]:
        """A list's items, or the parts of a text between its commas."""
        found: list[str] = []
        for value in self.values(*keys):
            texts = list(_scalars(value))
            if isinstance(value, str) and texts:
                texts = _LIST_ITEM.findall(re.sub(r"\s#", ",", texts[0]) if hashes_separate else texts[0])
            found += filter(None, map(str.strip, texts))
        return list(dict.fromkeys(found))

    def date(self, *keys: str) -> str:
        typed = self.text(*keys)
        try:
            return typed and parse_date(typed.strip("[]"))
        except ValueError as error:
            line = self._raw.first_line + self._raw.text.count("\n", 0, max(0, self._raw.text.find(typed)))
            self.problems.append(Problem("bad-date", f"{error}; the page is built without this date", line))
            return ""

    def unused(self) -> tuple[str, ...]:
        return tuple(pairs[0][0] for key, pairs in self._pairs.items() if key not in self._used)
