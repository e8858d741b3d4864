"""Write a project's first files, with settings that follow from its notes and from other tools' settings.

No file is ever replaced.
"""

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from compiler.engine.runner import quiet_engine
from compiler.errors import WikicError
from compiler.git import Checkout
from compiler.settings import SETTINGS_FILE, ContentSettings, ModelSettings, Options, Settings, SiteSettings
from compiler.source.formats import load_formats
from compiler.source.layouts.choice import REPOSITORY_FILES, followed_sites, sites_in_project
from compiler.source.path_rules import IN_TEMPLATE_FOLDER
from compiler.source.patterns import Patterns, entries_down_to, folders_above, literal_pattern
from compiler.source.scan import OWN_FOLDER, scan_folder
from compiler.source.stage import Sources, read_sources
from compiler.source.tools.note_apps import PublishRules
from compiler.source.tools.sites import find_sites
from compiler.source.vault import vault_root
from compiler.source.visibility import has_marked_notes
from wikic.console import counted
from wikic.first_properties import FirstProperties, find_properties

_SETTINGS = """\
[site]
{identity}
{repository}{output}
[content]
path = {path}
{dialect}{publish}
{exclude}
{properties}
# Nothing leaves this machine until a table below says where to.

# [summary]
# provider = "openai"  # or any compatible server, with base_url; or "anthropic"
# model = "..."

# [embedding]
# provider = "local"

# [destinations.website]
# url = "../public"

# [destinations.github]
# repo = "owner/name"
# branch = "gh-pages"

# [destinations.notion]
# parent = "a page's link"
"""
_ALL = 'publish = "all"  # or "marked": only notes that say `publish: true`'
_MARKED = 'publish = "marked"  # only notes that say `publish: true`; or "all"'
_UNDECIDED = f"# {_ALL}"
_OUTPUT_IN_VAULT = ".site"  # Obsidian and Logseq pass over a folder whose name starts with a dot
_FIRST_PAGE = """\
# Welcome

This is your wiki's front page. Add Markdown files beside it, link them with `[[double brackets]]`, and run
`wikic build`.
"""
_OWN_IDENTITY = 'title = {title}\n# url = "https://example.org/wiki/"'
_TOOLS_IDENTITY = "# The title, the url and the navigation follow the other tool's settings, unless you set them here."
_OUTPUT_BESIDE_TOOL = "wikic-site"  # MkDocs builds into site/ too
_WIKI_CLONE_URL = r"(?:.*[@/])?github\.com[:/]([\w.-]+/[\w.-]+)\.wiki(?:\.git)?/?"


class Findings(NamedTuple):
    """What the notes and other tools' settings mean for the [content] table."""

    needs_marks: bool = False
    tools: tuple[str, ...] = ()  # whose settings govern the notes
    exclude: tuple[str, ...] = ()  # what settings files that git ignores keep private
    dialect: str = ""  # of the tool that the notes are written for, unless they are in a vault too
    follows_tool: bool = False  # whose settings give the site its title and its navigation


def initialize(root: Path) -> Iterator[str]:
    """Write wikic.toml and, if there are no notes, a first page. Yield a line about each thing done."""
    if (root / SETTINGS_FILE).exists():
        yield f"{SETTINGS_FILE} is there already"
        return
    root.mkdir(parents=True, exist_ok=True)
    content = _content_settings(root)
    path = content.path
    notes = _notes(root / path)
    try:
        found, fault = _examine(root, content) if notes else Findings(), ""
        publish = _MARKED if found.needs_marks else _ALL
    except WikicError as error:
        found, fault, publish = Findings(), str(error), _UNDECIDED
    shown = find_properties(_settings(root, _as_written(content, found))) if notes and not fault else FirstProperties()
    is_vault = vault_root(root) is not None or _is_logseq_graph(root)
    output, output_line = _output(root, found, is_vault=is_vault)
    settings = _SETTINGS.format(
        identity=_TOOLS_IDENTITY if found.follows_tool else _OWN_IDENTITY.format(title=_quoted(root.name or "Wiki")),
        repository=_repository_line(root) if found.dialect == "github-wiki" else "",
        output=output_line,
        path=_quoted(path),
        dialect=f"dialect = {_quoted(found.dialect)}\n" if found.dialect else "",
        publish=publish,
        exclude=_exclude_lines(content.exclude, found.exclude),
        properties="".join(_properties_lines(shown)),
    )
    (root / SETTINGS_FILE).write_text(settings, "utf-8")
    yield f"wrote {SETTINGS_FILE}"
    if is_vault or _git_would_add(root, output):
        _add_to_gitignore(root, f"/{output}/")
        yield f"the site will be built in {output}/, which .gitignore now lists"
    if notes:
        yield from [fault] if fault else _what_will_be_public(found, len(notes))
        yield from _what_front_matter_is_shown(shown)
    else:
        (root / path).mkdir(exist_ok=True)
        (root / path / "index.md").write_text(_FIRST_PAGE, "utf-8")
        yield f"wrote {path}/index.md"


