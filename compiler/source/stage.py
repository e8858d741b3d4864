"""The first stage of a build, which goes from a folder to the list of public notes."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from compiler.dialects import DialectChoice
from compiler.engine.database import EVERYTHING, IndexSpec, Table
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.errors import SettingsError, WikicError
from compiler.git import Checkout
from compiler.problems import Problem
from compiler.settings import REHASH, Options, Settings
from compiler.source.files import BY_PATH, Files
from compiler.source.formats import Formats, load_formats, needs_link
from compiler.source.front_matter import FrontMatter, Reading, read_front_matter
from compiler.source.front_matter_syntax import split
from compiler.source.idle_patterns import find_idle_exclusions, idle_warning
from compiler.source.layouts.choice import read_layout
from compiler.source.layouts.layout import Layout
from compiler.source.path_rules import PathRules, scan_with_rules
from compiler.source.scan import EXCLUDED, Scan
from compiler.source.static import add_static_files, matches_static_file
from compiler.source.switches import Switches
from compiler.source.tools.choice import choose_dialect
from compiler.source.vault import Vault, read_vault
from compiler.source.visibility import (
    MARKED,
    STANDING,
    Visibility,
    decide_visibility,
    has_marked_notes,
    read_all_switches,
)

ORDERED: IndexSpec[FrontMatter, bool] = IndexSpec(
    "ordered", bool, lambda _, note: {} if note.metadata.order is None else {EVERYTHING: True}
)
HEADER = Step("header", FrontMatter, ORDERED)


class Sources(Struct, frozen=True):
    """The files of a wiki, and which of its notes are public."""

    vault: Vault
    dialect: DialectChoice
    layout: Layout
    static: list[str]  # the static files that no rule keeps private
    checkout: Checkout
    rules: PathRules
    files: Files
    idle_exclusions: list[str]  # the patterns in content.exclude that match nothing
    switches: Table[Switches]
    visibility: Table[Visibility]
    public: list[str]
    front_matter: Table[FrontMatter]  # of the public notes only
    problems: list[Problem]

    @property
    def formats(self) -> Formats:
        """Return the source formats, which say what counts as a note."""
        return self.files.scan.formats

    def is_generated(self, path: str) -> bool:
        """Return whether wikic itself wrote this note."""
        return self.files.generated.get(path) is not None

    def is_unlisted(self, path: str) -> bool:
        """Return whether a public page is unlisted, as a canvas or a base is if only such pages lead to it."""
        return self.front_matter[path].metadata.unlisted or (needs_link(path) and not self.files.linked.get(path))

    def frame_note(self, name: str) -> str | None:
        """Return the path of a GitHub wiki's `_sidebar.md` or `_footer.md`, however it is spelt, if it may be shown."""
        notes = self.files.table.index(BY_PATH)[name] if self.dialect.load().wiki_frame else {}
        return next((path for path, kind in notes.items() if kind == "note" and self.visibility[path].is_frame), None)

    def private_because(self, path: str) -> str:
        """Return the rule that keeps a file private, or nothing if no rule does.

        An attachment that no rule withholds is still published only while a public page uses it.
        """
        file = self.files.table.get(path)
        if file is None or file.kind == "attachment":
            return ""
        if file.kind == "note":
            return self.visibility[path].private_because
        if file.kind == "excluded":
            return "it is a copy from a sync tool or a merge" if file.fault else self.rules.why_excluded(path)
        return file.fault.message if file.fault else "it is a symbolic link that is not followed"

    def private_notes(self) -> dict[str, str]:
        """Return the reason for each note that is kept private. A note that cannot be read is an error instead."""
        return {path: self.private_because(path) for path in sorted(self._private_paths())}

    def private_count(self) -> int:
        """Return how many notes are kept private."""
        return len(self._private_paths())

    def private_by_path(self) -> set[str]:
        """Return the notes that only their path keeps private, so that a rename could expose them."""
        stamps, is_note = self.files.scan.stamps, self.formats.is_note
        excluded = {path for path, stamp in stamps.items() if stamp == EXCLUDED and is_note(path)}
        return excluded.union(self.visibility.index(STANDING)["by place"])

    def _private_paths(self) -> set[str]:
        copies = (path for path, fault in self.files.faults().items() if fault.code == "stray-copy")
        return self.private_by_path().union(self.visibility.index(STANDING)["private"], copies)


def read_sources(engine: Engine, settings: Settings, options: Options, *, may_be_empty: bool = False) -> Sources:
    """Scan the content folder, read the notes that have changed, and decide which are public."""
    folder, revision = settings.content_folder, settings.revision
    engine.note_settings(settings.digests())
    vault = read_vault(settings.as_built(folder))
    checkout = Checkout(folder, revision.commit if revision else "HEAD")
    formats = load_formats(settings.content.formats)

    rules, scan = scan_with_rules(engine.cache, settings, checkout, formats)
    if not may_be_empty:
        _require_notes(scan)
    dialect = choose_dialect(settings, scan, rules.sites)
    layout = read_layout(settings, dialect.name, rules.sites)
    idle = find_idle_exclusions(engine.cache, settings, scan, rules)
    static = add_static_files(scan, layout.static, settings, rules, checkout.root) if layout.static else []
    idle = [pattern for pattern in idle if not matches_static_file(scan, pattern)]
    files = Files(scan, engine.database)
    files.update(trust_stamps=not engine.forces(REHASH))

    switches, visibility, public, front_matter = _read_notes(engine, settings, options, files, rules, dialect, layout)

    problems = [*scan.problems, *files.faults().values(), *map(idle_warning, idle)]
    sources = Sources(
        vault,
        dialect,
        layout,
        static,
        checkout,
        rules,
        files,
        idle,
        switches,
        visibility,
        public,
        front_matter,
        problems,
    )
    problems += [Problem("unfollowed-setting", remark, path=".") for remark in layout.remarks]
    problems += [
        Problem("unfollowed-setting", f"the other tool lists {what} here, and wikic only in the navigation", path=path)
        for path, what in layout.filled_pages.items()
        if path in public
    ]
    problems += _git_warnings(sources, settings)
    if unmarked := _unmarked_notes_warning(sources):
        if options.refuse_unmarked:
            raise SettingsError(str(unmarked))
        problems.append(unmarked)
    rules.save()
    return sources


