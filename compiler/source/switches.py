"""Reads a note's switches: what it says about being public, in wikic's words or another tool's.

A doubtful value means private. The switches are all that is kept of a private note.
Keys are given here as `fold_key` returns them.
"""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from compiler.engine.hashing import digest
from compiler.problems import Problem, Reporting, refusal
from compiler.source.body_switches import CONFLICT_MARKER, BodySwitch, find_body_switches
from compiler.source.canvas import lines_in_file
from compiler.source.dates import moment, parse_date
from compiler.source.formats import CANVAS_START
from compiler.source.front_matter_repair import read_with_repairs
from compiler.source.front_matter_syntax import PRIVACY_WORDS, BadFrontMatter, Pairs, RawFrontMatter, fold_key, split
from compiler.source.front_matter_values import ValueReader
from compiler.words import lower

_YES = frozenset({"true", "yes", "on"})
_NO = frozenset({"false", "no", "off"})
_ANY_YES = _YES | {"y", "1"}
_ANY_NO = _NO | {"n", "0"}
_UNTICKED = frozenset({""})  # how Obsidian saves a checkbox that was never ticked
_CLASSIFIED = frozenset("private secret confidential internal restricted sensitive".split())
_AUDIENCES = _CLASSIFIED | {"protected", "hidden", "unlisted", "members", "paid"}
_PRIVATE_TAGS = frozenset({"private", "nopublish", "donotpublish", "noexport"})

_MARKS = ("publish", "dgpublish", "public", "share")
_DRAWING_KEY = "excalidrawplugin"
# Any value of these counts, and is never repeated in a message.
_PRIVATE_IF_SET = {
    "password": "it has a `password`",
    "passphrase": "it has a `passphrase`",
    _DRAWING_KEY: "it is a drawing",
    "tldrawfile": "it is a drawing",
}
# To the themes of Hugo and Jekyll, these only switch a public page's social buttons and its place in menus.
_THEME_KEYS = ("share", "hidden")
_OFTEN_MISSPELT = ("draft", "private", "publish", "published", "dgpublish", "public")
_REAL_WORDS = ("drift", "primate", "publisher", "publicity")

_TAG_KEYS = ("tags", "tag")
_ALIAS_KEYS = ("aliases", "alias")
_DATE_KEYS = {"publishat": "publish_at", "publishdate": "publish_date"}
_LOGSEQ_KEYS = ("public", "tags")  # as `key:: value`, these are where their tool wants them


class _Switch(NamedTuple):
    name: str
    private: frozenset[str]  # the values that keep a note private
    public: frozenset[str] | None = None  # if given, a value that is in neither set is doubtful


_SWITCHES = {
    switch.name.replace("-", ""): switch
    for switch in (
        _Switch("draft", _YES, public=_NO),
        _Switch("private", _YES, public=_NO),
        _Switch("publish", _NO | _UNTICKED, public=_YES),
        _Switch("dg-publish", _ANY_NO | _UNTICKED, public=_YES),
        # Other tools' keys have other uses too (`published` often holds a date), so only a clear value counts.
        _Switch("published", _ANY_NO),
        _Switch("shared", _ANY_NO),
        _Switch("public", _ANY_NO | _UNTICKED),
        _Switch("share", _ANY_NO | _UNTICKED),
        *(_Switch(name, _ANY_YES) for name in ("unpublish", "unpublished", "no-publish", "do-not-publish")),
        *(_Switch(name, _ANY_YES) for name in ("confidential", "secret", "sensitive", "internal", "hidden")),
        *(_Switch(name, _ANY_YES) for name in ("encrypt", "encrypted")),
        *(_Switch(name, _CLASSIFIED) for name in ("classification", "confidentiality", "sensitivity")),
        _Switch("visibility", _AUDIENCES | {"draft"}),
        _Switch("privacy", _AUDIENCES),
        _Switch("access", _AUDIENCES - {"paid", "members"}),
        _Switch("status", frozenset({"private"})),  # not `draft`, with which gardens label unfinished public notes
    )
}


class _Objection(NamedTuple):
    """Why one key and its value keep a note private."""

    reason: str
    is_doubtful: bool = False


def _is_known(key: str) -> bool:
    """Return whether some value of the key keeps a note private."""
    return key in _SWITCHES or key in _PRIVATE_IF_SET


def _is_mark(key: str, value: str) -> bool:
    """Return whether the key and value say `publish: true`, in any tool's words."""
    return key in _MARKS and lower(value) in _YES


def _is_private_tag(tags: str) -> bool:
    """Return whether a list of tags, however it is punctuated, has `private` or a tag nested under it."""
    names = re.findall(r"[\w/-]+", lower(tags))
    return any(name.partition("/")[0].replace("-", "") in _PRIVATE_TAGS for name in names)


