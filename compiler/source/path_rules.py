"""Excludes files by their path alone. An excluded file is never read as a source."""

from collections.abc import Iterable
from pathlib import Path

from compiler.engine.hashing import digest
from compiler.engine.store import Cache
from compiler.git import Checkout
from compiler.settings import Settings
from compiler.source import gitignore
from compiler.source.formats import Formats, load_formats
from compiler.source.patterns import CachedReasons, Patterns, composed, entries_down_to
from compiler.source.scan import Scan, scan_folder
from compiler.source.tools.choice import guess_dialect
from compiler.source.tools.sites import Site, find_sites, folders_around, folders_within
from compiler.source.vault import read_vault, template_settings_files, vault_root

IN_TEMPLATE_FOLDER = "it is in the vault's template folder"


class PathRules:
    """The rules that exclude a path.

    The strongest is `exclude`, then the template folder, then `include`, and then the other tools and git.
    With `--at`, a file must pass both today's rules and those of that revision.
    """

    def __init__(
        self,
        cache: Cache,
        settings: Settings,
        formats: Formats,
        template_folders: list[str],
        git: gitignore.GitIgnore | None,
    ) -> None:
        self.template_folders, self.git = template_folders, git
        self.sites: list[Site] = []
        self.tool_folders: list[Path] = []  # where other tools' settings were looked for
        self.open_folders: set[str] = set()  # those that the scan has asked about, and that are not excluded
        self._cache, self._settings, self._formats, self._content = cache, settings, formats, settings.content
        self._exclude = Patterns("exclude", settings.content.exclude)
        self._include = Patterns("include", settings.content.include)
        self._included = CachedReasons(cache, "included", digest(settings.content.include), self._find_inclusion)
        self._reasons: CachedReasons | None = None  # None while git's are the only rules

    def add_sites(self, sites: list[Site], folders: list[Path], cache_key: str) -> None:
        """Add the rules of the tools whose settings were found in these folders."""
        if self._reasons is not None:
            self._reasons.save()
        self.sites += sites
        self.tool_folders += folders
        if self.sites or self.template_folders or self._content.exclude:
            self._reasons = CachedReasons(self._cache, cache_key, self.fingerprint(), self._find_reason)

    def hides(self, path: str) -> bool:
        """Return whether a rule matches this very file, or this folder if the path ends in a slash."""
        if self._reason(path):
            return True
        if path[-1] == "/":
            self.open_folders.add(path)
        return False

    def why_excluded(self, path: str) -> str:
        """Return the rule for which the scan excluded a file."""
        for entry in entries_down_to(path):
            if reason := self._reason(entry):
                return reason
        return IN_TEMPLATE_FOLDER  # of a vault further down, which the scan knows of by itself

    def excludes(self, path: str) -> bool:
        """Return whether `exclude` or the template folder covers a path, whether or not a file is there."""
        return any(self._own_reason(entry) for entry in entries_down_to(path))

    def is_only_a_template(self, path: str) -> bool:
        """Return whether an excluded file would be a source, were it not in a template folder."""
        entries = entries_down_to(path)
        return not any(
            self._reason(entry) not in ("", IN_TEMPLATE_FOLDER) or (self.git and self.git.hides(entry))
            for entry in entries
        )

    def hides_file(self, file: Path) -> bool:
        """Return whether a rule covers a file that need not lie in the content folder."""
        content = self._settings.as_built(self._settings.content_folder)
        if file.is_relative_to(content):
            path = composed(file.relative_to(content).as_posix())
            return any(map(self._reason, entries_down_to(path)))
        return self.git is not None and self.git.keeps_from_clones(file)

    def includes(self, path: str) -> bool:
        """Return whether `content.include` covers a path."""
        return bool(self._content.include and self._included[path])

    def ignored_settings_files(self) -> dict[Path, str]:
        """Return each settings file that git keeps from clones, with how the reasons that it gives end."""
        vault = vault_root(self._settings.content_folder) if self.template_folders else None
        files = dict.fromkeys(template_settings_files(vault) if vault else (), IN_TEMPLATE_FOLDER)
        files |= {site.file: f"({site.label})" for site in self.sites}
        return {file: ending for file, ending in files.items() if self.git and self.git.keeps_from_clones(file)}

    def exposed_in_a_clone(self, endings: Iterable[str], private: dict[str, str]) -> list[str]:
        """Return the private notes whose reasons have these endings, and which a clone would have."""
        by_ignored_file = (path for path, reason in private.items() if reason.endswith(tuple(endings)))
        return [path for path in by_ignored_file if self.git and not self.git.hides(path)]

    def fingerprint(self) -> str:
        """Return a digest of all the rules but git's."""
        content = self._content
        sites = [(site.label, site.inner, site.outer, site.rules) for site in self.sites]
        return digest(content.exclude, content.include, self.template_folders, sites, self._formats.suffixes)

    def save(self) -> None:
        """Keep the reasons that were worked out for the next build."""
        for reasons in (self._reasons, self._included, self.git):
            if reasons is not None:
                reasons.save()

    def _reason(self, path: str) -> str:
        if self._reasons is not None and (reason := self._reasons[path]):
            return reason
        if self.git is None or (self._content.include and (path[-1] == "/" or self._included[path])):
            return ""  # with `include`, git excludes no folder as a whole, since a file in it may be included
        return self.git.hides(path)

    def _own_reason(self, path: str) -> str:
        if self._exclude.matches(path):
            return "it matches content.exclude"
        return IN_TEMPLATE_FOLDER if path.lower() in self.template_folders else ""

    def _find_reason(self, path: str) -> str:
        if (reason := self._own_reason(path)) or path[-1] == "/" or self.includes(path):
            return reason
        for site in self.sites:
            if reason := site.hides_path(path, self._formats.is_note(path)):
                return reason
        return ""

    def _find_inclusion(self, path: str) -> str:
        return "included" if self._include.matches(path) else ""