def _what_will_be_public(found: Findings, notes: int) -> Iterator[str]:
    for tool in found.tools:
        yield f"found {tool}'s settings; what they hide stays private"
    if found.exclude:
        yield "git ignores settings that keep notes private, so content.exclude repeats them for clones"
    if found.needs_marks:
        yield 'only notes that say `publish: true`, or the like, will be published (publish = "marked")'
    else:
        yield f"found {counted(notes, 'note')}; each will be public unless it is a draft, private or in content.exclude"


def _what_front_matter_is_shown(shown: FirstProperties) -> Iterator[str]:
    if keys := shown.shown_by_queries:
        yield f"queries show these keys of front matter, so content.properties publishes them: {', '.join(keys)}"
    if shown.is_mostly_front_matter:
        yield 'most notes are mainly front matter; to publish all of its keys, set content.properties = "all"'


def _properties_lines(shown: FirstProperties) -> Iterator[str]:
    if shown.shown_by_queries:
        listed = "".join(f"    {_quoted(key)},\n" for key in shown.shown_by_queries)
        yield "# The front matter that queries show. It is public on every page that has it.\n"
        yield f"properties = [\n{listed}]\n"
    if shown.is_mostly_front_matter:
        yield '# properties = "all"  # to publish every key of front matter\n'


def _output(root: Path, found: Findings, *, is_vault: bool) -> tuple[str, str]:
    """Return the output folder, and the line that sets it unless it is the default."""
    if is_vault:
        return _OUTPUT_IN_VAULT, f'output = "{_OUTPUT_IN_VAULT}"  # with the dot, it is no part of the vault\n'
    if found.follows_tool and any(root.glob("site/*")) and not (root / "site" / OWN_FOLDER).exists():
        return _OUTPUT_BESIDE_TOOL, f'output = "{_OUTPUT_BESIDE_TOOL}"  # since site/ is in use\n'
    return SiteSettings().output, ""


def _git_would_add(root: Path, output: str) -> bool:
    """Return whether the output folder has yet to be made, in a repository that does not ignore it."""
    checkout = Checkout(root)
    return bool(checkout.root) and not (root / output).exists() and not checkout.ask("check-ignore", f"{output}/")


def _repository_line(root: Path) -> str:
    """Return the line that names a GitHub wiki, as a comment if the clone's origin does not tell which it is."""
    origin = re.fullmatch(_WIKI_CLONE_URL, Checkout(root).ask("remote", "get-url", "origin") or "")
    line = f'repository = "https://github.com/{origin[1] if origin else "owner/name"}/wiki"'
    return f"{'' if origin else '# '}{line}  # full links to its pages then stay within this site\n"


def _exclude_lines(outside_tool: tuple[str, ...], for_clones: tuple[str, ...]) -> str:
    if not (outside_tool or for_clones):
        return '# exclude = ["internal/"]'
    listed = "".join(f"    {_quoted(pattern)},\n" for pattern in (*outside_tool, *for_clones))
    remarks = "# Only the notes in the other tool's folders are pages.\n" if outside_tool else ""
    remarks += "# From settings that git ignores, and that a clone therefore lacks.\n" if for_clones else ""
    return f"{remarks}exclude = [\n{listed}]"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _add_to_gitignore(root: Path, line: str) -> None:
    file = root / ".gitignore"
    present = file.read_bytes() if file.exists() else b""
    if line.encode() not in present.splitlines():
        separator = b"\n" if present and not present.endswith(b"\n") else b""
        with file.open("ab") as gitignore:
            gitignore.write(separator + line.encode() + b"\n")


def _is_logseq_graph(root: Path) -> bool:
    return (root / "logseq/config.edn").is_file()


def _content_settings(root: Path) -> ContentSettings:
    """Return where the notes are. Docusaurus and Hugo may have several folders, and the rest is then excluded."""
    sites = [site for site in sites_in_project(root) if _notes(site.source)]
    is_in_content = all(site.inner.startswith("content/") for site in sites)
    if len(sites) < 2 or sites[0].tool.key not in ("docusaurus", "hugo") or is_in_content or vault_root(root):
        return ContentSettings(path=_content_path(root, [site.inner.rstrip("/") for site in sites]))
    top = posixpath.commonpath([site.inner for site in sites])
    kept = [f"!/{literal_pattern(site.inner.removeprefix(top).lstrip('/'))}**" for site in sites]
    suffixes = sorted({"*.md*" if note.suffix != ".markdown" else "*.markdown" for note in _notes(root / top)})
    has_vault = vault_root(root / top) or scan_folder(root / top, load_formats([])).has_inner_vault
    dialect = None if has_vault else sites[0].tool.dialect
    return ContentSettings(path=top or ".", exclude=(*suffixes, *kept), dialect=dialect)


