"""Decides which notes are public. Nothing else does, and a doubtful case is private.

A file that `path_rules.py` excludes is never read, and so never gets this far. Every other note must pass each rule
in `_Rules.decide`. The rules draw on what the note says of itself (`switches.py`), on other tools' settings
(`tools/`), and on the names that sync tools give to copies (`copies.py`).
"""

import posixpath
from datetime import datetime

from msgspec import Struct

from compiler.dialects import DialectChoice
from compiler.engine.database import EVERYTHING, IndexSpec, Input, Table
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.problems import Problem, Reporting
from compiler.settings import ContentSettings, Settings
from compiler.source.copies import has_copied_text, named_original, possible_original
from compiler.source.dates import moment
from compiler.source.files import CONFLICT_COPIES, Files
from compiler.source.formats import needs_link
from compiler.source.front_matter_syntax import split
from compiler.source.path_rules import PathRules
from compiler.source.switches import Switches, gather_evidence, read_switches
from compiler.source.tools.site_notes import Clock, SiteNotes, read_tool_front_matter
from compiler.source.vault import vault_root

_GITHUB_WIKI_FRAME = ("_sidebar", "_header", "_footer")


class Visibility(Reporting, gc=False, omit_defaults=True):
    """Whether one note is public, and if not, why."""

    private_because: str = ""  # empty for a public note
    generated: bool = False  # wikic wrote it, from public notes
    unmarked: bool = False  # it is private only because others are marked, and content.publish is not set
    by_place: bool = False  # it is private because of where it lies, so that moving it could expose it
    is_frame: bool = False  # it is no page, but may be shown around the pages
    is_drawing: bool = False  # nothing but that keeps it from being a page, so its picture may be shown


def _standing(_: str, visibility: Visibility) -> dict[str, bool]:
    standing = {
        "private": bool(visibility.private_because),
        "unmarked": visibility.unmarked,
        "by place": visibility.by_place,
    }
    return {group: True for group, belongs in standing.items() if belongs}


STANDING: IndexSpec[Visibility, bool] = IndexSpec("standing", bool, _standing)
# A file that is read only because of a link has no say in whether the page with that link is public.
MARKED: IndexSpec[Switches, bool] = IndexSpec(
    "marked", bool, lambda path, note: {EVERYTHING: True} if note.marked and not needs_link(path) else {}
)

SWITCHES = Step("switches", Switches, MARKED)
VISIBILITY = Step("visibility", Visibility, STANDING)


def read_all_switches(
    engine: Engine, settings: Settings, files: Files, rules: PathRules, dialect: DialectChoice
) -> Table[Switches]:
    """Run the step that reads what each note says about being public."""
    themed = engine.input("themed folders", _themed_folders(settings, rules))
    return engine.run(
        SWITCHES,
        files.notes(),
        lambda path: gather_evidence(files.text(path), has_theme=path.startswith(themed.get())),
        read_switches,
        settings=dialect.heeds_private_tags(),
        in_workers=True,
    )


def _themed_folders(settings: Settings, rules: PathRules) -> tuple[str, ...]:
    """Return the folders in which `share` and `hidden` speak to a theme, and say nothing about privacy."""
    folders = tuple(site.inner for site in rules.sites if site.rules.has_themes)
    # Obsidian's publishing plugins use `share` as their mark, also in a vault that feeds Hugo or Jekyll.
    if folders and (settings.content.publish == "marked" or vault_root(settings.content_folder)):
        return ()
    return folders


def has_marked_notes(settings: Settings, switches: Table[Switches]) -> bool:
    """Return whether any note says `publish: true`. With `--at`, today's notes count too."""
    revision = settings.revision
    return bool(switches.index(MARKED)[EVERYTHING] or (revision and revision.has_marked_notes_today))


def decide_visibility(
    engine: Engine,
    settings: Settings,
    files: Files,
    path_rules: PathRules,
    dialect: DialectChoice,
    switches: Table[Switches],
    now: datetime,
) -> Table[Visibility]:
    """Run the step that decides whether each note is public."""
    content, clock = settings.content, Clock(now, engine)
    publishes_all = content.publish == "all"
    tool_front_matter = read_tool_front_matter(engine, files, path_rules.sites)
    sites = [
        SiteNotes(site, files, tool_front_matter, switches, clock, publishes_all, content.dialect)
        for site in path_rules.sites
    ]
    private_today = settings.revision.private_today if settings.revision else frozenset()
    rules = _Rules(
        engine,
        files,
        switches,
        clock,
        content=engine.input("content", content),
        has_wiki_frame=engine.input("wiki frame", dialect.load().wiki_frame),
        path_rules=engine.input("path rules", path_rules, fingerprint=path_rules.fingerprint()),
        sites=engine.input("sites", sites, fingerprint=(path_rules.fingerprint(), publishes_all, content.dialect)),
        expects_marks=engine.input("expects marks", has_marked_notes(settings, switches) and content.publish is None),
        private_today=engine.input("private today", private_today, fingerprint=sorted(private_today)),
    )
    return engine.derive(VISIBILITY, files.notes(), rules.decide)


