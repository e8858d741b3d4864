"""Lists the files that are copied to the site's top as they are. Among the sources, their paths begin with a slash."""

import os
from collections.abc import Iterable
from pathlib import Path

from compiler.engine.filesystem import relative_path
from compiler.errors import SettingsError
from compiler.problems import Problem
from compiler.settings import Settings, overlapped_folder
from compiler.source.files import is_static
from compiler.source.path_rules import PathRules
from compiler.source.patterns import Patterns, entries_down_to
from compiler.source.scan import EXCLUDED, OUTSIDE, Scan, scan_folder

_WELL_KNOWN = ".well-known/"  # the one hidden folder that is meant to be served


def add_static_files(
    scan: Scan, folders: Iterable[Path], settings: Settings, rules: PathRules, repository: Path | None
) -> list[str]:
    """Add the files in these folders to the scan, and return the paths of those that no rule keeps private."""
    top = settings.as_built(repository or settings.root)
    for folder in folders:
        folder = Path(os.path.realpath(folder))
        # Only wikic.toml may name a folder that is hidden, or lies outside the repository.
        if not ((settings.site.static or _is_open(folder, top)) and _is_usable(folder, scan, settings)):
            continue
        for prefix in ("", _WELL_KNOWN):
            if (folder / prefix).is_dir() and not (folder / prefix).is_symlink():
                _add_folder(scan, folder, prefix, settings, rules)
    return sorted(path for path, stamp in scan.stamps.items() if is_static(path) and stamp not in (EXCLUDED, OUTSIDE))


def matches_static_file(scan: Scan, pattern: str) -> bool:
    """Return whether a pattern of `content.exclude` covers some static file."""
    paths = [path[1:] for path, stamp in scan.stamps.items() if stamp == EXCLUDED and is_static(path)]
    matches = Patterns("exclude", [pattern]).matches
    return any(matches(entry) for path in paths for entry in entries_down_to(path))


def _is_open(folder: Path, top: Path) -> bool:
    return folder.is_relative_to(top) and not any(name.startswith(".") for name in folder.relative_to(top).parts)


def _is_usable(folder: Path, scan: Scan, settings: Settings) -> bool:
    """Return whether to copy a folder. Raise if wikic.toml names one that is missing, or holds the project's own."""
    own = (scan.folder, settings.output_folder, settings.state_folder, settings.as_built(settings.root))
    fault = "is not a folder" if not folder.is_dir() else ""
    if overlapped_folder(folder, settings) or any(each.is_relative_to(folder) for each in own):
        fault = "holds the notes, the state or the site; choose a folder of its own"
    if fault and settings.site.static and not settings.revision:
        raise SettingsError(f"wikic.toml: site.static: {folder} {fault}")
    return not fault


def _add_folder(scan: Scan, folder: Path, prefix: str, settings: Settings, rules: PathRules) -> None:
    def is_excluded(path: str) -> bool:
        return rules.excludes(prefix + path) or (path[-1] != "/" and rules.hides_file(folder / prefix / path))

    found = scan_folder(folder / prefix, scan.formats, settings.never_sources, is_excluded)
    way = relative_path(folder / prefix, scan.folder)
    scan.problems += [
        Problem(each.code, each.message, 1, f"/{prefix}{each.path}", each.severity) for each in found.problems
    ]
    for path, stamp in found.stamps.items():
        if not scan.formats.is_note(path):
            scan.stamps[f"/{prefix}{path}"] = stamp
            scan.spellings[f"/{prefix}{path}"] = f"{way}/{found.spellings.get(path, path)}"
        elif stamp != EXCLUDED:
            message = "this static file is not published: it is a note, which would show its hidden parts"
            scan.problems.append(Problem("withheld-attachment", message, path=f"{way}/{path}"))