def _content_path(root: Path, tools_folders: list[str]) -> str:
    if (root / ".obsidian").is_dir() or _is_logseq_graph(root):
        return "."
    named = ("content" if name.startswith("content/") else name for name in _source_folders(root))
    for name in (*named, "content", *tools_folders, "docs"):
        if _notes(root / name):
            return name
    return "." if any(note.stem.lower() not in REPOSITORY_FILES for note in _notes(root)) else "content"


def _notes(folder: Path) -> list[Path]:
    scan = scan_folder(folder, load_formats(["mdx"]))
    return [scan.location(path) for path in scan.notes()]


def _source_folders(root: Path) -> list[str]:
    """Return the folders inside the project from which a tool whose settings lie at its top takes its pages."""
    try:
        return [site.inner.rstrip("/") for site in find_sites(root, [root], (), root) if site.inner]
    except WikicError:
        return []  # `_examine` reports it, if it bears on the notes


def _settings(root: Path, content: ContentSettings) -> Settings:
    return Settings(root=root, site=SiteSettings(), content=content, models=ModelSettings())


def _as_written(content: ContentSettings, found: Findings) -> ContentSettings:
    """Return the [content] table as wikic.toml will have it, so that the same notes are public."""
    return ContentSettings(
        path=content.path,
        dialect=found.dialect or None,
        publish="marked" if found.needs_marks else "all",
        exclude=(*content.exclude, *found.exclude),
    )


def _examine(root: Path, content: ContentSettings) -> Findings:
    """Read the notes as a build would. Raise `WikicError` if another tool's settings cannot be understood."""
    settings = _settings(root, content)
    with closing(quiet_engine()) as engine:
        sources = read_sources(engine, settings, Options(), may_be_empty=True)
        sites = sources.rules.sites
        is_chosen_by_folder = any(
            isinstance(site.rules, PublishRules) and site.rules.included and not site.inner for site in sites
        )
        needs_marks = any(site.rules.expects_marks() for site in sites) or has_marked_notes(settings, sources.switches)
        return Findings(
            needs_marks=needs_marks and not is_chosen_by_folder,
            tools=tuple(dict.fromkeys(site.tool.name for site in sites)),
            exclude=tuple(_exclusions_for_clones(sources, settings.content_folder)),
            dialect=sources.dialect.name if content.dialect or sources.dialect.guess == "by settings" else "",
            follows_tool=bool(followed_sites(sources.dialect.name, settings.content_folder, sites)),
        )


def _exclusions_for_clones(sources: Sources, content: Path) -> list[str]:
    """Return patterns that hide in a clone what is hidden here by settings which the clone lacks."""
    rules, files = sources.rules, sources.rules.ignored_settings_files()
    patterns: list[str] = []
    folders = set(rules.template_folders if IN_TEMPLATE_FOLDER in files.values() else ())
    for site in rules.sites:
        if site.file in files and isinstance(site.rules, PublishRules):
            folders.update(site.content_path(folder).lower() for folder in site.rules.excluded)
            if site.rules.included and not site.rules.selects(site.outer):
                patterns += _all_notes_but(site.inner, [site.content_path(each) for each in site.rules.included])
    chosen = Patterns("exclude", patterns).matches
    patterns += [f"!/{literal_pattern(path)}" for path in sources.public if chosen(path)]

    stamps = sources.files.scan.stamps
    shown = [path for path in stamps if not sources.private_because(path)]
    in_use = {folder for path in shown for folder in folders_above(path)}
    # The folders are spelt as on disk, and one that holds a public note cannot be excluded as a whole.
    on_disk = {folder for path in stamps for folder in folders_above(path)} - in_use
    empty = folders - {folder.lower() for folder in on_disk | in_use}
    named = [*(folder for folder in on_disk if folder.lower() in folders), *empty]
    patterns += [f"/{literal_pattern(folder)}" for folder in sorted(named) if not folder.startswith("../")]

    covered = Patterns("exclude", patterns).matches
    rest = [path for path in rules.exposed_in_a_clone(files.values(), sources.private_notes()) if not covered(path)]
    places = [next(each for each in entries_down_to(path) if each not in in_use) for path in rest]
    return patterns + [f"/{literal_pattern(place)}" for place in dict.fromkeys(places)]


def _all_notes_but(top: str, folders: list[str]) -> Iterator[str]:
    yield f"/{literal_pattern(top)}**/*.md"
    yield from (f"!/{literal_pattern(folder)}**/*.md" for folder in folders if not folder.startswith("../"))