class _Rules(Struct, frozen=True):
    """Each rule returns why it keeps a note private, or None if it has no objection."""

    engine: Engine
    files: Files
    switches: Table[Switches]
    clock: Clock
    content: Input[ContentSettings]
    has_wiki_frame: Input[bool]
    path_rules: Input[PathRules]
    sites: Input[list[SiteNotes]]
    expects_marks: Input[bool]
    private_today: Input[frozenset[str]]

    def decide(self, path: str) -> Visibility:
        if self.files.generated.get(path) is not None:
            return Visibility(generated=True)
        rules = (
            self._is_wiki_frame,
            self._says_so_itself,
            self._is_hidden_by_tool,
            self._lacks_mark,
            self._is_private_today,
            self._has_private_conflict_copy,
            self._is_copy_of_private_note,
        )
        for rule in rules:
            if private := rule(path):
                return private
        if self._is_drawing(path):
            return Visibility("it is a drawing, which is shown only where a public page uses it", is_drawing=True)
        return Visibility()

    def _is_drawing(self, path: str) -> bool:
        return self.switches[path].is_drawing or path.lower().endswith(".excalidraw.md")

    def _is_wiki_frame(self, path: str) -> Visibility | None:
        stem = path.rpartition("/")[2].lower().rpartition(".")[0]
        if stem in _GITHUB_WIKI_FRAME and self.has_wiki_frame.get():
            rules = (self._says_so_itself, self._lacks_mark, self._is_private_today, self._has_private_conflict_copy)
            is_shown = not any(rule(path) for rule in rules)
            return Visibility("it is part of a GitHub wiki's frame, not a page", is_frame=is_shown)
        return None

    def _says_so_itself(self, path: str) -> Visibility | None:
        switches = self.switches[path]
        if switches.private_because:
            return Visibility(switches.private_because)
        # `include` lifts this rule, as it does the other tools' rules about paths.
        if "/_drafts/" in f"/{path.lower()}" and not self.path_rules.get().includes(path):
            return Visibility("it is in a `_drafts` folder")
        if switches.scheduled:
            key, time = switches.scheduled
            if moment(time) > self.clock.now():
                return Visibility(f"its `{key}`, {time}, has not come")
        return None

    def _is_hidden_by_tool(self, path: str) -> Visibility | None:
        for site in self.sites.get():
            if (reason := site.hides_by_place(path)) and not self.path_rules.get().includes(path):
                return Visibility(reason, by_place=True)
            if reason := site.hides_by_front_matter(path):
                return Visibility(reason)
        return None

    def _lacks_mark(self, path: str) -> Visibility | None:
        if self.switches[path].marked or needs_link(path) or self._is_drawing(path):
            return None
        if self.content.get().publish == "marked":
            return Visibility('content.publish is "marked", and it does not say `publish: true`')
        if self.expects_marks.get() and not any(notes.site.selects(path) for notes in self.sites.get()):
            return Visibility("other notes are marked for publishing, and it is not", unmarked=True)
        return None

    def _is_private_today(self, path: str) -> Visibility | None:
        if path not in self.private_today.get():
            return None
        message = "withheld: it was public at that revision, but it or some of its text is private today"
        return Visibility("it is private today", problems=[Problem("private-today", message)])

    def _has_private_conflict_copy(self, path: str) -> Visibility | None:
        # The copy may hold the author's latest wish.
        for copy in self.files.table.index(CONFLICT_COPIES)[path]:
            self.engine.report_untracked_read()
            if read_switches(True, gather_evidence(self.files.peek(copy))).private_because:
                advice = "merge the two, and delete the copy"
                message = f"kept private, because its conflict copy {copy} is marked so; {advice}"
                return Visibility("its conflict copy is marked as private", problems=[Problem("stray-copy", message)])
        return None

    def _is_copy_of_private_note(self, path: str) -> Visibility | None:
        named = named_original(path)
        original = named or possible_original(path)
        if original is None or not self._is_private_original(original, path, is_certain=named is not None):
            return None
        message = f"kept private, because it seems to be a copy of {original}; rename it to publish it"
        return Visibility("it is a copy of a private note", problems=[Problem("stray-copy", message)])

    def _is_private_original(self, original: str, copy: str, *, is_certain: bool) -> bool:
        """Return whether the original is private. If the copy's name is not certain proof, the texts must be alike."""
        file = self.files.table.get(original)
        if file is None:  # a pattern such as `*.private.md` holds whether or not the original is there
            is_beside = posixpath.dirname(original) == posixpath.dirname(copy)
            return (is_certain or is_beside) and self.path_rules.get().excludes(original)
        if needs_link(original) and file.kind == "attachment":
            return False
        if file.kind == "note" and ((decided := self.decide(original)).is_drawing or not decided.private_because):
            return False
        if is_certain or file.kind not in ("note", "excluded"):  # an original that cannot be read may be private
            return True
        if file.kind == "excluded":
            self.engine.report_untracked_read()
        text = self.files.text(original) if file.kind == "note" else self.files.peek(original)
        return has_copied_text(split(self.files.text(copy)).body, split(text).body)