def new_note_needs_mark(settings: Settings, sources: Sources) -> bool:
    """Return whether a new note that is to be public should say `publish: true`."""
    publish, sites = settings.content.publish, sources.rules.sites
    if publish == "marked" or (publish is None and has_marked_notes(settings, sources.switches)):
        return True
    if not any(site.rules.withholds_unmarked() for site in sites):
        return False
    # The first mark makes every note private that neither the settings nor another tool select.
    return publish == "all" or all(any(site.selects(path) for site in sites) for path in sources.public)


def with_generated_notes(
    engine: Engine, settings: Settings, options: Options, sources: Sources, texts: dict[str, str]
) -> Sources | None:
    """Return the sources with these notes in place of those that wikic wrote last time, or None if none differs."""
    if not sources.files.set_generated(texts):
        return None
    return _read_again(engine, settings, options, sources)


def with_linked_files(
    engine: Engine, settings: Settings, options: Options, sources: Sources, is_listed: dict[str, bool]
) -> Sources | None:
    """Return the sources with these files in `LINKED_FORMATS` as notes, or None if it has just those already."""
    files = sources.files
    former_faults = set(files.faults().values())
    if not files.set_linked(is_listed):
        return None
    problems = [problem for problem in sources.problems if problem not in former_faults]
    return _read_again(engine, settings, options, replace(sources, problems=[*problems, *files.faults().values()]))


def _read_again(engine: Engine, settings: Settings, options: Options, sources: Sources) -> Sources:
    switches, visibility, public, front_matter = _read_notes(
        engine, settings, options, sources.files, sources.rules, sources.dialect, sources.layout
    )
    return replace(sources, switches=switches, visibility=visibility, public=public, front_matter=front_matter)


def _require_notes(scan: Scan) -> None:
    # An empty folder is more often a failed checkout or a missing mount than a wish to delete a site.
    if not any(map(scan.formats.is_note, scan.stamps)):
        cause = scan.problems[0].message if scan.problems else "it holds no Markdown file"
        raise WikicError(f"{scan.folder}: {cause}, so nothing was changed; add a page or correct content.path")


def _read_notes(
    engine: Engine,
    settings: Settings,
    options: Options,
    files: Files,
    rules: PathRules,
    dialect: DialectChoice,
    layout: Layout,
) -> tuple[Table[Switches], Table[Visibility], list[str], Table[FrontMatter]]:
    switches = read_all_switches(engine, settings, files, rules, dialect)
    visibility = decide_visibility(engine, settings, files, rules, dialect, switches, options.now)
    public = visibility.keys_outside(STANDING, "private")
    # Front matter is read only now, so that the cache holds no private note's title or tags.
    reading = Reading(settings.content.properties, dialect.load().tags, layout.conventions.keys)
    front_matter = engine.run(
        HEADER,
        public,
        lambda path: split(files.text(path)).front_matter,
        read_front_matter,
        settings=reading,
        in_workers=True,
    )
    return switches, visibility, public, front_matter


def _git_warnings(sources: Sources, settings: Settings) -> Iterator[Problem]:
    checkout, rules = sources.checkout, sources.rules
    if checkout.shallow:
        message = "this is a shallow clone, so pages have no git dates; run `git fetch --unshallow`"
        yield Problem("shallow-clone", message, path=".")
    if checkout.is_refused:
        message = "git will not read this repository, so pages have no git dates; `git status` says why"
        yield Problem("git-refused", message, path=".")
    if settings.revision or not checkout.root or not rules.git:
        return
    if tracked := sorted(rules.git.tracked_anyway.intersection(sources.public)):
        message = (
            f"git tracks this note, so .gitignore does not keep it private ({len(tracked)} in all); list it in"
            " content.exclude to withhold it, or in content.include if it is meant to be public"
        )
        yield Problem("tracked-though-ignored", message, path=tracked[0])
    files = rules.ignored_settings_files()
    if files and (exposed := rules.exposed_in_a_clone(files.values(), sources.private_notes())):
        message = (
            f"git ignores the settings that keep this note private ({len(exposed)} in all), so a clone would publish"
            f" it; commit {', '.join(file.name for file in files)}, or list the note's folder in content.exclude"
        )
        yield Problem("ignored-settings", message, path=exposed[0])


def _unmarked_notes_warning(sources: Sources) -> Problem | None:
    unmarked = sources.visibility.index(STANDING)["unmarked"]
    if not unmarked:
        return None
    message = (
        f"this note is marked for publishing and {len(unmarked)} others are not, so they may be private and"
        ' are left out; under [content] in wikic.toml, set publish = "marked" or publish = "all"'
    )
    return Problem("unmarked-notes", message, path=next(iter(sources.switches.index(MARKED)[EVERYTHING]), "."))
