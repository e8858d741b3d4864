"""Builds an older commit for `--at`, without bringing back anything that has turned private since.

The commit's content and templates are laid out in a temporary folder. Settings and state stay today's.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import unquote

import msgspec
from msgspec.structs import replace

from compiler.document.page import Note, Syntax
from compiler.engine.filesystem import relative_path
from compiler.engine.runner import quiet_engine
from compiler.errors import SettingsError, WikicError
from compiler.git import Checkout
from compiler.markdown.compile import compile_note
from compiler.markdown.includes.syntax import include_syntax
from compiler.markdown.privacy.unshown import may_hide_some_of
from compiler.private_text import HiddenText, Phrases, phrases, phrases_in_source
from compiler.settings import SETTINGS_FILE, Options, PropertyKeys, Revision, Settings
from compiler.source.copies import is_mostly_in
from compiler.source.files import link_key, peek_text
from compiler.source.formats import needs_link
from compiler.source.front_matter import Reading, read_front_matter
from compiler.source.front_matter_syntax import split
from compiler.source.layouts.values import text_at
from compiler.source.preamble import PREAMBLE
from compiler.source.scan import OUTSIDE, Scan, scan_folder
from compiler.source.stage import Sources, read_sources
from compiler.source.switches import gather_evidence, read_switches
from compiler.source.tools.sites import TOOLS
from compiler.source.visibility import has_marked_notes

# Besides the tools' own files, any YAML file may be one that mkdocs.yml inherits from.
_TOOL_SETTINGS = (
    *(f":(glob)**/{name}{below}" for tool in TOOLS for name in tool.files for below in ("", "/*")),
    *(f":(glob)**/{name}" for name in ("*.yml", "*.yaml", ".mkdocsignore", "SUMMARY.md", "_index.*")),
    *(f":(glob)**/{name}" for name in ("sidebars.*", "versions.json", "versioned_sidebars/*", "static/**")),
)
_URL = r"""(?:https?://|mailto:)[^\s<>()"']+"""
_TELLING_PHRASES = 3  # a shorter line may leave one note and turn up in another by chance


@contextmanager
def at_revision(settings: Settings, options: Options, name: str) -> Iterator[Settings]:
    """Yield the settings with which the named revision is built."""
    checkout = Checkout(settings.content_folder)
    if checkout.root is None:
        raise SettingsError(f"--at needs the notes in a git repository, and {settings.content_folder} is in none")
    commit = checkout.ask("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    if commit is None:
        raise SettingsError(f"--at {name}: {checkout.root} has no such revision; `git log` lists its commits")
    with TemporaryDirectory(prefix="wikic-") as temporary:
        revision = Revision(commit, checkout.root, Path(temporary).resolve() / "tree")
        if not _check_out(revision, settings):
            raise WikicError(f"--at {name}: git cannot check out {settings.content_folder} from it; try a later one")
        with closing(quiet_engine()) as engine:
            today = read_sources(engine, settings, options, may_be_empty=True)
        old = scan_folder(revision.moved(settings.content_folder), today.formats)
        reading, versions = _Reading(Syntax(today.dialect), settings.content.properties), _versions(old, today)
        revision = replace(
            revision,
            private_today=_private_today(reading, versions, today.files.scan),
            private_lines=versions.private_lines() if today.dialect.load().includes else frozenset(),
            tool_folders=tuple(today.rules.tool_folders),
            has_marked_notes_today=has_marked_notes(settings, today.switches),
            dialect=_dialect_then(revision, settings),
        )
        yield replace(settings, revision=revision)


def _dialect_then(revision: Revision, settings: Settings) -> str | None:
    file = relative_path(settings.root / SETTINGS_FILE, revision.repository)
    text = Checkout(revision.repository).ask("show", f"{revision.commit}:{file}") or ""
    try:
        return text_at(msgspec.toml.decode(text.removeprefix("\ufeff")), "content", "dialect") or None
    except msgspec.DecodeError:
        return None


def _check_out(revision: Revision, settings: Settings) -> bool:
    """Lay out the files that a build reads, through an index of their own. Return whether git could."""
    ask = partial(Checkout(revision.repository).ask, environment={"GIT_INDEX_FILE": f"{revision.tree}.index"})
    vaults = [folder / name for folder in settings.content_folder.parents for name in (".obsidian", PREAMBLE)]
    wanted = [settings.content_folder, settings.templates_folder, *vaults]
    wanted += [settings.root / settings.site.static] if settings.site.static else []
    paths = [f":(literal){path}" for path in wanted if path.is_relative_to(revision.repository)]
    ask("read-tree", revision.commit)
    content = ask("ls-files", "-z", "--", *paths)
    if not content:
        return False
    tool_settings = ask("ls-files", "-z", "--", *_TOOL_SETTINGS) or ""
    files = "\0".join(sorted({*content.split("\0"), *tool_settings.split("\0")} - {""}))
    return ask("checkout-index", "-z", "--stdin", f"--prefix={revision.tree}/", given=files) is not None


class _Reading(NamedTuple):
    """The settings that decide what the page of a note shows."""

    syntax: Syntax
    properties: PropertyKeys


class _Versions(NamedTuple):
    """The text of each note, then and now."""

    former: dict[str, str]
    current: dict[str, str]
    public: set[str]  # today

    def changed(self) -> dict[str, str]:
        return {path: text for path, text in self.current.items() if text != self.former.get(path)}

    def gone(self) -> dict[str, str]:
        return {path: text for path, text in self.former.items() if path not in self.current}

    def private_lines(self) -> frozenset[str]:
        withheld = _lines(text for path, text in self.current.items() if path not in self.public)
        return frozenset(withheld - _lines(self.current[path] for path in self.public))


def _versions(old: Scan, today: Sources) -> _Versions:
    scan = today.files.scan
    versions = _Versions(
        {path: "" if old.stamps[path] == OUTSIDE else peek_text(old, path) for path in _possible_notes(old)},
        {path: "" if scan.stamps[path] == OUTSIDE else today.files.peek(path) for path in _possible_notes(scan)},
        set(today.public),
    )
    versions.public.update(path for path, text in versions.current.items() if _lacks_only_a_link(today, path, text))
    return versions


def _private_today(reading: _Reading, versions: _Versions, scan: Scan) -> frozenset[str]:
    """Return the revision's notes that are private today, wholly or in part."""
    private = versions.former.keys() & (versions.current.keys() - versions.public)
    unknown = {path for path in versions.gone() if any(problem.covers(path) for problem in scan.problems)}
    return frozenset().union(
        private,
        unknown,
        _renamed_to_private(versions),
        _hidden_in_place(reading, versions),
        _hidden_elsewhere(reading, versions),
    )


def _possible_notes(scan: Scan) -> set[str]:
    return scan.notes().union(filter(needs_link, scan.stamps))


def _lacks_only_a_link(today: Sources, path: str, text: str) -> bool:
    """Return whether this is a canvas, a drawing or the like that a link to it would show today."""
    if visibility := today.visibility.get(path):
        return visibility.is_drawing
    is_attachment = today.files.table[path].kind == "attachment"
    return is_attachment and not read_switches(True, gather_evidence(text)).private_because


def _renamed_to_private(versions: _Versions) -> set[str]:
    """Return the notes that are gone while a private note has their name, or most of their lines."""
    gone, private = versions.gone(), versions.current.keys() - versions.public
    if not (gone and private):
        return set()
    names = {link_key(posixpath.basename(path)) for path in private}
    shown = _lines(versions.current[path] for path in versions.public)
    withheld = _lines(versions.current[path] for path in private)
    return {
        path
        for path, text in gone.items()
        if link_key(posixpath.basename(path)) in names or is_mostly_in(_lines([text]) - shown, withheld)
    }


def _lines(texts: Iterable[str]) -> set[str]:
    return {line.strip() for text in texts for line in text.split("\n")}


def _hidden_in_place(reading: _Reading, versions: _Versions) -> set[str]:
    """Return the notes that showed text, a link or an embed which they hide today, perhaps under another name."""
    changed = {path: text for path, text in versions.changed().items() if path in versions.public}
    pairs = [
        *((path, path) for path in versions.former.keys() & changed.keys()),
        *_successors(versions.gone(), changed),
    ]
    return {path for path, successor in pairs if _hides_some_of(reading, changed[successor], versions.former[path])}


def _hidden_elsewhere(reading: _Reading, versions: _Versions) -> set[str]:
    """Return the notes that showed a line which has since moved into a private note, or another's private part."""
    former, current, public = versions
    lost = {
        path: phrases_in_source(text) - phrases_in_source(current.get(path, ""))
        for path, text in former.items()
        if text != current.get(path)
    }
    lost_anywhere: Phrases = set().union(*lost.values())
    moved: Phrases = set()
    still_shown: Phrases = set()
    for path, text in versions.changed().items():
        if gained := (phrases_in_source(text) & lost_anywhere) - phrases_in_source(former.get(path, "")):
            moved |= gained
            if path in public:
                still_shown.update(*map(phrases, _shown(reading, text).lines))

    def showed_some_of(path: str, hidden: Phrases) -> bool:
        lines = map(phrases, _shown(reading, former[path]).lines)
        return any(len(line) >= _TELLING_PHRASES and is_mostly_in(line, hidden) for line in lines)

    return {path for path in lost if (hidden := (lost[path] & moved) - still_shown) and showed_some_of(path, hidden)}


def _successors(gone: dict[str, str], changed: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Pair each note that is gone with the one that has most of its text, and with the namesakes that have some."""
    holders = {phrase: path for path in sorted(changed) for phrase in phrases(changed[path])} if gone else {}
    namesakes = defaultdict(list)
    for path in changed:
        namesakes[posixpath.basename(path)].append(path)
    for path, text in gone.items():
        own = phrases(text)
        shares = Counter(holders[phrase] for phrase in own if phrase in holders)
        same_name = namesakes[posixpath.basename(path)]
        likely = {each for each, share in shares.items() if 3 * share > len(own) or each in same_name}
        yield from ((path, each) for each in likely.union(same_name if len(same_name) == 1 else ()))


def _hides_some_of(reading: _Reading, text: str, former_text: str) -> bool:
    if _hides_an_include(reading.syntax, text, former_text):
        return True
    parts, shown = split(text), _shown(reading, text)
    redacted = [parts.body] if shown.may_hide_text else []
    others = [parts.front_matter.text] if parts.front_matter.text != split(former_text).front_matter.text else []
    if not (redacted or others):
        return False
    former = _shown(reading, former_text)
    hidden = HiddenText("\n".join([*shown.lines, *shown.targets]), redacted, others)
    source = unquote("\n".join([*redacted, *others]))
    lost = former.targets - shown.targets
    return any(map(hidden.has_some_of, former.lines)) or any(_names(source, target) for target in lost)


def _hides_an_include(syntax: Syntax, text: str, former_text: str) -> bool:
    """Return whether a directive that once brought in a file now stands in a private part."""
    if not syntax.dialect.load().includes:
        return False
    hidden = {target for target, is_shown in _includes(syntax, text).items() if not is_shown}
    return bool(hidden) and any(map(_includes(syntax, former_text).get, hidden))


def _includes(syntax: Syntax, text: str) -> dict[tuple[str, str], bool]:
    """Return the file and the part that each directive names, with whether the page would show it."""
    body, position, pieces = split(text).body, 0, []
    probes: dict[tuple[str, str], str] = {}  # a word that stands in for the included text
    for each in include_syntax(syntax.dialect.load()).directives(body):
        probe = probes.setdefault((each.target, each.part), f"wikic{len(probes)}probe") if each.target else ""
        pieces += [body[position : each.start], each.before, probe, each.after]
        position = each.end
    shown = compile_note(syntax, Note("".join([*pieces, body[position:]]))).body.markdown if probes else ""
    return {target: probe in shown for target, probe in probes.items()}


def _names(source: str, target: str) -> bool:
    """Return whether Markdown has a link, an embed or a tag with this target."""
    before = "" if re.match(_URL, target) else r"""[\[(<#"'=]"""
    return bool(re.search(rf"""(?m){before}{re.escape(target)}(?:[\])>#|"'\s]|[.,;]?$)""", source))


class _Shown(NamedTuple):
    """What the page of a note shows."""

    lines: list[str]
    targets: set[str]  # of its links, embeds and tags
    may_hide_text: bool


def _shown(reading: _Reading, text: str) -> _Shown:
    parts = split(text)
    metadata = read_front_matter(Reading(reading.properties), parts.front_matter).metadata
    note = Note(parts.body, tags=metadata.tags, cover=metadata.cover, properties=metadata.properties)
    page = compile_note(reading.syntax, note)
    lines = [line for passage in page.passages for line in passage.text.splitlines()]
    urls = re.findall(_URL, f"{page.body.markdown} {metadata.cover}")
    targets = {*map(unquote, urls), *(reference.name for reference in page.references)}
    values = _strings(msgspec.structs.astuple(metadata))
    return _Shown([*lines, *values], targets - {""}, may_hide_some_of(parts.body, page))


def _strings(value: object) -> list[str]:
    """Return the values in nested tuples as text."""
    if isinstance(value, tuple):
        return [text for each in value for text in _strings(each)]
    return [str(value)] if value else []