def _objection(key: str, value: str) -> _Objection | None:
    """Return why the key and value keep a note private, or None if they do not."""
    if key in _PRIVATE_IF_SET:
        return _Objection(_PRIVATE_IF_SET[key]) if value and lower(value) not in _NO else None
    if (switch := _SWITCHES.get(key)) is None:
        return None
    said = f"`{switch.name}: {value}`" if value else f"an empty `{switch.name}`"
    if lower(value) in switch.private:
        return _Objection(f"it says {said}" if value else f"it has {said}")
    is_unknown_value = switch.public is not None and lower(value) not in switch.public
    if is_unknown_value or ("false" in switch.private and get_close_matches(lower(value), ["false"], cutoff=0.8)):
        return _Objection(f"{said} is neither true nor false", is_doubtful=True)
    return None


def _resembled_switch(key: str, value: str) -> str | None:
    """Return the switch that an unknown key is nearly spelt like, if the value would then keep the note private."""
    if lower(value) not in _YES | _NO or _is_known(key):
        return None
    meant = _nearest_switch(key)
    return meant if meant and _objection(meant, value) else None


def _nearest_switch(key: str) -> str | None:
    if key in _REAL_WORDS:
        return None
    bare = key.removeprefix("is")
    # A slip seldom changes the first letter, and without this `craft` would pass for `draft`.
    candidates = [name for name in _OFTEN_MISSPELT if name[0] == bare[:1]]
    return next(iter(get_close_matches(bare, candidates, n=1, cutoff=0.8)), None)


class Evidence(Struct, frozen=True, gc=False):
    """The parts of a note that its switches are read from. Editing its prose leaves them as they are."""

    front_matter: RawFrontMatter
    body: list[BodySwitch]
    has_theme: bool = False  # it was written for a theme of Hugo or Jekyll


class Switches(Reporting, gc=False, omit_defaults=True):
    """What a note says about its own visibility."""

    private_because: str = ""
    marked: bool = False  # it says `publish: true`, or the same in another tool's words
    is_drawing: bool = False  # it holds an Excalidraw scene
    scheduled: tuple[str, str] | None = None  # the key and the ISO time before which it is private
    misplaced: bool = False  # it plainly asks to be private, though not where it should
    aliases: tuple[str, ...] = ()  # as `alias_digest` gives them


class _Entry(NamedTuple):
    key: str  # folded
    typed_key: str
    value: str
    line: int

    def __str__(self) -> str:
        return f"`{self.typed_key}: {self.value}`"


def gather_evidence(text: str, *, has_theme: bool = False) -> Evidence:
    """Pick from a note's text what may bear on its being public."""
    parts = split(text)
    found = find_body_switches(parts.body, parts.lines_above_body + 1)
    switches = [each for each in found if not each.key or is_switch(fold_key(each.key))]
    if switches and parts.body.startswith(CANVAS_START):
        lines = lines_in_file(parts.body)
        switches = [replace(each, line=lines[each.line - parts.lines_above_body - 1]) for each in switches]
    return Evidence(parts.front_matter, switches, has_theme)


def read_switches(has_inline_tags: bool, evidence: Evidence) -> Switches:
    """Return what a note's front matter and body say. With `has_inline_tags`, `#private` in the text is a tag."""
    if line := _conflict_line(evidence):
        return _withheld("it has an unresolved merge conflict", line, "; resolve it and remove the markers")
    try:
        return _from_entries(_read_pairs(evidence.front_matter), evidence, has_inline_tags)
    except BadFrontMatter as error:
        return _withheld(f"the front matter cannot be read: {error}", evidence.front_matter.first_line + error.line)
    except Exception as error:  # whatever it is, it costs only this page
        problem = refusal(error)
        return Switches(problem.message.partition(": ")[2], problems=[problem])


def alias_digest(alias: str) -> str:
    """Return the form in which a private note's alias is stored and looked up."""
    return digest("alias", alias.casefold())[:10]


def is_switch(key: str) -> bool:
    """Return whether a folded key is read for what it says about privacy."""
    return key in _TAG_KEYS or key in _DATE_KEYS or _is_known(key)


def _conflict_line(evidence: Evidence) -> int | None:
    front_matter = evidence.front_matter
    if marker := re.search(CONFLICT_MARKER, front_matter.text):
        return front_matter.first_line + front_matter.text.count("\n", 0, marker.start())
    return next((found.line for found in evidence.body if found.kind == "conflict"), None)


def _read_pairs(front_matter: RawFrontMatter) -> Pairs:
    """Return no pairs for front matter that cannot be read, unless it may be meant to keep the note private."""
    try:
        return read_with_repairs(front_matter)[0]
    except BadFrontMatter as error:
        if mention := re.search(PRIVACY_WORDS, front_matter.text):
            raise BadFrontMatter(f"{error}, and it mentions `{mention[0].lower()}`", error.line) from None
        return Pairs()