def scan_with_rules(cache: Cache, settings: Settings, checkout: Checkout, formats: Formats) -> tuple[PathRules, Scan]:
    """Read the path rules and scan the content folder. Scan it again if it turns out to hold another tool's project."""
    today, folder = settings.content_folder, settings.as_built(settings.content_folder)
    templates = sorted({name for each in {today, folder} for name in read_vault(each).template_folders})
    around = folders_around(today, settings.root, checkout.root)
    sites = _find_sites(settings, list(map(settings.as_built, around))) + _todays_sites(settings)
    if (settings.content.dialect or guess_dialect(folder, sites)) == "docusaurus" and not formats.is_note(".mdx"):
        formats = load_formats([*settings.content.formats, "mdx"])
    rules = PathRules(cache, settings, formats, templates, _read_gitignore(cache, settings, checkout, formats))
    rules.add_sites(sites, around, "paths")

    skipped = set(map(settings.as_built, settings.never_sources))
    scan = scan_folder(folder, formats, skipped, rules.hides)
    within = [each for each in folders_within(folder, rules.open_folders, scan.stamps) if each not in around]
    if sites := _find_sites(settings, within):
        rules.add_sites(sites, within, "paths-within")
        scan = scan_folder(folder, formats, skipped, rules.hides)
    return rules, scan


def _find_sites(settings: Settings, folders: list[Path]) -> list[Site]:
    content, project = settings.as_built(settings.content_folder), settings.as_built(settings.root)
    return find_sites(content, folders, settings.content.ignore_tools, project)


def _todays_sites(settings: Settings) -> list[Site]:
    """Return the rules of the work tree, which hold for an older revision too."""
    if settings.revision is None:
        return []
    folders = settings.revision.tool_folders
    sites = find_sites(settings.content_folder, folders, settings.content.ignore_tools, settings.root)
    # Today's table of contents says nothing about a chapter that has since been renamed or deleted.
    return [site for site in sites if not site.rules.lists_every_page]


def _read_gitignore(
    cache: Cache, settings: Settings, checkout: Checkout, formats: Formats
) -> gitignore.GitIgnore | None:
    if gitignore.KEY in settings.content.ignore_tools:
        return None
    content = settings.content_folder
    tops = [top for top in (settings.root, vault_root(content), content) if top and content.is_relative_to(top)]
    return gitignore.read_gitignore(cache, checkout, min(tops), formats)