def _from_entries(pairs: Pairs, evidence: Evidence, has_inline_tags: bool) -> Switches:
    reader = ValueReader(evidence.front_matter.first_line)
    entries = [entry for entry in _entries(pairs, reader) if not (evidence.has_theme and entry.key in _THEME_KEYS)]
    misplaced: list[_Entry] = []
    for found in evidence.body:
        if found.kind == "tag" and has_inline_tags:
            entries.append(_Entry("tags", "tags", "private", found.line))
        elif found.key:
            entry = _Entry(fold_key(found.key), found.key, found.value, found.line)
            is_in_place = found.kind == "property" and entry.key in _LOGSEQ_KEYS
            (entries if is_in_place else misplaced).append(entry)
    marked = any(_is_mark(entry.key, entry.value) for entry in entries)
    # A drawing is no page, but its picture is shown unless something else keeps it private.
    is_drawing = any(entry.key == _DRAWING_KEY and _objection(entry.key, entry.value) for entry in entries)
    entries = [entry for entry in entries if entry.key != _DRAWING_KEY]
    switches = (
        _misplaced(misplaced, marked)
        or _switched_off(entries, marked)
        or _mistyped(entries, pairs, reader)
        or _schedule(entries)
    )
    switches.marked, switches.is_drawing = marked, is_drawing
    switches.aliases = tuple(map(alias_digest, reader.items([v for k, v in pairs if fold_key(k) in _ALIAS_KEYS])))
    return switches


def _entries(pairs: Pairs, reader: ValueReader) -> Iterator[_Entry]:
    for typed, value in pairs:
        # In braces, `draft:true` without its space is a key with no value. It counts all the same.
        key, line = fold_key(typed).partition(":")[0], reader.line(value)
        if key in _TAG_KEYS:
            tags = reader.tags([value])
            if not isinstance(value, str):  # in a list, `private equity` is one tag
                tags = tuple(re.sub(r"\b \b", "-", tag) for tag in tags)
            yield _Entry(key, typed, " ".join(tags), line)
        elif isinstance(value, str):
            yield _Entry(key, typed, value.strip(), line)
        else:
            yield _Entry(key, typed, "(a list or table)", line)
            # Obsidian saves any value as a list once the property has that type.
            if _is_known(key) and not _objection(key, "(a list or table)"):
                yield from (_Entry(key, typed, item, line) for item in reader.items([value]) if _objection(key, item))


def _plain_objection(entry: _Entry, marked: bool) -> str:
    if entry.key in _TAG_KEYS:
        return "it has the tag `private`" if not marked and _is_private_tag(entry.value) else ""
    objection = _objection(entry.key, entry.value)
    return objection.reason if objection and not objection.is_doubtful else ""


def _switched_off(entries: list[_Entry], marked: bool) -> Switches | None:
    for entry in entries:
        if reason := _plain_objection(entry, marked):
            return Switches(reason)
    for entry in entries:
        if objection := _objection(entry.key, entry.value):
            return _doubtful(objection.reason, entry.line)
    return None


def _misplaced(entries: list[_Entry], marked: bool) -> Switches | None:
    """Find a switch in the body. There only what plainly asks for privacy counts, since prose has colons too."""
    for entry in entries:
        is_date = entry.key == "publishat" and entry.value[:1].isdecimal()
        reason = "it has a `publish_at`" if is_date else _plain_objection(entry, marked)
        if reason and entry.value:
            advice = "; move it into the front matter, or into a code block if it is only an example"
            switches = _withheld(f"{reason}, but not between two `---` lines at the very start", entry.line, advice)
            switches.misplaced = not is_date
            return switches
    return None


def _mistyped(entries: list[_Entry], pairs: Pairs, reader: ValueReader) -> Switches | None:
    """Find a switch that is misspelt, or indented under another key. The real one at the top level overrules it."""
    present = {entry.key for entry in entries}
    for entry in entries:
        if (meant := _resembled_switch(entry.key, entry.value)) and meant not in present:
            return _doubtful(f"{entry} may be meant for `{meant}`", entry.line)
    for parent, table in pairs:
        for entry in _entries(table, reader) if isinstance(table, Pairs) else ():
            is_candidate = entry.key in ("draft", "private", "publish") and entry.key not in present
            if is_candidate and entry.value and _plain_objection(entry, marked=False):
                return _doubtful(f"{entry} is indented under `{parent}`", entry.line)
    return None


def _schedule(entries: list[_Entry]) -> Switches:
    times = []
    for entry in entries:
        try:
            if entry.key in _DATE_KEYS:
                times.append((_DATE_KEYS[entry.key], parse_date(entry.value)))
        except ValueError as error:
            # The other key is Hugo's. In a vault it as often holds a book's year, so only a date counts.
            if entry.key == "publishat":
                return _doubtful(f"publish_at: {error}" if entry.value else "`publish_at` is empty", entry.line)
    return Switches(scheduled=max(times, key=lambda time: moment(time[1]), default=None))


def _doubtful(reason: str, line: int) -> Switches:
    return Switches(reason, problems=[Problem("doubtful-value", f"kept private: {reason}", line)])


def _withheld(reason: str, line: int, advice: str = "") -> Switches:
    return Switches(reason, problems=[Problem("withheld", f"withheld: {reason}{advice}", line)])
